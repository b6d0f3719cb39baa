// Loads libpython, starts it twice, unloads it, and does all that again. Each start keeps one block under `run_N`.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

void *volatile kept;

__attribute__((noinline)) void after_unloading(void) { kept = malloc(5000000); }

int main(int count, char **words) {
    for (int number = 0; number < 4;) {
        void *python = dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
        if (!python) return puts(dlerror());
        for (int start = 0; start < 2; start++) {
            char script[100];
            sprintf(script, "def run_%d(): return b'x' * 3000000\nrun_%d()", number, number);
            number++;
            ((void (*)(void))dlsym(python, "Py_Initialize"))();
            ((int (*)(const char *, void *))dlsym(python, "PyRun_SimpleStringFlags"))(script, 0);
            ((void (*)(void))dlsym(python, "Py_Finalize"))();
        }
        dlclose(python);
        after_unloading();
    }
}
