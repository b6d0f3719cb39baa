/* A pool carved from one block of malloc's. After a line of input, it keeps 60 of its 100 slots. */
#include <heft.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum { SLOTS = 100, SLOT_BYTES = 48 };

__attribute__((noinline)) void take_slot(char *slot) { heft_allocated(slot, SLOT_BYTES); }

int main(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    puts("ready");
    fflush(stdout);
    getchar();
    char *pool = (char *)malloc(SLOTS * SLOT_BYTES);
    heft_freeing(pool);
    for (int i = 0; i < SLOTS; i++) take_slot(pool + i * SLOT_BYTES);
    for (int i = 0; i < 40; i++) heft_freeing(pool + i * SLOT_BYTES);
}
