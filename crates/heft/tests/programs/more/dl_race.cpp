// Two threads load, call and unload two plugins, which throw, while two others allocate and throw. The plugins keep
// landing on each other's addresses. Each of 100 calls keeps 1000 bytes in first_keep, or 7 in second_keep.
#include <atomic>
#include <cstdlib>
#include <dlfcn.h>
#include <stdexcept>
#include <string>
#include <thread>

#ifdef PLUGIN
void *volatile kept;

extern "C" void PLUGIN() {
    kept = std::malloc(SIZE);
    throw std::runtime_error(std::string(100, 'x'));
}

extern "C" void entry() { PLUGIN(); }
#else
static std::atomic<bool> stop;

static void load(const char *path) {
    for (int i = 0; i < 100; i++) {
        void *plugin = dlopen(path, RTLD_NOW);
        try {
            reinterpret_cast<void (*)()>(dlsym(plugin, "entry"))();
            std::abort();
        } catch (const std::exception &) {
        }
        dlclose(plugin);
    }
}

static void churn() {
    while (!stop) {
        try {
            throw std::string(100, 'y');
        } catch (const std::string &) {
            std::this_thread::yield();
        }
    }
}

int main() {
    std::thread churners[] = {std::thread(churn), std::thread(churn)};
    std::thread first(load, "./libfirst.so"), second(load, "./libsecond.so");
    first.join(), second.join();
    stop = true;
    for (auto &thread : churners) thread.join();
}
#endif
