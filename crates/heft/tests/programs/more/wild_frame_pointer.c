/* Calls keep_block from code with no unwind table whose frame pointer is null, odd, a kernel address, unreadable, and
 * a loop. The stacks end there, and keep_block holds 5 × 100 bytes. */
#include <sys/mman.h>

#include "../keep.h"

KEEPER(keep_block)

void call_with_fp(size_t size, void *fp);
__asm__(".type call_with_fp, @function\n"
#ifdef __aarch64__
        "call_with_fp: stp x29, x30, [sp, -16]!; mov x29, x1; bl keep_block; ldp x29, x30, [sp], 16; ret\n"
#define AFTER_CALL 12
#else
        "call_with_fp: push %rbp; mov %rsi, %rbp; call keep_block; pop %rbp; ret\n"
#define AFTER_CALL 9
#endif
        ".size call_with_fp, . - call_with_fp");

int main(void) {
    void *loop[2] = {loop, (char *)call_with_fp + AFTER_CALL};
    void *wild[] = {NULL, (char *)loop + 1, (void *)-4096, mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), loop};
    for (int i = 0; i < 5; i++) call_with_fp(100, wild[i]);
}
