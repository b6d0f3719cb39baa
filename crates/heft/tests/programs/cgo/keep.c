#include <stdlib.h>

void calledBack(void);
void *volatile kept;

__attribute__((noinline)) void keep(size_t size) { kept = malloc(size); }

__attribute__((noinline)) void call_back(void) {
    calledBack();
    kept = malloc(5000);
}
