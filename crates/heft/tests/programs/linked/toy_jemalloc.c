/* An allocator with jemalloc's names and its shape: a fast path that takes a freed block, and a slow one that maps memory.
 * It also frees by a name that heft does not know. */
#include <stddef.h>
#include <sys/mman.h>

enum { BLOCK = 4096 };
void *je_freed;

__attribute__((noipa)) void *je_pages_map(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

__attribute__((noipa)) void *je_malloc_default(size_t size) { return size <= BLOCK ? je_pages_map(BLOCK) : NULL; }

void *je_malloc(size_t size) {
    void **block = je_freed;
    if (!block) return je_malloc_default(size);
    je_freed = *block;
    return block;
}

__attribute__((noipa)) void je_free(void *block) { *(void **)block = je_freed, je_freed = block; }

void je_side_door(void *block) { *(void **)block = je_freed, je_freed = block; }
