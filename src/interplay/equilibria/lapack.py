"""LAPACK's solver of linear systems, for use inside kernels."""

from functools import cache

import numpy as np
from numba import types

from interplay.core.arrays import Floats
from interplay.core.jit import kernel

# It is called by name, since a kernel that held an address could not be cached.
_gesv = types.ExternalFunction("interplay_dgesv", types.void(*[types.voidptr] * 8))


@cache
def link_lapack() -> None:
    """Make SciPy's routine known. It must precede any kernel that calls `solve_in_place`."""
    from llvmlite.binding import add_symbol
    from numba.extending import get_cython_function_address

    add_symbol(
        "interplay_dgesv", get_cython_function_address("scipy.linalg.cython_lapack", "dgesv")
    )


@kernel(no_cfunc_wrapper=True, no_cpython_wrapper=True)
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
