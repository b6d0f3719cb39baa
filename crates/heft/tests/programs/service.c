/* Keeps 12345 bytes, prints its pid, and then allocates once for each byte of stdin until that ends. With an argument
 * it counts SIGINTs instead of dying of them, and exits with the count. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "keep.h"

KEEPER(keep_state)
KEEPER(serve)

static volatile sig_atomic_t interrupts;

static void count(int signal) {
    (void)signal;
    interrupts++;
    write(1, "interrupted\n", 12);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) signal(SIGINT, count);
    keep_state(12345);
    printf("%d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF)
        for (int i = 0; i < 100000; i++) serve(64), free(last_kept);
    puts("done");
    return interrupts;
}
