"""Keeps 8 MB for each line that it reads, on two threads in turn."""

import sys
from concurrent.futures import ThreadPoolExecutor

kept = []


def on_main():
    kept.append(b"x" * 3_000_000)


def on_worker():
    kept.append(b"x" * 5_000_000)


with ThreadPoolExecutor(1) as pool:
    pool.submit(int).result()
    print("ready", flush=True)
    for _ in sys.stdin:
        pool.submit(on_worker).result()
        on_main()
        print("done", flush=True)
