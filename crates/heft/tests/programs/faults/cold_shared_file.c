/* Writes a page to the file that it is given, drops it from the cache, and reads it through a shared mapping. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noipa)) int read_cold(volatile char *memory) { return *memory; }

int main(int argc, char **argv) {
    static char page[4096] = {1};
    int file = open(argv[1], O_RDWR | O_CREAT, 0600);
    if (write(file, page, sizeof page) < 0 || fsync(file) || posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED)) return 1;
    read_cold(mmap(0, sizeof page, PROT_READ, MAP_SHARED, file, 0));
    /* The recorder looks at its mounts meanwhile. */
    return read(0, page, 1) < 0;
}
