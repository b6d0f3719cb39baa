/* Loads, calls and unloads ./plugin.so 200 times, and fails if that leaves mappings of code behind.
 * With an argument it first forbids itself to make memory executable, and exits with 77 if the kernel cannot do that. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

static unsigned long bytes_of_code(void) {
    unsigned long start, end, bytes = 0;
    char rights[5];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fscanf(maps, "%lx-%lx %4s%*[^\n]", &start, &end, rights) == 3) {
        if (!strcmp(rights, "rwxp")) return -1;
        bytes += rights[2] == 'x' ? end - start : 0;
    }
    fclose(maps);
    return bytes;
}

int main(int argc, char **argv) {
    if (argc > 1 && prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L)) return 77;
    unsigned long first = 0;
    for (int load = 0; load < 200; load++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "plugin_work"))();
        if (load == 0) first = bytes_of_code();
        if (first == -1UL || (load == 199 && bytes_of_code() != first)) return 1;
        dlclose(plugin);
    }
    puts("done");
}
