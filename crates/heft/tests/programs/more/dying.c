/* Allocates 100,000 blocks of 10 bytes and dies at once of the signal given as its argument. */
#include <signal.h>

#include "../keep.h"

KEEPER(keep_block)

int main(int argc, char **argv) {
    int signal = atoi(argv[argc - 1]);
    for (int i = 0; i < 100000; i++) keep_block(10);
    if (signal == SIGABRT) abort();
    raise(signal);
}
