// Loads that are large in one way each.
// usage: scale blocks N   keeps N blocks of 24 bytes
//        scale stacks N   keeps a block from each of 2^N distinct call paths
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define FRAME __attribute__((noinline, noipa)) static char *

FRAME left(uint64_t path, int level);
FRAME right(uint64_t path, int level);

#define STEP(name)                                                                              \
    FRAME name(uint64_t path, int level) {                                                      \
        char *block = level == 1 ? malloc(24) : (path & 1 ? left : right)(path >> 1, level - 1); \
        block[0] = level;                                                                       \
        return block;                                                                           \
    }
STEP(left)
STEP(right)

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    long n = atol(argv[2]), is_stacks = !strcmp(argv[1], "stacks");
    for (long i = 0; i < (is_stacks ? 1L << n : n); i++) is_stacks ? left(i, n + 1) : left(0, 1);
}
