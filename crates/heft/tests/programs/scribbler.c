/* Allocates while a thread overwrites the first chunks of heft's buffer with nonsense. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "keep.h"

KEEPER(churn)

static char *start, *end;

static void *scribble(void *unused) {
    for (int i = 0; i < 2000; i++) memset(start + (1 << 20) - (256 << 10), 0xee, 1 << 20);
    start = NULL;
    return unused;
}

int main(void) {
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "memfd:heft")) sscanf(line, "%p-%p", &start, &end);
    pthread_t thread;
    pthread_create(&thread, NULL, scribble, NULL);
    while (*(char *volatile *)&start) churn(64), free(last_kept);
    pthread_join(thread, NULL);
    puts("done");
}
