/* Four threads fill 160 MiB with small blocks in `build`, and all free them the moment the last has finished.
 * With "rounds", one thread instead sets a slightly higher peak with one block in each of 40 rounds, the last of 72 MiB. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, BLOCK = 1024, BLOCKS = 40 * 1024 };

static pthread_barrier_t built;

__attribute__((noipa)) static void **build(void **last, size_t size) {
    void **block = memset(malloc(size), 1, size);
    *block = last;
    return block;
}

static void *work(void *unused) {
    void **last = NULL;
    for (int i = 0; i < BLOCKS; i++) last = build(last, BLOCK);
    pthread_barrier_wait(&built);
    for (void **next; last; last = next) next = *last, free(last);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc > 1) {
        for (int mib = 33; mib <= 72; mib++) free(build(NULL, (size_t)mib << 20));
        return 0;
    }
    pthread_t threads[THREADS];
    pthread_barrier_init(&built, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
