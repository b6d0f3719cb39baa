// For each line of input, it keeps 100 blocks in g_cache and loses one. A line that starts with w makes it write more
// than a pipe holds.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SITE __attribute__((noinline, noipa))

struct entry { struct entry *next; char text[992]; } *volatile g_cache;
char *volatile g_settings, *volatile g_last;

SITE void remember(const char *text) {
    struct entry *entry = calloc(1, sizeof *entry);
    strcpy(entry->text, text);
    entry->next = g_cache, g_cache = entry;
}

SITE void lose(void) { g_last = calloc(1, 501), g_last = 0; }

SITE void scrub(void) {
    volatile char junk[16 << 10];
    for (size_t i = 0; i < sizeof junk; i++) junk[i] = 0;
}

int main(void) {
    static char line[100], flood[1 << 20];
    g_settings = calloc(1, 1 << 20);
    dprintf(1, "%d\n", getpid());
    while (fgets(line, sizeof line, stdin)) {
        lose();
        for (int i = 0; i < 100; i++) remember(line);
        scrub();
        if (*line == 'w') return write(1, memset(flood, '\n', sizeof flood), sizeof flood) != sizeof flood;
        write(1, "done\n", 5);
    }
}
