"""Decision stumps: sort each feature once, then find the best of all stumps in one pass."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from interplay.boosting.examples import Examples, Table, dense, is_sparse
from interplay.boosting.rounds import TIE, Reply, Signs
from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import VECTORISE, kernel

# Additions in one call of the scan, between which Ctrl-C is heard.
SLICE_WORK = 20_000_000
# Comparisons made at once when stumps vote: few enough to stay in the cache.
BLOCK_CELLS = 2**16
STRETCHES_PER_REPLY = 2


class Stump(NamedTuple):
    """Casts `ballot`, ±1 for each class, where ``x[feature] > threshold``; else its opposite.

    A threshold of −∞ makes it constant.
    """

    feature: int
    threshold: float
    ballot: tuple[int, ...]


def stump_scores(stumps: Sequence[Stump], steps: Floats, X: Table) -> Floats:
    """The weighted sum of the stumps' ballots, ``(examples, classes)``."""
    features, thresholds, ballots = map(np.array, zip(*stumps, strict=True))
    weighted = steps[:, None] * ballots
    if is_sparse(X):
        used, features = np.unique(features, return_inverse=True)
        X = X[:, used]
    above = np.empty((X.shape[0], ballots.shape[1]))
    block = max(BLOCK_CELLS // len(stumps), 16)
    for start in range(0, len(above), block):
        rows = slice(start, start + block)
        above[rows] = (dense(X[rows])[:, features] > thresholds).astype(np.float64) @ weighted
    scores: Floats = above - (weighted.sum(axis=0) - above)
    return scores


class StumpSearch:
    """The exact best reply among stumps to any weighting of the contests.

    Each feature gives two *runs* of examples: its negative values ascending, then its positive
    ones descending. Every split parts the start of a run from all other examples, so zeros are
    never visited and a sparse table costs only its entries.
    """

    def __init__(self, examples: Examples) -> None:
        X = examples.X
        self.X: Table = interruptible(
            X.tocsc if is_sparse(X) else lambda: np.asfortranarray(X), 10 * X.size
        )
        self.y, self.rivals = examples.y, examples.rivals
        rows, cuts = zip(*self._runs(), strict=True)
        self.starts = np.cumsum([0, *map(len, rows)])
        self.rows, self.cuts = np.concatenate(rows), np.concatenate(cuts)
        # The pulls on all classes add up to zero, so of two classes one is enough.
        classes = len(examples.classes)
        self.pulls = np.empty((len(self.y), classes if classes > 2 else 1))
        slice_of_run = self.starts[:-1] * self.pulls.shape[1] // SLICE_WORK
        self.slices = np.append(np.unique(slice_of_run, return_index=True)[1], len(rows))

    def best(self, weights: Floats) -> Reply:
        """The stump of least error. Ties go to the first feature, then the lowest threshold."""
        return self.leading(weights, 1)[0]

    def leading(self, weights: Floats, count: int) -> list[Reply]:
        """Up to `count` stumps, best first: the constant, and the best of stretches of the runs."""
        totals, runs = _gather_pulls(weights, self.y, self.pulls), len(self.starts) - 1
        stretches = 1 + STRETCHES_PER_REPLY * (count - 1) // runs
        edges, places = np.empty(runs * stretches), np.empty(runs * stretches, np.int64)
        for first, last in zip(self.slices[:-1], self.slices[1:], strict=True):
            _scan(self.pulls, totals, self.rows, self.cuts, self.starts, first, last, edges, places)
        constant = np.abs(totals).sum()
        replies: list[Reply] = []
        while len(replies) < count and max(constant, top := edges.max()) >= 0:
            if constant >= top - TIE:
                replies.append(self._reply(0, -np.inf, self._values(0)))
                constant = -1.0
            else:
                stretch = int(np.argmax(edges >= top - TIE))
                run = stretch // stretches
                values = self._values(run // 2)
                threshold = self._threshold(run, places[stretch], values)
                replies.append(self._reply(run // 2, threshold, values))
                edges[stretch] = -1.0
        return replies

    def column(self, stump: Stump) -> Signs:
        """The stump's column of the game."""
        return self._column(_sides(self._values(stump.feature), stump.threshold), stump.ballot)

    def _column(self, sides: Signs, ballot: tuple[int, ...]) -> Signs:
        votes = np.array(ballot, np.int8)
        leads = np.sign(votes[:, None] - votes[self.rivals])
        column: Signs = (leads.take(self.y, axis=0) * sides[:, None]).ravel()
        return column

    def _reply(self, feature: int, threshold: float, values: Floats) -> Reply:
        sides = _sides(values, threshold)
        pull = sides.astype(np.float64) @ self.pulls
        signs = [1 if net > TIE else -1 for net in pull]
        ballot = tuple(signs) if len(signs) > 1 else (signs[0], -signs[0])
        return Stump(feature, threshold, ballot), self._column(sides, ballot)

    def _threshold(self, run: int, place: int, values: Floats) -> float:
        """Halfway from the value at `place` in a run to the next value inwards."""
        outer = values[self.rows[place]]
        if place + 1 < self.starts[run + 1]:
            inner = values[self.rows[place + 1]]
        else:
            inner = values[values < outer].max() if run % 2 else values[values > outer].min()
        low, high = sorted((outer, inner))
        middle = low / 2 + high / 2
        return float(middle if low <= middle < high else low)  # neighbouring floats have no middle

    def _values(self, feature: int) -> Floats:
        return dense(self.X[:, feature : feature + 1]).ravel()

    def _runs(self) -> Iterator[tuple[NDArray[np.uint32], Bools]]:
        """Each run's examples, and whether a split can follow each."""
        X, everyone = self.X, np.arange(len(self.y))
        if is_sparse(X):
            X.sum_duplicates()
        for feature in range(X.shape[1]):
            if is_sparse(X):
                span = slice(X.indptr[feature], X.indptr[feature + 1])
                rows, values = X.indices[span], X.data[span]
            else:
                rows, values = everyone, X[:, feature]
            order = interruptible(values.argsort, 100 * len(values))
            rows, values = rows[order].astype(np.uint32), values[order]
            negative, positive = np.count_nonzero(values < 0), np.count_nonzero(values > 0)
            for run in (slice(negative), slice(None, -positive - 1, -1)):
                cuts = np.full(len(rows[run]), len(rows[run]) < len(everyone))
                cuts[:-1] = values[run][:-1] != values[run][1:]
                yield rows[run], cuts


def _sides(values: Floats, threshold: float) -> Signs:
    return (values > threshold).view(np.int8) * np.int8(2) - np.int8(1)


@kernel
def _gather_pulls(weights: Floats, y: Ints, pulls: Floats) -> Floats:
    """Fill in how much each example gains from a ballot for each class; return the totals.

    The true class pulls with the weight of all the example's contests, and each rival against it
    with the weight of its own.
    """
    count, width = pulls.shape
    totals = np.zeros(width)
    if width == 1:
        total = 0.0
        for i in range(count):
            pulls[i, 0] = weights[i] * (1 - 2 * y[i])
            total += pulls[i, 0]
        totals[0] = total
        return totals
    for i in range(count):
        own, rival = 0.0, y[i]
        for contest in range(i * (width - 1), (i + 1) * (width - 1)):
            rival = rival + 1 if rival + 1 < width else 0
            pulls[i, rival] = -weights[contest]
            own += weights[contest]
        pulls[i, y[i]] = own
        for k in range(width):
            totals[k] += pulls[i, k]
    return totals


@kernel(fastmath=VECTORISE)
def _scan(
    pulls: Floats,
    totals: Floats,
    rows: NDArray[np.uint32],
    cuts: Bools,
    starts: Ints,
    first: int,
    last: int,
    edges: Floats,
    places: Ints,
) -> None:
    """For runs `first` to `last`, find the split with the most ``Σ_k |pull before − after|``.

    That sum is proportional to the edge. Each run is cut into as many stretches as `edges` has room
    for, which are listed by rising threshold. One with no split gets −1.
    """
    width, stretches = pulls.shape[1], len(edges) // (len(starts) - 1)
    halves, flat = np.empty(width), pulls.ravel()
    for run in range(first, last):
        for k in range(width):
            halves[k] = -totals[k] / 2
        # A tie goes to the lower threshold, which a descending run meets later.
        slack = -TIE / 2 if run % 2 else TIE / 2
        half, length, end = halves[0], starts[run + 1] - starts[run], starts[run]
        for stretch in range(stretches):
            begin, end = end, starts[run] + length * (stretch + 1) // stretches
            best, bar, place = -0.5, -0.5, np.uint64(0)
            # Unsigned indices spare the test for a negative one.
            for at in range(np.uint64(begin), np.uint64(end)):
                if width == 1:  # the sum stays in a register
                    half += flat[rows[at]]
                    score = abs(half)
                else:
                    score, row = 0.0, rows[at]
                    for k in range(width):
                        halves[k] += pulls[row, k]
                        score += abs(halves[k])
                if score > bar and cuts[at]:
                    best, place = max(best, score), np.uint64(at)
                    bar = best + slack
            listed = run * stretches + (stretches - 1 - stretch if run % 2 else stretch)
            edges[listed], places[listed] = 2 * best, place
