/* Prints its pid and waits for a worker, which allocates for each byte of stdin and then says so. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../keep.h"

KEEPER(serve)

int main(void) {
    pid_t master = getpid();
    if (fork() != 0) return wait(NULL) < 0;
    dprintf(1, "%d\n", master);
    while (getchar() != EOF) {
        for (int i = 0; i < 20000; i++) serve(64), free(last_kept);
        dprintf(1, "served\n");
    }
}
