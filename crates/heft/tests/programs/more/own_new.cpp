// A C++ plugin whose operator new puts a header before each block. Its operator delete must get those blocks, and
// no others. cpp_keep holds 5000 bytes with the header.
#include <cstdlib>
#include <new>

static char *volatile kept;
static volatile int served;

void *operator new[](std::size_t size) { return served++, static_cast<char *>(std::malloc(size + 16)) + 16; }
void operator delete[](void *block) noexcept { std::free(static_cast<char *>(block) - 16); }

extern "C" __attribute__((noinline)) void cpp_keep() {
    delete[] (kept = new char[100]);
    kept = new char[3000 - 16];
    kept = static_cast<char *>(operator new(2000));
    if (served != 2) std::abort();
}

extern "C" void entry(void *foreign) {
    std::free(foreign);
    cpp_keep();
}
