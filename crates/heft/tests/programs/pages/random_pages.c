/* usage: random_pages SEED
 * Maps, touches, advises, moves, unmaps and forks at random, and keeps books of which function brought each page in.
 * Each process checks its books against the kernel's page tables, and prints its pid and each function's bytes.
 * The forks then exit. The first process dies by SIGKILL, so that only a model can say what it had. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AREAS = 12, PAGES = 2048, TOUCHERS = 4, RIGHTS = PROT_READ | PROT_WRITE, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS };

static struct {
    char *start;
    /* 0 for a page that is not there, or else its toucher plus one. */
    char toucher[PAGES];
    /* A write to it would copy it from the parent. */
    char is_inherited[PAGES];
} areas[AREAS];
static size_t page;

#define TOUCHER(name) __attribute__((noipa)) static void name(volatile char *at) { *at = __COUNTER__; }
TOUCHER(touch_a) TOUCHER(touch_b) TOUCHER(touch_c) TOUCHER(touch_d)
static void (*touchers[TOUCHERS])(volatile char *) = {touch_a, touch_b, touch_c, touch_d};

static void step(void) {
    typeof(areas[0]) *area = &areas[random() % AREAS];
    size_t first = random() % PAGES, count = random() % (PAGES - first) + 1, what = random() % 12;
    if (!area->start) area->start = mmap(0, PAGES * page, RIGHTS, FLAGS, -1, 0);
    char *at = area->start + first * page;
    if (what < 7) {
        int toucher = random() % TOUCHERS;
        for (size_t i = first, stride = random() % 3 + 1; i < first + count; i += stride) {
            touchers[toucher](area->start + i * page);
            if (!area->toucher[i] || area->is_inherited[i]) area->toucher[i] = toucher + 1;
            area->is_inherited[i] = 0;
        }
    } else if (what < 10) {
        if (what < 9) madvise(at, count * page, MADV_DONTNEED);
        else mmap(at, count * page, RIGHTS, FLAGS | MAP_FIXED, -1, 0);
        memset(area->toucher + first, 0, count);
    } else if (what == 10) {
        char *room = mmap(0, PAGES * page, RIGHTS, FLAGS, -1, 0);
        /* It fails on an area that has become several mappings. */
        if (mremap(area->start, PAGES * page, PAGES * page, MREMAP_MAYMOVE | MREMAP_FIXED, room) == room) area->start = room;
        else munmap(room, PAGES * page);
    } else {
        munmap(area->start, PAGES * page);
        memset(area, 0, sizeof *area);
    }
}

static void check_and_print(void) {
    long bytes[TOUCHERS + 1] = {0};
    int pagemap = open("/proc/self/pagemap", O_RDONLY);
    for (int a = 0; a < AREAS; a++) {
        static uint64_t entries[PAGES];
        if (areas[a].start) pread(pagemap, entries, sizeof entries, (uintptr_t)areas[a].start / page * 8);
        for (int i = 0; i < PAGES && areas[a].start; i++) {
            /* The top bits are "present" and "swapped". A page that the kernel is migrating has the second. */
            if (!!(entries[i] >> 62) != !!areas[a].toucher[i]) abort();
            bytes[(int)areas[a].toucher[i]] += page;
        }
    }
    dprintf(1, "%d %ld %ld %ld %ld\n", getpid(), bytes[1], bytes[2], bytes[3], bytes[4]);
}

int main(int argc, char **argv) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    page = getpagesize();
    srandom(atoi(argv[1]));
    /* The touchers' own code comes in here, so that no page of it is theirs. */
    for (int i = 0; i < TOUCHERS; i++) *(volatile char *)touchers[i];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 60; i++) step();
        if (!fork()) {
            for (int a = 0; a < AREAS; a++) memset(areas[a].is_inherited, 1, PAGES);
            for (int i = 0; i < TOUCHERS; i++) *(volatile char *)touchers[i];
            for (int i = 0; i < 40; i++) step();
            /* So much makes it wait at its exit for a snapshot. */
            char *volatile ballast = malloc(16 << 20);
            memset(ballast, 1, 16 << 20);
            check_and_print();
            exit(0);
        }
        wait(0);
    }
    for (int i = 0; i < 60; i++) step();
    check_and_print();
    raise(SIGKILL);
}
