/* One thread that waits in the given way until SIGUSR1, and fails if anything else ends the wait or changes its state. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_told;

static void on_signal(int number) { is_told = number; }

/* Never enters the kernel, and keeps values in the carry flag, the red zone and a vector register. */
static int spin(void) {
    long is_intact;
    __asm__ volatile("sub $256, %%rsp; movq $77, -128(%%rsp); mov $77, %%eax; movq %%rax, %%xmm0; movq %%rax, %%xmm1;"
                     "xor %%ecx, %%ecx; stc;"
                     "1: jnc 3f; mov %1, %%ecx; jrcxz 1b;"
                     "movq %%xmm0, %%rdx; cmp %%rax, %%rdx; jne 3f; movq %%xmm1, %%rdx; cmp -128(%%rsp), %%rdx; jne 3f;"
                     "mov $1, %0; jmp 4f; 3: xor %0, %0; 4: add $256, %%rsp"
                     : "=r"(is_intact)
                     : "m"(is_told)
                     : "rax", "rcx", "rdx", "xmm0", "xmm1", "cc");
    errno = EINTR;
    return is_intact ? -1 : 0;
}

int main(int count, char **words) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, 0);
    sigset_t mask, other;
    sigemptyset(&mask), sigemptyset(&other);
    sigaddset(&mask, SIGHUP), sigaddset(&other, SIGUSR2);
    sigprocmask(SIG_SETMASK, &mask, 0);
    int pair[2], word = 0, result = 0;
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    struct timespec hour = {3600, 0};
    struct epoll_event event;
    puts("ready");
    fflush(stdout);
#define IS(way) !strcmp(words[1], way)
    if (IS("read")) result = read(pair[0], &word, 1);
    if (IS("timed-read")) setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &hour, sizeof hour), result = read(pair[0], &word, 1);
    if (IS("epoll")) result = epoll_wait(epoll_create1(0), &event, 1, -1);
    if (IS("sleep")) result = nanosleep(&hour, 0);
    if (IS("futex")) result = syscall(SYS_futex, &word, FUTEX_WAIT, 0, &hour);
    if (IS("ppoll")) result = ppoll(0, 0, &hour, &other);
    if (IS("sigwait")) result = sigtimedwait(&mask, 0, &hour);
    if (IS("spin")) result = spin();
    int is_interrupted = result == -1 && errno == EINTR;
    sigprocmask(SIG_SETMASK, 0, &mask);
    return !(is_told && is_interrupted && sigismember(&mask, SIGHUP) && !sigismember(&mask, SIGUSR2));
}
