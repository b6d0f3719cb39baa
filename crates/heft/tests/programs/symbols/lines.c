/* `nest` allocates 100 bytes on line 8 at each of three levels, and recurses on line 9. */
#include <stdlib.h>

void *volatile kept;

__attribute__((noipa)) void nest(int levels) {
    if (levels == 0) return;
    kept = malloc(100); /* <b>bold?</b> */
    nest(levels - 1);
    kept = NULL;
}

int main(void) {
    nest(3);
    kept = malloc(50);
    return 0;
}
