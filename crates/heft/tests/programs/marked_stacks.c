// usage: marked_stacks THREADS
//
// Gives each thread a stack as glibc does from 2.42: one mapping, whose guard is a mark in the page table. Neighbouring
// stacks then merge, and so does the mapping under them. Each thread touches 1 MiB. Exits with 77 before Linux 6.13.
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK = 8 << 20, TOUCHED = 1 << 20, GUARD_INSTALL = 102, PAGE = 4096 };
enum { RIGHTS = PROT_READ | PROT_WRITE, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK };
static pthread_barrier_t touched;

static void *touch(void *unused) {
    volatile char bytes[TOUCHED];
    for (int i = 0; i < TOUCHED; i += PAGE) bytes[i] = 1;
    pthread_barrier_wait(&touched);
    pause();
    return unused;
}

int main(int argc, char **argv) {
    long count = atol(argv[1]);
    pthread_barrier_init(&touched, 0, count + 1);
    // glibc's own `mmap` passes no hook, so neither does this one.
    char *all = (char *)syscall(SYS_mmap, 0, (count + 1) * STACK, RIGHTS, FLAGS, -1, 0);
    for (char *stack = all + STACK; count > 0; count--, stack += STACK) {
        if (madvise(stack, getpagesize(), GUARD_INSTALL)) return 77;
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stack + getpagesize(), STACK - getpagesize());
        if (pthread_create(&thread, &attributes, touch, 0)) return 1;
    }
    pthread_barrier_wait(&touched);
}
