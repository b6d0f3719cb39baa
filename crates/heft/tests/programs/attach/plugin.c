#include "../keep.h"

KEEPER(in_plugin)
