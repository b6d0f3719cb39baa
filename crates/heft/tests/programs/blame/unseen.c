// Keeps 64 MiB outside malloc's heap, in the way that its argument names.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
enum { SIZE = 64 << 20 };
void *volatile kept;

static NOINLINE void pool_refill(void) {
    kept = memset(mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, SIZE);
}

static NOINLINE void map_picture(void) {
    kept = memset(mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 2, SIZE);
}

static void *map_unhooked(void) {
    return (void *)syscall(SYS_mmap, 0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int count, char **words) {
    kept = malloc(100);
    if (!strcmp(words[1], "pool")) pool_refill();
    if (!strcmp(words[1], "picture")) map_picture();
    if (!strcmp(words[1], "raw")) kept = memset(map_unhooked(), 3, SIZE);
    if (!strcmp(words[1], "heap")) kept = memset(malloc(SIZE), 4, SIZE);
    // Without snapshots, RSS is known only from samples.
    usleep(100000);
}
