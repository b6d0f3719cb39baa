/* Maps a table at its start, and fills 60 MiB of it in 60 steps, while its heap stays level. With an argument, it has
 * filled the table beforehand. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20, STEPS = 60 };
static char *table, *volatile request;

__attribute__((noipa)) static void open_table(void) {
    table = mmap(0, 256 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(table, 256 * MIB, MADV_NOHUGEPAGE);
}

__attribute__((noipa)) static void append(int step) {
    for (int at = 0; at < MIB; at += 1024) ((volatile char *)table)[step * MIB + at] = 1;
}

int main(int argc, char **argv) {
    open_table();
    for (int step = 0; step < STEPS && argc > 1; step++) append(step);
    for (int step = 0; step < STEPS; step++) {
        request = malloc(200);
        append(step);
        free(request);
        usleep(40000);
    }
}
