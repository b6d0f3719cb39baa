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

// Leaves the entry unread if it is in a last-level table.
INLINE struct page find_table(const struct paging *paging, u64 root, u64 address) {
    u64 table = root;
#pragma unroll
    for (u64 level = 4; level > 0; level--) {
        if (level == 4 && paging->levels < 5) continue;
        u64 shift = PAGE_SHIFT + level * LEVEL_BITS, entry = entry_at(table, address >> shift);
        if ((entry & (PRESENT | HUGE)) != PRESENT) return (struct page){entry, 0, shift};
        table = paging->direct_map + (entry & FRAME_MASK);
    }
    return (struct page){0, table, PAGE_SHIFT};
}

INLINE struct page find_page(const struct paging *paging, u64 root, u64 address) {
    struct page page = find_table(paging, root, address);
    if (page.table) page.entry = entry_at(page.table, address >> PAGE_SHIFT);
    return page;
}

// A random word in a process's memory.
struct mark {
    u64 address, value;
};

// A wrong guess takes whatever lies in memory for tables. That often looks like an entry, but does not lead to the mark.
INLINE int is_right_guess(const struct paging *guess, u64 root, struct mark mark) {
    struct page page = find_page(guess, root, mark.address);
    u64 within = (1ULL << page.shift) - 1, physical = (page.entry & FRAME_MASK & ~within) + (mark.address & within);
    return (page.entry & PRESENT) && kernel_word((u64 *)(guess->direct_map + physical)) == mark.value;
}
