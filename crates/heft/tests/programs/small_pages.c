// Runs a command without transparent huge pages, so that its resident bytes are the same whatever the machine's setting.
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)) return 125;
    execvp(argv[1], argv + 1);
    return 127;
}
