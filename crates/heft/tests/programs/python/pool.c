// An extension that does its work on a thread of its own.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t together;

static void *work(void *megabytes) {
    for (long left = (long)megabytes; left > 0; left--) {
        *(void *volatile *)&megabytes = malloc(1000000);
        usleep(1000);
    }
    return 0;
}

static void *work_together(void *megabytes) {
    pthread_barrier_wait(&together);
    work(megabytes);
    pthread_barrier_wait(&together);
    return 0;
}

void query(long megabytes, int is_one_of_two) {
    pthread_t *volatile thread = malloc(sizeof *thread);
    pthread_create(thread, 0, is_one_of_two ? work_together : work, (void *)megabytes);
    pthread_join(*thread, 0);
    free(thread);
}

__attribute__((constructor)) static void start(void) { pthread_barrier_init(&together, 0, 2); }
