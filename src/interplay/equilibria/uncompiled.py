"""Kernels run as plain Python, in which the same code works on integers and fractions exactly."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

from numba.extending import is_jitted


@cache
def uncompiled(kernel: Any) -> Callable[..., Any]:
    """The kernel's Python function, which calls those of the kernels that it names."""
    function = kernel.py_func
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if is_jitted(names.get(name)):
            names[name] = uncompiled(names[name])
    return FunctionType(function.__code__, names)
