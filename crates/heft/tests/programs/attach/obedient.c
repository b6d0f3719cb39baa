/* Does what each line of its input says, and answers "ok". Meanwhile it waits in read. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../keep.h"

KEEPER(before)
KEEPER(during)
KEEPER(in_thread)
KEEPER(in_child)

static void *run_thread(void *unused) {
    in_thread(300);
    return unused;
}

__attribute__((noinline)) void many(void) {
    for (int i = 0; i < 100000; i++) {
        last_kept = malloc(1000);
        free(last_kept);
    }
}

/* The call is fatal if its third argument has all of `bits`. */
static void forbid(unsigned call, unsigned bits) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 32),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){7, filter})) abort();
}

/* Whether a call to malloc goes straight to where it went at the start. */
static void *bound_malloc(void) {
    void *address;
    __asm__ volatile("movq malloc@GOTPCREL(%%rip), %0" : "=r"(address));
    return address;
}

/* Leaves the loader as a child finds it if another thread was inside dlclose at the fork: the plugin is listed and gone. */
static void half_unload(int is_replaced) {
    struct link_map *plugin = dlopen("./plugin.so", RTLD_LAZY);
    char *start = (char *)plugin->l_addr;
    size_t length = (char *)plugin->l_ld - start + 1;
    munmap(start, length);
    if (!is_replaced) return;
    length += -length % getpagesize();
    mmap(start, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memset(start, 7, length);
    /* Entries that look like the loader's, and point nowhere. */
    for (ElfW(Dyn) *entry = plugin->l_ld; (char *)(entry + 1) <= start + length; entry++) {
        entry->d_tag = (entry - plugin->l_ld) % 32 + 1;
    }
    for (ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_DEBUG) ((struct r_debug *)entry->d_un.d_ptr)->r_state = RT_DELETE;
    }
}

int main(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    before(5000);
    void *old = last_kept, *original = bound_malloc();
    char line[64];
    puts("ready");
    while (fflush(stdout), fgets(line, sizeof line, stdin)) {
#define IS(word) !strcmp(line, word "\n")
        if (IS("allocate")) {
            during(1000);
        } else if (IS("free-old")) {
            free(old);
        } else if (IS("many")) {
            many();
        } else if (IS("map")) {
            last_kept = mmap(0, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        } else if (IS("thread")) {
            pthread_t thread;
            pthread_create(&thread, 0, run_thread, 0);
            pthread_join(thread, 0);
        } else if (IS("fork")) {
            if (!fork()) in_child(700), _exit(0);
            wait(0);
        } else if (IS("plugin")) {
            void *plugin = dlopen("./plugin.so", RTLD_LAZY);
            ((void (*)(size_t))dlsym(plugin, "in_plugin"))(900);
            dlclose(plugin);
        } else if (IS("half-unload") || IS("half-unload-and-replace")) {
            half_unload(!IS("half-unload"));
        } else if (IS("forbid-socketpair")) {
            forbid(SYS_socketpair, 0);
        } else if (IS("forbid-reboot")) {
            forbid(SYS_reboot, 0);
        } else if (IS("forbid-code")) {
            forbid(SYS_mprotect, PROT_EXEC);
        } else if (IS("direct?") && (bound_malloc() != original || dlsym(RTLD_DEFAULT, "malloc") != original)) {
            puts("diverted");
            continue;
        }
        puts("ok");
    }
    return ferror(stdin);
}
