// Three generations of 100 blocks, with pauses between. Only then are some freed. `churn` frees all its own, at any age.
#include <stdlib.h>
#include <unistd.h>

void *volatile blocks[3][100], *volatile passing[64];

__attribute__((noinline)) void make(void *volatile *block) { *block = malloc(1000); }

__attribute__((noinline)) void mark(void) {
    free(passing[0]);
    passing[0] = malloc(1);
}

__attribute__((noinline)) void churn(void) {
    for (int i = 0; i < 20000; i++) {
        int slot = 1 + rand() % 63;
        free(passing[slot]);
        passing[slot] = malloc(1 + rand() % 500);
    }
    usleep(5000);
}

int main(void) {
    for (int generation = 0; generation < 3; generation++) {
        for (int i = 0; i < 100; i++) make(&blocks[generation][i]);
        churn();
        mark();
        churn();
    }
    for (int generation = 0; generation < 3; generation++)
        for (int i = 0; i < 10 << generation; i++) free(blocks[generation][i]);
    for (int slot = 0; slot < 64; slot++) free(passing[slot]);
}
