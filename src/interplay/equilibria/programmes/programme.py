"""The best distribution p, by a linear score or by entropy, among those with ``G p ≤ 0``.

Some distribution must satisfy the constraints. Every answer is certified: each constraint holds
relative to the terms summed in it, and multipliers prove that no distribution does better.
"""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import SolverError
from interplay.core.progress import Report
from interplay.equilibria.matrix.simplex import solve_matrix
from interplay.equilibria.programmes.barrier import Candidate, interior_candidates
from interplay.equilibria.programmes.block_saddle import by_blocks
from interplay.equilibria.programmes.incentives import Incentives
from interplay.equilibria.programmes.saddle import Factorise, Matrix, by_cholesky, by_lu, dense

# Relative errors, of feasibility and of optimality: the one aimed at, and the worst ever returned.
TARGET_ERROR = 1e-11
WORST_ERROR = 1e-8
FINEST = 1e-20  # an entry smaller than this share of its row's largest sets no finer standard
FIRST_PENALTY, PENALTY_GROWTH, LAST_PENALTY = 1e4, 30.0, 1e40
BATCH = 40  # columns added in a round
FIRST_PATIENCE = 3  # rounds for which an unused row or column is kept
# Entries of the subproblem: how many are always worth trying, and how many as a last resort.
SMALL_SUBPROBLEM, LARGE_SUBPROBLEM = 10_000, 1_000_000
FULL_ROUNDS = 50  # all rounds together may cost as much as this many of the largest allowed
WORK_PER_ROW = 400_000  # solving by blocks costs this much, where a dense system costs its order³
MAX_DENSE_ORDER = 5_000  # of a system that is tried after a cheaper one has failed


