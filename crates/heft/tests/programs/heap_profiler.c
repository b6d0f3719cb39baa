/* Uses gperftools' API while another thread is already allocating. api.0001.heap holds 1000 bytes in `first`, and
 * api.0002.heap holds 2000 in `second` and 500 in `in_thread`. It prints the second as well. */
#include <pthread.h>
#include <stdio.h>

#include "keep.h"

int HeapProfilerStart(const char *prefix), IsHeapProfilerRunning(void);
void HeapProfilerStop(void), HeapProfilerDump(const char *reason);
char *GetHeapProfile(void);

KEEPER(unseen)
KEEPER(first)
KEEPER(second)
KEEPER(in_thread)

static pthread_barrier_t turn;

static void *work(void *unused) {
    unseen(1);
    pthread_barrier_wait(&turn), pthread_barrier_wait(&turn);
    in_thread(500);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, work, NULL);
    pthread_barrier_wait(&turn);
    HeapProfilerDump("stopped");
    if (IsHeapProfilerRunning() || *GetHeapProfile() || HeapProfilerStart("api") || !IsHeapProfilerRunning()) return 1;
    first(1000);
    HeapProfilerDump(NULL);
    HeapProfilerStop();
    HeapProfilerStart("api");
    second(2000);
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
    HeapProfilerDump("by hand");
    fputs(GetHeapProfile(), stdout);
    HeapProfilerStop();
}
