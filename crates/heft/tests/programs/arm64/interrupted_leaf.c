/* Allocates in handlers of signals that strike a function whose return address is still in x30.
 * calls_leaf holds 10 × 100 bytes. */
#include <signal.h>
#include <unistd.h>

#include "../keep.h"

KEEPER(keep_block)

static void handler(int signal) { keep_block(100), last_kept = 0; }

__attribute__((noipa)) void calls_leaf(void) {
    for (int i = 0; i < 10; i++) kill(getpid(), SIGUSR1);
}

int main(void) {
    signal(SIGUSR1, handler);
    calls_leaf();
    return 0;
}
