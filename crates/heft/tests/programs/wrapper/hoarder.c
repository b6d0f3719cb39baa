/* Once its stdin has ended, keeps more blocks than a recorder with no spare memory can follow. Then waits for SIGUSR1. */
#include <signal.h>
#include <stdio.h>

#include "../keep.h"

KEEPER(hoard)

int main(void) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    dprintf(1, "ready\n");
    getchar();
    for (int i = 0; i < 2000000; i++) hoard(8);
    dprintf(1, "full\n");
    sigwaitinfo(&awaited, NULL);
    dprintf(1, "signalled\n");
}
