// Threads that never rest from the allocator, the loader, exceptions and forks, and check every result, until SIGUSR1.
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

static std::atomic<bool> is_over;
static char *volatile kept;

static void require(bool holds) {
    if (!holds) abort();
}

__attribute__((noinline)) void fill_map() {
    std::map<int, std::string> texts;
    double sum = 0;
    for (int i = 0; i < 500; i++) texts[i] = std::string(20 + i, 'a' + i % 26), sum += i * 0.5;
    for (auto &[i, text] : texts) require(text == std::string(20 + i, 'a' + i % 26));
    require(sum == 62375);
}

static void run_out_of_memory() {
    try {
        kept = new char[size_t(1) << 60];
        abort();
    } catch (const std::bad_alloc &) {
    }
}

static void load_plugin() {
    void *plugin = dlopen("./plugin.so", RTLD_LAZY);
    reinterpret_cast<void (*)(size_t)>(dlsym(plugin, "in_plugin"))(1);
    require(dlclose(plugin) == 0);
}

static void fork_child() {
    int status, child = fork();
    if (child == 0) fill_map(), _exit(0);
    require(waitpid(child, &status, 0) == child && status == 0);
}

int main() {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    signal(SIGUSR1, [](int) { is_over = true; });
    auto work = [] {
        for (int round = 0; !is_over; round++) {
            fill_map(), run_out_of_memory(), load_plugin();
            if (round % 16 == 0) std::thread(fill_map).join();
            if (round % 64 == 0) fork_child();
        }
    };
    std::thread second(work);
    puts("ready");
    fflush(stdout);
    work();
    second.join();
}
