/* usage: workers WAY
 * With a kind of shared memory, three forks each fill the same 48 MiB from `make_pool` and 20 MiB of their own from
 * `open_session`, beside the parent's 24 MiB from `load_catalog`. With "turns", they hold 40 MiB one at a time.
 * With "generations", the parent rewrites its catalog between forks, and two pairs of forks keep the old ones.
 * It prints the sum of the kernel's Pss for anonymous and shared memory, from when all hold the most. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAY(name) (!strcmp(way, name))
#define SITE __attribute__((noipa)) static char *
enum { MIB = 1 << 20, POOL = 48 * MIB, CATALOG = 24 * MIB, RIGHTS = PROT_READ | PROT_WRITE };

static const char *way;
static char *volatile kept;
static int ready[2], done[2];

SITE make_pool(void) {
    if (WAY("anonymous")) return kept = mmap(0, POOL, RIGHTS, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (WAY("system-v")) {
        int id = shmget(IPC_PRIVATE, POOL, 0600);
        kept = shmat(id, 0, 0);
        shmctl(id, IPC_RMID, 0);
        return kept;
    }
    int file = WAY("memfd") ? memfd_create("pool", 0) : open("/dev/shm", O_TMPFILE | O_RDWR, 0600);
    ftruncate(file, POOL);
    return kept = mmap(0, POOL, RIGHTS, MAP_SHARED, file, 0);
}

SITE load_catalog(void) { return kept = memset(kept = malloc(CATALOG), 1, CATALOG); }
SITE open_session(size_t size) { return kept = memset(kept = malloc(size), 2, size); }

static long kernels_pss(int pid) {
    char line[256];
    long sum = 0, kib;
    sprintf(line, "/proc/%d/smaps_rollup", pid);
    for (FILE *file = fopen(line, "r"); fgets(line, sizeof line, file);)
        if (sscanf(line, "Pss_Anon: %ld", &kib) || sscanf(line, "Pss_Shmem: %ld", &kib)) sum += kib << 10;
    return sum;
}

static void report_and_wait(void) {
    char byte;
    close(done[1]);
    write(ready[1], "", 1);
    read(done[0], &byte, 1);
    exit(0);
}

int main(int argc, char **argv) {
    way = argv[1];
    char byte, *catalog = load_catalog(), *pool = WAY("turns") || WAY("generations") ? NULL : make_pool();
    int pids[4], count = WAY("generations") ? 4 : 3;
    pipe(ready), pipe(done);
    for (int i = 0; i < count; i++) {
        if (!(pids[i] = fork())) {
            if (pool) open_session(20 * MIB), memset(pool, 3, POOL);
            if (WAY("turns")) free(open_session(40 * MIB));
            report_and_wait();
        }
        read(ready[0], &byte, 1);
        if (WAY("generations") && i % 2) memset(catalog, i, CATALOG);
    }
    long sum = kernels_pss(getpid());
    for (int i = 0; i < count; i++) sum += kernels_pss(pids[i]);
    printf("%ld\n", sum);
    fflush(stdout);
    /* The test ends its input once it has seen what it waits for. */
    read(0, &byte, 1);
    close(done[1]);
    while (wait(0) > 0) {}
}
