// A service that its seed puts together from healthy parts: bounded caches, a warm-up, sawtooths, bursts, sessions and
// short requests. With an odd seed, the function `leak` also loses memory in one of six ways. It runs for about 3 s.
//
//   cc -O1 -g seeded_service.c -o service && ./service SEED
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PART __attribute__((noipa)) static
enum { ROUNDS = 1500, SLOTS = 4096 };

typedef struct {
    int is_on, size, per_round, period, used;
    void *slots[SLOTS];
} Part;

static int between(int least, int most) { return least + rand() % (most - least + 1); }

static Part *part(int is_on) {
    Part *it = calloc(1, sizeof *it);
    it->is_on = is_on;
    it->size = between(3, 6) << between(3, 12);
    it->per_round = between(1, 8);
    it->period = between(ROUNDS / 30, ROUNDS / 5);
    return it;
}

static void clear(Part *it) {
    while (it->used) free(it->slots[--it->used]);
}

PART void lru_cache(Part *it) {
    void **slot = &it->slots[it->used++ % (it->period * it->per_round)];
    free(*slot);
    *slot = malloc(between(it->size / 2, it->size));
}

PART void random_cache(Part *it) {
    void **slot = &it->slots[rand() % (it->period * it->per_round / 3 + 1)];
    free(*slot);
    *slot = malloc(between(it->size / 2, it->size));
}

PART void warm_up(Part *it, int round) {
    if (round < it->period) it->slots[it->used++] = malloc(it->size);
}

PART void sawtooth(Part *it, int round) {
    if (round % it->period == 0) clear(it);
    it->slots[it->used++] = malloc(it->size);
}

PART void burst(Part *it) {
    if (it->used && rand() % 60 == 0) clear(it);
    if (it->used || rand() % (it->period * it->per_round)) return;
    for (int count = between(50, 2000); count; count--) it->slots[it->used++] = malloc(it->size);
}

PART void session(Part *it) {
    void **slot = &it->slots[rand() % it->period];
    free(*slot);
    *slot = rand() % 2 ? malloc(it->size) : NULL;
}

PART void request(Part *it) { free(it->slots[0] = malloc(between(1, it->size))); }

PART void leak(Part *it, int kind, int round) {
    static size_t length, capacity;
    void *volatile block;
    switch (kind) {
    case 0: block = malloc(it->size); break;
    case 1: block = malloc(it->size); if (rand() % 20) free(block); break;
    case 2: if (round > ROUNDS - it->period - ROUNDS / 7) block = malloc(it->size); break;
    case 3: if (round % 25 == 0) block = malloc(it->size); break;
    case 4: if ((length += it->size) > capacity) it->slots[0] = realloc(it->slots[0], capacity = 2 * length); break;
    case 5: if (rand() % 10) free(it->slots[it->used % 64]); it->slots[it->used++ % 64] = malloc(it->size); break;
    }
}

int main(int count, char **words) {
    int seed = count > 1 ? atoi(words[1]) : 1;
    srand(seed);
    Part *parts[8];
    for (int index = 0; index < 8; index++) parts[index] = part(index < 7 ? rand() % 3 > 0 : seed % 2);
    for (int round = 0; round < ROUNDS; round++) {
        for (int index = 0; index < 8; index++) {
            Part *it = parts[index];
            for (int turn = 0; it->is_on && turn < it->per_round; turn++) {
                if (index == 0) lru_cache(it);
                if (index == 1) random_cache(it);
                if (index == 2) warm_up(it, round);
                if (index == 3) sawtooth(it, round);
                if (index == 4) burst(it);
                if (index == 5) session(it);
                if (index == 6) request(it);
                if (index == 7) leak(it, seed / 2 % 6, round);
            }
        }
        usleep(2000);
    }
}
