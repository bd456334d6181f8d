"""LAPACK where SciPy's wrappers will not do: inside kernels, and without the GIL, for Ctrl-C."""

import ctypes
from functools import cache, partial
from typing import Any

import numpy as np
from numba import types
lazy from llvmlite.binding import add_symbol
lazy from numba.extending import get_cython_function_address

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel

# It is called by name, since a kernel that held an address could not be cached.
_gesv = types.ExternalFunction("interplay_dgesv", types.void(*[types.voidptr] * 8))


def cholesky_pivots(matrix: Floats, least: float) -> Ints:
    """The rows that pivoted Cholesky takes until its pivots fall to `least`; spoils `matrix`."""
    size, rank, ended = (ctypes.c_int(count) for count in (len(matrix), 0, 0))
    order, work = np.empty(len(matrix), np.int32), np.empty(2 * len(matrix))
    n, taken, status = (ctypes.byref(number) for number in (size, rank, ended))
    limit = ctypes.byref(ctypes.c_double(least))
    arguments = b"U", n, matrix.ctypes, n, order.ctypes, taken, limit, work.ctypes, status
    _call("dpstrf", len(matrix), *arguments)
    return np.asarray(order[: rank.value] - 1, np.int64)


def pivoted_qr(matrix: Floats) -> Ints:
    """Overwrite the upper triangle of an F-ordered matrix with R; return its columns' order."""
    rows, columns = matrix.shape
    order, scales, work = (
        np.zeros(columns, np.int32),
        np.empty(columns),
        np.empty(67 * columns + 65),
    )
    m, n, room, status = (ctypes.byref(ctypes.c_int(k)) for k in (rows, columns, len(work), 0))
    arguments = m, n, matrix.ctypes, m, order.ctypes, scales.ctypes, work.ctypes, room, status
    _call("dgeqp3", max(rows, columns), *arguments)
    return np.asarray(order - 1, np.int64)


def _call(name: str, order: int, *arguments: Any) -> None:
    routine = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arguments))(_address(name))
    interruptible(partial(routine, *arguments), order**3 / 3)


@cache
def _address(name: str) -> int:
    return int(get_cython_function_address("scipy.linalg.cython_lapack", name))


@cache
def link_lapack() -> None:
    """Make SciPy's routine known. It must precede any kernel that calls `solve_in_place`."""
    add_symbol("interplay_dgesv", _address("dgesv"))


@kernel(no_cpython_wrapper=True)
def solve_in_place(matrix: Floats, sides: Floats) -> int:
    """Overwrite `sides` with the solutions; return the determinant's sign. Both are F-ordered."""
    swaps, counts = np.empty(len(matrix), np.int32), np.empty(3, np.int32)
    counts[0], counts[1] = len(matrix), sides.shape[1]
    size, many, singular = counts.ctypes, counts[1:].ctypes, counts[2:].ctypes
    _gesv(size, many, matrix.ctypes, size, swaps.ctypes, sides.ctypes, size, singular)
    sign = 0 if counts[2] else 1
    for i in range(len(matrix)):
        sign = -sign if (matrix[i, i] < 0) != (swaps[i] != i + 1) else sign
    return sign
