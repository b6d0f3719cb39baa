/* To be linked with toy_jemalloc.c. Each load allocates 500 bytes in a constructor, and each call 1,000 for a moment. */
#include <stddef.h>

void *je_malloc(size_t size), *je_malloc_default(size_t size), je_free(void *block), je_side_door(void *block);
extern void *je_freed;

#ifdef INLINED
#define je_malloc(size) (je_freed ? je_malloc(size) : je_malloc_default(size))
#endif
#ifdef SIDE_DOOR
#define je_free je_side_door
#endif

static void *volatile block;

__attribute__((constructor)) void plugin_start(void) { block = je_malloc(500), je_free(block), block = NULL; }

__attribute__((visibility("default"))) void plugin_work(void) { block = je_malloc(1000), je_free(block), block = NULL; }
