/* Calls that fail must set errno and change nothing, and calls that succeed must leave errno alone.
 * keep_blocks holds 1000 + 3000 bytes of heap, and 131072 bytes of mappings. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define EXPECT(condition, error) \
    if (errno = 4242, !(condition) || errno != (error)) return __LINE__

static void *volatile kept[3];
static volatile size_t too_much = SIZE_MAX / 2;

__attribute__((noinline)) int keep_blocks(void) {
    void *block = NULL;
    EXPECT(kept[0] = malloc(1000), 4242);
    EXPECT(!realloc(kept[0], too_much), ENOMEM);
    EXPECT(!reallocarray(kept[0], too_much, 4), ENOMEM);
    EXPECT(!(kept[1] = malloc(too_much)), ENOMEM);
    EXPECT(!(kept[1] = calloc(too_much, 4)), ENOMEM);
    EXPECT(posix_memalign(&block, 3, 100) == EINVAL && !block, 4242);
    EXPECT((kept[1] = realloc(NULL, 50)) && !realloc(kept[1], 0), 4242);
    EXPECT((kept[1] = malloc(10)) && (kept[1] = realloc(kept[1], 3000)), 4242);
    for (int i = 0; i < 100000; i++) EXPECT((free(kept[2] = malloc(10)), 1), 4242);

    EXPECT((block = mmap(NULL, 131000, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) != MAP_FAILED, 4242);
    EXPECT(mmap(NULL, too_much, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED, ENOMEM);
    EXPECT(mremap(block, 4096, 1 << 20, 0) == MAP_FAILED, ENOMEM);
    EXPECT(munmap((char *)block + 1, 4096), EINVAL);
    return 0;
}

int main(void) {
    static volatile int line;
    return line = keep_blocks();
}
