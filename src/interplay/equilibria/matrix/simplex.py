"""Solve a matrix game to rounding error: pivot, check the answer, and repair it if need be."""

import contextlib
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import SolverError
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Report
from interplay.equilibria.matrix.certificate import measure, payoff_offset
from interplay.equilibria.matrix.interior import interior_strategies
from interplay.equilibria.matrix.tableau import Tableau
from interplay.equilibria.vertices.complementary import complementary_vertices
from interplay.games.exact import integer_payoffs

MAX_TABLEAU = 10_000**2

# Relative errors, as `measure` defines them: the one aimed at, and the worst ever returned.
TARGET_ERROR = 1e-13
WORST_ERROR = 1e-9
# Failing that, a gap passes only if it is mere rounding beside the median payoff.
NEGLIGIBLE_GAP = 1e-14
# A weight below this may be a zero that rounding has blurred.
CLEAR_WEIGHT = 1e-9
# Infeasibility that pivoting ignores. A larger one keeps it out of ill-conditioned bases.
SLOP = 1e-14
RESTART_SLOPS = (1e-12, 1e-16, 1e-11, 1e-10, 1e-9, 1e-8)
MENDING_ROUNDS = 6
INTERIOR_ACTIONS = 5_000
# The exact search is exponential, so it is the last resort only up to the work of a 20×20 game.
EXACT_SUPPORTS = math.comb(40, 20)

WARM_START_ACTIONS = 250
FIRST_SUBGAME = 32


Attempt = tuple[Floats, bool]
"""Both strategies end to end, and whether they are a vertex."""


class Solution(NamedTuple):
    """Optimal strategies, with what `measure` says of them, and whether they are a vertex."""

    x: Floats
    y: Floats
    value: float
    gap: float
    gains: Floats
    extreme: bool


def solve_matrix(A: Floats, report: Report | None = None, enough: float = 0.0) -> Solution:
    """An equilibrium of the game in which the row player wins ``A[row, column]``.

    A is finite, C-ordered and not checked. `report` hears how many pivots have been made. An
    answer whose gap is below `enough` is not repaired, so it may have blurred zeros.

    A large game is first tried on a few promising actions, to which the best replies are added
    until none gains (the double-oracle method), so that a small support costs little.
    """
    if A.flags.writeable:  # keep to one array type, so that each kernel compiles once
        A = A.view()
        A.setflags(write=False)
    if A.size <= WARM_START_ACTIONS**2:
        return _solve_whole(A, report, enough)
    m, n = A.shape
    rows = np.argsort(A @ np.full(n, -1 / n), kind="stable")[:FIRST_SUBGAME]
    columns = np.argsort(np.full(m, 1 / m) @ A, kind="stable")[:FIRST_SUBGAME]
    gains = np.empty(m + n)
    while 8 * len(rows) * len(columns) < A.size:
        subgame = A[np.ix_(rows, columns)]
        subgame.setflags(write=False)
        part = _solve_whole(subgame, report, enough)
        both = np.zeros(m + n)
        both[rows], both[m + columns] = part.x, part.y
        value, gap, error = measure(A, payoff_offset(subgame), both, gains)
        if error <= max(TARGET_ERROR, part.gains.max()):
            return Solution(both[:m], both[m:], value, gap, gains, part.extreme)
        rows, columns = _add_replies(rows, gains[:m]), _add_replies(columns, gains[m:])
    return _solve_whole(A, report, enough)


