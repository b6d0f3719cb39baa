// Much varied churn, with an early peak and a block that lives to the end. With an argument it then waits for a line.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static void
#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")

SITE from_the_start(void) { void *block = malloc(12345); KEEP(block); }
SITE early_peak(void) { void *block = malloc(50000000); KEEP(block); free(block); }
SITE in_a_child(void) { void *block = malloc(777); KEEP(block); }
SITE churn(void) { void *block = malloc(rand() % 5000); KEEP(block); free(block); }
SITE touch(void) {
    volatile char *page = mmap(0, 8 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 8; i++) page[i * 4096] = 1;
    munmap((void *)page, 8 * 4096);
}

int main(int argc, char **argv) {
    from_the_start();
    if (fork() == 0) return in_a_child(), 0;
    wait(0);
    for (int i = 0; i < 500000; i++) {
        churn();
        if (i % 200 == 0) touch();
        if (i == 50000) early_peak();
    }
    if (argc > 1) getchar();
}
