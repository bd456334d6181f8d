"""The baseline: round robins, each in a random order."""

import numpy as np

from interplay.core.arrays import Ints
from interplay.core.interrupts import stoppable
from interplay.evaluation.policy import Policy, Settings
from interplay.evaluation.tally import Tally

DEFAULT_ROUNDS = 10


class Uniform(Policy):
    """Plays a pair drawn uniformly from those with the fewest matches so far."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._size = 0
        self._fewest = 0.0
        self._round: Ints = np.empty(0, np.int64)  # the pairs still to come, as flat indices

    def choose(self, tally: Tally, count: int) -> Ints:
        """The next pairs of the current round, starting another when it runs out."""
        if tally.size != self._size or not self._round.size:
            self._start_round(tally)
        chosen: list[tuple[int, int]] = []
        while not chosen and self._round.size:
            cells, self._round = self._round[:count], self._round[count:]
            pairs = (divmod(cell, tally.size) for cell in cells.tolist())
            chosen = [(a, b) for a, b in pairs if self._is_due(tally, a, b)]
            if not chosen and not self._round.size:
                self._start_round(tally)
        return np.array(chosen, np.int64).reshape(-1, 2)

    def default_budget(self, size: int) -> int:
        """Ten round robins, or one if results are exact."""
        return size * (size - 1) // 2 * (DEFAULT_ROUNDS if self.settings.noisy else 1)

    def _start_round(self, tally: Tally) -> None:
        def least_played() -> tuple[float, Ints]:
            cells = np.flatnonzero(np.triu(tally.available(self.settings.noisy)))
            counts = tally.committed().ravel()[cells]
            fewest = counts.min(initial=np.inf)
            return fewest, self.settings.rng.permutation(cells[counts == fewest])

        self._fewest, self._round = stoppable(least_played, tally.size**2)
        self._size = tally.size

    def _is_due(self, tally: Tally, a: int, b: int) -> bool:
        """False if, since the round began, the pair was given up on or played unasked."""
        played, pending = tally.played, tally.pending
        count = played.item(a, b) + played.item(b, a) + pending.item(a, b) + pending.item(b, a)
        return count <= self._fewest and not tally.barred.item(a, b)
