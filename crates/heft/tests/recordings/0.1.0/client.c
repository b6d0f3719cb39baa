/* Uses all that heft.h declares, with the types that it had. It is C89 and C++ alike. */
#include <heft.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char pool[4096];

__attribute__((noinline)) void from_pool(void) {
    heft_allocated(pool, 1000);
    heft_allocated(pool + 1000, 234);
    heft_freeing(pool + 1000);
}

int main(int argc, char **argv) {
    void (*allocated)(const void *, size_t) = heft_allocated;
    void (*freeing)(const void *) = heft_freeing;
#ifdef LINKED
    void (*start)(const char *) = HeapProfilerStart, (*dump)(const char *) = HeapProfilerDump;
    void (*stop)(void) = HeapProfilerStop;
    int (*is_running)(void) = IsHeapProfilerRunning;
    char *(*get)(void) = GetHeapProfile, *text;
    int states[3];
    states[0] = is_running();
    start("client");
    states[1] = is_running();
    from_pool();
    dump("asked");
    text = get();
    stop();
    states[2] = is_running();
    printf("%d %d %d %.13s\n", states[0], states[1], states[2], text);
    free(text);
#else
    from_pool();
    free(strdup(argv[0]));
#endif
    return 0;
}
