"""Ends a call that takes too long, so that an endless loop cannot hang a notebook.

An alarm signal would not work on Windows. So a second thread watches the clock, and has
Python raise an exception in the thread that makes the calls.
"""

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from byhand.practice.properties import Overtime


@contextmanager
def time_limit(seconds: float) -> Iterator[Callable[[], None]]:
    """Raise Overtime in the block if time runs out. Yield a function that renews it."""
    caller = ctypes.c_ulong(threading.get_ident())
    finished = threading.Event()
    deadline = time.monotonic() + seconds

    def renew() -> None:
        nonlocal deadline
        deadline = time.monotonic() + seconds

    def watch_the_clock() -> None:
        while not finished.wait(seconds / 20):
            if time.monotonic() > deadline:
                renew()
                exception = ctypes.py_object(Overtime)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, exception)

    threading.Thread(target=watch_the_clock, daemon=True).start()
    try:
        yield renew
    finally:
        finished.set()
