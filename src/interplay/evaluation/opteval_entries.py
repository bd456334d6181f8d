"""Which entries OptEval plays."""

from collections.abc import Callable

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.evaluation.tally import Tally


class Cover:
    """Draws entries at random, but evenly: rank r needs r of them in every row and column."""

    def __init__(self, tally: Tally, rng: np.random.Generator) -> None:
        taken = tally.played + tally.pending
        self._rows, self._columns = taken.sum(axis=1), taken.sum(axis=0)
        self._expected, self._rng = tally.total + tally.in_flight, rng
        self._last: list[int] = []

    def follows(self, tally: Tally) -> bool:
        """Count the last match as it was seated. False if anything else changed."""
        for agent in self._last:
            self._rows[agent] = tally.played[agent].sum() + tally.pending[agent].sum()
            self._columns[agent] = tally.played[:, agent].sum() + tally.pending[:, agent].sum()
        return (len(self._rows), self._expected) == (tally.size, tally.total + tally.in_flight)

    def next_entry(self, tally: Tally) -> Ints:
        """A pair that has not met, shape ``(1, 2)``; or none, shape ``(0, 2)``."""

        def closed(a: int) -> Bools:
            met = tally.played[a] + tally.played[:, a] + tally.pending[a] + tally.pending[:, a]
            return np.asarray(tally.barred[a] | (met > 0))

        pair = _neediest(np.minimum(self._rows, self._columns), closed, self._rng)
        self._last = sorted(pair or [], key=lambda a: self._rows[a] - self._columns[a])
        self._expected += pair is not None
        return np.array(self._last, np.int64).reshape(-1, 2)


def spread_pairs(tally: Tally, wanted: float, rng: np.random.Generator) -> Ints:
    """The pairs that have met, and others until there are `wanted` and each agent has its share."""
    chosen = tally.committed() > 0
    closed, counts = chosen | tally.barred, chosen.sum(axis=1).astype(np.float64)
    share = 2 * wanted // tally.size
    while (pair := _neediest(counts, closed.__getitem__, rng)) is not None:
        a, b = pair
        if counts.sum() >= 2 * wanted and counts[a] >= share - 1:
            break
        chosen[a, b] = chosen[b, a] = closed[a, b] = closed[b, a] = True
        counts[[a, b]] += 1
    return np.argwhere(np.triu(chosen))


def _neediest(
    counts: Floats, closed: Callable[[int], Bools], rng: np.random.Generator
) -> tuple[int, int] | None:
    """An open pair of the agents with the lowest counts, with ties broken at random."""
    order = counts + rng.random(len(counts))
    for a in np.argsort(order).tolist():
        if not (taken := closed(a)).all():
            # The rival is drawn from a wider band, or the same few would keep meeting.
            rivals = counts + 2 * rng.random(len(counts))
            return a, int(np.where(taken, np.inf, rivals).argmin())
    return None
