// usage: linked_heap BLOCKS
//
// Keeps a list of that many blocks of 104 bytes, each with some text and a pointer to a random earlier one. One block in
// a hundred is lost. 10 million take 1 GiB.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct record {
    struct record *next, *related;
    uint64_t id;
    char text[80];
} *g_records;

int main(int argc, char **argv) {
    uint64_t count = argc > 1 ? atol(argv[1]) : 1000, kept = 0, random = 1;
    struct record **all = malloc(count * sizeof *all);
    for (uint64_t id = 0; id < count; id++) {
        struct record *volatile record = malloc(sizeof *record);
        random = random * 6364136223846793005u + 1442695040888963407u;
        *record = (struct record){g_records, kept ? all[(random >> 33) % kept] : 0, id};
        strcpy(record->text, "a line of text, such as a name and an address, that fills most of the block");
        if (id % 100 != 50) g_records = all[kept++] = record;
    }
    free(all);
}
