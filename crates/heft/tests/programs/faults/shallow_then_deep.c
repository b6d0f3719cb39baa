/* Takes 30,000 faults on a shallow stack. Then it takes one on a deep stack, says so, waits for a line, and takes 100 more. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, noipa)) static void

FRAME touch(size_t pages) {
    size_t page = getpagesize();
    char *memory = mmap(0, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < pages; at++) ((volatile char *)memory)[at * page] = 1;
    munmap(memory, pages * page);
}

FRAME deep(size_t pages) {
    volatile char buffer[3000];
    for (size_t at = 0; at < sizeof buffer; at++) buffer[at] = 1;
    touch(pages);
    buffer[0] = 0;
}

int main(void) {
    for (int round = 0; round < 300; round++) touch(100), usleep(500);
    deep(1);
    puts("deep"), fflush(stdout);
    getchar();
    deep(100);
}
