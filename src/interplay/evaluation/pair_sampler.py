"""ResponseGraphUCB on the pairs of one population, kept in step with a `Tally`."""

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.evaluation.edge_sampler import EdgeSampler, Layout, Plan
from interplay.evaluation.policy import Settings
from interplay.evaluation.tally import Tally


class PairSampler:
    """Settles who wins in each of `pairs`, shape ``(k, 2)``. Build a new one when agents join.

    A pair's matches are pooled whoever was listed first. With both orders played equally often,
    the pooled score exceeds ½ just when ``M[a, b] > M[b, a]``, even if those do not add to 1.
    """

    def __init__(self, tally: Tally, pairs: Ints, plan: Plan, settings: Settings) -> None:
        self.pairs, self.size, self._noisy = pairs, tally.size, settings.noisy
        asked = tally.committed()[*pairs.T]
        self._sampler = EdgeSampler(Layout.of_pairs(pairs), plan, asked, settings.rng)
        self._count = np.zeros(len(pairs))
        self._seen = 0  # the tally's total when last read
        self._awaited: dict[int, tuple[int, int]] = {}

    def choose(self, tally: Tally, count: int) -> Ints:
        """Up to `count` matches on open edges."""
        self._read(tally)
        chosen: list[tuple[int, int]] = []
        while len(chosen) < count and (cell := self._sampler.choose()) is not None:
            a, b = self.pairs[cell].tolist()
            if tally.barred[a, b] or (not self._noisy and self._sampler.asked[cell] > 1):
                self._sampler.give_up(cell)
            else:
                self._awaited[cell] = a, b
                chosen.append((a, b) if self._sampler.asked[cell] % 2 else (b, a))
        return np.array(chosen, np.int64).reshape(-1, 2)

    def open_pairs(self, tally: Tally) -> Ints:
        """The pairs whose winner is not yet known."""
        self._read(tally)
        if self._noisy:
            return self.pairs.compress(self._sampler.direction == 0, axis=0)
        played, score = tally.both_ways()  # one exact result settles an edge, or shows a tie
        return self.pairs.compress((2 * score == played)[*self.pairs.T], axis=0)

    def _read(self, tally: Tally) -> None:
        """Take in new results. Look beyond the pairs handed out only if some are not there."""
        played, returned = tally.played, []
        for cell, (a, b) in self._awaited.items():
            if self._seen == tally.total:
                break
            if news := played[a, b] + played[b, a] - self._count[cell]:
                self._seen += round(news)
                self._update(tally, cell, a, b)
            if not tally.pending[a, b] + tally.pending[b, a]:
                returned.append(cell)
        for cell in returned:
            del self._awaited[cell]
        if self._seen != tally.total:
            cells = np.flatnonzero((played + played.T)[*self.pairs.T] != self._count)
            self._update(tally, cells, *self.pairs[cells].T)
            self._sampler.asked[:] = tally.committed()[*self.pairs.T]
            self._seen = tally.total

    def _update(self, tally: Tally, cells: Ints | int, a: Ints | int, b: Ints | int) -> None:
        ahead, behind = tally.score[a, b], tally.score[b, a]
        self._count[cells] = count = tally.played[a, b] + tally.played[b, a]
        score = ahead + tally.played[b, a] - behind
        # Σ s(1 - s) is the same from either side, and zero if all results are wins and losses.
        spread = ahead - tally.squares[a, b] + behind - tally.squares[b, a]
        rows: Floats = np.array([count, count, score, count - score, spread, spread]).T
        total = rows[..., 2:4]
        self._sampler.update(cells, rows[..., :2], total, total - rows[..., 4:])
