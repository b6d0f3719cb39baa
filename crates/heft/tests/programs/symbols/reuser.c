/* Three generated functions take turns at one address, under one stack, and keep 1, 2 and 3 MiB. The argument says how
   they are listed: in a map, in a map that stdio buffers, in a dump that is written at the exit, or in one that is cut.
   Prints the path of the listing. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Calls its second argument with its first, and keeps a frame pointer. */
#if defined(__x86_64__)
static const unsigned char CODE[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
#else
static const unsigned CODE[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#endif

enum { CODE_LOAD = 0, DEBUG_INFO = 2 };
static const char *const NAMES[] = {"first", "second", "third"};
void *volatile kept;

static void put_record(FILE *dump, uint32_t kind, const uint64_t *words, size_t count, const char *text) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct { uint32_t kind, size; uint64_t time; } prefix = {
        kind, sizeof prefix + 8 * count + strlen(text) + 1, now.tv_sec * 1000000000ull + now.tv_nsec};
    fwrite(&prefix, sizeof prefix, 1, dump);
    fwrite(words, 8, count, dump);
    fwrite(text, strlen(text) + 1, 1, dump);
}

int main(int count, char **words) {
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[64];
    memcpy(code, CODE, sizeof CODE);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + sizeof CODE);

    int is_dump = strstr(words[1], "dump") != NULL;
    snprintf(path, sizeof path, is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    unlink(path);
    FILE *listing = fopen(path, "wx");
    if (is_dump) fwrite((uint32_t[10]){0x4a695444, 1, 40}, 40, 1, listing);
    if (!strcmp(words[1], "map")) setlinebuf(listing);

    for (int turn = 1; turn <= 3; turn++) {
        uint64_t start = (uint64_t)code;
        if (is_dump) {
            put_record(listing, DEBUG_INFO, (uint64_t[]){start, 1, start, 10 * turn}, 4, "script.jl");
            put_record(listing, CODE_LOAD, (uint64_t[]){0, start, start, sizeof CODE, turn}, 5, NAMES[turn - 1]);
        } else {
            fprintf(listing, "%lx %zx %s\n", start, sizeof CODE, NAMES[turn - 1]);
        }
        usleep(400000);
        /* Enough calls for the thread to remember their stack, and send it as a number. */
        for (int call = 0; call < 2048; call++) kept = ((void *(*)(size_t, void *(*)(size_t)))code)(512 * turn, malloc);
        usleep(400000);
    }
    if (!strcmp(words[1], "cut-dump")) fputs("half", listing);
    fclose(listing);
    puts(path);
    return 0;
}
