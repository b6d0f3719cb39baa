// Memory that one function allocates and another touches. Each comment gives the faults that a function owns.
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static
#define KEPT(call) ({ char *kept = call; asm volatile("" : "+r"(kept) : : "memory"); kept; })
enum { PAGE = 4096 };
static char variables[202 * PAGE];

SITE void touch(volatile char *memory, long pages) { for (long i = 0; i < pages; i++) memory[i * PAGE] = 1; }
SITE char *first_user(void) { return KEPT(malloc(1000 * PAGE)); }   // 300
SITE char *second_user(void) { return KEPT(malloc(1000 * PAGE)); }  // 700, at the same address
SITE char *table(void) { return KEPT(mmap(0, 400 * PAGE, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); }  // 400
SITE char *small(void) { return KEPT(malloc(1008)); }               // 250 inside malloc, and 250 in the child
SITE char *freed_after_fork(void) { return KEPT(malloc(150 * PAGE)); }  // 150 in the child
SITE void *use_stack(void *unused) { char buffer[100 * PAGE]; touch(buffer, 100); return 0; }

int main(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    char *first = first_user();
    touch(first, 300);
    free(first);
    char *second = second_user();
    touch(second, 700);
    touch(table(), 400);
    touch(variables + PAGE, 200);
    pthread_t thread;
    pthread_create(&thread, 0, use_stack, 0);
    pthread_join(thread, 0);

    char *smalls[1000], *large = freed_after_fork(), byte;
    for (int i = 0; i < 1000; i++) smalls[i] = small();
    int freed[2];
    if (pipe(freed)) return 1;
    if (fork() == 0) {
        if (read(freed[0], &byte, 1) != 1) _exit(1);
        for (int i = 0; i < 1000; i++) touch(smalls[i] + 500, 1);
        touch(large, 150);
        _exit(0);
    }
    free(large);
    return write(freed[1], "", 1) != 1 || wait(0) < 0 || first != second;
}
