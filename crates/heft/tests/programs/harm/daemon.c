// Changes to the directory `data`, puts a file of its own in the place of its stderr, and allocates.
// With an argument it then runs that program.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

int main(int argc, char **argv) {
    if (chdir("data") || close(2) || open("records", O_WRONLY | O_CREAT | O_CLOEXEC, 0644) != 2) return 2;
    if (write(2, "record\n", 7) != 7) return 2;
    kept = malloc(110 << 20);
    if (argc > 1 && !fork()) _exit(execv(argv[1], argv + 1));
    wait(NULL);
}
