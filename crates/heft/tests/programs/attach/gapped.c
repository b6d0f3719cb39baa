/* Fills 32 MiB, and leaves gaps in it, so that what is mapped later lies right under that memory. Then it allocates when
   it gets a line. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };
void *volatile kept;

int main(void) {
    /* The kernel takes the highest gap that fits, so first fill those that the loader has left. */
    for (int count = 0; count < 256; count++) mmap(NULL, 64 * KIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *memory = mmap(NULL, 32 * MIB + 4 * KIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(memory, 1, 32 * MIB);
    munmap(memory + 31 * MIB, 160 * KIB);
    munmap(memory + 1 * MIB, 1 * MIB);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    puts("ready");
    fflush(stdout);
    while (getchar() != '\n') {}
    kept = memset(malloc(4 * MIB), 1, 4 * MIB);
    puts("ok");
    fflush(stdout);
    while (getchar() != EOF) {}
    return 0;
}
