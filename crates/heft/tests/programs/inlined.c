/* `inner` is inlined into `outer`, and allocates 1000 bytes on line 7. */
#include <stdlib.h>

void *volatile kept;

static inline __attribute__((always_inline)) void inner(void) {
    kept = malloc(1000);
}

__attribute__((noinline)) void outer(void) {
    inner();
}

int main(void) {
    outer();
    return 0;
}
