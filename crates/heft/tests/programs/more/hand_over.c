/* Four threads pass blocks through a few shared slots, so that addresses are allocated, resized and freed on different
 * threads within nanoseconds. All are freed in the end, and `work` holds only its 4 × 1000 bytes. */
#include <pthread.h>
#include <stdatomic.h>

#include "../keep.h"

static _Atomic(void *) slots[4];

__attribute__((noinline)) void *work(void *unused) {
    for (int i = 0; i < 100000; i++) {
        void *taken = atomic_exchange(&slots[i % 4], malloc(2000 + i % 3 * 16));
        free(i % 5 ? taken : realloc(taken, 4000));
    }
    last_kept = malloc(1000);
    return unused;
}

int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < 4; i++) free(slots[i]);
}
