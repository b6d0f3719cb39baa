// Small programs that the browser tests need. usage: cases NAME
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP __attribute__((noinline, noipa)) static
#define MIB (1ul << 20)

static void *volatile kept;

// Holds 10 MiB and then 1 MiB, before the process has its peak.
STEP void *early_thread(void *unused) {
    free(kept = malloc(10 * MIB));
    kept = malloc(MIB);
    return unused;
}

STEP void late_peak(void) { kept = malloc(20 * MIB); }

STEP void leak(void) { kept = malloc(10000); }

STEP char *map(size_t size) { return kept = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

STEP void scratch(void) { munmap(memset(map(16 * MIB), 1, 16 * MIB), 16 * MIB); }

// Its stack lies where the scratch memory did.
STEP void *touch_stack(void *unused) {
    char frame[4 * MIB];
    memset(frame, 1, sizeof frame);
    asm volatile("" : : "r"(frame) : "memory");
    return unused;
}

STEP void fill_table(void) { kept = memset(map(48 * MIB), 1, 48 * MIB); }

static void in_thread(void *(*work)(void *)) {
    pthread_t thread;
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    if (!strcmp(name, "thread-peak")) {
        in_thread(early_thread);
        late_peak();
    } else if (!strcmp(name, "twin-leaks")) {
        fork();
        for (int step = 0; step < 500; step++) leak(), usleep(2000);
        wait(0);
    } else if (!strcmp(name, "mappings")) {
        for (int round = 0; round < 3; round++) scratch();
        in_thread(touch_stack);
        fill_table();
    }
}
