/* Uses memory through pointers with tags in their top byte, as allocators that check for overflows hand them out.
 * keep_tagged holds one block of 1 MiB, in which 16 faults strike, and map_tagged holds 128 KiB of mappings. */
#include <heft.h>
#include <stdint.h>
#include <sys/mman.h>

#define TAGGED(pointer, tag) ((char *)((uintptr_t)(pointer) | (uintptr_t)(tag) << 56))
enum { BLOCK = 1 << 20, STEP = 64 << 10 };

__attribute__((noipa)) void keep_tagged(char *block) { heft_allocated(block, BLOCK); }

__attribute__((noipa)) int map_tagged(void) {
    char *start = mmap(0, 4 * STEP, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return munmap(TAGGED(start, 3), 2 * STEP) != 0;
}

int main(void) {
    char *pool = mmap(0, 2 * BLOCK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pool, 2 * BLOCK, MADV_NOHUGEPAGE);
    keep_tagged(TAGGED(pool, 1));
    heft_freeing(TAGGED(pool, 2));
    volatile char *block = TAGGED(pool + BLOCK, 0xa5);
    keep_tagged((char *)block);
    for (int at = 0; at < BLOCK; at += STEP) block[at] = 1;
    return map_tagged();
}
