"""A training set in an order of its own, and the rows that it gives the boosting game."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from interplay.boosting.rounds import Signs
from interplay.core.arrays import Floats, Ints, sum_by

Table: TypeAlias = Any
"""Features, shaped ``(examples, features)``: a float array or a SciPy sparse matrix."""

# Copies of the average row, past which weights stay weights.
MOST_COPIES = 10


class Examples(NamedTuple):
    """Features `X`, indices `y` into `classes`, and positive weights.

    The game has a row for each *contest*: an example against one of its wrong classes. A
    hypothesis casts a ballot of ±1 for each class, and its entry is half the true class's ballot
    less the rival's. With two classes that is the usual ``y h(x)``.
    """

    X: Table
    y: Ints
    weights: Floats
    classes: NDArray[Any]

    def ordered(self, merge: bool) -> "Examples":
        """Sort the examples by content, so that not even rounding depends on their order.

        With `merge`, copies of an example become one that has their total weight.
        """
        kind = _content_ranks(self.X) * len(self.classes) + self.y
        order = np.lexsort((self.weights, kind))
        weights = self.weights[order]
        if merge:
            first = np.diff(kind[order], prepend=-1) > 0
            order, weights = order[first], sum_by(np.cumsum(first) - 1, weights)
        return Examples(self.X[order], self.y[order], weights, self.classes)

    def spelled_out(self) -> "Examples":
        """Replace small whole weights by copies, for a learner that may tell the two apart."""
        if (self.weights % 1).any() or self.weights.mean() > MOST_COPIES:
            return self
        rows = np.repeat(np.arange(len(self.y)), self.weights.astype(np.int64))
        return Examples(self.X[rows], self.y[rows], np.ones(len(rows)), self.classes)

    @property
    def rivals(self) -> Ints:
        """Row k lists the classes other than k, in the order of an example's contests."""
        count = len(self.classes)
        return (np.arange(count)[:, None] + np.arange(1, count)) % count

    def column(self, ballots: Signs) -> Signs:
        """The game's column for a hypothesis with these ballots, ``(examples, classes)``."""
        each = np.arange(len(self.y))[:, None]
        lead = ballots[each, self.y[:, None]] - ballots[each, self.rivals[self.y]]
        column: Signs = np.sign(lead.ravel())
        return column


def is_sparse(X: Table) -> bool:
    """Whether the table stores only its nonzero entries."""
    return not isinstance(X, np.ndarray)


def dense(X: Table) -> Floats:
    """The table as an array."""
    array: Floats = X.toarray() if is_sparse(X) else X
    return array


def _content_ranks(X: Table) -> Ints:
    """Number the distinct rows, in the order of their bytes."""
    if is_sparse(X):
        X = X.tocsr(copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        spans = map(slice, X.indptr[:-1], X.indptr[1:])
        keys = np.array([X.indices[at].tobytes() + X.data[at].tobytes() for at in spans], object)
    else:
        keys = np.add(X, 0.0, order="C").view(f"V{X[0].nbytes}").ravel()  # −0 + 0 is 0
    return np.unique(keys, return_inverse=True)[1]
