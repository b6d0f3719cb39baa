// Loses 100 bytes, keeps 200 in a local variable of main, and then ends as its argument says.
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_t main_thread;

static void lose(void) { void *volatile block = malloc(100); }
static void *leave(void *unused) { exit(0); }
static void *outlive_main(void *unused) { return pthread_join(main_thread, 0), leave(0); }

// For the endings that leave live frames where those of `lose` were.
static void scrub(void) {
    volatile char junk[16 << 10];
    for (size_t i = 0; i < sizeof junk; i++) junk[i] = 0;
}

int main(int count, char **arguments) {
    void *volatile local = malloc(200);
    const char *ending = arguments[1];
    pthread_t thread;
    main_thread = pthread_self();
    lose();
    if (!strcmp(ending, "return")) return 0;
    if (!strcmp(ending, "exit")) exit(0);
    if (!strcmp(ending, "_exit")) _exit(0);
    scrub();
    if (!strcmp(ending, "errx")) errx(0, "done");
    pthread_create(&thread, 0, strcmp(ending, "thread") ? outlive_main : leave, 0);
    if (!strcmp(ending, "thread")) pthread_join(thread, 0);
    pthread_exit(0);
}
