/* Two callers share `fill`, so only whole stacks tell their 300 and 100 pages apart. It is also built as a library. */
#include <stdlib.h>
#include <sys/mman.h>

void *volatile kept;

static __attribute__((noinline)) void fill(size_t pages) {
    kept = malloc(pages);
    volatile char *fresh = mmap(NULL, pages << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)fresh, pages << 12, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < pages; page++) fresh[page << 12] = 1;
}

__attribute__((noinline)) void load_images(void) {
    fill(300);
    kept = NULL;
}

__attribute__((noinline)) void load_sounds(void) {
    fill(100);
    kept = NULL;
}

int main(void) {
    load_images();
    load_sounds();
    return 0;
}