def _add_replies(chosen: Ints, gains: Floats) -> Ints:
    """Add the best of the other actions: those that gain, within limits that keep rounds few."""
    others = np.delete(np.arange(len(gains)), chosen)
    count = min(max(np.count_nonzero(gains[others] > 0), len(chosen) // 4), len(chosen))
    return np.append(chosen, others[np.argsort(-gains[others], kind="stable")[:count]])


def _solve_whole(A: Floats, report: Report | None, enough: float) -> Solution:
    check_limit(A.size, MAX_TABLEAU, "payoffs in contention", "Solve a game with fewer actions.")
    m, n = A.shape
    shift = payoff_offset(A)
    tableau = Tableau(A, shift, report)
    if m < WARM_START_ACTIONS or n < WARM_START_ACTIONS:
        tableau.solve_cold(SLOP)
    else:
        tableau.solve_warm(A, SLOP)
    both, least_weight = tableau.strategies(SLOP)
    gains = np.empty(m + n)
    value, gap, error = measure(A, shift, both, gains)
    extreme = True
    if (error > TARGET_ERROR or least_weight < CLEAR_WEIGHT) and not 0 <= gap < enough:
        both, extreme = _first_certified(A, shift, _repairs(A, shift, tableau, both))
        value, gap, _ = measure(A, shift, both, gains)
    return Solution(both[:m], both[m:], value, gap, gains, extreme)


def _repairs(A: Floats, shift: float, tableau: Tableau, first: Floats) -> Iterator[Attempt]:
    """Ever more laborious attempts at strategies, after the `first` has not convinced.

    Each round of iterative refinement recomputes the basic solution, then pivots at the scale of
    the infeasibility that this brings to light. If that fails, the vertices may all be
    ill-conditioned, as on a fine grid of a smooth game, and an interior point is sought. Last,
    pivoting starts afresh.
    """
    rng = np.random.default_rng(0)
    for restart, slop in enumerate((SLOP, *RESTART_SLOPS)):
        if restart:
            # Every other restart goes without the offset, which blurs rows of unlike scale.
            tableau = Tableau(A, 0.0 if restart % 2 else shift, tableau.report)
            tableau.solve_cold(slop)
            first = tableau.strategies(SLOP)[0]
        with contextlib.suppress(np.linalg.LinAlgError):
            for _ in range(MENDING_ROUNDS):
                if tableau.stalled or not tableau.rebuild():
                    break
                for denoise in (True, False):
                    tableau.refine(denoise)
                    yield tableau.strategies(0.0)[0], True
                tableau.refine(denoise=True)
                if not tableau.mend(rng):
                    tableau.refine(denoise=False)
                    if not tableau.mend(rng):
                        break
        yield first, True
        if not restart and sum(A.shape) <= INTERIOR_ACTIONS:
            yield from ((both, False) for both in interior_strategies(A - shift))


def _first_certified(A: Floats, shift: float, attempts: Iterator[Attempt]) -> Attempt:
    """The best attempt so far, as soon as it meets a standard that relaxes with each one."""
    gains = np.empty(sum(A.shape))
    tried = []
    with np.errstate(all="ignore"):  # a basis that rounding has ruined just fails the check
        for attempt in attempts:
            _, gap, error = measure(A, shift, attempt[0], gains)
            tried.append((error, gap, attempt))
            error, _, best = min(tried, key=lambda outcome: outcome[0])
            if error <= min(TARGET_ERROR * 1.3 ** len(tried), WORST_ERROR):
                return best
    if error <= WORST_ERROR:
        return best
    _, gap, best = min(tried, key=lambda outcome: outcome[1])
    median = interruptible(lambda: np.median(np.abs(A[shift != A] - shift)), 20 * A.size)
    if gap <= NEGLIGIBLE_GAP * median:
        return best
    if math.comb(sum(A.shape), len(A)) <= EXACT_SUPPORTS:
        return _exact_strategies(A), True
    raise SolverError(
        f"No equilibrium could be certified: the best had a gap of {gap:.2g}. The game turns on "
        "differences near the rounding error of its payoffs; round them to fewer digits."
    )


def _exact_strategies(A: Floats) -> Floats:
    """The first equilibrium that exact enumeration comes to, rounded to floats."""
    wins = integer_payoffs(A).integers
    search = complementary_vertices([wins.max() - wins.T, wins], lambda done, total: None)
    x, y = np.split(np.array(next(search).weights, dtype=object), [len(A)])
    return np.concatenate([x / x.sum(), y / y.sum()]).astype(np.float64)
