"""ResponseGraphUCB on the pairs of one population, kept in step with a `Tally`."""

import numpy as np

from interplay.core.arrays import Ints
from interplay.core.interrupts import stoppable
from interplay.evaluation.edge_sampler import EdgeSampler, Layout, Plan
from interplay.evaluation.tally import Tally
from interplay.ranking.stationary.chain import row_slices


class PairSampler:
    """Settles who wins in each of `pairs`, shape ``(k, 2)``. Build a new one when agents join.

    A pair's matches are pooled whoever was listed first. With both orders played equally often,
    the pooled score exceeds ½ just when ``M[a, b] > M[b, a]``, even if those do not add to 1.

    A result bears on its own pair alone. So results are read in batches, whenever a pair that was
    handed out comes up again, and still no match goes to an edge that they have settled.
    """

    def __init__(self, tally: Tally, pairs: Ints, plan: Plan, rng: np.random.Generator) -> None:
        self.pairs, self.size = pairs, tally.size
        self._sampler = stoppable(
            lambda: EdgeSampler(Layout.of_pairs(pairs), plan, tally.committed()[*pairs.T], rng),
            len(pairs),
        )
        self._count = np.zeros(len(pairs))
        self._seen = 0  # the tally's total when last read
        self._unread: set[int] = set()
        self._read(tally)

    def choose(self, tally: Tally, count: int) -> Ints:
        """Up to `count` matches on open edges."""
        chosen: list[tuple[int, int]] = []
        while len(chosen) < count and (cell := self._sampler.choose()) is not None:
            if cell in self._unread:
                self._read(tally)
            a, b = self.pairs[cell].tolist()
            if tally.barred[a, b]:
                self._sampler.give_up(cell)
            elif not self._sampler.direction[cell]:
                self._unread.add(cell)
                chosen.append((a, b) if self._sampler.asked[cell] % 2 else (b, a))
        return np.array(chosen, np.int64).reshape(-1, 2)

    def open_pairs(self, tally: Tally) -> Ints:
        """The pairs whose winner is not yet known."""
        self._read(tally)
        return self.pairs.compress(self._sampler.direction == 0, axis=0)

    def _read(self, tally: Tally) -> None:
        """Take in new results. Look beyond the pairs handed out only if some are not there."""
        if self._seen != tally.total and self._unread:
            cells = np.fromiter(self._unread, np.int64)
            self._update(tally, cells)
            a, b = self.pairs[cells].T
            self._unread = set(cells[tally.pending[a, b] + tally.pending[b, a] > 0].tolist())
        if self._seen != tally.total:
            played = tally.played[*self.pairs.T]
            played += tally.played.T[*self.pairs.T]
            changed = np.flatnonzero(played != self._count)
            for some in row_slices(len(changed), 8):
                self._update(tally, changed[some])
            np.maximum(self._sampler.asked, self._count, out=self._sampler.asked)
            self._seen = tally.total

    def _update(self, tally: Tally, cells: Ints) -> None:
        # Column 0 is the pair as listed, and column 1 the other way round.
        seats = self.pairs[cells], self.pairs[cells, ::-1]
        played, score = tally.played[seats], tally.score[seats]
        count = played + played[:, ::-1]
        total = score + (played - score)[:, ::-1]
        # Σ s(1 - s) is the same from either side, and zero if all results are wins and losses.
        spread = score - tally.squares[seats]
        self._seen += round((count[:, 0] - self._count[cells]).sum())
        self._count[cells] = count[:, 0]
        self._sampler.update(cells, count, total, total - spread - spread[:, ::-1])
