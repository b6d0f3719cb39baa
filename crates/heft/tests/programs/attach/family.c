/* A master, its child and its grandchild, which all exist when it says "ready". Once stdin ends, the two below each keep
   1,000,000 bytes, and all three exit. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void *volatile kept;

__attribute__((noinline)) void serve(void) { kept = malloc(1000000); }

int main(void) {
    int generation = 0;
    char byte;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (; generation < 2 && fork() == 0; generation++) prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (generation == 2) puts("ready"), fflush(stdout);
    while (read(0, &byte, 1) > 0) {}
    if (generation > 0) serve();
    else kept = malloc(100);
    wait(NULL);
    return 0;
}
