/* Touches 20 pages of one block and 30 of the next. With "fork" or "setns", it enters a time namespace in between. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) void touch(volatile char *block, int pages) {
    for (long i = 1; i <= pages; i++) block[i * getpagesize()] = 1;
}

#define USER(name, pages)                       \
    __attribute__((noipa)) void name(void) {    \
        char *block = malloc(4 << 20);          \
        touch(block, pages);                    \
        free(block);                            \
    }

USER(first, 20)
USER(second, 30)

int main(int argc, char **argv) {
    /* Each block is then a new mapping of small pages. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    first();
    if (argc > 1) {
        const char offset[] = "monotonic 1000 123456789";
        int status;
        if (unshare(CLONE_NEWTIME) || write(open("/proc/self/timens_offsets", O_WRONLY), offset, strlen(offset)) < 0) return 1;
        if (!strcmp(argv[1], "fork") && fork()) return wait(&status) < 0 || status;
        if (!strcmp(argv[1], "setns") && setns(open("/proc/self/ns/time_for_children", O_RDONLY), 0)) return 1;
    }
    second();
}
