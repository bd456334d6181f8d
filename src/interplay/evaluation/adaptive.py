"""The ``"adaptive"`` method: play the matches that most reduce the error of the ranking asked for.

It works in rounds. Each one updates the model of win rates that `rank` uses, weighs the doubt
about every pair by its influence on the target, and shares out a batch of matches accordingly.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.evaluation import influence, opening
from interplay.evaluation.intervals import check_fraction
from interplay.evaluation.policy import Policy, Settings
from interplay.evaluation.tally import Tally
from interplay.ranking.alpharank import alpharank_log_mass
from interplay.ranking.leaderboard import Leaderboard
from interplay.ranking.model.posterior import Posterior, promise
from interplay.ranking.model.selection import Search
from interplay.ranking.ratings import ratings
from interplay.ranking.shares import estimated_weights
from interplay.ranking.win_rates import as_evidence

# Opponents are random until there are this many results for each agent in the tournament.
OPENING = 1.25
# The share by which a round adds to the results, and its number of drawn tables. An exact run has
# far fewer matches to spread the cost of a round over.
NOISY_ROUND, EXACT_ROUND = (0.07, 8), (0.13, 4)
LEAST_BATCH = 4
# Mass counts as spread wide once it is shared, in effect, by more agents than this.
FEW_HOLDERS = 13
MOST_CONTENDERS = 1200
# Multiplications for a search of the rank: about a second's worth, and more as a run goes on.
SEARCH_WORK, SEARCH_WORK_PER_MATCH = 4e10, 3e6
# Total variation adds the errors of agents, not their squares, so stakes count less than squared.
STAKE_POWER = 1.4
MATCHES_PER_AGENT = 200


class Adaptive(Policy):
    """Plays where the doubt about a win rate, times its influence on the target, is greatest.

    Args:
        tolerance: The error, in total variation, within which α-rank masses or Nash weights
            count as known when a `confidence` is given.
    """

    honours = frozenset({"target", "confidence"})

    def __init__(self, settings: Settings, *, tolerance: float = 0.05) -> None:
        super().__init__(settings)
        check_fraction(tolerance, "tolerance")
        self.tolerance = tolerance
        self._growth, self._draws = NOISY_ROUND if settings.noisy else EXACT_ROUND
        self._queue: deque[list[int]] = deque()
        self._posterior: Posterior | None = None
        self._size = 0
        self._explained = 0.0
        self._confident = False
        # Each of these is a number of results.
        self._stale_at = self._fitted_at = self._searched_at = self._check_at = 0

    def default_budget(self, size: int) -> int:
        """200 matches an agent, or 2.2 n ln n exact pairs, which is 20% of them at 100 agents."""
        if self.settings.noisy:
            return MATCHES_PER_AGENT * size
        return min(size * (size - 1) // 2, math.ceil(2.2 * size * math.log(size)))

    def choose(self, tally: Tally, count: int) -> Ints:
        """The next matches of the current round, planning another when it runs out."""
        self._notice_newcomers(tally)
        if tally.total > self._stale_at:  # many results have come unasked
            self._queue.clear()
        chosen = self._serve(tally, count)
        if not chosen:
            self._queue.extend(self._plan(tally, count).tolist())
            self._stale_at = tally.total + tally.in_flight + 2 * len(self._queue)
            chosen = self._serve(tally, count)
        return np.array(chosen, np.int64).reshape(-1, 2)

    def finished(self, tally: Tally) -> bool:
        """Whether the target is known with the confidence asked for. Looked at once a round."""
        self._notice_newcomers(tally)
        if self.settings.confidence is None or tally.total < OPENING * tally.size:
            return False
        if tally.total >= self._check_at:
            self._check_at = tally.total + max(int(self._growth * tally.total), 1)
            # The leaderboard will come from a fresh search, so that has to agree.
            risk = 1 - self.settings.confidence
            self._confident = (
                self._is_known(tally, self._fit(tally), risk)
                and not tally.to_matches().group.any()
                and self._is_known(tally, self._fit(tally, afresh=True), risk)
            )
        return self._confident

    def leaderboard(self, tally: Tally) -> Leaderboard:
        """As `rank` gives it, except that exact results get α-rank's mean over the drawn tables.

        The mean table is smoother than the true one, so it gives too much to whoever has not yet
        met the few who beat it.
        """
        board = super().leaderboard(tally)
        if self.settings.noisy:
            return board
        mean = board.alpharank_mean
        sound = mean > 1e-300  # otherwise unknown, or too small to have a logarithm
        log_mass = np.log(mean, out=board.log_alpharank.copy(), where=sound)
        return replace(board, alpharank=np.exp(log_mass), log_alpharank=log_mass)

    def _notice_newcomers(self, tally: Tally) -> None:
        if tally.size != self._size:
            self._size, self._posterior = tally.size, None
            self._confident, self._check_at = False, 0
            self._queue.clear()

    def _serve(self, tally: Tally, count: int) -> list[list[int]]:
        """From the queue, skipping pairs that have been closed since it was planned."""
        chosen: list[list[int]] = []
        while self._queue and len(chosen) < count:
            a, b = pair = self._queue.popleft()
            counts = () if self.settings.noisy else (tally.played, tally.pending)
            if not (tally.barred.item(a, b) or any(c.item(a, b) or c.item(b, a) for c in counts)):
                chosen.append(pair)
        return chosen

    def _plan(self, tally: Tally, count: int) -> Ints:
        rng, available = self.settings.rng, tally.available(self.settings.noisy)
        committed = tally.committed()
        if (chosen := opening.links(committed > 0, available, rng)).size:
            return chosen
        if tally.total >= OPENING * tally.size:
            batch = max(count, tally.in_flight, int(self._growth * tally.total), LEAST_BATCH)
            chosen = self._best_matches(tally, available, committed, batch)
        return chosen if chosen.size else opening.random_round(available, rng)

    def _best_matches(self, tally: Tally, available: Bools, committed: Floats, batch: int) -> Ints:
        posterior = self._fit(tally)
        agents = posterior.agents
        edge, variance = posterior.moments()
        error = np.sqrt(variance)
        draws = list(posterior.draws(self._draws, self.settings.rng))
        stakes = self._influence(draws, edge, error) * error
        cells = np.nonzero(np.triu(available[np.ix_(agents, agents)]))
        a, b = agents[cells[0]], agents[cells[1]]
        if not self.settings.noisy:
            # Pairs spread evenly over the agents complete a table of low rank soonest.
            opponents = np.count_nonzero(committed, axis=1)
            evenness = self.settings.rng.gumbel(size=len(a)) - 4 * np.log(
                opponents[a] * opponents[b]
            )
            aimed = _largest(stakes[cells], math.ceil(batch * (1 - self._even_share(draws[0]))))
            evenness[aimed] = -np.inf
            best = np.append(aimed, _largest(evenness, min(batch, len(a)) - len(aimed)))
        else:
            # What is known of a pair, as a number of matches between the two.
            luck = posterior.factors.dispersion * (0.25 - edge[cells] ** 2)
            known = np.maximum(luck / (variance[cells] + 1e-30), 0.5)
            pending = (tally.pending[a, b] + tally.pending[b, a]).astype(np.float64)
            best = _share_out(stakes[cells], known, pending, committed[a, b], batch)
        return np.column_stack([a[best], b[best]])

    def _even_share(self, drawn: Floats) -> float:
        """The share of an exact round to spread evenly over the agents, and not to aim.

        It grows with what the cyclic term explains, and with how widely the mass is spread.
        """
        settings, breadth = self.settings, 0.0
        if settings.target == "alpharank":
            # Not the mean table, which is smooth and piles the mass on a few.
            mass = np.exp(alpharank_log_mass(drawn, settings.alpha, settings.population))
            breadth = (1 / (mass @ mass) - FEW_HOLDERS) / len(mass)
        # Most games show a little of both, and are still best served by aiming.
        share = 6 * max(self._explained - 0.15, 0) + 16 * max(breadth, 0)
        return float(min(share, 1.0))

    def _influence(self, draws: list[Floats], edge: Floats, error: Floats) -> Floats:
        settings = self.settings
        if settings.top is not None:
            return influence.on_top(edge, error, draws, settings.top)
        if settings.target == "nash":
            return influence.on_nash(error, draws)
        return influence.on_alpharank(edge, error, draws, settings)

    def _fit(self, tally: Tally, afresh: bool = False) -> Posterior:
        """One sweep from the last fit; or a search of the rank, whenever the results double."""
        last = self._posterior
        if last and tally.total == (self._searched_at if afresh else self._fitted_at):
            return last
        evidence = as_evidence(tally.size, tally.to_matches().pairs, not self.settings.noisy)
        since = tally.total - self._searched_at if last else 0
        search = Search(evidence, SEARCH_WORK + SEARCH_WORK_PER_MATCH * since)
        if last is None or afresh or since >= self._searched_at:
            factors, plain = search.from_scratch(np.zeros(tally.size))
            explained = 1 - (search.error(factors) / (search.error(plain) + 1e-6)) ** 2
            self._explained = max(explained, 0.0) if factors.planes else 0.0
            self._searched_at = tally.total
        else:
            factors = search.settle(last.factors, 1)
        contenders = np.sort(_largest(promise(factors), MOST_CONTENDERS))
        self._posterior, self._fitted_at = Posterior(factors, evidence, contenders), tally.total
        return self._posterior

    def _is_known(self, tally: Tally, posterior: Posterior, risk: float) -> bool:
        """Whether the ranking of the mean table is wrong for few enough drawn ones.

        Only half the `risk` is spent on them. The rest covers the luck of the draws, which are
        repeated every round, and the ways in which a game departs from the model.
        """
        is_wrong = self._judge(tally, posterior)
        count = int(np.clip(10 / risk, 100, 5000))
        allowed, wrong = risk / 2 * count, 0
        for done, table in enumerate(posterior.draws(count, self.settings.rng), 1):
            wrong += is_wrong(table)
            if wrong > min(allowed, 3 + risk * done):
                return False
        return True

    def _judge(self, tally: Tally, posterior: Posterior) -> Callable[[Floats], bool]:
        """A test of whether the ranking that would be reported now is wrong for a true table."""
        settings = self.settings
        if settings.top is not None:
            rating = ratings(tally.to_matches(settings.noisy)).rating
            named = np.isin(posterior.agents, _largest(rating, settings.top))

            def misses_someone(table: Floats) -> bool:
                total = table.sum(axis=1)
                return bool(total[~named].max(initial=-np.inf) > total[named].min(initial=np.inf))

            return misses_someone

        def shares(table: Floats) -> Floats:
            if settings.target == "nash":
                return estimated_weights(table)
            return np.exp(alpharank_log_mass(table, settings.alpha, settings.population))

        reported = shares(posterior.moments()[0])
        return lambda table: bool(np.abs(shares(table) - reported).sum() / 2 > self.tolerance)


def _largest(values: Floats, count: int) -> Ints:
    """The indices of the `count` largest values, largest first."""
    some = (
        np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    )
    return some[np.argsort(-values[some], kind="stable")]


def _share_out(
    stake: Floats, known: Floats, pending: Floats, committed: Floats, batch: int
) -> Ints:
    """The `batch` most useful further matches, as indices of pairs, which may repeat.

    A pair's stake falls with the square root of what is `known`, so each further match gains less.
    No pair grows by much more than half in one round, since the stakes would be out of date.
    """

    def gain(pair: Ints, more: Floats) -> Floats:
        after = known[pair] + 1 + pending[pair] + more
        left: Floats = stake[pair] * np.sqrt((known[pair] + 1) / after)
        return left**STAKE_POWER / after

    pairs = _largest(gain(np.arange(len(stake)), np.zeros(len(stake))), batch)
    most = np.minimum(committed[pairs] / 2 + 2, batch).astype(np.int64)
    slots = pairs.repeat(most)
    earlier = np.arange(len(slots), dtype=np.float64) - (most.cumsum() - most).repeat(most)
    return slots[_largest(gain(slots, earlier), batch)]
