/* Holds 1 MiB in `base` throughout, 8 MiB in `spike` for a while, and 2 MiB in `late` from then on, pausing 300 ms
 * between steps. `churn` frees 1000 blocks at once and `linger` frees one after 20 ms. A thread named "worker" keeps
 * 4096 bytes, and two children in turn keep 3 MiB each. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keep.h"

KEEPER(base)
KEEPER(spike)
KEEPER(late)
KEEPER(churn)
KEEPER(linger)
KEEPER(in_thread)
KEEPER(in_child)

static void *work(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    in_thread(4096);
    return unused;
}

int main(void) {
    base(1 << 20);
    usleep(300000);
    spike(8 << 20);
    usleep(300000);
    free(last_kept);
    late(2 << 20);
    for (int i = 0; i < 1000; i++) churn(100), free(last_kept);
    linger(100), usleep(20000), free(last_kept);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) in_child(3 << 20), _exit(0);
        wait(NULL);
    }
}
