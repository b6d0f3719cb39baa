// Touches one byte in each of 16 huge pages of a block. Prints how many bytes the kernel says are in huge pages.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE = 2 << 20, COUNT = 16 };

__attribute__((noipa)) static char *sparse(void) {
    char *block = aligned_alloc(HUGE, COUNT * HUGE);
    madvise(block, COUNT * HUGE, MADV_HUGEPAGE);
    for (int page = 0; page < COUNT; page++) ((volatile char *)block)[page * HUGE] = 1;
    return block;
}

int main(void) {
    unsigned long block = (unsigned long)sparse(), start = 0, address, end, kibibytes;
    FILE *smaps = fopen("/proc/self/smaps", "r");
    for (char line[4096]; fgets(line, sizeof line, smaps);) {
        if (sscanf(line, "%lx-%lx ", &address, &end) == 2) start = address;
        if (start == block && sscanf(line, "AnonHugePages: %lu", &kibibytes) == 1) printf("%lu\n", kibibytes << 10);
    }
}
