// A pool, and callers that make life hard for a hook. It fails if a hook changes an argument or a register.
// Live at the end: keep_nested 3,000 bytes, keep_regrown 5,000, keep_oddly 64, after_throw 100, after_jump 200, and none
// of freed_singly, emptied and lost_with_chunk.
#include <csetjmp>
#include <cstdlib>
#include <cstring>

#define SITE extern "C" __attribute__((noipa))

enum { CHUNK = 1 << 16 };
struct Arena { char *chunk; size_t used; };
static Arena first, second, third;
static void *volatile kept;
static jmp_buf back;
static volatile long sink;

SITE void refill(Arena *arena) { arena->chunk = (char *)malloc(CHUNK); }

SITE void *cut(Arena *arena, size_t size) {
    if (size == CHUNK + 1) throw size;
    if (size == CHUNK + 2) longjmp(back, 1);
    if (!arena->chunk) refill(arena);
    return arena->chunk + (arena->used += size) - size;
}

SITE void *cut_twice(Arena *arena, size_t size) { return memset(cut(arena, size), 0, size); }
SITE void *regrow(void *, size_t size) { return size > CHUNK ? nullptr : cut(&first, size); }
SITE void empty(Arena *arena) { arena->used = 0, sink = 0; }

// The compiler sees that this leaves nearly all registers alone, and keeps its caller's values in them.
extern "C" __attribute__((noinline, noclone)) void give(void *piece) { sink = (long)piece; }

SITE void *cut_oddly(size_t size, double scale, long b, long c, long d, long e, long f, long g, long h, long i) {
    if (scale != 1.5 || b + c + d + e + f != 15 || g != 6 || h != 7 || i != 8) abort();
    return cut(&first, size);
}

SITE void freed_singly(long a, long b, double x, double y) {
    void *piece = cut(&first, 300);
    long c = a * b, d = a + b, e = a - b, f = a ^ b;
    double z = x * y, w = x + y;
    asm volatile("" : "+r"(c), "+r"(d), "+r"(e), "+r"(f) : : "memory");
    give(piece);
    if (c != 15 || d != 8 || e != 2 || f != 6 || z != 6 || w != 5) abort();
}

SITE void keep_nested() { for (int i = 0; i < 30; i++) kept = cut_twice(&first, 100); }
SITE void keep_regrown() { kept = regrow(regrow(nullptr, 50), 5000), kept = regrow(kept, 2 * CHUNK); }
SITE void keep_oddly() { kept = cut_oddly(64, 1.5, 1, 2, 3, 4, 5, 6, 7, 8); }
SITE void emptied() { for (int i = 0; i < 100; i++) kept = cut(&second, 500), empty(&second); }
SITE void lost_with_chunk() { kept = cut(&third, 700), free(third.chunk), kept = nullptr; }
// Deeper on the stack than the call that never returned.
SITE void after_throw(int depth) { depth ? after_throw(depth - 1) : void(kept = cut(&first, 100)), kept = nullptr; }
SITE void after_jump(int depth) { depth ? after_jump(depth - 1) : void(kept = cut(&first, 200)), kept = nullptr; }

int main() {
    keep_nested(), keep_regrown(), keep_oddly(), freed_singly(5, 3, 2, 3), emptied(), lost_with_chunk();
    try { kept = cut(&first, CHUNK + 1); } catch (size_t) { after_throw(20); }
    if (setjmp(back)) after_jump(20); else kept = cut(&first, CHUNK + 2);
}
