// Each function keeps its block by one pointer in an awkward place. Only the lost_ functions leak, 1,001 bytes each.
// It prints "ready" and exits at the end of its input, so that it can be scanned while it runs and as it exits.
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define SITE __attribute__((noinline, noipa))
#define NEW calloc(1, 1000)
enum { PAGE = 4096, STACK = 256 << 10 };

static sem_t settled;
static pthread_key_t key;
char *volatile g_interior, *volatile g_past_end, *volatile g_empty;
volatile uintptr_t g_low_tag, g_high_tag;
void **volatile g_far, **volatile g_slack;
__thread void *volatile t_cache;

// Overwrites the copies that calls have left on the stack and in the scratch registers.
SITE void scrub(void) {
    volatile char junk[16 << 10];
    for (size_t i = 0; i < sizeof junk; i++) junk[i] = 0;
    __asm__ volatile("xor %%eax, %%eax; xor %%ecx, %%ecx; xor %%edx, %%edx; xor %%esi, %%esi; xor %%edi, %%edi\n"
                     "xor %%r8d, %%r8d; xor %%r9d, %%r9d; xor %%r10d, %%r10d; xor %%r11d, %%r11d\n"
                     ::: "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
}

SITE void settle(void) {
    scrub();
    sem_post(&settled);
    for (;;) pause();
}

static void **map(int flags) { return mmap(0, PAGE, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0); }

SITE void interior(void) { g_interior = (char *)NEW + 501; }
SITE void past_end(void) { g_past_end = (char *)NEW + 1000; }
SITE void empty(void) { g_empty = malloc(0); }
SITE void low_tag(void) { g_low_tag = (uintptr_t)NEW | 5; }
SITE void high_tag(void) { g_high_tag = (uintptr_t)NEW | 0xfff9ull << 48; }
SITE void thread_local_of_main(void) { t_cache = NEW; }
SITE void own_mapping(void) { map(MAP_PRIVATE)[7] = NEW; }
SITE void shared_mapping(void) { map(MAP_SHARED)[7] = NEW; }
SITE void in_environment(void) { putenv(strcpy(NEW, "PATH=/nowhere")); }

SITE void raw_mapping(void) {
    void **page = (void **)syscall(SYS_mmap, 0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page[7] = NEW;
}

SITE void protected_mapping(void) {
    void **page = map(MAP_PRIVATE);
    page[7] = NEW;
    mprotect(page, PAGE, PROT_NONE);
}

SITE void protected_block(void) {
    static void **volatile block;
    block = memset(valloc(PAGE), 0, PAGE);
    block[7] = NEW;
    mprotect(block, PAGE, PROT_NONE);
}

SITE void far_into_sparse_block(void) {
    g_far = malloc(64 << 20);
    g_far[5 << 20] = NEW;
}

SITE void beyond_requested_size(void) {
    g_slack = calloc(1, 25);
    g_slack[malloc_usable_size(g_slack) / 8 - 1] = NEW;
}

SITE void in_epoll(void) {
    int ends[2];
    pipe(ends);
    epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN, {.ptr = NEW}});
}

SITE void *on_stack(void *unused) {
    void *volatile block = NEW;
    settle();
    return block;
}

SITE void *thread_local(void *unused) {
    t_cache = NEW;
    settle();
}

SITE void *thread_specific(void *unused) {
    pthread_setspecific(key, NEW);
    settle();
}

SITE uintptr_t complement_for_register(void) { return ~(uintptr_t)NEW; }
SITE uintptr_t complement_for_vector(void) { return ~(uintptr_t)NEW; }

SITE void *in_registers(void *unused) {
    uintptr_t first = complement_for_register(), second = complement_for_vector();
    scrub();
    sem_post(&settled);
    __asm__ volatile("mov %0, %%r14; not %%r14; mov %1, %%rdx; not %%rdx; movq %%rdx, %%xmm9; xor %%edx, %%edx\n"
                     "1: mov %2, %%eax; syscall; jmp 1b"
                     :: "r"(first), "r"(second), "i"(SYS_pause) : "r14", "rdx", "xmm9", "rax", "rcx", "r11");
}

static void run_on(void *stack, void (*function)(void), ucontext_t *back) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){stack, 0, STACK};
    makecontext(&context, function, 0);
    swapcontext(back, &context);
}

static ucontext_t in_main, suspended;

SITE void on_coroutine_stack(void) {
    void *volatile block = NEW;
    scrub();
    swapcontext(&suspended, &in_main);
}

// The thread goes on in a coroutine whose stack is a local array, so this frame is under its stack pointer.
SITE void under_nested_stack(char *stack) {
    void *volatile block = NEW;
    static ucontext_t back;
    scrub();
    run_on(stack, settle, &back);
    block = 0;
}

SITE void *with_nested_stack(void *unused) {
    char stack[STACK];
    under_nested_stack(stack);
    return (void *)(uintptr_t)stack[0];
}

SITE void under_signal_stack(char *stack) {
    void *volatile block = NEW;
    sigaltstack(&(stack_t){stack, 0, STACK}, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = (void (*)(int))settle, .sa_flags = SA_ONSTACK}, 0);
    scrub();
    raise(SIGUSR1);
    block = 0;
}

SITE void *with_signal_stack(void *unused) {
    char stack[STACK];
    under_signal_stack(stack);
    return (void *)(uintptr_t)stack[0];
}

SITE void lose(void *block) { __asm__ volatile("" :: "r"(block) : "memory"); }
SITE void lost_in_main(void) { lose(calloc(1, 1001)); }

SITE void *lost_in_ended_thread(void *unused) {
    void *volatile block = calloc(1, 1001);
    return 0;
}

// The only copies are in memory that has been freed.
SITE void lost_through_freed_block(void) {
    void *volatile *holder = calloc(100, 8);
    holder[50] = calloc(1, 1001);
    free((void *)holder);
}

SITE void *lost_in_second_arena(void *unused) {
    lost_through_freed_block();
    settle();
}

SITE void held_across_exit(void) {
    char *block = NEW, input;
    scrub();
    write(1, "ready\n", 6);
    while (read(0, &input, 1) > 0) {}
    void (*volatile leave)(int) = exit;
    leave(0);
    free(block);
}

int main(void) {
    void (*steps[])(void) = {interior, past_end, empty, low_tag, high_tag, thread_local_of_main, own_mapping,
        shared_mapping, in_environment, raw_mapping, protected_mapping, protected_block, far_into_sparse_block,
        beyond_requested_size, in_epoll, lost_in_main};
    void *(*threads[])(void *) = {on_stack, thread_local, thread_specific, in_registers, with_nested_stack,
        with_signal_stack, lost_in_second_arena};
    pthread_t thread;
    sem_init(&settled, 0, 0);
    pthread_key_create(&key, 0);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) steps[i](), scrub();
    run_on(malloc(STACK), on_coroutine_stack, &in_main);
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++) pthread_create(&thread, 0, threads[i], 0), sem_wait(&settled);
    pthread_create(&thread, 0, lost_in_ended_thread, 0);
    pthread_join(thread, 0);
    scrub();
    held_across_exit();
}
