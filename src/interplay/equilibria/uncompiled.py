"""Kernels run as plain Python, so that one small game need not wait seconds for the compiler."""

import time
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from numba.extending import is_jitted

# About what Numba takes to load kernels that it compiled earlier, so little is ever lost.
PATIENCE_SECONDS = 0.3


class Interpreter:
    """Runs kernels uncompiled, until a process has spent so long on it that compiling would pay.

    Args:
        stand_ins: A Python function for each intrinsic that the kernels call.
    """

    def __init__(self, stand_ins: dict[Any, Callable[..., Any]]) -> None:
        self.seconds_left = PATIENCE_SECONDS
        self._stand_ins = stand_ins
        self._twin = cache(self._make_twin)

    def run(self, kernel: Any, *arguments: Any) -> Any:
        """Call a kernel, whose integers wrap around as they do when it is compiled."""
        start = time.thread_time()
        with np.errstate(all="ignore"):
            result = self._twin(kernel)(*arguments)
        self.seconds_left -= time.thread_time() - start
        return result

    def _make_twin(self, kernel: Any) -> Callable[..., Any]:
        """The kernel's Python function, calling the twins of the kernels that it names."""
        function = kernel.py_func
        names = dict(function.__globals__)
        for name in function.__code__.co_names:
            if is_jitted(callee := names.get(name)):
                names[name] = self._twin(callee)
            elif callable(callee):
                names[name] = self._stand_ins.get(callee, callee)
        return FunctionType(function.__code__, names)
