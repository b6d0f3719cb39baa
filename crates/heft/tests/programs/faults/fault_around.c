// Takes one fault in each 64 KiB of a file that has 1 to 16 cached pages there, and prints the bytes that each mapped.
// The kernel passes over a page that it has locked, as while it moves it, so only the page table has the right figure.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(ok) do { if (!(ok)) { perror(#ok); exit(1); } } while (0)
enum { PAGE = 4096, AROUND = 16, STRETCH = AROUND * PAGE, STRETCHES = 128, BYTES = STRETCHES * STRETCH };
// In pagemap, a page that is being moved counts as swapped.
static const uint64_t PRESENT_OR_SWAPPED = 3ull << 62;

__attribute__((noinline, noipa)) static void touch(volatile char *at) { *at; }

int main(void) {
    // Its pages are on no disk, so the kernel cannot drop them between a fault and the count.
    int file = memfd_create("stretches", 0), pagemap = open("/proc/self/pagemap", O_RDONLY);
    CHECK(file >= 0 && pagemap >= 0 && ftruncate(file, BYTES) == 0);
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        for (int page = 0; page <= stretch % AROUND; page++) CHECK(pwrite(file, "x", 1, stretch * STRETCH + page * PAGE) == 1);
    }
    char *room = mmap(NULL, BYTES + STRETCH, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(room != MAP_FAILED);
    char *start = room + -(uintptr_t)room % STRETCH;
    CHECK(mmap(start, BYTES, PROT_READ, MAP_FIXED | MAP_SHARED, file, 0) == start);

    for (char *at = start; at < start + BYTES; at += STRETCH) {
        uint64_t entries[AROUND];
        touch(at);
        CHECK(pread(pagemap, entries, sizeof entries, (uintptr_t)at / PAGE * sizeof *entries) == sizeof entries);
        int mapped = 0;
        for (int page = 0; page < AROUND; page++) mapped += (entries[page] & PRESENT_OR_SWAPPED) != 0;
        printf("%d\n", mapped * PAGE);
    }
}
