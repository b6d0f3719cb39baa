/* usage: victim STEPS
 *
 * Prints its pid and takes steps, each of which keeps one block in `take_step`, while two threads allocate and check what
 * they allocated. The steps taken so far stand in the file `steps`, which outlasts a kill. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../keep.h"
#include "random.h"

enum { RING = 64 };

KEEPER(take_step)

static atomic_int is_over;

static void churn(unsigned char **ring, uint64_t *state) {
    unsigned char **place = &ring[below(state, RING)], size = 2 + below(state, 250);
    if (*place && (*place)[**place - 1] != **place) abort();
    if (size % 4) free(*place), *place = malloc(size); else *place = realloc(*place, size);
    memset(*place, size, size);
}

static void *keep_churning(void *seed) {
    unsigned char *ring[RING] = {0};
    for (uint64_t state = (uintptr_t)seed; !is_over; usleep(100))
        for (int i = 0; i < 100; i++) churn(ring, &state);
    return NULL;
}

int main(int argc, char **argv) {
    int file = open("steps", O_RDWR | O_CREAT | O_TRUNC, 0644), status;
    ftruncate(file, sizeof(long));
    volatile long *taken = mmap(NULL, sizeof(long), PROT_WRITE, MAP_SHARED, file, 0);
    dprintf(1, "%d\n", getpid());
    pthread_t threads[2];
    for (long i = 0; i < 2; i++) pthread_create(&threads[i], NULL, keep_churning, (void *)i);
    unsigned char *ring[RING] = {0};
    for (uint64_t state = 7; argc > 1 && *taken < atol(argv[1]); ++*taken) {
        take_step(100);
        for (int i = 0; i < 100; i++) churn(ring, &state);
        if (*taken % 200 != 100) continue;
        if (fork() == 0) churn(ring, &state), _exit(0);
        if (wait(&status) < 0 || status != 0) abort();
    }
    is_over = 1;
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    dprintf(1, "done\n");
}
