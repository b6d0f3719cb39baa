/* Gets into the situation that its argument names, touches 32 MiB, prints its pid, and waits for the end of stdin. */
#define _GNU_SOURCE
#include <grp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char *volatile kept;
static pthread_t main_thread;

__attribute__((noinline)) void touch(void) {
    kept = malloc(32 << 20);
    memset(kept, 1, 32 << 20);
}

static void *work(void *is_second_thread) {
    if (is_second_thread) pthread_join(main_thread, 0);
    touch();
    printf("%d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF) touch();
    /* Without exit handlers, heft gets no last look. */
    _exit(0);
}

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (!strcmp(argv[1], "after-main-thread")) {
        pthread_t second;
        main_thread = pthread_self();
        pthread_create(&second, 0, work, &second);
        pthread_exit(0);
    } else if (!strcmp(argv[1], "in-many-groups")) {
        /* They take 22 KB of /proc/PID/status, before the memory. */
        gid_t groups[2000];
        for (int i = 0; i < 2000; i++) groups[i] = 1000000000 + i;
        if (setgroups(2000, groups)) return 1;
    } else if (!strcmp(argv[1], "last-of-many")) {
        /* Each parent stays, and so keeps some of the recorder's descriptors in use. */
        for (int i = 0; i < 100; i++) {
            kept = malloc(1);
            if (fork()) _exit(wait(0) < 0);
        }
    }
    work(0);
}
