/* Calls keep_block from code with no unwind table whose rbp is null, odd, a kernel address, unreadable, and a loop.
 * The stacks end there, and keep_block holds 5 × 100 bytes. */
#include <sys/mman.h>

#include "../keep.h"

KEEPER(keep_block)

void call_with_rbp(size_t size, void *rbp);
__asm__(".type call_with_rbp, @function\n"
        "call_with_rbp: push %rbp; mov %rsi, %rbp; call keep_block; pop %rbp; ret\n"
        ".size call_with_rbp, . - call_with_rbp");

int main(void) {
    void *loop[2] = {loop, (char *)call_with_rbp + 9};
    void *wild[] = {NULL, (char *)loop + 1, (void *)-4096, mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), loop};
    for (int i = 0; i < 5; i++) call_with_rbp(100, wild[i]);
}
