/* Uses a library on ./disk until heft has mapped its debug file. Then unloads it, and unmounts ./disk once it can. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

static int parent_maps(const char *name) {
    char line[4096];
    int is_found = 0;
    sprintf(line, "/proc/%d/maps", getppid());
    FILE *maps = fopen(line, "r");
    while (fgets(line, sizeof line, maps)) is_found |= strstr(line, name) != 0;
    fclose(maps);
    return is_found;
}

int main(void) {
    void *plugin = dlopen("./disk/plugin.so", RTLD_NOW);
    ((void (*)(size_t))dlsym(plugin, "in_plugin"))(900);
    while (!parent_maps("plugin.so.debug")) usleep(20000);
    dlclose(plugin);
    while (umount("disk")) usleep(20000);
}
