// Live at the end: keep_objects 24,000 bytes, keep_aligned 2,560, after_throw 700 and in_child 900.
// It fails unless bad_alloc and a signal handler's backtrace get through the allocator.
#include <execinfo.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <new>
#include <vector>

#define SITE extern "C" __attribute__((noipa))

struct Object { char bytes[24]; };
struct alignas(256) Aligned { char bytes[256]; };
static void *volatile kept;
static volatile size_t too_much = size_t(1) << 60;
static void *volatile caller;
static volatile bool has_seen_caller;

SITE void keep_objects() { for (int i = 0; i < 1000; i++) kept = new Object; }
SITE void keep_aligned() { for (int i = 0; i < 10; i++) kept = new Aligned; }
SITE void churn() { for (int i = 0; i < 1000; i++) kept = std::vector<int>(100).data(); }
SITE void in_child() { kept = malloc(900), kept = nullptr; }
// Deeper on the stack than the call that threw, where it would pass for the allocator's own if heft had missed the throw.
SITE void after_throw(int depth) { depth ? after_throw(depth - 1) : void(kept = new char[700]), kept = nullptr; }

static void look_up_the_stack(int) {
    void *frames[64];
    for (int i = backtrace(frames, 64); i--;) has_seen_caller = has_seen_caller || frames[i] == caller;
}

SITE void ask_too_much() {
    caller = __builtin_return_address(0);
    std::set_new_handler([] { raise(SIGUSR1), std::set_new_handler(nullptr); });
    kept = new char[too_much];
    abort();
}

int main() {
    signal(SIGUSR1, look_up_the_stack);
    look_up_the_stack(0);
    keep_objects(), keep_aligned(), churn();
    try { ask_too_much(); } catch (std::bad_alloc &) { after_throw(20); }
    if (fork() == 0) in_child(), _exit(0);
    int status;
    return wait(&status) < 0 || status != 0 || !has_seen_caller;
}
