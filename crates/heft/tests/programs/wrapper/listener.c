/* Prints its pid, and then each signal that it gets, with the value if it was queued. It ends with its stdin. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

int main(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    struct pollfd sources[] = {{signalfd(-1, &all, 0), POLLIN}, {0, POLLIN}};
    dprintf(1, "%d\n", getpid());
    while (poll(sources, 2, -1) > 0 && sources[0].revents) {
        struct signalfd_siginfo info;
        if (read(sources[0].fd, &info, sizeof info) != sizeof info) return 1;
        if (info.ssi_code == SI_QUEUE) dprintf(1, "%u %d from %u\n", info.ssi_signo, info.ssi_int, info.ssi_pid);
        else dprintf(1, "%u\n", info.ssi_signo);
    }
    dprintf(1, "end\n");
}
