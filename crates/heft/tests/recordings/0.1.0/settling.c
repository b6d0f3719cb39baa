/* The program in settling.heft. `warm_up` stops growing halfway, and `refresh` replaces what `preload` allocated. */
#include <stdlib.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static void
enum { ROUNDS = 60, BYTES = 20000 };
static void *volatile cache[ROUNDS], *volatile table[ROUNDS];

SITE warm_up(int slot) { cache[slot] = malloc(BYTES); }
SITE preload(int slot) { table[slot] = malloc(2 * BYTES); }
SITE refresh(int slot) { free(table[slot]), table[slot] = malloc(2 * BYTES); }

int main(void) {
    for (int slot = 0; slot < ROUNDS; slot++) preload(slot);
    for (int round = 0; round < ROUNDS; round++) {
        if (round < ROUNDS / 2) warm_up(round);
        refresh(round);
        usleep(50000);
    }
}
