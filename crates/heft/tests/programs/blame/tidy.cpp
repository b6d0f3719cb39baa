// Uses much of libc and frees all that is its own, unless its argument names something to leak.
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <iostream>
#include <pwd.h>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>

void *volatile lost;

int main(int, char **argv) {
    std::string leak = argv[1];
    std::ios_base::sync_with_stdio(false);
    std::setlocale(LC_ALL, "C.UTF-8");
    std::time_t now = std::time(nullptr);
    std::printf("%d %s\n", std::localtime(&now)->tm_year, std::strerror(9999));
    std::cout << (getpwuid(getuid()) != nullptr) << std::endl;
    setenv("TIDY", "1", 1);
    std::thread([] {
        try {
            throw std::runtime_error("caught");
        } catch (const std::exception &) {
        }
    }).join();
    dlclose(dlopen("libresolv.so.2", RTLD_NOW));

    if (leak == "string") lost = strdup("kept");
    if (leak == "file") lost = std::fopen("/dev/null", "r");
    for (int round = 0; leak == "environment" && round < 1000; round++) setenv("TIDY", std::to_string(round).c_str(), 1);
}
