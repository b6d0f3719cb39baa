// Loads ./volume/plugin.so, calls it, unloads it and unmounts the volume. The recorder need not let go at once, and the
// limit on tries only turns a hang into a failure.
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

int main(void) {
    void *plugin = dlopen("./volume/plugin.so", RTLD_NOW);
    if (!plugin) return fprintf(stderr, "%s\n", dlerror()), 1;
    ((void (*)(void))dlsym(plugin, "start_plugin"))();
    dlclose(plugin);
    for (int tries = 0; tries < 6000; tries++, usleep(10000))
        if (umount("volume") == 0) return 0;
    perror("umount");
    return 1;
}
