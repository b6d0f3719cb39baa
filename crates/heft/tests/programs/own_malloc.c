/* Has an allocator linked in, so that no shared malloc is ever called. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

static _Alignas(16) char arena[1 << 20];
static size_t used;

void *malloc(size_t size) { return used += (size + 15) & ~15ul, arena + used - ((size + 15) & ~15ul); }
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) { return old ? memmove(malloc(size), old, size) : malloc(size); }
void free(void *block) { (void)block; }

int main(void) { return puts(strdup("ok")) < 0; }