def best_distribution(G: Matrix, score: Floats | None, report: Report | None = None) -> Floats:
    """Maximise ``score · p``, or entropy if there is no score. `report` hears the rounds made."""
    rounds = count(1)

    def tick() -> None:
        if report:
            report(next(rounds), None)

    if score is not None:
        score = score - score[np.abs(score).argmin()]
        # The unit is a smallish score, since the large ones may be penalties that nobody pays.
        sizes = np.sort(np.abs(score[score != 0]))
        score = score / sizes[len(sizes) // 4] if len(sizes) else score
    problem = Programme(G, score, tick)
    best, least = None, WORST_ERROR
    with np.errstate(all="ignore"):  # what rounding has ruined just fails the check
        for method in problem.methods():
            for p, multipliers in method:
                error = problem.error(p, multipliers)
                if error <= TARGET_ERROR:
                    return p
                if error <= least:
                    best, least = p, error / 100  # the earlier candidates are the tidier
            if best is not None:
                return best
    raise SolverError(
        "No answer could be certified. The game turns on differences near the rounding error of "
        "its payoffs; round them to fewer digits."
    )


class Programme:
    """The problem with rows scaled to a largest entry of one, and the ways to attack it."""

    def __init__(self, G: Matrix, score: Floats | None, tick: Callable[[], None]) -> None:
        if isinstance(G, np.ndarray):
            G = G[G.max(axis=1) > 0]  # the other rows always hold
            sizes = np.abs(G)
            largest, least = sizes.max(axis=1), sizes.min(axis=1, where=G != 0, initial=np.inf)
        else:
            top, largest, least = G.extremes()
            G, largest, least = G[top > 0], largest[top > 0], least[top > 0]
        self.G = G / largest[:, None]
        self.sizes, self.finest = abs(self.G), np.maximum(least / largest, FINEST)
        self.score, self.tick = score, tick

    def error(self, p: Floats, multipliers: Floats) -> float:
        """The larger of the worst violation and the loss; NaN if either is."""
        return float(np.maximum(self.violations(p).max(initial=0), self.loss(p, multipliers)))

    def violations(self, p: Floats) -> Floats:
        """Each ``(G p)ᵢ`` as a share of its terms, or of its row's least entry if that is more."""
        return np.asarray(self.G @ p / np.maximum(self.sizes @ p, self.finest))

    def loss(self, p: Floats, multipliers: Floats) -> float:
        """By duality, a bound on what a better distribution could add, as a share."""
        if self.score is not None:
            return float(self._gains(p, multipliers).max())
        logits, played = -(self.G.T @ multipliers), p[p > 0]
        return float(np.logaddexp.reduce(logits) + played @ np.log(played))

    def methods(self) -> Iterator[Iterator[Candidate]]:
        """Ever more laborious ways to the answer, each with the candidates that it proposes."""
        rows, cells = self.G.shape
        order = min(rows, cells)
        # Past this size of subproblem, the interior-point method is likely to be quicker.
        budget = min(max(order * (rows * cells) ** 0.5 / 20, SMALL_SUBPROBLEM), LARGE_SUBPROBLEM)
        if self.score is None:
            yield iter([(np.full(cells, 1 / cells), np.zeros(rows))])
        else:
            yield self._generate(self.score, budget)
        in_blocks = isinstance(self.G, Incentives) and not self.G.coarse
        in_blocks &= order**3 > WORK_PER_ROW * rows
        yield self._interior(by_blocks if in_blocks else by_cholesky)
        if order <= MAX_DENSE_ORDER:
            yield self._interior(by_cholesky, wary=True)
        if rows + cells <= MAX_DENSE_ORDER:
            yield self._interior(by_lu, wary=True)
        if self.score is not None and budget < LARGE_SUBPROBLEM:
            yield self._generate(self.score, LARGE_SUBPROBLEM)

    def _interior(self, factorise: Factorise, wary: bool = False) -> Iterator[Candidate]:
        rescaled = self.G / self.finest[:, None]

        def judge(p: Floats, multipliers: Floats) -> float:
            self.tick()
            return self.error(p, multipliers / self.finest)

        for p, multipliers in interior_candidates(rescaled, self.score, factorise, judge, wary):
            yield p, multipliers / self.finest

    def _gains(self, p: Floats, multipliers: Floats) -> Floats:
        """The reduced cost of each column, as a share of its terms."""
        assert self.score is not None
        lead = self.score - self.score[p.argmax()]
        if not lead.any():
            return np.zeros(len(p))
        finest = np.abs(lead[lead != 0]).min()
        terms = np.abs(lead) + np.abs(lead) @ p + self.sizes.T @ multipliers + finest
        return np.asarray((lead - lead @ p - self.G.T @ multipliers) / terms)

    def _generate(self, score: Floats, budget: float) -> Iterator[Candidate]:
        """Solve on a few rows and columns, adding those that are violated or would gain.

        With a large enough penalty on violation the programme is a matrix game, in which an
        adversary picks the constraint to enforce, or none. That game has a solution even while
        the columns at hand allow no feasible distribution.
        """
        G, (height, cells) = self.G, self.G.shape
        columns = np.argsort(-score, kind="stable")[:BATCH]
        rows = np.arange(height if max(height, cells) <= 2 * BATCH else 0)
        penalties = np.full(height, FIRST_PENALTY)
        row_pool, column_pool = Pool(height), Pool(cells)
        spent = 0
        while penalties.max(initial=0) < LAST_PENALTY:
            spent += (size := len(rows) * len(columns))
            if size > budget or spent > FULL_ROUNDS * budget:
                return
            self.tick()
            game = np.zeros((1 + len(rows), len(columns)))
            game[1:] = dense(G[rows][:, columns]) * penalties[rows, None]
            try:
                enforced, weights, *_ = solve_matrix(game - score[columns])
            except SolverError:
                return
            p, multipliers = np.zeros(cells), np.zeros(height)
            p[columns], multipliers[rows] = weights, enforced[1:] * penalties[rows]
            yield p, multipliers
            violations = self.violations(p)
            gains = score - self.G.T @ multipliers
            gains -= gains @ p
            gains[self._gains(p, multipliers) <= TARGET_ERROR] = 0
            more_rows = _worst(np.where(violations > TARGET_ERROR, G @ p, 0), rows, 2 * BATCH)
            more_columns = _worst(gains, columns, BATCH)
            if len(more_rows) or len(more_columns):
                rows = row_pool.renew(rows, multipliers > 0, more_rows)
                columns = column_pool.renew(columns, p > 0, more_columns)
            elif (violated := violations > TARGET_ERROR).any():
                penalties[violated] *= PENALTY_GROWTH
            else:
                return


class Pool:
    """Keeps a subproblem small by dropping the rows, or the columns, that have long been idle."""

    def __init__(self, size: int) -> None:
        self.idle, self.patience = np.zeros(size, np.int64), np.full(size, FIRST_PATIENCE)

    def renew(self, chosen: Ints, used: Bools, more: Ints) -> Ints:
        """The next round's choice. What comes back stays longer, so the rounds cannot cycle."""
        self.idle[chosen] = np.where(used[chosen], 0, self.idle[chosen] + 1)
        stale = self.idle[chosen] >= self.patience[chosen]
        self.patience[chosen[stale]] *= 2
        self.idle[more] = 0
        return np.sort(np.append(chosen[~stale], more))


def _worst(excess: Floats, chosen: Ints, most: int) -> Ints:
    """Up to `most` places, not yet chosen, where the excess is positive and greatest."""
    excess[chosen] = 0
    places = np.flatnonzero(excess > 0)
    return places[np.argsort(-excess[places], kind="stable")[:most]]
