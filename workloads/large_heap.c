// usage: large_heap BLOCKS
//
// Keeps that many small blocks, and then allocates flat out for 3 s, in which several snapshots are due. Prints the
// longest that 100 calls of `malloc` and `free` took, in milliseconds.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void *volatile kept;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
    long left = argc > 1 ? atol(argv[1]) : 0;
    double last = now(), end = last + 3000, longest = 0;
    while (last < end) {
        for (int i = 0; i < 100; i++) {
            kept = malloc(left > 0 ? 16 : 100);
            if (left-- <= 0) free(kept);
        }
        double time = now();
        if (time - last > longest) longest = time - last;
        if (left > 0) end = time + 3000;
        last = time;
    }
    printf("longest %.2f\n", longest);
}
