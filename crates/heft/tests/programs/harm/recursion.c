// Allocates in each of 60,000 nested calls, on the way down and on the way back.
#include <pthread.h>
#include <stdlib.h>

static void *volatile kept;

__attribute__((noinline)) void descend(long depth) {
    kept = malloc(8);
    if (depth > 1) descend(depth - 1);
    kept = malloc(16);
}

__attribute__((noinline)) void *run(void *unused) { return descend(60000), kept = NULL, unused; }

// On a thread, so that the stack's size does not depend on `ulimit -s`.
int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 << 20);
    return pthread_create(&thread, &attributes, run, NULL) || pthread_join(thread, NULL);
}
