"""OptEval: play about n·r·ln n entries of the payoff matrix, complete it, and α-rank the result.

Du, Yan, Chen, Wang and Zhang, "Estimating α-Rank from A Few Entries with Low Rank Matrix
Completion" (2021). OptEval-1 takes exact payoffs. OptEval-2 takes noisy ones, and spreads its
matches over the chosen entries by ResponseGraphUCB.
"""

import math
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from interplay.core.arrays import Ints, as_count
from interplay.core.interrupts import stoppable
from interplay.core.results import plain
from interplay.evaluation.edge_sampler import DEFAULT_CONFIDENCE, Plan, Sampler
from interplay.evaluation.intervals import Interval
from interplay.evaluation.opteval_entries import ExactEntries, spread_pairs
from interplay.evaluation.opteval_estimate import estimate, leads
from interplay.evaluation.pair_sampler import PairSampler
from interplay.evaluation.policy import Policy, Settings
from interplay.evaluation.tally import Tally
from interplay.ranking.completion.complete import Completion, Method, checked_method
from interplay.ranking.cycles import cycles
from interplay.ranking.leaderboard import Leaderboard, rank
from interplay.ranking.matches import Matches
from interplay.ranking.ratings import ratings

PLANNED_RANK = 10  # sizes the sample when the rank is to be chosen afterwards
MATCHES_PER_ENTRY = 100


@dataclass(frozen=True, eq=False, repr=False)
class CompletedLeaderboard(Leaderboard):
    """A `Leaderboard` whose α-rank and Nash weights are those of a completed payoff matrix.

    Attributes:
        completion: That matrix, of the score of ``play(row, column)``, and how well it fits.
    """

    completion: Completion

    def to_dict(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """As for `Leaderboard`, with the rank and the errors of the completion."""
        shown = ("rank", "held_out_error", "training_error", "exact", "antisymmetric")
        fit = {name: plain(getattr(self.completion, name)) for name in shown}
        return super().to_dict(*args, **kwargs) | {"completion": fit}


class OptEval(Policy):
    """The method ``"opteval"`` of `evaluate`.

    Args:
        rank: The highest rank to fit. By default held-out entries choose it.
        entries: For noisy results, how many entries to play, two for each pair. By default
            n·r·ln n, which is also the default budget for exact ones.
        completion: The `method` of `complete`.
        sampler, interval: For noisy results, as for `response_graph_ucb`.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        rank: int | None = None,
        entries: int | None = None,
        completion: Method = "gauss-newton",
        sampler: Sampler = "count-weighted",
        interval: Interval = "hoeffding",
    ) -> None:
        super().__init__(settings)
        self._rank = None if rank is None else as_count(rank, "rank")
        self._entries = None if entries is None else as_count(entries, "entries", 2)
        self._method = checked_method(completion)
        self._plan = Plan(sampler, interval, DEFAULT_CONFIDENCE)
        self._pairs: PairSampler | None = None
        self._exact = ExactEntries(settings.rng)
        self.picks_seats = not settings.noisy

    def choose(self, tally: Tally, count: int) -> Ints:
        """Matches on open edges among the chosen entries; or, if exact, one entry more."""
        if not self.settings.noisy:
            return self._exact.next_entry(tally)
        if self._pairs is None or self._pairs.size != tally.size:
            wanted = min(self.entries(tally.size) / 2, self.settings.budget or math.inf)
            pairs = spread_pairs(tally, wanted, self.settings.rng)
            self._pairs = PairSampler(tally, pairs, self._plan, self.settings.rng)
        return self._pairs.choose(tally, count)

    def entries(self, size: int) -> int:
        """How many entries to play among `size` agents."""
        wanted = self._entries or math.ceil(size * (self._rank or PLANNED_RANK) * math.log(size))
        return min(wanted, size * (size - 1))

    def default_budget(self, size: int) -> int:
        """A match for each of the `entries` if exact, and 100 if noisy."""
        return self.entries(size) * (MATCHES_PER_ENTRY if self.settings.noisy else 1)

    def complete(self, tally: Tally, pair_sum: float | None = 1.0) -> Completion:
        """The completed matrix of scores; `pair_sum` is as for `estimate`."""
        work = partial(estimate, tally, self._rank, self._method, self.settings.noisy, pair_sum)
        return stoppable(work, tally.size**2)

    def leaderboard(self, tally: Tally) -> Leaderboard:
        """The ranking of the completed matrix, once the matches link all the agents."""
        settings = self.settings
        matches = tally.to_matches(settings.noisy)
        rated = ratings(matches)
        if rated.group.any():
            return super().leaderboard(tally)
        completion = self.complete(tally)
        table = Matches.from_win_rates(np.clip(0.5 + leads(completion), 0, 1), tally.names)
        board = rank(table, alpha=settings.alpha, population=settings.population)
        parts = {each.name: getattr(board, each.name) for each in fields(board)}
        if settings.noisy:  # only the matches themselves can give intervals
            parts |= {each.name: getattr(rated, each.name) for each in fields(rated)}
            parts["cycles"] = cycles(matches, rated)
        filled = 1 - len(matches.pairs.first) / math.comb(tally.size, 2)
        parts |= {"matches": matches, "filled": filled}
        return CompletedLeaderboard(**parts, completion=completion)
