/* A preloaded library that wraps malloc and calloc, finds them with dlsym on first use, and looks up a missing symbol
 * while starting. Its constructor keeps 300 bytes. The program fails unless the wrappers have run. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "../keep.h"

#ifdef LIBRARY
KEEPER(keep_early)

int wrapped_calls;

void *malloc(size_t size) {
    static void *(*next)(size_t);
    if (!next) next = dlsym(RTLD_NEXT, "malloc");
    wrapped_calls++;
    return next(size);
}

void *calloc(size_t count, size_t size) {
    char *volatile block = malloc(count * size);
    return __builtin_memset(block, 0, count * size);
}

__attribute__((constructor)) static void start(void) {
    if (dlsym(RTLD_NEXT, "no_such_symbol") || !dlerror()) abort();
    keep_early(300);
    last_kept = 0;
}
#else
__attribute__((noinline)) void keep_late(void) { last_kept = calloc(7, 100); }

int main(void) {
    int *calls = dlsym(RTLD_DEFAULT, "wrapped_calls"), before = *calls;
    keep_late();
    return *(volatile int *)calls != before + 1;
}
#endif
