// pidfd_spawn and pidfd_spawnp, for a glibc that lacks them. Like glibc's, they pass through no function that heft hooks.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

int pidfd_spawn(int *pidfd, const char *path, void *actions, void *options, char **arguments, char **environment) {
    pid_t child = vfork();
    if (!child) syscall(SYS_execve, path, arguments, environment), syscall(SYS_exit, 127);
    *pidfd = syscall(SYS_pidfd_open, child, 0);
    return 0;
}

int pidfd_spawnp(int *, const char *, void *, void *, char **, char **) __attribute__((alias("pidfd_spawn")));
