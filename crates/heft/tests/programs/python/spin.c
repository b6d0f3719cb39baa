#include <stdlib.h>
#include <unistd.h>

void spin(void) {
    for (;;) free(*(void *volatile *)&(void *){malloc(100)});
}

// The threads run on for a while after Python has shut down.
__attribute__((destructor)) static void linger(void) { usleep(20000); }
