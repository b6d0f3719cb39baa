/* Takes its block from mallocx if the process has one. */
#include <stdlib.h>

extern void *mallocx(size_t size, int flags) __attribute__((weak));
void *volatile kept;

int main(void) {
    kept = malloc(10);
    kept = mallocx ? mallocx(1000, 0) : malloc(1000);
    return 0;
}
