// To be built with a sanitizer. It does a little of everything that heft hooks, and then the mistake that is named.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;
static volatile int shared;

__attribute__((noinline)) void *work(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    prctl(PR_SET_NAME, "renamed");
    for (int i = 0; i < 3000; i++) {
        char *volatile block = realloc(calloc(1, 100), 200);
        free(block);
        block = strdup("text");
        free(block);
    }
    munmap(mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 16);
    jmp_buf back;
    if (!setjmp(back)) longjmp(back, 1);
    return syscall(SYS_getpid) == getpid() ? unused : (abort(), NULL);
}

static void *race(void *unused) { return shared++, unused; }

static void in_threads(void *(*run)(void *)) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, run, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

__attribute__((noinline)) void leaking(void) { kept = malloc(1234), kept = NULL; }
__attribute__((noinline)) void calls_leaking(void) { leaking(), shared++; }

// A stale copy of a pointer on the stack would hide the leak.
__attribute__((noinline)) void wipe_stack(void) {
    volatile char stack[1 << 14];
    for (size_t i = 0; i < sizeof stack; i++) stack[i] = 0;
}

int main(int argc, char **argv) {
    const char *mistake = argc > 1 ? argv[1] : "";
    work(NULL);
    in_threads(work);
    in_threads(work);
    dlclose(dlopen("libresolv.so.2", RTLD_NOW));
    int forked = -1, spawned = -1;
    if (!fork()) _exit(work(NULL) != NULL);
    wait(&forked);
    pid_t pid;
    if (!posix_spawnp(&pid, "true", NULL, NULL, (char *[]){"true", NULL}, (char *[]){"A=b", NULL})) wait(&spawned);
    printf("children %d %d\n", forked, spawned);
    fflush(stdout);

    if (!strcmp(mistake, "race")) in_threads(race);
    if (!strcmp(mistake, "leak")) calls_leaking(), wipe_stack();
    if (!strcmp(mistake, "overflow")) ((volatile char *)(kept = malloc(8)))[6 + argc] = 1;
    if (!strcmp(mistake, "uninitialised") && *(volatile int *)(kept = malloc(8))) puts("set");
}
