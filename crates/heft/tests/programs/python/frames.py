"""Keeps a block of its own size under each kind of frame, and prints that size with the frames that Python itself sees."""

import asyncio
import ctypes
import json
import multiprocessing
import os
import sys
import threading

libc = ctypes.CDLL(None)
kept = []
sizes = iter(range(300_000, 9_000_000, 1_000))


def note(size):
    frame, frames = sys._getframe(1), []
    while frame:
        code = frame.f_code
        frames.insert(0, f"{getattr(code, 'co_qualname', code.co_name)} {code.co_filename}:{frame.f_lineno}")
        frame = frame.f_back
    os.write(1, (json.dumps([size, frames]) + "\n").encode())
    return size


def keep(*_):
    kept.append(b"x" * note(next(sizes)))
    return 0


def keep_without_gil():
    libc.malloc(note(next(sizes)))


class Outer:
    if __name__ == "__main__":
        keep()

    def __init__(self):
        keep()

    class Inner:
        @property
        def value(self):
            return keep(
                "on",
                "several lines",
            )


def generator():
    yield keep()
    yield keep()


def delegating():
    yield from generator()


async def task():
    await asyncio.sleep(0)
    keep()


async def tasks():
    await asyncio.gather(task(), task())


def recurse(depth):
    return recurse(depth - 1) if depth else keep()


def größe_函数():
    try:
        raise ValueError
    except ValueError:
        keep()


def callbacks():
    sorted([1], key=keep)
    compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(keep)
    libc.qsort(ctypes.create_string_buffer(2), 2, 1, compare)
    # A thread that Python did not start.
    thread, start = ctypes.c_ulong(), ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(keep)
    libc.pthread_create(ctypes.byref(thread), None, start, None)
    libc.pthread_join(thread, None)


def reused_code():
    """Each code object is freed before the next is made, and so are its names."""
    for number in range(100, 150):
        scope = {"keep": keep}
        exec(compile("\n" * number + f"def f{number}(): keep()\nf{number}()", f"made{number}.py", "exec"), scope)
        scope.clear()


def long_module():
    exec(compile("".join(f"v = {number}\n" for number in range(5000)) + "keep()", "long.py", "exec"), {"keep": keep})


def greenlets():
    from greenlet import getcurrent, greenlet

    def run():
        keep()
        getcurrent().parent.switch()
        keep()

    for each in 2 * [greenlet(run), greenlet(run)]:
        each.switch()
        keep()


def worker(size):
    kept.append(b"x" * note(size))
    os._exit(0)


def main():
    for method in "fork", "spawn", "forkserver":
        process = multiprocessing.get_context(method).Process(target=worker, args=(next(sizes),))
        process.start()
        process.join()
    # Often enough for the interpreter to specialise the calls.
    for _ in range(20):
        Outer().Inner().value
    [keep() for _ in range(2)]
    list(delegating())
    asyncio.run(tasks())
    recurse(300)
    for function in keep_without_gil, größe_函数, callbacks, reused_code, long_module:
        function()
        thread = threading.Thread(target=function)
        thread.start()
        thread.join()
    if "greenlets" in sys.argv:
        greenlets()
    os._exit(0)


if __name__ == "__main__":
    main()
