// usage: interrupted WAY [wait]
// Takes threads out of malloc and free at random instructions, and then leaks 100 blocks in `afterwards`.
// With "wait" it first waits for the end of its input, so that heft can attach.
//
// The blocks come from glibc's per-thread cache, which takes no lock, so alone this always finishes.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define WAY(name) (!strcmp(way, name))
enum { ROUNDS = 60 };

static const char *way;
static void *volatile kept;
static sem_t ready;
static sigjmp_buf timed_out;
static ucontext_t resumed;
static uintptr_t libc_malloc;
static struct dl_find_object libc;

__attribute__((noinline)) static void churn(size_t size) {
    void *volatile block = malloc(size);
    // With no change of size, and only one thread, this takes no lock either.
    if (WAY("realloc")) block = realloc(block, size);
    free(block);
}

__attribute__((noinline)) void in_cleanup(void *unused) { kept = malloc(10000); }

static void *work(void *unused) {
    churn(100);
    pthread_cleanup_push(in_cleanup, NULL);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&ready);
    for (;;) churn(100);
    pthread_cleanup_pop(0);
}

static void end_thread(int number) { pthread_exit(NULL); }

static void end_threads(void) {
    signal(SIGUSR1, end_thread);
    sem_init(&ready, 0, 0);
    for (int i = 0; i < ROUNDS; i++) {
        pthread_t worker;
        pthread_create(&worker, NULL, work, NULL);
        sem_wait(&ready);
        usleep(200);
        // The first pthread_cancel loads the unwinder, which a signal handler must not.
        i && WAY("pthread_exit") ? pthread_kill(worker, SIGUSR1) : pthread_cancel(worker);
        pthread_join(worker, NULL);
    }
}

static void set_timer(void) { setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL); }

static void jump(int number, siginfo_t *information, void *context) {
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __aarch64__
    uintptr_t place = machine->pc;
#else
    uintptr_t place = machine->gregs[REG_RIP];
#endif
    int is_in_libc = place >= (uintptr_t)libc.dlfo_map_start && place < (uintptr_t)libc.dlfo_map_end;
    if (WAY("from-malloc") || WAY("setcontext") ? place - libc_malloc >= 512 : is_in_libc) return set_timer();
    if (WAY("setcontext")) setcontext(&resumed);
    if (WAY("within-handler")) {
        // This jump leaves no frame of the hook, which goes on afterwards.
        static int jumps;
        sigjmp_buf near;
        if (!sigsetjmp(near, 0)) siglongjmp(near, 1);
        if (++jumps % 4) return set_timer();
    }
    siglongjmp(timed_out, 1);
}

__attribute__((noinline)) static void churn_until_timed_out(size_t size) {
    volatile int has_begun = 0;
    getcontext(&resumed);
    if (has_begun++ || sigsetjmp(timed_out, 1)) return;
    churn(size);
    set_timer();
    for (;;) churn(size);
}

static void time_out(void) {
    // Above the frames that the handler interrupts.
    char stack[1 << 16];
    if (WAY("altstack")) sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    libc_malloc = (uintptr_t)dlsym(RTLD_DEFAULT, "__libc_malloc");
    _dl_find_object((void *)libc_malloc, &libc);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = jump, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    // A jump out of glibc may spoil its cache for that size, so no size is used again.
    for (int i = WAY("from-malloc") || WAY("setcontext") ? 1 : ROUNDS; i > 0; i--) churn_until_timed_out(16 * i + 8);
}

// Its buffer puts these calls deeper in the stack than those that were left.
__attribute__((noinline)) void afterwards(void) {
    volatile char buffer[1 << 17];
    for (int i = 0; i < 100; i++) buffer[i] = 0, kept = malloc(10000);
}

int main(int argc, char **argv) {
    char byte;
    way = argv[1];
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (argc > 2 && (write(1, "ready\n", 6) != 6 || read(0, &byte, 1))) return 2;
    WAY("cancel") || WAY("pthread_exit") ? end_threads() : time_out();
    afterwards();
}
