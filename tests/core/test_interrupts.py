import platform
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel

LONG = 1e12


def test_ctrl_c_ends_the_wait_while_the_work_goes_on():
    released, ended = threading.Event(), threading.Event()

    def work():
        signal.raise_signal(signal.SIGINT)
        released.wait(30)
        ended.set()

    with pytest.raises(KeyboardInterrupt):
        interruptible(work, LONG)
    assert not ended.is_set()
    released.set()


ABANDONING = """
import atexit, signal, sys, threading
import numpy as np
atexit.register(print, "tidied")
from interplay.core.interrupts import interruptible
A = np.ones((5000, 5000))  # one product must outlast the exit
def work():
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    A @ A
try:
    interruptible(work, 1e12)
except KeyboardInterrupt:
    sys.exit(7)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs on_exit")
def test_a_script_exits_cleanly_past_an_abandoned_product(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")  # two always hang, and one crashes by chance
    ended = subprocess.run(
        [sys.executable, "-c", ABANDONING], capture_output=True, text=True, timeout=30, check=False
    )
    assert (ended.returncode, ended.stdout, ended.stderr) == (7, "tidied\n", "")


@kernel
def two_arrays(steps):
    values = np.zeros(3)
    for step in range(steps):
        values[step % 3] = np.sin(values.sum() + step)
    return values, values + 1


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal")
def test_ctrl_c_in_a_kernel_that_returns_arrays():
    def interrupted():
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        while True:
            two_arrays(1_000_000)

    two_arrays(1)
    usual = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupted()
    finally:
        signal.signal(signal.SIGVTALRM, usual)


def test_answers_errors_and_numpy_settings_cross_the_thread():
    assert interruptible(threading.current_thread, LONG) is not threading.current_thread()
    assert interruptible(threading.current_thread, 1) is threading.current_thread()
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        interruptible(lambda: np.ones(1) / 0, LONG)
