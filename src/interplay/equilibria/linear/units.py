"""Take the units out of a matrix, by scaling its rows and columns."""

from functools import partial

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse.linalg import cg

from interplay.core.arrays import Floats, sum_by
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.games.quadratic_matrices import Entries, Matrix, compress, nonzero, with_values
from interplay.games.quadratic_rows import Rows, entry, row, rows_of

_EXPONENT = 0x7FF << 52


def balance(matrix: Matrix, thorough: bool = False) -> tuple[Matrix, Floats, Floats]:
    """The new matrix, and the factors of its rows and columns.

    The factors are powers of two, which round nothing. The largest entry of each row and column
    comes out near 1. If `thorough`, which is slower, the result is the same in any units, to
    within those powers.
    """
    return interruptible(partial(_balance, matrix, thorough), 10 * matrix.size)


def _balance(matrix: Matrix, thorough: bool) -> tuple[Matrix, Floats, Floats]:
    rows, (height, width) = rows_of(matrix), matrix.shape
    left, values = np.empty(height), np.empty(len(rows.values))
    if thorough:
        right = _column_units(nonzero(matrix), max(height, width))
    else:
        _diagonal_units(rows, right := np.empty(width))
    _equilibrate(rows, left, right, np.zeros(width), values)
    return with_values(matrix, values), left, right


@kernel(_nrt=False)
def _reciprocal(size: float) -> float:
    """The power of two that brings a size to between ½ and 1, or 1 for a size of 0."""
    power = np.int64(np.float64(size).view(np.int64) & _EXPONENT).view(np.float64)
    return min(0.5 / power, 2.0**1000) if 0 < size < np.inf else 1.0


@kernel(_nrt=False)
def _diagonal_units(rows: Rows, right: Floats) -> None:
    for i in range(len(right)):
        right[i] = _reciprocal(np.sqrt(abs(entry(rows, i, i))))


@kernel(_nrt=False)
def _equilibrate(rows: Rows, left: Floats, right: Floats, tops: Floats, out: Floats) -> None:
    """Choose `left` given `right`, then correct `right`, and write the scaled values."""
    for i in range(len(left)):
        columns, values = row(rows, i)
        top = 0.0
        for k in range(len(values)):
            top = max(top, abs(values[k] * right[columns[k]]))
        left[i] = factor = _reciprocal(top)
        for k in range(len(values)):
            j = columns[k]
            tops[j] = max(tops[j], abs(values[k] * right[j] * factor))
    for j in range(len(right)):
        right[j] *= _reciprocal(tops[j])
    for i in range(len(left)):
        (columns, values), own, factor = row(rows, i), out[rows.starts[i] :], left[i]
        for k in range(len(values)):
            own[k] = values[k] * right[columns[k]] * factor


def _column_units(entries: Entries, size: int) -> Floats:
    """The column factors that, with row factors, make the logarithms of the entries least.

    That is a least-squares problem (Curtis and Reid, 1972), solved by its normal equations.
    """
    rows, columns, values = entries
    ends, logarithms = np.r_[rows, size + columns], np.tile(np.log2(np.abs(values)), 2)
    links = compress(Entries(ends, np.roll(ends, len(rows)), np.ones(len(ends))), (2 * size,) * 2)
    counts = np.maximum(np.bincount(ends, minlength=2 * size), 1.0)
    normal, guess = links + sparse.diags_array(counts), sparse.diags_array(1 / counts)
    powers = cg(normal, -sum_by(ends, logarithms, 2 * size), rtol=1e-8, maxiter=2000, M=guess)[0]
    return np.asarray(2.0 ** np.rint(powers[size:]).clip(-400, 400))
