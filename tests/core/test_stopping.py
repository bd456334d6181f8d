import signal
import threading
import time

import pytest

from interplay.core.interrupts import stoppable


def test_ctrl_c_ends_the_work_too():
    stopped = threading.Event()

    def work():
        try:
            signal.raise_signal(signal.SIGINT)
            for _ in range(3000):
                time.sleep(0.01)
        except KeyboardInterrupt:
            stopped.set()

    with pytest.raises(KeyboardInterrupt):
        stoppable(work, 10**9)
    assert stopped.wait(20)


def test_nested_work_shares_one_thread():
    outer, inner = stoppable(
        lambda: (threading.get_ident(), stoppable(threading.get_ident, 10**9)), 10**9
    )
    assert outer == inner != threading.get_ident()
