// Holds 3 MiB from keep through two callers, and 5 MiB from a fork. It then obeys each line of its stdin.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SITE __attribute__((noinline, noipa))

static void *volatile kept;

SITE void keep(int mebibytes) {
    for (int i = 0; i < mebibytes; i++) kept = malloc(1 << 20);
}
SITE void load_users(void) { keep(1); }
SITE void load_orders(void) { keep(2); }
SITE void in_worker(void) { kept = malloc(5 << 20); }
SITE void grow(void) { kept = malloc(7 << 20); }

// Far more events than the recorder's buffer holds.
SITE void churn(void) {
    for (int i = 0; i < 3000000; i++) free(kept = malloc(16));
}

int main(int count, char **arguments) {
    int alive[2];
    char line[64];
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (count > 1 && pipe(alive) == 0 && fork() == 0) {
        close(alive[1]);
        in_worker();
        return read(alive[0], line, 1);
    }
    load_users();
    load_orders();
    puts("ready");
    while (fgets(line, sizeof line, stdin)) {
        if (!strcmp(line, "grow\n")) grow();
        if (!strcmp(line, "churn\n")) churn();
        if (!strcmp(line, "crash\n")) raise(SIGSEGV);
        printf("did %s", line);
    }
    return 7;
}
