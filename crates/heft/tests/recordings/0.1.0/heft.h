/* heft's C API. */
#ifndef HEFT_H
#define HEFT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For pools and arenas. These two need no library: without heft, each costs a load and a branch. */

/* One load of a weak reference, which heft fills in when it starts or attaches, and clears when it detaches. */
#if defined(__linux__) && defined(__x86_64__)
#define HEFT_LOAD_HOOK(hook, name) __asm__ __volatile__(".weak " name "\n\tmovq " name "@GOTPCREL(%%rip), %0" : "=r"(hook))
#elif defined(__linux__) && defined(__aarch64__)
#define HEFT_LOAD_HOOK(hook, name) \
    __asm__ __volatile__(".weak " name "\n\tadrp %0, :got:" name "\n\tldr %0, [%0, :got_lo12:" name "]" : "=r"(hook))
#else
#define HEFT_LOAD_HOOK(hook, name) ((hook) = 0)
#endif

/* Call this before handing a block out. It is charged to the caller's stack. */
static __inline__ __attribute__((always_inline)) void heft_allocated(const void *block, size_t size) {
    void (*hook)(const void *, size_t);
    HEFT_LOAD_HOOK(hook, "heft_hook_allocated");
    if (__builtin_expect(hook != 0, 0)) {
        hook(block, size);
        __asm__ __volatile__(""); /* A tail call would take the caller off the stack. */
    }
}

/* Call this before a block can be handed out again. Call it also on memory from malloc that is about to be carved up,
 * so that its bytes count once. A block that heft does not know is ignored. */
static __inline__ __attribute__((always_inline)) void heft_freeing(const void *block) {
    void (*hook)(const void *);
    HEFT_LOAD_HOOK(hook, "heft_hook_freeing");
    if (__builtin_expect(hook != 0, 0)) hook(block);
}

/* The rest is the API of gperftools' heap profiler. Link with -lheft.
 *
 * A program that includes <gperftools/heap-profiler.h> instead, or declares these itself, links unchanged. */

/* Starts recording every block, with counts from zero. Dumps go to PREFIX.0001.heap and on.
 * Does nothing if it is running already. */
void HeapProfilerStart(const char *prefix);

/* Stops and forgets. It writes no dump, now or at exit. */
void HeapProfilerStop(void);

/* Writes the next dump, and logs the reason on stderr. Does nothing while stopped. */
void HeapProfilerDump(const char *reason);

/* Returns 1 or 0. */
int IsHeapProfilerRunning(void);

/* Returns the text of a dump, or "" while stopped. The caller frees it. */
char *GetHeapProfile(void);

#ifdef __cplusplus
}
#endif

#endif
