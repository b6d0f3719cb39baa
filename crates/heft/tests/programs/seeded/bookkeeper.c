/* usage: bookkeeper SEED
 *
 * Threads allocate, resize, free each other's blocks, map, remap, unmap and fork at random, through eight functions. Each
 * process keeps its own books, and ends by printing a line for each function:
 *   PID FUNCTION ALLOCATED_BYTES ALLOCATED_BLOCKS LIVE_BYTES LIVE_BLOCKS MAPPED_BYTES
 * With an odd seed the threads take turns, so that there is one true peak, and the first process adds: PID peak BYTES */
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "random.h"

enum { SITES = 8, SLOTS = 512, MAX_THREADS = 12, MAX_GENERATION = 2 };

struct slot {
    atomic_flag is_taken;
    char *start;
    size_t size;
    int site, is_mapping;
    /* A fork is not charged for what an earlier generation made. */
    int generation;
};

static struct slot slots[SLOTS];
static struct { atomic_long bytes, blocks, live_bytes, live_blocks, mapped; } books[SITES];
static long live, peak, page, steps;
static int generation, takes_turns;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t line;

static void count(const struct slot *slot, long sign) {
    if (!slot->start || slot->generation != generation) return;
    long size = slot->size;
    if (slot->is_mapping) {
        books[slot->site].mapped += sign * size;
        return;
    }
    books[slot->site].live_bytes += sign * size, books[slot->site].live_blocks += sign;
    if (sign > 0) books[slot->site].bytes += size, books[slot->site].blocks++;
    if (takes_turns && (live += sign * size) > peak) peak = live;
}

static size_t some_size(uint64_t *state) { return 1 + below(state, below(state, 50) ? 300 : 400000); }

static inline __attribute__((always_inline)) void fill(struct slot *slot, int site, uint64_t *state) {
    size_t size = some_size(state);
    void *start = NULL;
    int kind = slot->start ? (slot->is_mapping ? -2 : -1) : (int)below(state, 8);
    if (kind == -2 || kind == 0) size = page * (1 + below(state, 16));
    switch (kind) {
    case -2: start = mremap(slot->start, slot->size, size, MREMAP_MAYMOVE); break;
    case -1: start = realloc(slot->start, size); break;
    case 0: start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); break;
    case 1: start = calloc(size, 3), size *= 3; break;
    case 2: start = memalign(64, size); break;
    case 3: posix_memalign(&start, 256, size); break;
    default: start = malloc(size);
    }
    if (!start || start == MAP_FAILED) abort();
    count(slot, -1);
    slot->start = start, slot->size = size, slot->site = site, slot->generation = generation;
    slot->is_mapping = kind == -2 || kind == 0;
    slot->start[0] = slot->start[size - 1] = site;
    count(slot, 1);
}

#define SITE(n) \
    __attribute__((noipa)) void site_##n(struct slot *slot, uint64_t *state) { fill(slot, n, state); }
SITE(0) SITE(1) SITE(2) SITE(3) SITE(4) SITE(5) SITE(6) SITE(7)
static void (*const sites[SITES])(struct slot *, uint64_t *) = {site_0, site_1, site_2, site_3, site_4, site_5, site_6, site_7};

static void release(struct slot *slot, uint64_t *state) {
    count(slot, -1);
    if (slot->is_mapping && slot->size > page && below(state, 2)) {
        munmap(slot->start, page);
        slot->start += page, slot->size -= page;
        count(slot, 1);
        return;
    }
    if (slot->is_mapping) munmap(slot->start, slot->size); else free(slot->start);
    slot->start = NULL;
}

static void print_books(void) {
    char text[2048];
    int length = 0;
    for (int site = 0; site < SITES; site++)
        length += sprintf(text + length, "%d site_%d %ld %ld %ld %ld %ld\n", getpid(), site, books[site].bytes,
                          books[site].blocks, books[site].live_bytes, books[site].live_blocks, books[site].mapped);
    if (takes_turns && generation == 0) length += sprintf(text + length, "%d peak %ld\n", getpid(), peak);
    write(1, text, length);
}

static void work(uint64_t state, long steps);

static void fork_and_work(uint64_t *state) {
    uint64_t seed = below(state, 1 << 30);
    int status;
    pid_t child = fork();
    if (child == 0) {
        generation++, takes_turns = 0;
        memset(books, 0, sizeof books);
        work(seed, below(&seed, 2000));
        print_books();
        _exit(0);
    }
    if (waitpid(child, &status, 0) != child || status != 0) abort();
}

static void work(uint64_t state, long steps) {
    for (long step = 0; step < steps; step++) {
        if (generation < MAX_GENERATION && below(&state, 6000) == 0) fork_and_work(&state);
        struct slot *slot = &slots[below(&state, SLOTS)];
        if (atomic_flag_test_and_set(&slot->is_taken)) continue;
        if (takes_turns) pthread_mutex_lock(&turn);
        int is_inherited_mapping = slot->is_mapping && slot->generation != generation;
        if (slot->start && (is_inherited_mapping || below(&state, 3))) release(slot, &state);
        else sites[below(&state, SITES)](slot, &state);
        if (takes_turns) pthread_mutex_unlock(&turn);
        atomic_flag_clear(&slot->is_taken);
    }
}

/* What libc allocates for threads stays the same between the two lines. */
static void *run_thread(void *seed) {
    pthread_barrier_wait(&line);
    work((uintptr_t)seed, steps);
    pthread_barrier_wait(&line);
    return NULL;
}

int main(int argc, char **argv) {
    uint64_t state = argc > 1 ? atol(argv[1]) : 0;
    takes_turns = state % 2, page = getpagesize();
    int threads = 1 + below(&state, MAX_THREADS);
    steps = 1000 + below(&state, 40000) / threads;
    pthread_t ids[MAX_THREADS];
    pthread_barrier_init(&line, NULL, threads);
    for (int i = 0; i < threads; i++) pthread_create(&ids[i], NULL, run_thread, (void *)below(&state, 1 << 30));
    for (int i = 0; i < threads; i++) pthread_join(ids[i], NULL);
    print_books();
}
