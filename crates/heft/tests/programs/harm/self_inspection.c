// Does a little of everything that heft hooks, and prints its numbers of threads, descriptors and allocations.
// With an argument it first waits for the end of its input, so that heft can attach.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

__attribute__((noinline)) void *work(void *unused) {
    for (int i = 0; i < 5000; i++) free(kept = realloc(malloc(100), 200));
    kept = malloc(200 << 20);
    munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    return unused;
}

static int count_entries(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

int main(int argc, char **argv) {
    char byte;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (argc > 1 && (write(1, "ready\n", 6) != 6 || read(0, &byte, 1))) return 2;
    work(NULL);
    dlclose(dlopen("libm.so.6", RTLD_NOW));
    if (!fork()) _exit(work(NULL) != NULL);
    wait(NULL);
    int threads = count_entries("/proc/self/task"), descriptors = count_entries("/proc/self/fd");
    long allocations = *(long *)dlsym(RTLD_DEFAULT, "allocations");
    printf("%d threads, %d descriptors, %ld allocations\n", threads, descriptors, allocations);
}
