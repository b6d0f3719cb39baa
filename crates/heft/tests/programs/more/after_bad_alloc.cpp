// After each caught bad_alloc, keeps blocks from a deeper frame, in sizes that the C++ runtime would round up.
// keep_deeper holds 10 × (1001 + 100 + 0) bytes.
#include <cstdint>
#include <new>

static void *volatile kept;
static volatile std::size_t too_much = SIZE_MAX / 4;

extern "C" __attribute__((noinline)) void keep_deeper() {
    volatile char padding[4096];
    padding[0] = 0;
    kept = new char[1001];
    kept = operator new(100, std::align_val_t{64});
    kept = operator new(padding[0]);
}

int main() {
    for (int i = 0; i < 10; i++) {
        try {
            kept = i % 2 ? operator new(too_much) : operator new(too_much, std::align_val_t{64});
            return 1;
        } catch (const std::bad_alloc &) {
            keep_deeper();
        }
    }
}
