// Each child keeps a block only through blocks that it inherited, and leaks another. The last child outlives its parent.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline, noipa))

struct table { struct table *inner; void *entry; } *volatile g_table;
void *volatile g_last;

SITE void *kept_by_child(void) { return g_last = calloc(1, 2000); }
SITE void lost_by_child(void) { g_last = calloc(1, 3000), g_last = 0; }
SITE void lost_by_parent(void) { g_last = calloc(1, 5000), g_last = 0; }
SITE void lost_by_destructor(void) { g_last = calloc(1, 7000); }
SITE void forget(void) { g_last = 0; }

static void work(int parents_end) {
    char nothing;
    read(parents_end, &nothing, 1);
    g_table->inner->entry = kept_by_child();
    lost_by_child();
    exit(0);
}

int main(void) {
    int first[2], second[2];
    g_table = calloc(1, sizeof *g_table);
    g_table->inner = calloc(1, sizeof *g_table);
    pipe(first);
    if (fork() == 0) close(first[1]), work(first[0]);
    // The parent's own copy goes before the child uses its.
    free(g_table->inner);
    g_table->inner = calloc(2, sizeof *g_table);
    close(first[1]);
    wait(0);
    pipe(second);
    if (fork() == 0) close(second[1]), work(second[0]);
    if (fork() == 0) execlp("true", "true", NULL);
    wait(0);
    lost_by_parent();
    lost_by_destructor();
    atexit(forget);
}
