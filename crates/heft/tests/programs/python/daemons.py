"""Exits while daemon threads are in C without the GIL, calling malloc."""

import ctypes
import threading
import time

spin = ctypes.CDLL("./libspin.so").spin


def run(depth):
    return run(depth - 1) if depth else spin()


for _ in range(4):
    threading.Thread(target=run, args=(400,), daemon=True).start()
time.sleep(0.05)
