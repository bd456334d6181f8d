import signal
import threading

import numpy as np
import pytest

from interplay.core.interrupts import interruptible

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


def test_answers_errors_and_numpy_settings_cross_the_thread():
    assert interruptible(threading.current_thread, LONG) is not threading.current_thread()
    assert interruptible(threading.current_thread, 1) is threading.current_thread()
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        interruptible(lambda: np.ones(1) / 0, LONG)
