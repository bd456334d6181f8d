"""Split a square matrix into the diagonal blocks that hold its eigenvalues.

Ordered by its strongly connected components a matrix is block triangular, so it is singular, or
has an eigenvalue, only if one of those blocks does. A long chain is then many small problems, and
not one that is large and ill-conditioned.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints, sum_by
from interplay.games.quadratic_matrices import Entries, Matrix, compress, nonzero


class Components(NamedTuple):
    """All the components of one size.

    Attributes:
        members: ``(count, size)`` rows of the matrix, rising within each component.
        entries: Their entries, with the components numbered one after another.
    """

    members: Ints
    entries: Entries

    @property
    def size(self) -> int:
        """How many rows each has."""
        return int(self.members.shape[1])

    def blocks(self) -> Floats:
        """``(count, size, size)``."""
        blocks = np.zeros((self.members.size, self.size))
        blocks[self.entries.rows, self.entries.columns % self.size] = self.entries.values
        return blocks.reshape(-1, self.size, self.size)

    def matrix(self) -> Matrix:
        """The blocks along the diagonal of a sparse matrix."""
        return compress(self.entries, (self.members.size,) * 2)


def components(matrix: Matrix) -> Iterator[Components]:
    """The strongly connected components of a matrix, smallest first."""
    from scipy.sparse.csgraph import connected_components

    rows, columns, values = entries = nonzero(matrix)
    labels = connected_components(compress(entries, matrix.shape), connection="strong")[1]
    sizes = np.bincount(labels)[labels]
    inside = np.where(labels[rows] == labels[columns], sizes[rows], 0)
    order, places = np.argsort(labels, kind="stable"), np.empty(len(labels), np.int64)
    for size in np.unique(sizes):
        members, own = order[sizes[order] == size], inside == size
        places[members] = np.arange(len(members))
        renumbered = Entries(places[rows[own]], places[columns[own]], values[own])
        yield Components(members.reshape(-1, size), renumbered)


def balance(entries: Entries, size: int, thorough: bool = False) -> tuple[Entries, Floats, Floats]:
    """Take the units out of a matrix: its new entries, and the factors of its rows and columns.

    The factors are powers of two, which round nothing. The largest entry of each row and column
    comes out near 1. If `thorough`, which is slower, the result is the same in any units, to
    within those powers.
    """
    rows, columns, values = entries

    def reciprocal(lines: Ints, numbers: Floats) -> Floats:
        largest = np.zeros(size)
        np.maximum.at(largest, lines, np.abs(numbers))
        return np.ldexp(1.0, np.minimum(-np.frexp(largest)[1], 1000))

    if thorough:
        right = _column_units(entries, size)
    else:
        diagonal = rows == columns
        right = reciprocal(columns[diagonal], np.sqrt(np.abs(values[diagonal])))
    left = reciprocal(rows, values * right[columns])
    right *= reciprocal(columns, left[rows] * values * right[columns])
    return Entries(rows, columns, left[rows] * values * right[columns]), left, right


def _column_units(entries: Entries, size: int) -> Floats:
    """The column factors that, with row factors, make the logarithms of the entries least.

    That is a least-squares problem (Curtis and Reid, 1972), solved by its normal equations.
    """
    from scipy import sparse
    from scipy.sparse.linalg import cg

    rows, columns, values = entries
    ends, logarithms = np.r_[rows, size + columns], np.tile(np.log2(np.abs(values)), 2)
    links = compress(Entries(ends, np.roll(ends, len(rows)), np.ones(len(ends))), (2 * size,) * 2)
    counts = np.maximum(np.bincount(ends, minlength=2 * size), 1.0)
    normal, guess = links + sparse.diags_array(counts), sparse.diags_array(1 / counts)
    powers = cg(normal, -sum_by(ends, logarithms, 2 * size), rtol=1e-8, maxiter=2000, M=guess)[0]
    return np.asarray(2.0 ** np.rint(powers[size:]).clip(-400, 400))
