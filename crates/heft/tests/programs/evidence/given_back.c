/* `fill` touches the same 256 pages 20 times, and glibc unmaps them in between: 19 × 255 repeated faults, since the
   allocator touches the first page itself. `fill_once` touches 256 pages that stay. */
#include <malloc.h>
#include <sys/prctl.h>

enum { PAGE = 4096, PAGES = 256 };

#define TOUCHER(name) \
    __attribute__((noipa)) void name(volatile char *block) { \
        for (int page = 0; page < PAGES; page++) block[page * PAGE] = 1; \
    }

TOUCHER(fill)
TOUCHER(fill_once)

int main(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    /* Setting it stops glibc from raising it after the first free. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    fill_once(malloc(PAGES * PAGE));
    for (int round = 0; round < 20; round++) {
        char *block = malloc(PAGES * PAGE);
        fill(block);
        free(block);
    }
}
