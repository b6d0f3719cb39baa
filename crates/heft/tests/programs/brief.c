// Keeps one block of as many bytes as its argument says, and ends at once.
#include <stdlib.h>

void *volatile kept;

__attribute__((noipa)) static void keep(long bytes) { kept = malloc(bytes); }

int main(int argc, char **argv) { keep(argc > 1 ? atol(argv[1]) : 0); }
