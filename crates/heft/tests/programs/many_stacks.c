// Keeps 16 bytes from each of 32,768 stacks in leaf(), and 1,000 bytes from 1,500 frames deep in bottom(),
// until its input ends.
#include <stdlib.h>
#include <unistd.h>

void *volatile sink;
#define FRAME __attribute__((noinline, noipa)) static void

FRAME leaf(void) { sink = malloc(16); }
FRAME bottom(void) { sink = malloc(1000); }

FRAME branch(int levels) {
    if (levels == 0) {
        leaf();
    } else {
        branch(levels - 1);
        branch(levels - 1);
    }
    sink = NULL;
}

FRAME descend(int levels) {
    if (levels == 0) bottom();
    else descend(levels - 1);
    sink = NULL;
}

int main(void) {
    branch(15);
    descend(1500);
    char byte;
    return read(0, &byte, 1);
}
