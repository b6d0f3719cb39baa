/* The program in these recordings. It has a leak, a bounded cache, churn, a peak, a thread, a fork and an exec.
 * Its argument is "plain", "larger" (it leaks twice as much), "killed" (at the peak) or "busy" (much churn). */
#define _GNU_SOURCE
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static
enum { KIB = 1 << 10, PAGE = 4096, ROUNDS = 24 };

static inline __attribute__((always_inline)) void *touched(char *block, size_t bytes) {
    for (size_t at = 0; at < bytes; at += PAGE) ((volatile char *)block)[at] = 1;
    return block;
}

SITE void *make_blob(size_t bytes) { return touched(malloc(bytes), bytes); }
SITE void load_settings(void) { touched(malloc(200 * KIB), 200 * KIB); }
SITE void open_session(size_t bytes) { touched(make_blob(bytes), 1); }
SITE void put_in_cache(int key) {
    static void *slots[8];
    free(slots[key % 8]);
    slots[key % 8] = make_blob(3000);
}
SITE void format_reply(size_t bytes) { free(make_blob(bytes)); }
SITE void append(void) {
    void *buffer = NULL;
    for (size_t bytes = 64; bytes <= 512; bytes += 64) buffer = touched(realloc(buffer, bytes), 1);
    free(buffer);
}
SITE void use_scratch(void) { free(touched(malloc(128 * KIB), 6 * PAGE)); }
SITE char *map_table(void) {
    return touched(mmap(0, 1024 * KIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 64 * KIB);
}
SITE void read_untouched(volatile char *table) {
    for (int page = 128; page < 136; page++) table[page * PAGE];
}
SITE void read_file(void) {
    int file = open("data", O_RDONLY);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    volatile char *data = mmap(0, 8 * PAGE, PROT_READ, MAP_PRIVATE, file, 0);
    madvise((void *)data, 8 * PAGE, MADV_RANDOM);
    for (int page = 0; page < 8; page++) data[page * PAGE];
}
SITE void *spike(void) { return touched(malloc(4096 * KIB), 1024 * KIB); }
SITE void in_child(char *table) { touched(table, 32 * KIB), touched(malloc(300 * KIB), 32 * KIB); }
SITE void after_exec(void) { touched(malloc(7777), 1); }
SITE void *in_thread(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    return touched(malloc(40 * KIB), 40 * KIB);
}

int main(int argc, char **argv) {
    if (argc == 1) return after_exec(), 3;
    mallopt(M_MMAP_THRESHOLD, 100 * KIB);
    load_settings();
    char *table = map_table();
    read_untouched(table);
    read_file();
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < 4; i++) open_session(strcmp(argv[1], "larger") ? 1500 : 3000), put_in_cache(4 * round + i);
        for (int i = 0; i < (strcmp(argv[1], "busy") ? 10 : 20000); i++) format_reply(100 + rand() % 400);
        append();
        use_scratch();
        if (round == 6) {
            void *block = spike();
            usleep(300000);
            if (!strcmp(argv[1], "killed")) raise(SIGKILL);
            free(block);
        }
        usleep(100000);
    }
    if (fork() == 0) in_child(table), _exit(0);
    wait(NULL);
    if (fork() == 0) execl(argv[0], argv[0], NULL);
    wait(NULL);
}
