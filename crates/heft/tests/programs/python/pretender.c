// Has the symbols of a CPython that is yet to come.
#include <stdlib.h>

const unsigned long Py_Version = 0x036300f0;

void *_PyEval_EvalFrameDefault(void) { return calloc(1000, 1000); }

int main(void) { return !_PyEval_EvalFrameDefault(); }
