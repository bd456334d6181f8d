"""Which entries OptEval plays."""

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.evaluation.tally import Tally


class Cover:
    """Draws entries at random, but evenly: rank r needs r of them in every row and column."""

    def __init__(self, tally: Tally, rng: np.random.Generator) -> None:
        taken = tally.played + tally.pending
        self._rows, self._columns = taken.sum(axis=1), taken.sum(axis=0)
        self._closed = ~tally.available(noisy=False)
        self._expected, self._rng = tally.total + tally.in_flight, rng
        self._last: tuple[int, int] | None = None

    def follows(self, tally: Tally) -> bool:
        """Whether the tally has gained just the matches drawn here. If not, build a new one."""
        return (len(self._rows), self._expected) == (tally.size, tally.total + tally.in_flight)

    def next_entry(self, tally: Tally) -> Ints:
        """A pair that has not met, shape ``(1, 2)``; or none, shape ``(0, 2)``."""
        if self._last is not None:  # only now is it known who was listed first
            a, b = self._last if _taken(tally, *self._last) else self._last[::-1]
            self._rows[a] += 1
            self._columns[b] += 1
            self._last = None
        counts = np.minimum(self._rows, self._columns)
        while (pair := _neediest(counts, self._closed, self._rng)) is not None:
            a, b = sorted(pair, key=lambda agent: self._rows[agent] - self._columns[agent])
            self._closed[a, b] = self._closed[b, a] = True
            if not (tally.barred[a, b] or _taken(tally, a, b) or _taken(tally, b, a)):
                self._last, self._expected = (a, b), self._expected + 1
                return np.array([[a, b]])
        return np.empty((0, 2), np.int64)


def _taken(tally: Tally, a: int, b: int) -> bool:
    return bool(tally.played[a, b] or tally.pending[a, b])


def spread_pairs(tally: Tally, wanted: float, rng: np.random.Generator) -> Ints:
    """The pairs that have met, and others until there are `wanted` and each agent has its share."""
    chosen = tally.committed() > 0
    closed, counts = chosen | tally.barred, chosen.sum(axis=1).astype(np.float64)
    share = 2 * wanted // tally.size
    while (pair := _neediest(counts, closed, rng)) is not None:
        a, b = pair
        if counts.sum() >= 2 * wanted and counts[a] >= share - 1:
            break
        chosen[a, b] = chosen[b, a] = closed[a, b] = closed[b, a] = True
        counts[[a, b]] += 1
    return np.argwhere(np.triu(chosen))


def _neediest(counts: Floats, closed: Bools, rng: np.random.Generator) -> tuple[int, int] | None:
    """An open pair of the agents with the lowest counts, with ties broken at random."""
    order = counts + rng.random(len(counts))
    while order[a := int(order.argmin())] < np.inf:
        if not (taken := closed[a]).all():
            # The rival is drawn from a wider band, or the same few would keep meeting.
            rivals = counts + 2 * rng.random(len(counts))
            return a, int(np.where(taken, np.inf, rivals).argmin())
        order[a] = np.inf
    return None
