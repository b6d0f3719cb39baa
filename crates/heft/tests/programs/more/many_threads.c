/* Has 2000 threads alive at once, each of which keeps 10 bytes. */
#include <pthread.h>

#include "../keep.h"

enum { THREADS = 2000 };
static pthread_barrier_t all_alive;

KEEPER(keep_block)

static void *work(void *unused) {
    keep_block(10);
    pthread_barrier_wait(&all_alive);
    return unused;
}

int main(void) {
    static pthread_t threads[THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 16);
    pthread_barrier_init(&all_alive, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &attributes, work, NULL)) return 1;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
