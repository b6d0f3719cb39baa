/* `fill` touches a block of 32 MiB, which then survives a `realloc` that cannot succeed. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 32 << 20 };

char *volatile block;

__attribute__((noinline)) void fill(void) {
    block = malloc(BYTES);
    memset(block, 1, BYTES);
    block[0] = 2;
}

int main(void) {
    fill();
    return realloc(block, PTRDIFF_MAX / 2) != NULL;
}
