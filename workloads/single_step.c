// Counts the instructions of a running process's main thread by stepping through them, where callgrind cannot be used
// and the CPU has no counters. Prints how many of COUNT lay between two addresses, which are in hex. For x86-64.
// usage: single_step PID START END COUNT
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

static int step(pid_t pid, enum __ptrace_request how) {
    int status;
    return ptrace(how, pid, 0, 0) == 0 && waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status);
}

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    pid_t pid = atoi(argv[1]);
    unsigned long start = strtoul(argv[2], 0, 16), end = strtoul(argv[3], 0, 16), last = 0;
    long inside = 0;
    if (ptrace(PTRACE_SEIZE, pid, 0, 0) || !step(pid, PTRACE_INTERRUPT)) return perror("cannot stop it"), 1;
    for (long left = atol(argv[4]); left > 0;) {
        if (!step(pid, PTRACE_SINGLESTEP)) return perror("cannot step"), 1;
        unsigned long address = ptrace(PTRACE_PEEKUSER, pid, offsetof(struct user_regs_struct, rip), 0);
        // An instruction with a `rep` prefix stops after each repetition, and counts once.
        if (address == last) continue;
        last = address;
        inside += start <= address && address < end;
        left--;
    }
    printf("%ld\n", inside);
    return ptrace(PTRACE_DETACH, pid, 0, 0) != 0;
}
