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
from interplay.games.quadratic_matrices import Entries, Matrix, compress, nonzero, pack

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


def components(matrix: Matrix) -> Iterator[Components]:
    """The strongly connected components of a matrix, smallest first."""
    labels = _labels(matrix)
    if len(labels) and not np.count_nonzero(labels):
        yield Components(np.arange(len(labels))[None], matrix)
        return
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


def decomposed(method: Callable[..., Any], blocks: Any, **options: Any) -> Any:
    """A method of `numpy.linalg` on one matrix or a stack, with Ctrl-C heard meanwhile."""
    work = 10 * blocks.size * min(blocks.shape[-2:])
    return interruptible(partial(method, blocks, **options), work)


def _labels(matrix: Matrix) -> Ints:
    """The number of each row's component. Most small matrices need no search, nor its import."""
    size = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        linked = matrix != 0
        if (links := np.count_nonzero(linked)) == np.count_nonzero(linked.diagonal()):
            return np.arange(size)
        if links == size**2 or all(way[way[0]].any(axis=0).all() for way in (linked, linked.T)):
            return np.zeros(size, np.int64)  # all are two steps from the first, there and back
        matrix = compress(nonzero(matrix), matrix.shape)
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(matrix, connection="strong")[1])
