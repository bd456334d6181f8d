"""Split a square matrix into the diagonal blocks that hold its eigenvalues.

Ordered by its strongly connected components a matrix is block triangular, so it is singular, or
has an eigenvalue, only if one of those blocks does. A long chain is then many small problems, and
not one that is large and ill-conditioned.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.strong_components import strong_components
from interplay.games.quadratic_matrices import Entries, Matrix, nonzero, pack
from interplay.games.quadratic_rows import rows_of

_STACKED_ENTRIES = 1 << 22


class Components(NamedTuple):
    """Some components of one size: as many as make a small stack of `blocks`, or else one.

    Attributes:
        members: ``(count, size)`` rows of the whole, rising within each component.
        matrix: Their blocks, one after another along a diagonal. It is the whole itself, and no
            copy, if that has one component.
    """

    members: Ints
    matrix: Matrix

    @property
    def size(self) -> int:
        """How many rows each has."""
        return int(self.members.shape[1])

    def blocks(self) -> Floats:
        """``(count, size, size)``."""
        if len(self.members) == 1 and isinstance(self.matrix, np.ndarray):
            return self.matrix[None]
        rows, columns, values = nonzero(self.matrix)
        blocks = np.zeros((self.members.size, self.size))
        blocks[rows, columns % self.size] = values
        return blocks.reshape(-1, self.size, self.size)


def component_labels(matrix: Matrix) -> Ints:
    """The number of each row's strongly connected component: no less than its columns'."""
    rows = rows_of(matrix)
    return strong_components(rows.starts, rows.heads, rows.columns, rows.values)


def components(matrix: Matrix, labels: Ints | None = None) -> list[Components]:
    """The strongly connected components of a matrix, smallest first."""
    labels = component_labels(matrix) if labels is None else labels
    if len(labels) and not np.count_nonzero(labels):
        return [Components(np.arange(len(labels))[None], matrix)]
    return interruptible(lambda: list(_parts(matrix, labels)), 50 * matrix.size)


def decomposed(method: Callable[..., Any], blocks: Any, **options: Any) -> Any:
    """A method of `numpy.linalg` on one matrix or a stack, with Ctrl-C heard meanwhile."""
    work = 10 * blocks.size * min(blocks.shape[-2:])
    return interruptible(partial(method, blocks, **options), work)


def _parts(matrix: Matrix, labels: Ints) -> Iterator[Components]:
    rows, columns, values = nonzero(matrix)
    sizes = np.bincount(labels)[labels]
    inside = np.where(labels[rows] == labels[columns], sizes[rows], 0)
    order, places = np.argsort(labels, kind="stable"), np.empty(len(labels), np.int64)
    for size in np.unique(sizes):
        members, own = order[sizes[order] == size], inside == size
        places[members] = np.arange(len(members))
        renumbered = Entries(places[rows[own]], places[columns[own]], values[own])
        stacked = pack(renumbered, len(members))
        height = size * max(1, _STACKED_ENTRIES // size**2)
        for first in range(0, len(members), height):
            some = slice(first, first + height)
            yield Components(members[some].reshape(-1, size), stacked[some, some])
