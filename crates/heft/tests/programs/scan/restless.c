// Does all that could race with a scan, and leaks nothing. At the end of its input it says whether anything went wrong.
// Its argument is how many blocks it holds besides.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int is_over, handled;
static const char *_Atomic mishap = "unharmed";
void **volatile g_list;

// While `realloc` runs, the array's pointers are in a block that the recorder does not know.
static void resize(void) {
    void **array = 0;
    for (int count = 1; count <= 200; count++) {
        array = realloc(array, count * 200 * sizeof *array);
        array[count - 1] = malloc(40);
        if (count % 8 == 0) usleep(100);
    }
    for (int i = 0; i < 200; i++) free(array[i]);
    free(array);
}

static void remap(void) {
    void *volatile *pages = mmap(0, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[9999] = malloc(50);
    mprotect((void *)pages, 1 << 20, PROT_NONE);
    usleep(100);
    mprotect((void *)pages, 1 << 20, PROT_READ);
    free(pages[9999]);
    munmap((void *)pages, 1 << 20);
}

static void *give_block(void *block) { return free(block), malloc(60); }

static void start_thread(void) {
    pthread_t thread;
    void *block;
    pthread_create(&thread, 0, give_block, malloc(70));
    pthread_join(thread, &block);
    free(block);
    usleep(500);
}

// A stop alone makes this call fail.
static void wait_for_events(void) {
    int queue = epoll_create1(0);
    if (epoll_wait(queue, &(struct epoll_event){0}, 1, 50) != 0) mishap = "epoll_wait was interrupted";
    close(queue);
}

static void count_signal(int signal) { handled++; }

static void take_signal(void) {
    int before = handled;
    raise(SIGUSR1);
    if (handled != before + 1) mishap = "a signal was lost";
    usleep(50);
}

static void *repeat(void *step) {
    while (!is_over) ((void (*)(void))step)();
    return 0;
}

int main(int count, char **arguments) {
    void (*steps[])(void) = {resize, remap, start_thread, wait_for_events, take_signal};
    pthread_t threads[5];
    for (long i = atol(arguments[1]); i > 0; i--) {
        void **node = calloc(1, 100);
        *node = g_list, g_list = node;
    }
    signal(SIGUSR1, count_signal);
    for (int i = 0; i < 5; i++) pthread_create(&threads[i], 0, repeat, steps[i]);
    dprintf(1, "%d\n", getpid());
    for (char input; read(0, &input, 1) > 0;) {}
    is_over = 1;
    for (int i = 0; i < 5; i++) pthread_join(threads[i], 0);
    dprintf(1, "%s\n", mishap);
}
