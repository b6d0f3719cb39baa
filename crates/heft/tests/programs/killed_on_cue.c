/* Holds 100 MiB in `load_index` and 64 MiB in `map_spill`, having freed 50 in `warm_up`, and prints its pid. Then it
 * reads a number of MiB, touches that much of a block of 300 in `decode_request`, and dies by SIGKILL. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static void
enum { MIB = 1 << 20 };

static inline __attribute__((always_inline)) void *touched(void *block, size_t bytes) {
    memset(block, 1, bytes);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

SITE warm_up(void) { free(touched(malloc(50 * MIB), 50 * MIB)); }
SITE load_index(void) {
    for (int i = 0; i < 25600; i++) touched(malloc(4096), 4096);
}
SITE map_spill(void) { touched(mmap(0, 64 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 64 * MIB); }
SITE decode_request(size_t mebibytes) { touched(malloc(300 * MIB), mebibytes * MIB); }

int main(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    warm_up();
    load_index();
    map_spill();
    printf("%d\n", getpid());
    fflush(stdout);
    size_t mebibytes;
    if (scanf("%zu", &mebibytes) != 1) return 1;
    decode_request(mebibytes);
    raise(SIGKILL);
}
