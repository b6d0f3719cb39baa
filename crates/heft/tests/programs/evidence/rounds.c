/* Eight rounds, with a heap dump after each if the library is there. In every round `lose` keeps 100 blocks of
   1,000 bytes, and `work` frees what it allocates. `configure` keeps 5,000 bytes, once. */
#include "../keep.h"

__attribute__((weak)) void HeapProfilerDump(const char *reason);

KEEPER(configure)
KEEPER(lose)
KEEPER(work)

int main(void) {
    configure(5000);
    for (int round = 0; round < 8; round++) {
        for (int i = 0; i < 100; i++) {
            lose(1000);
            work(3000);
            free(last_kept);
        }
        if (HeapProfilerDump) HeapProfilerDump("round");
    }
}
