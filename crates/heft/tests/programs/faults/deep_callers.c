// Under frames too large for a stack sample, `first` leads to 100 faults in `touch` and `second` to 200. Both allocate
// on the way. `third` leads to 50, with no allocation that would say who called.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SITE __attribute__((noipa, noinline)) static void
#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")
#define BUFFER char buffer[40000]; for (unsigned at = 0; at < sizeof buffer; at += 1000) ((volatile char *)buffer)[at] = 1

SITE touch(int pages) {
    long page = getpagesize();
    volatile char *memory = mmap(0, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < pages; i++) memory[i * page] = 1;
}

SITE work(int pages) { KEEP(malloc(1)); touch(pages); KEEP(0); }
SITE step(int pages) { work(pages); KEEP(0); }
SITE large(int pages) { BUFFER; step(pages); KEEP(buffer); }
SITE first(void) { large(100); KEEP(0); }
SITE second(void) { large(200); KEEP(0); }
SITE other(void) { BUFFER; touch(50); KEEP(buffer); }
SITE third(void) { other(); KEEP(0); }

int main(void) { first(), second(), third(); }
