"""A training set in an order of its own, and the rows that it gives the boosting game."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.boosting.rounds import Signs
from interplay.core.arrays import Floats, Ints, as_finite, sum_by
from interplay.core.errors import InputError, name_some
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit

type Table = Any
"""Features, shaped ``(examples, features)``: a float array or a SciPy sparse matrix."""

# Copies of the average row, past which weights stay weights.
MOST_COPIES = 10
MAX_SCORES = 2 * 10**8
COMPARED_AT_ONCE = 1 << 16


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

    def ordered(self, merge: bool) -> Examples:
        """Sort the examples by content, so that not even rounding depends on their order.

        With `merge`, copies of an example become one that has their total weight.
        """
        work = 300 * len(self.y)
        kind = content_ranks(self.X) * len(self.classes) + self.y
        order = interruptible(lambda: np.lexsort((self.weights, kind)), work)
        weights = self.weights[order]
        if merge:
            first = np.diff(kind[order], prepend=-1) > 0
            order, weights = order[first], sum_by(np.cumsum(first) - 1, weights)
        X = interruptible(lambda: self.X[order], 5 * self.X.size)
        return Examples(X, self.y[order], weights, self.classes)

    def spelled_out(self) -> Examples:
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


def weighted_examples(X: Table, labels: NDArray[Any], sample_weight: ArrayLike | None) -> Examples:
    """The rows that have any weight, which must be of several classes."""
    weights = _as_weights(sample_weight, len(labels))
    if not (kept := weights > 0).all():
        X, labels, weights = X[kept], labels[kept], weights[kept]
    classes, indices = _numbered(labels)
    if len(classes) < 2:
        raise InputError(
            f"Only one class, {name_some(classes)}, has any weight. Give examples of another."
        )
    check_limit(len(labels) * len(classes), MAX_SCORES, "examples × classes", "Fit a sample.")
    return Examples(X, indices, weights, classes)


def check_label_types(y: ArrayLike) -> bool:
    """Whether labels are text. Name a gap or a number among it, which would fail in a sort."""
    labels = np.asarray(y).ravel()
    if labels.dtype != object:
        return labels.dtype.kind == "U"
    is_text = np.array([isinstance(label, str) for label in labels])
    if is_text.any() and not is_text.all():
        row = int(is_text.argmin())
        raise InputError(
            f"y holds text, but row {row} is {labels[row]!r}. Drop the rows that have no "
            "label, and make all other labels text."
        )
    return bool(is_text.any())


def _numbered(labels: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The sorted classes, and each label's. Sorting Python's objects is slow, and holds the GIL."""
    if labels.dtype != object:
        return interruptible(lambda: np.unique(labels, return_inverse=True), 100 * len(labels))
    places = {label: place for place, label in enumerate(sorted(set(labels)))}
    return np.array(list(places), object), np.array([places[label] for label in labels])


def _as_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    weights = as_finite(1.0 if sample_weight is None else sample_weight, "sample_weight")
    if weights.shape not in ((), (rows,)):
        raise InputError(f"sample_weight has shape {weights.shape}, but X has {rows:,} rows.")
    if weights.min() < 0 or weights.max() == 0:
        raise InputError("sample_weight must not be negative, or zero for every row.")
    if math.isinf(float(weights.max()) * rows):
        raise InputError("sample_weight is too large to add up. Divide it by its largest entry.")
    return np.broadcast_to(weights, rows)


def is_sparse(X: Table) -> bool:
    """Whether the table stores only its nonzero entries."""
    return not isinstance(X, np.ndarray)


def dense(X: Table) -> Floats:
    """The table as an array."""
    array: Floats = X.toarray() if is_sparse(X) else X
    return array


def content_ranks(X: Table) -> Ints:
    """Number the distinct rows, in the order of their bytes."""
    if is_sparse(X):
        X = X.tocsr(copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        spans = map(slice, X.indptr[:-1], X.indptr[1:], strict=True)
        rows = [X.indices[at].tobytes() + X.data[at].tobytes() for at in spans]
        ranks = {row: rank for rank, row in enumerate(sorted(set(rows)))}
        return np.array([ranks[row] for row in rows])
    return interruptible(lambda: _dense_ranks(X), 300 * len(X) + 5 * X.size)


def _dense_ranks(X: NDArray[Any]) -> Ints:
    """`numpy.unique` would copy the rows twice more, and hold the GIL meanwhile."""
    X = np.add(X, 0, order="C")  # −0 + 0 is 0
    order, changes = X.view(f"S{X[0].nbytes}").ravel().argsort(), np.zeros(len(X), bool)
    bits, height = X.view(f"u{X.itemsize}"), 1 + COMPARED_AT_ONCE // X.shape[1]
    for first in range(1, len(X), height):
        rows = bits[order[first - 1 : first + height]]
        changes[first : first + height] = (rows[1:] != rows[:-1]).any(axis=1)
    ranks = np.empty(len(X), np.int64)
    ranks[order] = changes.cumsum()
    return ranks
