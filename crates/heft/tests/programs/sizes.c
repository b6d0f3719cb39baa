/* Allocates about 64 MiB at each of four sites, in sizes far below, near and far above 64 KiB, and in two sizes mixed.
 * `resized` holds 16 MiB at the end, having grown every block with realloc. Everything else is freed. */
#include "keep.h"

KEEPER(tiny)
KEEPER(near)
KEEPER(huge)
KEEPER(mixed)

__attribute__((noinline)) void resized(void) { last_kept = realloc(last_kept, 16384); }

int main(void) {
    for (int i = 0; i < 1 << 20; i++) tiny(64), free(last_kept);
    for (int i = 0; i < 1 << 10; i++) near(65536), free(last_kept);
    for (int i = 0; i < 16; i++) huge(4 << 20), free(last_kept);
    for (int i = 0; i < 1 << 19; i++) mixed(i % 2048 ? 64 : 131072 + 64), free(last_kept);
    for (int i = 0; i < 1 << 10; i++) last_kept = malloc(8192), resized();
}
