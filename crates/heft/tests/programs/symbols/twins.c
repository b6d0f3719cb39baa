/* make_red and make_blue compile to the same instructions, and keep 1000 and 2000 bytes. fetch keeps 4000, and only has
   a second name. */
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))
#ifndef LINKAGE
#define LINKAGE
#endif
void *volatile kept;

LINKAGE SEPARATE void make_red(size_t size) { kept = malloc(size); }

LINKAGE SEPARATE void make_blue(size_t size) { kept = malloc(size); }

#ifdef __cplusplus
struct Box {
    SEPARATE Box(size_t size);
};
Box::Box(size_t size) { kept = calloc(2, size); }
static void fetch(size_t size) { Box box(size / 2); }
#else
SEPARATE void fetch(size_t size) { kept = calloc(1, size); }
void __internal_fetch(size_t) __attribute__((alias("fetch")));
void load_weakly(size_t) __attribute__((weak, alias("fetch")));
#ifdef HAS_DEBUG_DATA
void obtain(size_t) __attribute__((alias("fetch")));
#endif
#endif

int main(int count, char **words) {
    make_red(1000 * count);
    make_blue(2000 * count);
    fetch(4000 * count);
    return 0;
}
