/* Loads each library that it is given, calls its `main`, and unloads it. */
#include <dlfcn.h>

int main(int count, char **words) {
    for (int index = 1; index < count; index++) {
        void *library = dlopen(words[index], RTLD_NOW);
        if (!library || ((int (*)(void))dlsym(library, "main"))() || dlclose(library)) return 1;
    }
    return 0;
}
