"""Waits for 30 and then 50 MB from a native thread, while others idle. Then two lines wait at once, for 20 MB each."""

import ctypes
import threading

query = ctypes.CDLL("./libpool.so").query


def first():
    query(30, 0)


def second():
    query(50, 0)


def left():
    query(20, 1)


def right():
    query(20, 1)


threading.Thread(target=threading.Event().wait, daemon=True).start()
first()
second()
threads = [threading.Thread(target=function) for function in (left, right)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
