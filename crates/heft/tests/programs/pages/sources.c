/* usage: sources WAY
 * Has 24 MiB in RAM at its exit, which the function of that name gets in a way other than a plain malloc or mmap. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static void
#define TOUCH(start, size) for (volatile char *at = (start), *end = at + (size); at < end; at += 1024) *at = 1
enum { SIZE = 24 << 20, THREADS = 6, RIGHTS = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static pthread_barrier_t ready;

SITE by_sbrk(void) { TOUCH(sbrk(SIZE), SIZE); }
SITE by_dev_zero(void) { TOUCH(mmap(0, SIZE, RIGHTS, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0), SIZE); }

/* The guard page under it makes it look like a stack. */
SITE by_system_call(void) {
    char *memory = (char *)syscall(SYS_mmap, 0, SIZE + 2 * getpagesize(), PROT_NONE, ANONYMOUS, -1, 0) + getpagesize();
    mprotect(memory, SIZE, RIGHTS);
    TOUCH(memory, SIZE);
}

/* It starts at a multiple of 64 MiB, as glibc's arenas do. */
SITE by_aligned_system_call(void) {
    TOUCH((char *)syscall(SYS_mmap, 1L << 36, SIZE, RIGHTS, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0), SIZE);
}

static void *go_deep(void *unused) {
    char frame[SIZE / THREADS];
    TOUCH(frame, sizeof frame);
    pthread_barrier_wait(&ready);
    for (;;) pause();
}

SITE by_threads_without_guards(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setguardsize(&attributes, 0);
    pthread_attr_setstacksize(&attributes, 8 << 20);
    pthread_barrier_init(&ready, 0, THREADS + 1);
    for (int i = 0; i < THREADS; i++) pthread_create(&thread, &attributes, go_deep, 0);
    pthread_barrier_wait(&ready);
}

/* glibc rounds 9 bytes up to 24. */
SITE by_usable_size(void) {
    for (int i = 0; i < SIZE / 24; i++) {
        char *volatile block = malloc(9);
        memset(block, 1, malloc_usable_size(block));
    }
}

SITE lazily_freed(void) {
    char *memory = mmap(0, SIZE, RIGHTS, ANONYMOUS, -1, 0);
    TOUCH(memory, SIZE);
    madvise(memory, SIZE, MADV_FREE);
}

/* Has libc put a copy in place of the code, which cannot run meanwhile. */
static int copy_code(struct dl_phdr_info *program, size_t size, void *unused) {
    for (const ElfW(Phdr) *segment = program->dlpi_phdr; segment < program->dlpi_phdr + program->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
        size_t page = getpagesize(), start = (program->dlpi_addr + segment->p_vaddr) / page * page;
        size_t length = (program->dlpi_addr + segment->p_vaddr + segment->p_memsz + page - 1) / page * page - start;
        void *copy = memcpy(mmap(0, length, RIGHTS, ANONYMOUS, -1, 0), (void *)start, length);
        mprotect(copy, length, PROT_READ | PROT_EXEC);
        mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, start);
        /* The kernel reports no mremap, and does report this. */
        mprotect((void *)start, length, RIGHTS | PROT_EXEC);
    }
    return 1;
}

SITE from_copied_code(void) {
    dl_iterate_phdr(copy_code, 0);
    TOUCH((char *)syscall(SYS_mmap, 0, SIZE, RIGHTS, ANONYMOUS, -1, 0), SIZE);
}

int main(int argc, char **argv) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    void *volatile block = malloc(100);
#define WAY(name) if (!strcmp(argv[1], #name)) name()
    WAY(by_sbrk);
    WAY(by_dev_zero);
    WAY(by_system_call);
    WAY(by_aligned_system_call);
    WAY(by_threads_without_guards);
    WAY(by_usable_size);
    WAY(lazily_freed);
    WAY(from_copied_code);
}
