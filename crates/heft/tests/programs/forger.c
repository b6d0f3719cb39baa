/* usage: forger PID FILE
 *
 * Asks for a library that it may not read, and then writes buffers of its own into heft's region: in the name of its own pid
 * and of another, each announces that file as a library and allocates inside it. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The layout of a region of 1 MiB. The test defines LANES_AT and LANES_USED. */
enum { LANE_BYTES = 64, CHUNKS_AT = (LANES_AT + 192 * LANE_BYTES + 4095) / 4096 * 4096, CHUNK_WORDS = 512, OPEN = 2 };
enum { STACK = 2, ALLOCATE = 3, THREAD_START = 14, LIBRARY_LOADED = 16, EXEC = 19, QUESTION = 24 };

static uint64_t *put_text(uint64_t *word, const void *text, size_t length) {
    *word++ = length;
    memcpy(word, text, length);
    return word + (length + 7) / 8;
}

static void forge(char *region, uint32_t number, uint32_t pid, const char *file) {
    uint32_t chunk = 200 + number;
    uint64_t *words = (uint64_t *)(region + CHUNKS_AT), *word = words + chunk * CHUNK_WORDS;
    *word++ = THREAD_START, *word++ = pid;
    *word++ = LIBRARY_LOADED, *word++ = 0x10000, *word++ = 0x90000, *word++ = 0x10000;
    word = put_text(put_text(word, "\x12\x34\x56\x78", 4), file, strlen(file));
    *word++ = STACK, *word++ = 1ul << 32, *word++ = 0x10000 + 0x4001;
    *word++ = ALLOCATE, *word++ = 0x1000, *word++ = 777 << 16;
    *word++ = EXEC, *word++ = 0;
    word = put_text(word, file, strlen(file));
    *word++ = QUESTION;
    volatile uint32_t *lane = (uint32_t *)(region + LANES_AT + number * LANE_BYTES);
    lane[1] = 1000 + number, lane[2] = pid, lane[3] = chunk, lane[4] = word - words, lane[0] = OPEN;
    *(volatile uint32_t *)(region + LANES_USED) = number + 1;
    while (lane[5] == 0) usleep(1000);
}

int main(int argc, char **argv) {
    char line[512], *region = NULL;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "memfd:heft")) sscanf(line, "%p", &region);
    if (argc < 3 || !region) return 2;
    /* If the layout has changed, no answer comes. */
    alarm(60);
    dlopen(argv[2], RTLD_LAZY);
    forge(region, 10, atoi(argv[1]), argv[2]);
    forge(region, 11, getpid(), argv[2]);
    /* The recorder takes that for an exec, and no longer reads the buffer in which `exit` would wait for it. */
    syscall(SYS_exit_group, 0);
}
