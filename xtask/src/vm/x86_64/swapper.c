// Pushes 1,000 pages out to swap, and takes a major fault on each in read_back. With an argument, it leaves them there.
#include <sys/wait.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 1000, BYTES = PAGE * PAGES };

__attribute__((noipa)) static void read_back(volatile char *memory) {
    for (int i = 0; i < PAGES; i++) memory[i * PAGE];
}

static int count_resident(char *memory) {
    unsigned char is_resident[PAGES];
    int count = 0;
    mincore(memory, BYTES, is_resident);
    for (int i = 0; i < PAGES; i++) count += is_resident[i] & 1;
    return count;
}

// Pages that were written to a disk stay cached until something asks for memory.
static void reclaim(void) {
    if (fork() == 0) _exit(execl("/applets/sh", "sh", "-c", "echo 64M >/sys/fs/cgroup/memory.reclaim 2>/dev/null", NULL));
    wait(NULL);
}

int main(int argc, char **argv) {
    char *memory = mmap(0, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, BYTES, MADV_NOHUGEPAGE);
    for (int i = 0; i < BYTES; i++) memory[i] = i / 7;
    for (int tries = 0; tries < 20 && count_resident(memory); tries++) {
        madvise(memory, BYTES, MADV_PAGEOUT);
        usleep(100000);
        if (count_resident(memory)) reclaim();
    }
    if (argc == 1) read_back(memory);
}
