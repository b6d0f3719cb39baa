/* Allocates in 50 coroutines whose 4 KiB stacks lie above guard pages and are unmapped afterwards, and in a thread
 * with the smallest stack allowed. keep_block holds 50 × 100 + 1000 bytes. */
#define _GNU_SOURCE
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "../keep.h"

KEEPER(keep_block)

static void coroutine(void) { keep_block(100), last_kept = 0; }
static void *thread(void *unused) { return keep_block(1000), unused; }

int main(void) {
    size_t page = getpagesize();
    free(last_kept = malloc(1));
    for (int i = 0; i < 50; i++) {
        char *area = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(area + page, page, PROT_READ | PROT_WRITE);
        ucontext_t back, there;
        getcontext(&there);
        there.uc_stack = (stack_t){.ss_sp = area + page, .ss_size = 4096};
        there.uc_link = &back;
        makecontext(&there, coroutine, 0);
        swapcontext(&back, &there);
        munmap(area, 3 * page);
    }
    pthread_attr_t attributes;
    pthread_t small;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    return pthread_create(&small, &attributes, thread, NULL) || pthread_join(small, NULL);
}
