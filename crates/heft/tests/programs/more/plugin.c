/* A plugin whose function PLUGIN keeps 5000 bytes, and frees the block that it is given. */
#include "../keep.h"

KEEPER(PLUGIN)

void entry(void *foreign) {
    free(foreign);
    PLUGIN(5000);
    last_kept = 0;
}
