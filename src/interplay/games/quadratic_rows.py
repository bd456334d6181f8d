"""Passes over a matrix that are written once for the dense form and the sparse."""

from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.games.quadratic_matrices import Matrix

# Entries that differ by less than this part of their scale are taken to differ by rounding.
ROUNDING = 1e-12


class Rows(NamedTuple):
    """Row i has ``values[starts[i]:starts[i + 1]]``, in the `columns` from ``heads[i]`` on.

    The rows of a dense matrix all share one list of columns.
    """

    starts: Ints
    heads: Ints
    columns: NDArray[np.uint32]
    values: Floats


def rows_of(matrix: Matrix) -> Rows:
    """A view of an array, or of a sparse matrix with sorted rows."""
    if isinstance(matrix, np.ndarray):
        (starts, heads, columns), values = _dense_places(*matrix.shape), matrix.ravel()
    else:
        starts = heads = matrix.indptr.astype(np.int64)
        columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        values = matrix.data.view()
    values.setflags(write=False)  # as a game's are, so that each kernel is compiled once
    return Rows(starts, heads, columns, values)


@lru_cache(maxsize=8)
def _dense_places(height: int, width: int) -> tuple[Ints, Ints, NDArray[np.uint32]]:
    starts = np.arange(height + 1) * width
    return starts, np.zeros(height, np.int64), np.arange(width, dtype=np.uint32)


@kernel(_nrt=False, forceinline=True)
def row(rows: Rows, i: int) -> tuple[NDArray[np.uint32], Floats]:
    """The columns and the values of a row."""
    first, last, head = rows.starts[i], rows.starts[i + 1], rows.heads[i]
    return rows.columns[head : head + last - first], rows.values[first:last]


@kernel(_nrt=False)
def place(columns: NDArray[np.uint32], column: int) -> int:
    """How many of a row's columns come before this one."""
    low, high = 0, min(len(columns), column)
    if high and columns[high - 1] < column:  # as in a dense row
        return high
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if columns[middle] < column else (low, middle)
    return low


def asymmetric_blocks(matrix: Matrix, bounds: Ints | None = None) -> Ints:
    """The diagonal blocks with an entry that differs from its mirror image by more than rounding.

    An entry's scale is its own size plus the geometric mean of the two diagonal entries, so that
    the answer is the same in any units. Without `bounds`, the whole matrix is one block.
    """
    bounds = np.array([0, matrix.shape[0]]) if bounds is None else bounds
    found = np.zeros(len(bounds) - 1, bool)
    interruptible(partial(_mark_asymmetric, rows_of(matrix), bounds, found), 10 * matrix.size)
    return found.nonzero()[0]


def diagonal_blocks(matrix: Matrix, bounds: Ints) -> Matrix:
    """The non-zero entries of the diagonal blocks, as a sparse matrix."""
    rows = rows_of(matrix)
    room = min(len(rows.values), int((np.diff(bounds) ** 2).sum()))
    starts, columns, values = np.zeros(len(rows.starts), int), np.empty(room, int), np.empty(room)
    copy = partial(_copy_blocks, rows, bounds, starts, columns, values)
    kept = interruptible(copy, 10 * len(rows.values))
    return sparse.csr_array((values[:kept], columns[:kept], starts), shape=matrix.shape)


@kernel(_nrt=False)
def entry(rows: Rows, i: int, j: int) -> float:
    """The number in row i and column j."""
    columns, values = row(rows, i)
    k = place(columns, j)
    return values[k] if k < len(columns) and columns[k] == j else 0.0


@kernel(_nrt=False)
def _mark_asymmetric(rows: Rows, bounds: Ints, found: Bools) -> None:
    for block in range(len(found)):
        low, high = bounds[block], bounds[block + 1]
        for i in range(low, high):
            if found[block]:
                break
            columns, values = row(rows, i)
            for k in range(place(columns, low), place(columns, high)):
                j: Any = np.int64(columns[k])
                gap = abs(values[k] - entry(rows, j, i)) if j != i else 0.0
                if gap > 0:
                    mean = np.sqrt(abs(entry(rows, i, i))) * np.sqrt(abs(entry(rows, j, j)))
                    found[block] |= gap > ROUNDING * abs(values[k]) + ROUNDING * mean


@kernel(_nrt=False)
def _copy_blocks(rows: Rows, bounds: Ints, starts: Ints, places: Ints, kept: Floats) -> int:
    count = 0
    for block in range(len(bounds) - 1):
        low, high = bounds[block], bounds[block + 1]
        for i in range(low, high):
            columns, values = row(rows, i)
            for k in range(place(columns, low), place(columns, high)):
                if values[k]:
                    places[count], kept[count] = columns[k], values[k]
                    count += 1
            starts[i + 1] = count
    return count
