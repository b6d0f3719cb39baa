/* Copies libfirst.so, loads the copy and calls it. The argument says how the copy then vanishes: "delete" before the
 * call, "memfd" for one that never had a name, or "overwrite", in place and by libsecond.so, which is then called too. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void use(const char *original, const char *copy, int deletes) {
    int from = open(original, O_RDONLY), to = open(copy, O_WRONLY | O_CREAT | O_TRUNC, 0755);
    sendfile(to, from, NULL, 1 << 20);
    close(to);
    void *plugin = dlopen(copy, RTLD_NOW);
    if (deletes) unlink(copy);
    ((void (*)(void *))dlsym(plugin, "entry"))(NULL);
    dlclose(plugin);
}

int main(int argc, char **argv) {
    char copy[64] = "./copy.so";
    const char *how = argv[argc - 1];
    if (!strcmp(how, "memfd")) sprintf(copy, "/proc/self/fd/%d", memfd_create("plugin", 0));
    use("libfirst.so", copy, !strcmp(how, "delete"));
    if (!strcmp(how, "overwrite")) use("libsecond.so", copy, 0);
    return truncate(copy, 0), 0;
}
