/* Defines a function that allocates `size` bytes, keeps them, and stays a frame of its own. */
#include <stdlib.h>

static void *volatile last_kept;

#define KEEPER(name) \
    __attribute__((noinline)) void name(size_t size) { last_kept = malloc(size); }
