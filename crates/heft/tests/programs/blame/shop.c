// `grab` only wraps malloc, and `new_item` does not. `compare` is called back from libc.
#include <stdlib.h>

#define NOINLINE __attribute__((noinline, optimize("no-optimize-sibling-calls")))
void *volatile kept;

static NOINLINE void *grab(size_t size) {
    void *block = malloc(size);
    if (!block) abort();
    return block;
}

static NOINLINE void new_item(void) { kept = grab(48); }

static NOINLINE void load_prices(void) {
    kept = grab(3000000);
    new_item();
}

static NOINLINE void load_names(void) {
    kept = grab(2000000);
    for (int item = 0; item < 2; item++) new_item();
}

static NOINLINE void load_stock(void) {
    for (int item = 0; item < 3; item++) new_item();
}

static int compare(const void *one, const void *other) {
    kept = malloc(1000000);
    return *(const int *)one - *(const int *)other;
}

int main(void) {
    int order[] = {2, 1};
    load_prices();
    load_names();
    load_stock();
    qsort(order, 2, sizeof *order, compare);
}
