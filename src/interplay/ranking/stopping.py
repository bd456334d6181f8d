"""Ctrl-C during work on tables so large that a single pass of NumPy over one takes seconds."""

import ctypes
import math
import threading
from collections.abc import Callable

from interplay.core.interrupts import interruptible

# Even a sort, the dearest single step on a table, takes under a tenth of a second on this many.
FEW_ENTRIES = 2_000_000


def stoppable[T](work: Callable[[], T], entries: int) -> T:
    """`interruptible` for many steps on tables of this many `entries`.

    After an interrupt, the thread stops too, at the end of its present step.
    """
    if entries < FEW_ENTRIES:
        return work()
    workers: list[int] = []

    def watched() -> T:
        try:
            workers.append(threading.get_ident())
            return work()
        finally:
            workers.clear()

    try:
        return interruptible(watched, math.inf)
    finally:
        for worker in set(workers) - {threading.get_ident()}:
            stop = ctypes.py_object(KeyboardInterrupt)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(worker), stop)
