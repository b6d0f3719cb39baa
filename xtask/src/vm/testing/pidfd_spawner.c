// Starts a child with pidfd_spawn and one with pidfd_spawnp, with empty environments. They keep 100 and 200 bytes.
#define _GNU_SOURCE
#include <spawn.h>
#include <sys/wait.h>

#include "keep.h"

KEEPER(keep_block)

int main(int argc, char **argv) {
    if (argc > 1) return keep_block(atoi(argv[1])), 0;
    char *self = "/bin/pidfd_spawner", *empty[] = {NULL};
    int pidfd, status, failures = 0;
    failures += pidfd_spawn(&pidfd, self, NULL, NULL, (char *[]){self, "100", NULL}, empty);
    failures += pidfd_spawnp(&pidfd, self, NULL, NULL, (char *[]){self, "200", NULL}, empty);
    while (wait(&status) > 0) failures += status != 0;
    return failures;
}
