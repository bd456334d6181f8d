"""Solve a matrix game to rounding error: pivot, check the answer, and repair it if need be."""

from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import SolverError
from interplay.core.limits import check_limit
from interplay.core.progress import Report
from interplay.equilibria.certificate import measure, payoff_offset
from interplay.equilibria.pivoting import border, pivot, read_strategies, start_pure
from interplay.equilibria.warm_start import choose_basis, estimate_strategies

MAX_TABLEAU = 10_000**2

# Relative errors, as `measure` defines them: the one aimed at, and the worst ever returned.
TARGET_ERROR = 1e-13
WORST_ERROR = 1e-10
REPAIRS = 12
# Infeasibility that pivoting ignores: at first, and in a repair as a share of what it must mend.
FIRST_SLOP = 1e-14
REPAIR_SLOP = 1e-8
EPSILON = float(np.finfo(np.float64).eps)

WARM_START_ACTIONS = 160
WHOLE_GAME_PAYOFFS = 160**2
FIRST_SUBGAME = 32
CELLS_PER_SLICE = 10**8
PIVOTS_PER_ACTION = 100


class Solution(NamedTuple):
    """Optimal strategies, with what `measure` says of them."""

    x: Floats
    y: Floats
    value: float
    gap: float
    gains: Floats


def solve_matrix(A: Floats, report: Report | None = None) -> Solution:
    """A vertex equilibrium of the game in which the row player wins ``A[row, column]``.

    A is finite, C-ordered and not checked. `report` hears how many pivots have been made.

    A large game is first tried on a few promising actions, to which the best replies are added
    until none gains (the double-oracle method), so that a small support costs little.
    """
    A = A.view()
    A.flags.writeable = False  # one array type, so that each kernel compiles once
    if A.size <= WHOLE_GAME_PAYOFFS:
        return _solve_whole(A, report)
    m, n = A.shape
    rows = np.argsort(A @ np.full(n, -1 / n), kind="stable")[:FIRST_SUBGAME]
    columns = np.argsort(np.full(m, 1 / m) @ A, kind="stable")[:FIRST_SUBGAME]
    gains = np.empty(m + n)
    while 8 * len(rows) * len(columns) < A.size:
        subgame = A[np.ix_(rows, columns)]
        subgame.flags.writeable = False
        part = _solve_whole(subgame, report)
        both = np.zeros(m + n)
        both[rows], both[m + columns] = part.x, part.y
        value, gap, error = measure(A, payoff_offset(subgame), both, gains)
        if error <= max(TARGET_ERROR, part.gains.max()):
            return Solution(both[:m], both[m:], value, gap, gains)
        rows, columns = _add_replies(rows, gains[:m]), _add_replies(columns, gains[m:])
    return _solve_whole(A, report)


