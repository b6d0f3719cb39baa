// usage: launcher ROUTE PROGRAM [VARIABLE=VALUE]
// Runs the program by one of the ways to start one. Those that take an environment get only the variable given.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char *route = argv[1], *path = argv[2], *arguments[] = {path, NULL}, *environment[] = {argv[3], NULL};
    int status = -1, child;
    if (argv[3]) putenv(argv[3]);
#define ROUTE(name) if (!strcmp(route, name))
    ROUTE("execve") execve(path, arguments, environment);
    ROUTE("execv") execv(path, arguments);
    ROUTE("execvp") execvp(path, arguments);
    ROUTE("execvpe") execvpe(path, arguments, environment);
    ROUTE("execl") execl(path, path, NULL);
    ROUTE("execlp") execlp(path, path, NULL);
    ROUTE("execle") execle(path, path, NULL, environment);
    ROUTE("fexecve") fexecve(open(path, O_RDONLY), arguments, environment);
    ROUTE("execveat") execveat(AT_FDCWD, path, arguments, environment, 0);
    ROUTE("syscall") syscall(SYS_execve, path, arguments, environ);
    ROUTE("vfork") if (!vfork()) _exit(execve(path, arguments, environment));
    ROUTE("posix_spawn") posix_spawn(&child, path, NULL, NULL, arguments, environment);
    ROUTE("posix_spawnp") posix_spawnp(&child, path, NULL, NULL, arguments, environment);
    ROUTE("system") status = system(path);
    ROUTE("popen") status = pclose(popen(path, "w"));
    if (!strncmp(route, "pidfd_", 6)) {
        // Looked up as programs do that also run before glibc 2.39.
        __typeof__(posix_spawn) *spawn = dlsym(RTLD_DEFAULT, route);
        if (!spawn) return puts("missing"), 0;
        spawn(&child, path, NULL, NULL, arguments, environment);
    }
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 125;
}
