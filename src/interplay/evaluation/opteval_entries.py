"""Which entries OptEval plays."""

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.evaluation.tally import Tally
from interplay.ranking.completion.complete import mirrors_add_up

LEAST_ROUND = 100  # pairs


class ExactEntries:
    """Chooses entries of a matrix of exact payoffs, one at a time.

    Pairs that have not met come first. A few are also played the other way round, to learn whether
    mirrored entries add to a constant. If they do not, the other mirror images follow at the end.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._cover: _Cover | None = None
        self._mirrors: Ints = np.empty((0, 2), np.int64)
        self._constant_sum: bool | None = None
        self._judged_at = 0  # the number of results

    def next_entry(self, tally: Tally) -> Ints:
        """The row and the column to play, shape ``(1, 2)``; or none, shape ``(0, 2)``."""
        entry = None
        if self._constant_sum is None and tally.total > self._judged_at:
            self._judged_at = tally.total
            if tally.total >= tally.size:  # everyone has played
                means = tally.score / np.maximum(tally.played, 1)
                self._constant_sum = mirrors_add_up(means, tally.played > 0)
                entry = self._mirror(tally) if self._constant_sum is None else None
        if self._cover is None or self._cover.size != tally.size:
            self._cover = _Cover(tally, self._rng)
        entry = entry or self._cover.new_pair(tally)
        if entry is None and not self._constant_sum:
            entry = self._mirror(tally)
        if entry is not None:
            self._cover.count(*entry)
        return np.array(entry or [], np.int64).reshape(-1, 2)

    def _mirror(self, tally: Tally) -> tuple[int, int] | None:
        """The mirror image of a result, for a pair that has met just once."""
        if not tally.seats_known:
            return None
        while True:
            if not self._mirrors.size:
                wanted = (tally.played.T > 0) & (tally.committed() == 1) & ~tally.barred
                self._mirrors = self._rng.permutation(np.argwhere(wanted))
                if not self._mirrors.size:
                    return None
            (a, b), self._mirrors = self._mirrors[-1].tolist(), self._mirrors[:-1]
            if _meetings(tally, a, b) == 1 and not tally.barred[a, b]:
                return a, b


class _Cover:
    """Draws new pairs at random, but evenly: rank r needs r entries in every row and column."""

    def __init__(self, tally: Tally, rng: np.random.Generator) -> None:
        taken = tally.played + tally.pending
        self.size, self._rng = tally.size, rng
        self._rows, self._columns = taken.sum(axis=1), taken.sum(axis=0)
        self._closed = ~tally.available(noisy=False)
        self._exhausted = False

    def count(self, row: int, column: int) -> None:
        """Note an entry that is handed out."""
        self._rows[row] += 1
        self._columns[column] += 1

    def new_pair(self, tally: Tally) -> tuple[int, int] | None:
        """A pair that has not met, with the agent who needs a row first."""
        counts = np.minimum(self._rows, self._columns)
        while not self._exhausted and (pair := _neediest(counts, self._closed, self._rng)):
            a, b = sorted(pair, key=lambda agent: self._rows[agent] - self._columns[agent])
            self._closed[a, b] = self._closed[b, a] = True
            if not (tally.barred[a, b] or _meetings(tally, a, b)):
                return a, b
        self._exhausted = True
        return None


def _meetings(tally: Tally, a: int, b: int) -> float:
    played, pending = tally.played, tally.pending
    return float(played[a, b] + played[b, a] + pending[a, b] + pending[b, a])


def spread_pairs(tally: Tally, wanted: float, rng: np.random.Generator) -> Ints:
    """The pairs that have met, and others until there are `wanted` and each agent has its share."""
    chosen = tally.committed() > 0
    closed, counts = chosen | tally.barred, chosen.sum(axis=1).astype(np.float64)
    share = 2 * wanted // tally.size

    def add(a: Ints | int, b: Ints | int) -> None:
        chosen[a, b] = chosen[b, a] = closed[a, b] = closed[b, a] = True
        counts[a] += 1
        counts[b] += 1

    # While many are short of their share, they pair off at random, a whole round at a time.
    while len(short := np.flatnonzero(counts < share - 1)) >= 2 * LEAST_ROUND:
        pairs = rng.permutation(short)[len(short) % 2 :].reshape(2, -1)
        if (fresh := pairs[:, ~closed[*pairs]]).shape[1] < LEAST_ROUND:
            break
        add(*fresh)
    while (pair := _neediest(counts, closed, rng)) is not None:
        if counts.sum() >= 2 * wanted and counts[pair[0]] >= share - 1:
            break
        add(*pair)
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
