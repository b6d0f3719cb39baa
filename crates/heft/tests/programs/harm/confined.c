// usage: confined ROUTE FILTER [wait]
// Installs a seccomp filter that kills for any call off its list, by one of the ways to do so, and then allocates.
// With "wait" it first waits for the end of its input, so that heft can attach.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Each filter allows its own calls and those of the ones before it. -1 ends a filter's.
static const char *const FILTERS[] = {"bare", "threads", "forks", "programs", "files"};
static const int CALLS[] = {
    SYS_write, SYS_exit, SYS_exit_group, SYS_brk, SYS_getrandom, -1,
    SYS_mmap, SYS_munmap, SYS_mprotect, SYS_madvise, SYS_clone, SYS_clone3, SYS_futex, SYS_set_robust_list, SYS_rseq,
    SYS_rt_sigaction, SYS_rt_sigprocmask, -1,
    SYS_wait4, -1,
#ifdef __x86_64__
    SYS_access, SYS_arch_prctl,
#endif
    SYS_execve, SYS_openat, SYS_read, SYS_pread64, SYS_close, SYS_fstat, SYS_newfstatat, SYS_faccessat,
    SYS_set_tid_address, SYS_prlimit64, SYS_getcwd, -1,
    SYS_readlinkat, SYS_lseek, -1,
};

static void *volatile kept;
static atomic_int is_confined;

static void say(const char *line) {
    if (write(1, line, strlen(line)) < 0) _exit(2);
}

static long raw_seccomp(struct sock_fprog *filter) {
#ifdef __x86_64__
    long result = SYS_seccomp;
    __asm__ volatile("syscall" : "+a"(result) : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(filter) : "rcx", "r11", "memory");
    return result;
#else
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter);
#endif
}

// Loaded at run time, so that the test needs no headers.
static long with_libseccomp(const int *calls, int count) {
    void *library = dlopen("libseccomp.so.2", RTLD_NOW);
    void *(*init)(unsigned) = dlsym(library, "seccomp_init");
    int (*add)(void *, unsigned, int, unsigned, ...) = dlsym(library, "seccomp_rule_add");
    int (*load)(void *) = dlsym(library, "seccomp_load");
    void *context = init(SECCOMP_RET_KILL_PROCESS);
    for (int i = 0; i < count; i++) add(context, SECCOMP_RET_ALLOW, calls[i], 0);
    return load(context);
}

static long confine(const char *route, int level) {
    int calls[64], count = 0, length = 0;
    for (int i = 0; level >= 0; i++) CALLS[i] < 0 ? level-- : (calls[count++] = CALLS[i]);
    struct sock_filter rules[2 * 64 + 2];
    rules[length++] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (int i = 0; i < count; i++) {
        rules[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], 0, 1);
        rules[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    rules[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    struct sock_fprog filter = {length, rules};
#define ROUTE(name) if (!strcmp(route, name))
    ROUTE("strict") return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    // The kernel refuses these two, which must change nothing.
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (void *)8) != -1) return -1;
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, rules}) != -1) return -1;
    ROUTE("seccomp") return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter);
    ROUTE("tsync") return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter);
    ROUTE("syscall-prctl") return syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
    ROUTE("libseccomp") return with_libseccomp(calls, count);
    ROUTE("instruction") return raw_seccomp(&filter);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static void churn(void) {
    for (int i = 0; i < 5000; i++) {
        void *volatile block = malloc(16 + i % 500);
        free(block);
    }
}

__attribute__((noinline)) void *leak(void *unused) {
    churn();
    for (int i = 0; i < 5; i++) kept = malloc(10000);
    return unused;
}

static void *run_through(void *unused) {
    while (!is_confined) churn();
    return leak(unused);
}

int main(int argc, char **argv) {
    if (argc < 3) return leak(NULL), say("child\n"), 0;
    char byte, *route = argv[1];
    int level = 0, status = 0;
    while (strcmp(FILTERS[level], argv[2])) level++;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (argc > 3 && (say("ready\n"), read(0, &byte, 1))) return 2;
    // Strict mode allows no brk.
    free(kept = malloc(100));
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);

    pthread_t threads[4];
    int early = strcmp(route, "tsync") ? 0 : 2;
    for (int i = 0; i < early; i++) pthread_create(&threads[i], NULL, run_through, NULL);
    if (confine(route, level)) return 3;
    is_confined = 1;
    ROUTE("strict") kept = malloc(10000), say("done\n"), syscall(SYS_exit, 0);
    ROUTE("many") for (int i = 0; i < 5000; i++) kept = malloc(1000);
    leak(NULL);
    if (level >= 1) {
        for (int i = early; i < 4; i++) pthread_create(&threads[i], NULL, leak, NULL);
        for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    }
    if (level >= 2) {
        if (!fork()) _exit(leak(NULL) != NULL);
        wait(&status);
    }
    if (level >= 3 && !status) {
        if (!fork()) _exit(execl(argv[0], argv[0], NULL));
        wait(&status);
    }
    say(status ? "failed\n" : "done\n");
}
