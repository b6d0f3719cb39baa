// Loads that show what following a program's pages costs.
// usage: pages keep GIB      touches that much, and keeps it for a second
//        pages recycle GIB   takes the same faults, but gives the pages back as it goes
//        pages reserve GIB   maps that much, and touches one page of each GiB
//        pages rising SIZE   fills and frees a heap of blocks of that size, which is 1 MiB larger in each of 64 rounds
//        pages falling SIZE  makes the same rounds in reverse, so only the first is a peak
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MODE(name) (!strcmp(argv[1], name))
enum { MIB = 1 << 20, ROUNDS = 64, FIRST_MIB = 40, RECYCLED = 16 * MIB };

__attribute__((noipa)) static void **push(void **last, size_t size) {
    void **block = memset(malloc(size), 1, size);
    *block = last;
    return block;
}

static void fill_and_free(size_t bytes, size_t size) {
    void **last = NULL;
    for (size_t filled = 0; filled < bytes; filled += size) last = push(last, size);
    for (void **next; last; last = next) next = *last, free(last);
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    size_t number = atol(argv[2]);
    if (MODE("rising") || MODE("falling")) {
        for (int i = 0; i < ROUNDS; i++) fill_and_free((size_t)MIB * (FIRST_MIB + (MODE("rising") ? i : ROUNDS - 1 - i)), number);
        return 0;
    }
    size_t length = number << 30, step = MODE("reserve") ? 1 << 30 : getpagesize();
    char *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return 1;
    madvise(memory, length, MADV_NOHUGEPAGE);
    for (size_t at = 0, recycles = MODE("recycle"); at < length; at += step) {
        if (recycles && at % RECYCLED == 0 && at > 0) madvise(memory + at - RECYCLED, RECYCLED, MADV_DONTNEED);
        memory[at] = 1;
    }
    sleep(1);
    return munmap(memory, length);
}
