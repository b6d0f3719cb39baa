/* Loads the plugin named by its argument with FLAGS, and hands it a block of 77 bytes from `lend` to free.
 * `run` then holds 5000 bytes, all the plugin's. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "../keep.h"

KEEPER(lend)

__attribute__((noinline)) void run(void (*entry)(void *)) {
    lend(77);
    entry(last_kept);
    last_kept = 0;
}

int main(int argc, char **argv) {
    void *plugin = dlopen(argv[argc - 1], RTLD_LAZY | FLAGS);
    if (!plugin || dlerror()) return 1;
    run(dlsym(plugin, "entry"));
    return 0;
}
