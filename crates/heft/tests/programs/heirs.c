// A fork with 48 MiB of its parent's, of which it has overwritten 8, and 20 MiB of its own. Prints the fork's pid.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static char *
enum { MIB = 1 << 20 };

static char *filled(char *block, size_t bytes) {
    memset(block, 1, bytes);
    asm volatile("" : : "r"(block) : "memory");
    return block;
}

SITE parents_block(void) { return filled(malloc(48 * MIB), 48 * MIB); }
SITE childs_own(void) { return filled(malloc(20 * MIB), 20 * MIB); }
SITE only_read(void) {
    volatile char *block = malloc(32 * MIB);
    for (int at = 4096; at < 32 * MIB; at += 4096) block[at];
    return (char *)block;
}

int main(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    char *inherited = parents_block();
    pid_t child = fork();
    if (child == 0) {
        filled(inherited, 8 * MIB);
        childs_own();
        return 0;
    }
    waitpid(child, 0, 0);
    only_read();
    printf("%d", child);
}
