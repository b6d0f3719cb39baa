// Linked into a program, this gives it a second thread that keeps calling malloc.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *keep_busy(void *unused) {
    for (;; usleep(1000)) {
        void *volatile block = malloc(16);
        free(block);
    }
}

__attribute__((constructor)) static void start(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, keep_busy, NULL);
}
