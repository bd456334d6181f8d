"""Ctrl-C during long calls into native code."""

import atexit
import contextvars
import ctypes
import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

_BRIEF_OPERATIONS = 1e8  # under a tenth of a second, and a thousand times the cost of a thread
# Even a sort, the dearest single step on a table, takes under a tenth of a second on this many.
FEW_ENTRIES = 2_000_000
_THREAD_NAME = "interplay: interruptible call"


def interruptible[T](call: Callable[[], T], operations: float) -> T:
    """Return ``call()``, which cannot be cut into slices, and let Ctrl-C end the wait for it.

    Python handles a signal only between its own instructions, so a long call runs on a thread,
    which an interrupt leaves to finish unheard. The call must therefore free the GIL, as kernels
    and `numpy.linalg` do, and must write to nothing that the user holds.

    Args:
        call: The work.
        operations: A rough count of its arithmetic. A brief call is made directly.
    """
    if operations < _BRIEF_OPERATIONS or threading.current_thread() is not threading.main_thread():
        return call()
    answer: Future[T] = Future()

    def work() -> None:
        try:
            answer.set_result(call())
        except BaseException as error:
            answer.set_exception(error)

    # The context carries NumPy's `errstate`. A pool's thread would be waited for at exit.
    run = contextvars.copy_context().run
    threading.Thread(target=run, name=_THREAD_NAME, args=[work], daemon=True).start()
    while not wait([answer], timeout=0.1).done:  # Windows cannot interrupt an endless wait
        pass
    return answer.result()


@atexit.register
def _exit_past_abandoned_calls() -> None:
    """At exit OpenBLAS frees its buffers and joins its threads, which crashes or hangs a call.

    So let Python finish as usual, and then end the process before C libraries clean up. That takes
    glibc's `on_exit`, which hands on the exit status.
    """
    if sys.platform == "linux" and any(t.name == _THREAD_NAME for t in threading.enumerate()):
        libc = ctypes.CDLL(None)
        if hasattr(libc, "on_exit"):
            libc.on_exit(libc._exit, None)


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
