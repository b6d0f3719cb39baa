/* Moves the pages of two mappings of 64 KiB with MREMAP_DONTUNMAP, which leaves the old ranges mapped. `of_memory` then
 * holds 128 KiB of anonymous mappings, and `of_file` none. */
#define _GNU_SOURCE
#include <sys/mman.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static int
enum { BYTES = 65536 };

static inline __attribute__((always_inline)) int map_twice(int flags, int file) {
    void *first = mmap(NULL, BYTES, PROT_READ, flags, file, 0);
    return mremap(first, BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL) == MAP_FAILED;
}

SITE of_memory(void) { return map_twice(MAP_PRIVATE | MAP_ANONYMOUS, -1); }
SITE of_file(int file) { return map_twice(MAP_SHARED, file); }

int main(void) {
    int file = memfd_create("file", 0);
    return ftruncate(file, BYTES) || of_memory() || of_file(file);
}
