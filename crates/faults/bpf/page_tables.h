// Reading a process's x86-64 page tables.
#pragma once

#include "kernel.h"

enum { PAGE_SHIFT = 12, PAGE = 1 << PAGE_SHIFT, LEVEL_BITS = 9, TABLE_ENTRIES = 1 << LEVEL_BITS };
enum { PRESENT = 1, WRITABLE = 2, HUGE = 0x80 };
#define FRAME_MASK 0x000ffffffffff000ULL

struct paging {
    // Where the kernel maps all physical memory.
    u64 direct_map;
    u64 levels;
};

struct page {
    u64 entry;
    // The last-level table that holds the entry, or 0 if the walk ended above that.
    u64 table;
    u64 shift;
};

INLINE u64 entry_at(u64 table, u64 index) {
    return kernel_word((u64 *)table + index % TABLE_ENTRIES);
}

INLINE struct page find_page(const struct paging *paging, u64 root, u64 address) {
    u64 table = root;
#pragma unroll
    for (u64 level = 4; level > 0; level--) {
        if (level == 4 && paging->levels < 5) continue;
        u64 shift = PAGE_SHIFT + level * LEVEL_BITS, entry = entry_at(table, address >> shift);
        if ((entry & (PRESENT | HUGE)) != PRESENT) return (struct page){entry, 0, shift};
        table = paging->direct_map + (entry & FRAME_MASK);
    }
    return (struct page){entry_at(table, address >> PAGE_SHIFT), table, PAGE_SHIFT};
}

// The root table lies in the direct map, so the right guess leads from its address back to itself.
INLINE int is_right_guess(const struct paging *guess, u64 root) {
    struct page page = find_page(guess, root, root);
    u64 within = (1ULL << page.shift) - 1;
    return (page.entry & PRESENT) && guess->direct_map + (page.entry & FRAME_MASK & ~within) + (root & within) == root;
}
