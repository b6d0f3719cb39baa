/* Allocates 1000 bytes 3000 times under `outer`, through frames that are realigned, of varying size, and very large. */
#include <alloca.h>

#include "../keep.h"

KEEPER(keep_block)

__attribute__((noinline)) void large(void) {
    volatile char untouched[1 << 20];
    untouched[0] = 0;
    keep_block(1000 + untouched[0]);
    last_kept = 0;
}

__attribute__((noinline)) void realigned(int size) {
    _Alignas(256) volatile char aligned[256];
    volatile char *varying = alloca(size);
    aligned[0] = varying[0] = 0;
    large();
    aligned[1] = varying[0];
}

__attribute__((noinline)) void outer(int size) {
    volatile char *varying = alloca(size);
    size % 3 ? large() : realigned(size);
    varying[0] = 0;
}

int main(void) {
    for (int i = 0; i < 3000; i++) outer(16 + i % 50 * 16);
}
