// Built with -DPLUGIN -shared, this is a plug-in that keeps one block of 64 bytes. Otherwise:
//
//   many_libraries copy COUNT           copies ./plugin.so to ./plugins/0.so and so on
//   many_libraries load COUNT THREADS   loads and calls each copy once, and prints how many milliseconds that took
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#ifdef PLUGIN
static void *volatile state;

void start_plugin(void) { state = malloc(64); }
#else
enum { MAX_THREADS = 64 };
static int count, next;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static int copy(void) {
    static char image[1 << 20];
    FILE *original = fopen("plugin.so", "r");
    if (!original) return 1;
    size_t size = fread(image, 1, sizeof image, original);
    mkdir("plugins", 0755);
    for (int i = 0; i < count; i++) {
        char path[64];
        snprintf(path, sizeof path, "plugins/%d.so", i);
        FILE *file = fopen(path, "w");
        if (!file || fwrite(image, 1, size, file) != size || fclose(file)) return 1;
    }
    return 0;
}

static void *load(void *unused) {
    for (int i; (i = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)) < count;) {
        char path[64];
        snprintf(path, sizeof path, "./plugins/%d.so", i);
        void *plugin = dlopen(path, RTLD_NOW);
        if (!plugin) fprintf(stderr, "%s\n", dlerror()), exit(1);
        ((void (*)(void))dlsym(plugin, "start_plugin"))();
    }
    return unused;
}

int main(int argc, char **argv) {
    count = argc > 2 ? atoi(argv[2]) : 0;
    if (argc == 3 && !strcmp(argv[1], "copy")) return copy();
    int thread_count = argc == 4 ? atoi(argv[3]) : 0;
    if (thread_count < 1 || thread_count > MAX_THREADS) return 2;
    pthread_t threads[MAX_THREADS];
    double start = now();
    for (int i = 0; i < thread_count; i++) pthread_create(&threads[i], 0, load, 0);
    for (int i = 0; i < thread_count; i++) pthread_join(threads[i], 0);
    printf("loading %.2f\n", now() - start);
}
#endif
