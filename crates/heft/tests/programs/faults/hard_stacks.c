// Faults under frames that are hard to unwind. Each function named in main leads to 10 faults in touch.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define SITE __attribute__((noipa)) static void
#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")
#ifndef OUTER_BUFFER
#define OUTER_BUFFER (2 << 20)
#endif
enum { PAGE = 4096, PAGES = 10 };

static inline __attribute__((always_inline)) void touch_inlined(volatile char *page) { *page = 1; }

SITE touch(void) {
    char *memory = mmap(0, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < PAGES; i++) touch_inlined(memory + i * PAGE);
}

SITE inner_buffer(void) { char untouched[1 << 20]; KEEP(untouched); touch(); KEEP(untouched); }
SITE untouched_buffers(void) { char untouched[OUTER_BUFFER]; KEEP(untouched); inner_buffer(); KEEP(untouched); }
SITE touched_buffer(void) {
    char buffer[300 << 10];
    for (unsigned at = 0; at < sizeof buffer; at += PAGE) ((volatile char *)buffer)[at] = 1;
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
