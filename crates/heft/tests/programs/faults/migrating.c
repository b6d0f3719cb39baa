// 64 threads fault 2,000 times each in touch_pages, and keep moving between CPUs. Prints the kernel's count of faults.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { THREADS = 64, PAGES = 2000, PAGE = 4096 };
static cpu_set_t allowed;

__attribute__((noipa)) static void touch_pages(volatile char *memory, int count) {
    for (int i = 0; i < count; i++) memory[i * PAGE] = 1;
}

static void *work(void *number) {
    char *memory = mmap(0, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, PAGES * PAGE, MADV_NOHUGEPAGE);
    for (long at = 0, cpu = (long)number; at < PAGES; at += 100) {
        do cpu = (cpu + 1) % CPU_SETSIZE; while (!CPU_ISSET(cpu, &allowed));
        cpu_set_t one = {0};
        CPU_SET(cpu, &one);
        sched_setaffinity(0, sizeof one, &one);
        touch_pages(memory + at * PAGE, 100);
    }
    munmap(memory, PAGES * PAGE);
    return 0;
}

int main(void) {
    pthread_t threads[THREADS];
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], 0, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], 0);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_minflt + usage.ru_majflt);
}
