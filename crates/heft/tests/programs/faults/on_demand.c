// Prints a line once its first two threads run, and waits for one. Then each faults 500 times, and so does a new one.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

#define SITE __attribute__((noipa)) static void *
enum { PAGE = 4096, PAGES = 500 };
static pthread_barrier_t together;

SITE touch(void) {
    volatile char *memory = mmap(0, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, PAGES * PAGE, MADV_NOHUGEPAGE);
    for (int i = 0; i < PAGES; i++) memory[i * PAGE] = 1;
    return 0;
}

SITE present_thread(void *unused) {
    pthread_barrier_wait(&together);
    return (char *)touch() + 1;
}

SITE future_thread(void *unused) {
    pthread_setname_np(pthread_self(), "new, \"late\"");
    return (char *)touch() + 1;
}

int main(void) {
    pthread_t present, future;
    pthread_barrier_init(&together, 0, 2);
    pthread_create(&present, 0, present_thread, 0);
    pthread_setname_np(present, "early");
    puts("ready");
    fflush(stdout);
    getchar();
    pthread_barrier_wait(&together);
    pthread_create(&future, 0, future_thread, 0);
    touch();
    return pthread_join(present, 0) || pthread_join(future, 0);
}
