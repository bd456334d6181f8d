"""An interior-point method for the best distribution p with ``G p ≤ 0``.

It takes Mehrotra's predictor-corrector steps from an infeasible start, so the constraints need no
interior, and those of correlated equilibria often have none. The unknowns are p with its
multipliers z, the slacks ``s = −G p`` with their multipliers y, and ν for ``Σ p = 1``.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.core.limits import check_limit

Matrix: TypeAlias = Any
"""A NumPy array or a SciPy CSR array."""
Candidate: TypeAlias = tuple[Floats, Floats]
"""A distribution, and a multiplier for each constraint."""

MAX_DENSE_ORDER = 5_000
MAX_STEPS = 200
CONVERGED = 1e-13
# Steps without progress after which rounding is taken to have won.
PATIENCE = 8
# A variable that its last step cut to less than this share of itself is heading for zero.
SHRINKING = 0.7
SMALL, TINY = 1e-5, 1e-9
# The give in equations that may depend on each other, which refinement then takes out.
GIVE = 1e-11


def interior_candidates(
    G: Matrix, score: Floats | None, tick: Callable[[], None]
) -> Iterator[Candidate]:
    """Ever closer approaches to the optimum. No score means entropy.

    The least nonzero entry in each row of G should have a size of one.
    """
    check_limit(
        min(G.shape),
        MAX_DENSE_ORDER,
        "profiles or incentive constraints in contention",
        "Remove dominated actions, or ask for a coarse correlated equilibrium.",
    )
    least, idle, best, due = np.inf, 0, None, CONVERGED
    for error, state in _central_path(G, score):
        tick()
        idle += 1
        if error < least:
            least, idle, best = error, 0, state
        if error < due:
            yield from _tidied(G, score is None, *state)
            best, due = None, error / 1000
        if idle > PATIENCE and least < 1e-6:
            break
    if best is not None:
        yield from _tidied(G, score is None, *best)


def _tidied(
    G: Matrix, entropy: bool, before: Floats, primal: Floats, y: Floats
) -> Iterator[Candidate]:
    """A point near the end of the path, with guesses at which weights and slacks are zero."""
    cells = G.shape[1]
    p, vanishing = primal[:cells], primal < SHRINKING * before
    tight = vanishing[cells:] & (primal[cells:] < SMALL * np.maximum(abs(G) @ p, 1))
    # Tiny weights are most likely zeros; if they are not, those that have stopped falling stay.
    for support in (p > TINY, ~vanishing[:cells] | (p > SMALL)):
        yield _settle(G, p, support, tight, entropy), y
        yield p * support / (p @ support), y
    yield p / p.sum(), y


def _central_path(
    G: Matrix, score: Floats | None
) -> Iterator[tuple[float, tuple[Floats, Floats, Floats]]]:
    """After each step: its error; then ``(p, s)`` before and after it, and y."""
    cells = G.shape[1]
    sizes = abs(G)
    # Steps from an infeasible point are long only if it outweighs the solution.
    primal = np.append(np.ones(cells), sizes @ np.ones(cells)) / cells
    dual, nu = primal.max() / primal, 0.0
    before = primal
    for _ in range(MAX_STEPS):
        p, s, z, y = primal[:cells], primal[cells:], dual[:cells], dual[cells:]
        slope = np.log(p) if score is None else -score
        stationarity, excess, surplus = slope + G.T @ y + nu - z, G @ p + s, p.sum() - 1
        product = primal @ dual
        infeasibility = (np.abs(excess) / np.maximum(sizes @ p, 1)).max()
        residual = max(
            infeasibility, abs(surplus), p @ np.abs(stationarity) / (1 + p @ (y @ sizes))
        )
        yield product + residual, (before, primal, y)
        try:
            solve = _saddle_solver(G, (z + (score is None)) / p, s / y)
        except np.linalg.LinAlgError:
            return
        target, centring = np.zeros(len(primal)), 0.0
        for _stage in ("predict", "correct"):
            wanted = target - primal * dual
            # Infeasibility falls no faster than the products, which keeps the multipliers finite.
            share = 1 - centring
            dp, dy, dnu = solve(
                wanted[:cells] / p - stationarity,
                -share * excess - wanted[cells:] / y,
                -share * surplus,
            )
            dz, ds = (wanted[:cells] - z * dp) / p, (wanted[cells:] - s * dy) / y
            d_primal, d_dual = np.append(dp, ds), np.append(dz, dy)
            step = 1 / max(1.0, (-d_primal / primal).max(), (-d_dual / dual).max())
            reached = (primal + step * d_primal) @ (dual + step * d_dual)
            centring = min(max((reached / product) ** 2, 1e-3), 0.9)
            target = centring * product / len(primal) - step * d_primal * d_dual
        step *= 0.99
        before, primal, dual = primal, primal + step * d_primal, dual + step * d_dual
        nu += step * dnu
        if not np.isfinite(nu):
            return


def _settle(G: Matrix, p: Floats, support: Bools, tight: Bools, entropy: bool) -> Floats:
    """A Newton step onto the face with this support and these constraints met exactly."""
    face, weights = G[tight][:, support], p[support]
    give = GIVE * ((face * face) @ weights)
    face, give = face[give > 0], give[give > 0]
    settled = np.zeros(len(p))
    try:
        solve = _saddle_solver(face, 1 / weights, give)
    except np.linalg.LinAlgError:
        return p
    for pull in (-np.log(weights) * entropy, 0 * weights, 0 * weights):
        weights = weights + solve(pull, -(face @ weights), 1 - weights.sum())[0]
    settled[support] = np.maximum(weights, 0)
    return np.asarray(settled / settled.sum())


def _saddle_solver(
    G: Matrix, theta: Floats, w: Floats
) -> Callable[[Floats, Floats, float], tuple[Floats, Floats, float]]:
    """Solves ``θ dp + Gᵀ dy + dν = a``, ``G dp − w dy = b``, ``Σ dp = c`` for any (a, b, c)."""
    from scipy.linalg import lapack

    by_rows = G.shape[0] < G.shape[1]  # eliminate the larger block
    wide, kept, gone = (G, w, theta) if by_rows else (G.T, theta, w)
    normal = dense((wide * (1 / gone)) @ wide.T)
    diagonal = normal.diagonal() + kept
    for boost in (1e-15, 1e-13, 1e-11, 1e-8):
        np.fill_diagonal(normal, diagonal * (1 + boost))
        factor, failed = lapack.dpotrf(normal.T, clean=False)
        if not failed:
            break
    else:
        raise np.linalg.LinAlgError
    transposed = G.T

    def inverse(vector: Floats) -> Floats:
        return np.asarray(lapack.dpotrs(factor, vector)[0]) if len(vector) else vector

    def unnormalised(a: Floats, b: Floats) -> tuple[Floats, Floats]:
        if by_rows:
            dy = inverse(G @ (a / theta) - b)
            return (a - transposed @ dy) / theta, dy
        dp = inverse(a + transposed @ (b / w))
        return dp, (G @ dp - b) / w

    p_unit, y_unit = unnormalised(np.ones(len(theta)), np.zeros(len(w)))

    def solve(a: Floats, b: Floats, c: float) -> tuple[Floats, Floats, float]:
        dp, dy, dnu = np.zeros(len(theta)), np.zeros(len(w)), 0.0
        for _ in range(2):  # the second round is iterative refinement
            more_p, more_y = unnormalised(
                a - theta * dp - transposed @ dy - dnu, b - G @ dp + w * dy
            )
            more_nu = (dp.sum() + more_p.sum() - c) / p_unit.sum()
            dp, dy = dp + more_p - more_nu * p_unit, dy + more_y - more_nu * y_unit
            dnu += more_nu
        return dp, dy, dnu

    return solve


def dense(matrix: Matrix) -> Floats:
    """The matrix as a NumPy array."""
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())
