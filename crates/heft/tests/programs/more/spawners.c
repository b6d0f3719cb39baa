/* Starts a child in each of ten ways, some with an empty environment. The sizes double, so a shortfall in keep_block's
 * 1023 bytes names the way that was missed. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../keep.h"

KEEPER(keep_block)

int main(int argc, char **argv) {
    if (argc > 1) return keep_block(atoi(argv[argc - 1])), 0;
    char *self = argv[0], *empty[] = {NULL};
    int status, failures = 0;
    if (vfork() == 0) execl(self, self, "a", "b", "c", "d", "e", "f", "1", NULL), _exit(1);
    failures += posix_spawn(NULL, self, NULL, NULL, (char *[]){self, "2", NULL}, environ);
    failures += system("./spawners 4") + pclose(popen("./spawners 8", "r"));
    if (vfork() == 0) execle(self, self, "16", NULL, empty), _exit(1);
    failures += posix_spawnp(NULL, self, NULL, NULL, (char *[]){self, "32", NULL}, empty);
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) keep_block(64), _exit(0);
    if (fork() == 0) clearenv(), execlp("no such program", "", NULL), execvp(self, (char *[]){self, "128", NULL}), _exit(1);
    if (fork() == 0) fexecve(open(self, O_RDONLY), (char *[]){self, "256", NULL}, empty), _exit(1);
    while (wait(&status) > 0) failures += status != 0;
    /* The last can open no descriptor, and outlives the command. */
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    if (fork() == 0) usleep(30000), keep_block(512), _exit(0);
    return failures;
}
