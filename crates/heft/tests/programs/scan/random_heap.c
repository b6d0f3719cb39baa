// Makes a random graph of blocks from a seed, and prints by its own books how many bytes of each site no root reaches.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../seeded/random.h"

enum { MOST_BLOCKS = 4000, MOST_LINKS = 4, SITES = 4, ROOTS = 16 };

// Addresses are kept complemented, so that the books hold no block.
static struct { uintptr_t hidden; size_t size; int site, is_reached, links[MOST_LINKS]; } books[MOST_BLOCKS];
void *volatile g_roots[ROOTS];
__thread void *volatile t_roots[ROOTS];

#define SITE(name) __attribute__((noinline, noipa)) uintptr_t name(size_t size) { return ~(uintptr_t)calloc(1, size); }
SITE(site_0) SITE(site_1) SITE(site_2) SITE(site_3)

static void reach(int block) {
    if (block < 0 || books[block].is_reached) return;
    books[block].is_reached = 1;
    for (int i = 0; i < MOST_LINKS; i++) reach(books[block].links[i]);
}

// One pointer in five leads into the middle of its block.
static void *pointer_to(uint64_t *seed, int block) {
    return (char *)~books[block].hidden + (below(seed, 5) ? 0 : below(seed, books[block].size));
}

static int living_near(uint64_t *seed, int centre, int spread, int count) {
    int block = (centre + count + (int)below(seed, 2 * spread + 1) - spread) % count;
    return books[block].size ? block : -1;
}

__attribute__((noinline)) static void build(uint64_t seed) {
    uintptr_t (*sites[SITES])(size_t) = {site_0, site_1, site_2, site_3};
    int count = 100 + below(&seed, MOST_BLOCKS - 100), density = 15 + below(&seed, 45);
    for (int i = 0; i < count; i++) {
        books[i].size = 1 + below(&seed, below(&seed, 200) ? 200 : 400000);
        books[i].hidden = sites[books[i].site = below(&seed, SITES)](books[i].size);
        int victim = below(&seed, 4) ? -1 : (int)below(&seed, i + 1);
        if (victim >= 0 && books[victim].size) free((void *)~books[victim].hidden), books[victim].size = 0;
    }
    for (int i = 0; i < count; i++) {
        // Each link has a quarter of the block's words to itself. Near links make lists and cycles.
        size_t share = books[i].size / 8 / MOST_LINKS;
        for (int link = 0; link < MOST_LINKS; link++) {
            int is_set = share && (int)below(&seed, 100) < density;
            int to = books[i].links[link] = is_set ? living_near(&seed, i, below(&seed, 2) ? 3 : count, count) : -1;
            if (to >= 0) ((void **)~books[i].hidden)[link * share + below(&seed, share)] = pointer_to(&seed, to);
        }
    }
    for (int i = 0; i < 2 * ROOTS; i++) {
        int block = living_near(&seed, 0, count, count);
        if (block >= 0) (i % 2 ? g_roots : t_roots)[i / 2] = pointer_to(&seed, block), reach(block);
    }
    size_t leaked[SITES] = {0};
    for (int i = 0; i < count; i++) leaked[books[i].site] += books[i].is_reached ? 0 : books[i].size;
    for (int site = 0; site < SITES; site++) printf("%zu\n", leaked[site]);
    fflush(stdout);
}

// The other tools read the stale part of the stack that `exit` reuses.
__attribute__((noinline)) static void scrub(void) {
    volatile char junk[64 << 10];
    for (size_t i = 0; i < sizeof junk; i++) junk[i] = 0;
}

int main(int count, char **arguments) {
    build(atoi(arguments[1]));
    scrub();
}
