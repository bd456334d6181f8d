"""Elo's own rule, which updates two ratings after every match."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.core.interrupts import stoppable
from interplay.core.jit import kernel
from interplay.core.results import Result, Summary
from interplay.ranking.matches import Matches, require_matches


@dataclass(frozen=True, eq=False, repr=False)
class OnlineElo(Result):
    """Each agent's `rating` after the last match, and its `group`, in the order of `names`."""

    names: tuple[str, ...]
    rating: Floats
    group: Ints

    def _summary(self) -> Summary:
        order = np.lexsort((-self.rating, self.group))
        rows = ((self.names[i], round(self.rating[i], 1), self.group[i]) for i in order)
        return Summary("Online Elo", ["agent", "rating", "group"], rows)


def online_elo(matches: Matches, k: float = 32.0, initial: float = 1000.0) -> OnlineElo:
    """Replay the matches in order, moving ``k (score - expected)`` points between the players.

    The result depends on the order, which suits agents whose strength changes over time. For
    fixed agents `ratings` is more accurate. Read a file with ``keep_order=True`` for this.
    """
    require_matches(matches)
    if matches.history is None:
        raise InputError("Online Elo needs the matches in order: read a log with keep_order=True.")
    numbers = isinstance(k, Real) and isinstance(initial, Real)
    if not (numbers and 0 < k < np.inf and np.isfinite(initial)):
        raise InputError(f"k must be positive and initial finite, not {k!r} and {initial!r}.")
    rating = np.full(len(matches.names), float(initial))
    history = matches.history
    stoppable(lambda: _replay(rating, *history, float(k)), len(history.score))
    return OnlineElo(matches.names, rating, matches.group)


@kernel
def _replay(rating: Floats, first: Ints, second: Ints, score: Floats, k: float) -> None:
    for match in range(len(score)):
        a, b = first[match], second[match]
        expected = 1 / (1 + np.exp((rating[b] - rating[a]) * (np.log(10.0) / 400)))
        rating[a] += k * (score[match] - expected)
        rating[b] -= k * (score[match] - expected)
