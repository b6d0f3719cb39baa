// fuzz/run builds this into the seed. It has an allocator's names, a pool, and variables of several types.
#define ENTRY extern "C" __attribute__((noinline))

static char heap[64];
ENTRY void *_mi_malloc_generic(unsigned long size) { return heap + size; }
ENTRY void *mi_malloc(unsigned long size) { return size ? _mi_malloc_generic(size) : heap; }
ENTRY void mi_free(void *block) { *(char *)block = heap[1]; }

template <class T> struct Link {
    T value[2];
    Link *next;
};

struct Pool {
    virtual void *take(unsigned long size);
    Link<char *> links;
    union { long used; const Pool *parent; };
};

void *Pool::take(unsigned long size) { return heap + (used += size); }

Pool pool;
thread_local Link<Pool *> current;
