// The less usual faults, 50 for each function. It ends by crashing.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static void
enum { PAGE = 4096, PAGES = 50, BYTES = PAGES * PAGE, WRITABLE = PROT_READ | PROT_WRITE };
typedef volatile char *Memory;
static sigjmp_buf back;

SITE read_first(Memory m) { for (int i = 0; i < PAGES; i++) m[i * PAGE]; }
SITE write_after_read(Memory m) { for (int i = 0; i < PAGES; i++) m[i * PAGE] = 1; }
SITE write_shared(Memory m) { for (int i = 0; i < PAGES; i++) m[i * PAGE] = 2; }
SITE write_moved(Memory m) { for (int i = 0; i < PAGES; i++) m[i * PAGE] = 3; }
SITE write_forbidden(Memory m) { *m = 4; }
SITE crash(Memory m) { *m = 5; }
static void on_segv(int signal) { siglongjmp(back, 1); }
static char *map(int protection, int flags) { return mmap(0, BYTES, protection, flags | MAP_ANONYMOUS, -1, 0); }

int main(void) {
    char *memory = map(WRITABLE, MAP_PRIVATE), *forbidden = map(PROT_NONE, MAP_PRIVATE);
    read_first(memory);
    write_after_read(memory);
    write_shared(map(WRITABLE, MAP_SHARED));
    // The kernel reports no mremap.
    write_moved(mremap(map(WRITABLE, MAP_PRIVATE), BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)0x123400000000));

    signal(SIGSEGV, on_segv);
    for (volatile int i = 0; i < PAGES; i++) {
        if (!sigsetjmp(back, 1)) write_forbidden(forbidden + i * PAGE);
    }
    signal(SIGSEGV, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    crash(forbidden);
}
