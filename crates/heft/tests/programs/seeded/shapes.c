/* usage: shapes SEED
 *
 * Calls through frames of many shapes, in random chains that mostly repeat the last, and allocates a byte in `keep`.
 * For each it prints what libunwind finds: the program's own frames above `keep`, innermost first, as offsets. */
#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <libunwind.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

enum { SHAPES = 9, MAX_DEPTH = 14, CHAINS = 4000 };

extern char __executable_start, etext;
static unsigned char chain[MAX_DEPTH];
static int depth, resumed_level;
static volatile long sink;
static void *volatile kept;

__attribute__((noipa)) void keep(void) {
    unw_context_t context;
    unw_cursor_t cursor;
    unw_word_t address, start = (unw_word_t)&__executable_start;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    while (unw_step(&cursor) > 0 && unw_get_reg(&cursor, UNW_REG_IP, &address) == 0)
        if (address > start && address <= (unw_word_t)&etext) printf("%#lx ", address - 1 - start);
    puts("");
    kept = malloc(1);
}

#define SHAPE(name) __attribute__((noipa)) static void name(int level)
SHAPE(next);
SHAPE(plain) { next(level); sink++; }
SHAPE(tail_call) { next(level); }
SHAPE(large) { volatile char room[20000]; room[level] = 1; next(level); sink += room[level]; }
SHAPE(growing) { volatile char *room = alloca(16 + 48 * (sink & 3)); *room = 1; next(level); sink += *room; }
SHAPE(aligned) { _Alignas(256) volatile char room[64]; *room = 1; next(level); sink += *room; }
SHAPE(aligned_and_growing) {
    _Alignas(128) volatile char fixed[8];
    volatile char room[1 + level];
    *fixed = *room = 1;
    next(level);
    sink += *fixed + *room;
}
SHAPE(many_registers) {
    long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;
    next(level);
    sink = a ^ b + c ^ d + e ^ f + g;
}
static int compare(const void *a, const void *b) { next(resumed_level); return a != b; }
SHAPE(through_libc) { char pair[2] = {0}; resumed_level = level; qsort(pair, 2, 1, compare); sink++; }
static void handle(int signal) { next(resumed_level); sink += signal; }
SHAPE(through_signal) { resumed_level = level; raise(SIGUSR1); sink++; }

static void (*const shapes[SHAPES])(int) = {plain, tail_call, large, growing, aligned, aligned_and_growing,
                                            many_registers, through_libc, through_signal};
SHAPE(next) { if (level == depth) keep(); else shapes[chain[level]](level + 1); }

static void *run(void *seed) {
    uint64_t state = (uintptr_t)seed;
    for (int i = 0; i < CHAINS; i++) {
        if (below(&state, 3) == 0) chain[below(&state, MAX_DEPTH)] = below(&state, SHAPES);
        if (below(&state, 8) == 0) depth = below(&state, MAX_DEPTH + 1);
        next(0);
    }
    return NULL;
}

int main(int argc, char **argv) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_NODEFER}, NULL);
    long seed = argc > 1 ? atol(argv[1]) : 0;
    pthread_t thread;
    run((void *)seed);
    pthread_create(&thread, NULL, run, (void *)~seed);
    pthread_join(thread, NULL);
}