def _add_replies(chosen: Ints, gains: Floats) -> Ints:
    """Add the best of the other actions: those that gain, within limits that keep rounds few."""
    others = np.delete(np.arange(len(gains)), chosen)
    count = min(max(np.count_nonzero(gains[others] > 0), len(chosen) // 4), len(chosen))
    return np.append(chosen, others[np.argsort(-gains[others], kind="stable")[:count]])


def _solve_whole(A: Floats, report: Report | None) -> Solution:
    check_limit(A.size, MAX_TABLEAU, "payoffs in contention", "Solve a game with fewer actions.")
    m, n = A.shape
    shift = payoff_offset(A)
    K, T, labels = np.empty((m + 1, n + 1)), np.empty((m + 2, n + 2)), np.empty(m + n, np.int64)
    row, column = border(A, shift, K)
    if min(m, n) < WARM_START_ACTIONS or not _start_warm(A, K, T, labels):
        start_pure(K, row, column, T, labels)
    _pivot_to_end(T, labels, FIRST_SLOP, FIRST_SLOP, report)
    both, gains = np.empty(m + n), np.empty(m + n)
    read_strategies(K, T, labels, FIRST_SLOP, both)
    value, gap, error = measure(A, shift, both, gains)
    if error > TARGET_ERROR:
        both = _repair(A, shift, K, T, labels, report)
        value, gap, _ = measure(A, shift, both, gains)
    return Solution(both[:m], both[m:], value, gap, gains)


def _pivot_to_end(
    T: Floats, labels: Ints, primal_slop: float, dual_slop: float, report: Report | None
) -> None:
    """Pivot in slices, between which Ctrl-C is heard."""
    most = PIVOTS_PER_ACTION * min(T.shape)
    per_slice = min(most, CELLS_PER_SLICE // T.size + 1)
    for done in range(0, most, per_slice):
        made = pivot(T, labels, primal_slop, dual_slop, per_slice)
        if report:
            report(done + made, None)
        if made < per_slice:
            return


def _start_warm(A: Floats, K: Floats, T: Floats, labels: Ints) -> bool:
    """Start from the basis of an approximate solution; False if that basis is singular."""
    m, n = A.shape
    if max(K[:m, n].max(), K[m, :n].max()) > -1e-6:
        return False  # single precision cannot see the smallest rows or columns
    x, y = estimate_strategies(A)
    x, y = x / -K[:m, n], y / -K[m, :n]
    if not _start_at(K, *choose_basis(K, x, y), T, labels):
        return False
    # With the estimate itself as the perturbation, the path leads from it straight to the
    # solution, and pivots are needed only where the estimate has the support wrong.
    row_payoffs, column_payoffs = K[:m, :n] @ y, x @ K[:m, :n]
    value = x @ row_payoffs
    primal = np.concatenate([np.abs(value * K[:m, n] + row_payoffs), [0], y])
    dual = np.concatenate([x, [0], np.abs(value * K[m, :n] + column_payoffs)])
    jitter = np.random.default_rng(0).uniform(1, 2, m + n) * 0.01 / max(m, n)
    T[:m, n + 1] = -primal[labels[:m]] - jitter[:m]
    T[m + 1, :n] = -dual[labels[m:]] - jitter[m:]
    return True


def _start_at(K: Floats, rows: Ints, columns: Ints, T: Floats, labels: Ints) -> bool:
    """Fill the tableau of the basis with these supports, unperturbed; False if it is singular."""
    m, n = K.shape[0] - 1, K.shape[1] - 1
    other_rows, other_columns = np.delete(np.arange(m), rows), np.delete(np.arange(n), columns)
    a, b = len(other_rows), len(other_columns)
    ordered = K.take(np.r_[other_rows, rows, m], 0).take(np.r_[other_columns, columns, n], 1)
    try:
        inverse = np.linalg.inv(ordered[a:, b:])
    except np.linalg.LinAlgError:
        return False
    T[a:-1, b:-1] = inverse
    T[a:-1, :b] = inverse @ ordered[a:, :b]
    T[:a, b:-1] = ordered[:a, b:] @ -inverse
    T[:a, :b] = ordered[:a, :b] + T[:a, b:-1] @ ordered[a:, :b]
    T[-1] = T[:, -1] = 0
    labels[:] = np.r_[other_rows, m + 1 + columns, m + 1 + other_columns, rows]
    return True


def _repair(
    A: Floats, shift: float, K: Floats, T: Floats, labels: Ints, report: Report | None
) -> Floats:
    """Strategies that pass the check, from a tableau whose own did not.

    This is iterative refinement. Each round recomputes the basic solution, so that even its tiny
    entries are right, then pivots at the scale of the infeasibility that this brings to light.
    """
    m, n = A.shape
    rng = np.random.default_rng(0)
    both, gains = np.empty(m + n), np.empty(m + n)
    best, least_error = both, np.inf
    with np.errstate(all="ignore"):  # a basis ruined by rounding fails the check
        for attempt in range(REPAIRS):
            rows = labels[m:][labels[m:] < m]
            columns = labels[:m][labels[:m] > m] - m - 1
            if attempt and not _start_at(K, rows, columns, T, labels):
                _start_at(K, rng.integers(m, size=1), rng.integers(n, size=1), T, labels)
            _refine(K, T, labels[:m], labels[m:])
            transposed = np.where(labels > m, labels - m - 1, labels + n + 1)
            _refine(K.T, T.T, transposed[m:], transposed[:m])
            read_strategies(K, T, labels, 0.0, both)
            error = measure(A, shift, both, gains)[2]
            if error < least_error:
                best, least_error = both.copy(), error
            if least_error <= min(TARGET_ERROR * 3**attempt, WORST_ERROR):
                return best
            primal, dual = T[:m, n].max(), T[m, :n].max()
            primal, dual = (
                size if size > 0 else max(primal, dual, EPSILON) for size in (primal, dual)
            )
            T[:m, n + 1] = -primal * rng.uniform(1, 2, m)
            T[m + 1, :n] = -dual * rng.uniform(1, 2, n)
            _pivot_to_end(T, labels, REPAIR_SLOP * primal, REPAIR_SLOP * dual, report)
    raise SolverError(
        f"No equilibrium could be certified: the best had a relative error of {least_error:.1g}. "
        "The payoffs span too many orders of magnitude; round the negligible ones to zero."
    )


def _refine(K: Floats, T: Floats, basic: Ints, nonbasic: Ints) -> None:
    """Correct the basic variables by their residuals, and zero those that are only rounding.

    On the transposes, with labels to match, this does the same for the reduced costs.
    """
    m, n = K.shape[0] - 1, K.shape[1] - 1
    basic, nonbasic = np.append(basic, m + n + 1), np.append(nonbasic, m)
    is_slack, is_tight = basic < m, nonbasic <= m
    played = K[:, basic[~is_slack] - m - 1]
    tight = played[nonbasic[is_tight]]
    inverse = T[:-1, :-1][np.ix_(~is_slack, is_tight)]
    weights = -inverse[:, -1]
    for _ in range(3):
        residual = tight @ weights
        residual[-1] += 1
        weights = weights - inverse @ residual
    rounding = 4 * EPSILON * (np.abs(played) @ np.abs(weights))
    doubt = rounding[nonbasic[is_tight]] + np.abs(residual)
    values, noise = np.empty(m + 1), np.abs(T[:-1, :-1][:, is_tight]) @ doubt
    values[~is_slack], values[is_slack] = weights, -(played @ weights)[basic[is_slack]]
    noise[is_slack] += rounding[basic[is_slack]]
    T[:m, n] = np.where(np.abs(values) > noise, -values, 0)[:m]
