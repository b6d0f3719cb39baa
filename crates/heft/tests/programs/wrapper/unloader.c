/* Uses a library from the file system at ./disk, unloads it, and tries to unmount that until it works. */
#include <dlfcn.h>
#include <stddef.h>
#include <sys/mount.h>
#include <unistd.h>

int main(void) {
    void *plugin = dlopen("./disk/plugin.so", RTLD_NOW);
    ((void (*)(size_t))dlsym(plugin, "in_plugin"))(900);
    /* The recorder reads the library's debug file meanwhile. */
    usleep(300000);
    dlclose(plugin);
    while (umount("disk")) usleep(20000);
}
