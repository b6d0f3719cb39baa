// A parent loads 100 blocks of 1 MiB, and leaves them to its forks in the way that the argument names.
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS = 100, MIB = 1 << 20 };
void *volatile config[BLOCKS], *volatile kept;

__attribute__((noinline)) void load_config(void) {
    for (int i = 0; i < BLOCKS; i++) config[i] = malloc(MIB);
}

__attribute__((noinline)) void open_session(void) { kept = malloc(10 * MIB); }

__attribute__((noinline)) void after_fork(void) { kept = malloc(MIB); }

static void release(int from, int to) {
    for (int i = from; i < to; i++) free(config[i]);
}

static void outlive(pid_t parent) {
    while (getppid() == parent) usleep(1000);
}

// Returns in the child, once the parent has gone.
static void detach(void) {
    pid_t parent = getpid();
    if (fork()) _exit(0);
    outlive(parent);
}

int main(int argc, char **argv) {
    const char *way = argv[1];
    pid_t parent = getpid();
    int ends[2];
    char byte;
    if (pipe(ends)) return 1;
    load_config();
    if (!strcmp(way, "twice")) {
        detach();
        detach();
    } else if (!strcmp(way, "frees")) {
        // The child frees some while the parent lives, and some after.
        if (fork()) _exit(read(ends[0], &byte, 1) != 1);
        release(0, 20);
        if (write(ends[1], "", 1) != 1) return 1;
        outlive(parent);
        release(20, 29);
        config[29] = realloc(config[29], 0);
    } else if (!strcmp(way, "tidy-parent")) {
        if (fork()) {
            release(0, BLOCKS);
            after_fork();
            _exit(0);
        }
        outlive(parent);
    } else if (!strcmp(way, "workers")) {
        // The younger frees 60, of which the elder frees 10 too.
        if (fork()) {
            if (fork()) _exit(0);
            outlive(parent);
            release(0, 60);
            _exit(0);
        }
        close(ends[1]);
        if (read(ends[0], &byte, 1)) return 1;
        release(0, 10);
    } else if (!strcmp(way, "execs")) {
        detach();
        execl(argv[0], argv[0], "alone", NULL);
    } else if (!strcmp(way, "waits")) {
        if (fork()) {
            wait(NULL);
            release(0, BLOCKS);
            return 0;
        }
    } else if (!strcmp(way, "once")) {
        detach();
    }
    open_session();
}
