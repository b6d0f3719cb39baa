"""Takes 64 faults under frames that lie in memory in each way, and prints the frames that Python itself sees.

It waits for a line before and after, so that the recorder is ready for the faults and can then read the names.
"""

import json
import mmap
import sys

PAGES = 64
ONES = bytearray(b"x" * PAGES)
stacks = []


def reserve():
    memory = mmap.mmap(-1, PAGES * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    return memory


def touch():
    memory, frame, frames = reserve(), sys._getframe(), []
    memory[:: mmap.PAGESIZE] = ONES
    while frame:
        frames.insert(0, frame.f_code.co_name)
        frame = frame.f_back
    stacks.append(frames)


def directly(steps):
    return steps[0](steps[1:]) if steps else touch()


def through_c(steps):
    return list(map(directly, [steps]))


def generator(steps):
    yield directly(steps)


def through_generator(steps):
    return list(generator(steps))


variables = " = ".join(f"v{number}" for number in range(700))
exec(compile(f"def wide(steps):\n    {variables} = 0\n    return directly(steps)", __file__, "exec"))

kept = reserve()
input("ready\n")
for steps in [], [directly] * 240, [through_c] * 20, [through_generator] * 20, [wide] * 20:
    directly(steps)
directly([wide, directly, through_c, directly, through_generator] * 10)
input(json.dumps(stacks) + "\n")
