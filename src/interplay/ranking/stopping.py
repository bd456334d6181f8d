"""Ctrl-C during work on tables so large that a single pass of NumPy over one takes seconds."""

import ctypes
import threading
from collections.abc import Callable

from interplay.core.interrupts import interruptible

# The dearest single step on a table is a sort.
OPERATIONS_PER_ENTRY = 50


def stoppable[T](work: Callable[[], T], entries: int) -> T:
    """`interruptible` for many steps on tables of this many `entries`.

    After an interrupt, the thread stops too, at the end of its present step.
    """
    workers: list[int] = []

    def watched() -> T:
        try:
            workers.append(threading.get_ident())
            return work()
        finally:
            workers.clear()

    try:
        return interruptible(watched, OPERATIONS_PER_ENTRY * entries)
    finally:
        for worker in set(workers) - {threading.get_ident()}:
            stop = ctypes.py_object(KeyboardInterrupt)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(worker), stop)
