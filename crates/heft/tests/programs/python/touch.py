"""One function maps 64 MiB, and two others touch 40 and 20 of them. None of those ever allocates."""

import mmap

MIB = 1 << 20


def reserve():
    return mmap.mmap(-1, 64 * MIB, mmap.MAP_PRIVATE)


def fill_most(memory):
    for offset in range(0, 40 * MIB, mmap.PAGESIZE):
        memory[offset] = 1


def fill_rest(memory):
    for offset in range(40 * MIB, 60 * MIB, mmap.PAGESIZE):
        memory[offset] = 1


memory = reserve()
print("ready", flush=True)
input()
fill_most(memory)
fill_rest(memory)
input()
