/* heft's C API, which is that of gperftools' heap profiler. Link with -lheft.
 *
 * A program that includes <gperftools/heap-profiler.h> instead, or declares these itself, links unchanged. */
#ifndef HEFT_H
#define HEFT_H

#ifdef __cplusplus
extern "C" {
#endif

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
