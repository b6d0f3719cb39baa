// 64 threads fault 2,000 times each in touch_pages, and keep moving between CPUs.
// Prints the kernel's count of the faults from that of `start_counting` on.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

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

static void *idle(void *unused) { return unused; }

__attribute__((noipa)) static long count_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

__attribute__((noipa)) static void start_counting(volatile char *fresh_page) { *fresh_page = 1; }

// With `is_real` false it only brings in the code and data that it needs, so that no fault follows the count.
__attribute__((noipa)) static void print_and_exit(long start, int is_real) {
    char text[32];
    int length = snprintf(text, sizeof text, "%ld\n", count_faults() - start);
    syscall(SYS_write, 1, text, is_real ? length : 0);
    syscall(is_real ? SYS_exit_group : SYS_getpid, 0);
}

int main(void) {
    pthread_t threads[THREADS];
    sched_getaffinity(0, sizeof allowed, &allowed);
    char *fresh_page = mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // The first thread has the kernel read pages of libc, and an ordinary user sees no fault inside a system call.
    pthread_create(&threads[0], 0, idle, 0);
    pthread_join(threads[0], 0);
    print_and_exit(0, 0);
    long start = count_faults();
    start_counting(fresh_page);
    for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], 0, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], 0);
    print_and_exit(start, 1);
}
