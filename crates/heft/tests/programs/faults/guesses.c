// Tries the eBPF programs' test of a guess on a model of a machine, and prints the guesses that pass.
// Every word of its memory that is not in use holds the value of the argument.
#include <stdio.h>
#include <stdlib.h>

#define kernel_word word_of_the_real_kernel
#include "../../../../faults/bpf/kernel.h"
#undef kernel_word
static u64 kernel_word(const void *address);
#include "../../../../faults/bpf/page_tables.h"

#define GIB (1ULL << 30)
static const u64 DIRECT_MAP = 0xffff888000000000, MEMORY = 16 * GIB, ROOT = 5 * GIB;
static const struct mark MARK = {.address = 0x7ffc12345678, .value = 0x9e3779b97f4a7c15};
static u64 litter;

// Four levels of tables lie one after another, and then the page with the mark.
static u64 kernel_word(const void *address) {
    u64 physical = (u64)address - DIRECT_MAP, page = (physical - ROOT) / PAGE, offset = physical % PAGE;
    if (physical >= MEMORY) return 0;
    if (page > 4) return litter;
    if (page == 4) return offset == MARK.address % PAGE ? MARK.value : 0;
    u64 index = (MARK.address >> (PAGE_SHIFT + (3 - page) * LEVEL_BITS)) % TABLE_ENTRIES;
    return offset / sizeof(u64) == index ? (ROOT + (page + 1) * PAGE) | PRESENT : 0;
}

int main(int count, char **arguments) {
    litter = strtoull(arguments[1], 0, 0);
    for (u64 below = 0; below < 32; below++) {
        for (u64 levels = 4; levels <= 5; levels++) {
            struct paging guess = {.direct_map = DIRECT_MAP + ROOT - below * GIB, .levels = levels};
            if (is_right_guess(&guess, DIRECT_MAP + ROOT, MARK)) printf("%llu GiB, %llu levels\n", below, levels);
        }
    }
}
