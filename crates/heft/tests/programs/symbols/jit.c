/* Allocates 1000 bytes from generated code, which it lists in /tmp/perf-PID.map under each name that it is given.
   Then it runs $AFTERWARDS with $MAP set to that path, and prints the path. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Calls its second argument with its first, and keeps a frame pointer. */
#if defined(__x86_64__)
static const unsigned char CODE[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
#else
static const unsigned CODE[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#endif

void *volatile kept;

int main(int count, char **words) {
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[64];
    memcpy(code, CODE, sizeof CODE);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + sizeof CODE);

    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    FILE *map = fopen(path, "wx");
    for (int index = 1; index < count; index++) fprintf(map, "%lx %zx %s\n", (long)code, sizeof CODE, words[index]);
    fclose(map);
    setenv("MAP", path, 1);
    if (getenv("AFTERWARDS") && system(getenv("AFTERWARDS")) != 0) return 1;

    kept = ((void *(*)(size_t, void *(*)(size_t)))code)(1000, malloc);
    puts(path);
    return 0;
}
