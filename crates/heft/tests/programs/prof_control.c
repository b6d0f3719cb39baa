/* Drives the profiler through mallctl, and exits with the line of the first call that answers wrongly.
 * manual.heap holds 3 MiB in `counted`, on a thread named "main thread", and nothing else of the program's. */
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "keep.h"

int mallctl(const char *name, void *old, size_t *old_size, void *new, size_t new_size);

const char *malloc_conf = "prof:true,lg_prof_sample:7,prof_prefix:ignored";

KEEPER(forgotten)
KEEPER(inactive)
KEEPER(counted)

#define EXPECT(condition) if (!(condition)) return __LINE__
#define SET(name, type, value) mallctl(name, NULL, NULL, &(type){value}, sizeof(type))
#define GET(name, variable) mallctl(name, &variable, &(size_t){sizeof variable}, NULL, 0)

int main(void) {
    const char *text;
    bool flag;
    size_t size;
    uint64_t interval;
    EXPECT(!GET("version", text) && text[0] == '5');
    EXPECT(!GET("opt.prof", flag) && flag && !GET("config.prof", flag) && flag);
    EXPECT(!GET("opt.prof_prefix", text) && !strcmp(text, "first"));
    EXPECT(!GET("prof.lg_sample", size) && size == 7 && !GET("prof.interval", interval) && interval == 0);
    EXPECT(GET("prof.active", size) == EINVAL && GET("prof.dump", text) == EPERM && GET("no.such", flag) == ENOENT);
    EXPECT(SET("opt.prof", bool, false) == EPERM && SET("thread.prof.name", char *, "a\nb") == EFAULT);
    EXPECT(!SET("thread.prof.name", char *, "main thread") && !GET("thread.prof.name", text) && text[4] == ' ');

    forgotten(1 << 20);
    EXPECT(!SET("prof.reset", size_t, 0) && !GET("prof.lg_sample", size) && size == 0);
    EXPECT(!SET("prof.active", bool, false));
    inactive(1 << 20);
    EXPECT(!SET("prof.active", bool, true) && !SET("thread.prof.active", bool, false));
    inactive(1 << 20);
    EXPECT(!SET("thread.prof.active", bool, true));
    counted(3 << 20);

    EXPECT(!SET("prof.dump", char *, "manual.heap") && SET("prof.dump", char *, "no/such.heap") == EFAULT);
    EXPECT(!mallctl("prof.dump", NULL, NULL, NULL, 0) && !SET("prof.prefix", char *, "second"));
    EXPECT(!mallctl("prof.dump", NULL, NULL, NULL, 0));
    return 0;
}
