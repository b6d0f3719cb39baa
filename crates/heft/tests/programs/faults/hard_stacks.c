// Faults under frames that are hard to unwind. Each function named in main leads to 10 faults in touch.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define SITE __attribute__((noipa, noinline)) static void
#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")
#ifndef BUFFER
#define BUFFER (1 << 20)
#endif
#ifndef OUTER_BUFFER
#define OUTER_BUFFER (2 * BUFFER)
#endif
enum { SMALLEST_PAGE = 4096, PAGES = 10 };

static inline __attribute__((always_inline)) void touch_inlined(volatile char *page) { *page = 1; }

SITE touch(void) {
    long page = getpagesize();
    char *memory = mmap(0, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < PAGES; i++) touch_inlined(memory + i * page);
}

SITE inner_buffer(void) { char untouched[BUFFER]; KEEP(untouched); touch(); KEEP(untouched); }
SITE untouched_buffers(void) { char untouched[OUTER_BUFFER]; KEEP(untouched); inner_buffer(); KEEP(untouched); }
SITE touched_buffer(void) {
    char buffer[BUFFER * 3 / 10];
    for (unsigned at = 0; at < sizeof buffer; at += SMALLEST_PAGE) ((volatile char *)buffer)[at] = 1;
    touch();
    KEEP(buffer);
}
SITE on_signal(int signal) { touch(); KEEP(0); }
SITE in_handler(void) { signal(SIGUSR1, on_signal); raise(SIGUSR1); KEEP(0); }
static void *in_thread(void *unused) { inner_buffer(); return 0; }

int main(void) {
    untouched_buffers();
    touched_buffer();
    in_handler();
    pthread_t thread;
    pthread_create(&thread, 0, in_thread, 0);
    return pthread_join(thread, 0);
}
