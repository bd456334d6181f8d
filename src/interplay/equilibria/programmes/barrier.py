"""An interior-point method for the best distribution p with ``G p ≤ 0``.

It takes Mehrotra's predictor-corrector steps from an infeasible start, so the constraints need no
interior, and those of correlated equilibria often have none. The unknowns are p with its
multipliers z, the slacks ``s = −G p`` with their multipliers y, and ν for ``Σ p = 1``.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.equilibria.programmes.saddle import Factorise, Matrix, refined

type Candidate = tuple[Floats, Floats]
"""A distribution, and a multiplier for each constraint."""

MAX_STEPS = 200
CONVERGED = 1e-11
# Steps without progress after which rounding is taken to have won.
PATIENCE = 8
# A variable that its last step cut to less than this share of itself is heading for zero.
SHRINKING = 0.7
SMALL, TINY = 1e-5, 1e-9
# The give in equations that may depend on each other, which refinement then takes out.
GIVE = 1e-11
# A reduced cost under this share of its terms does not matter. Dividing by one would magnify
# rounding into infeasibility, so steps are damped as if it were this large.
DAMPING = 1e-12


def interior_candidates(
    G: Matrix,
    score: Floats | None,
    factorise: Factorise,
    judge: Callable[[Floats, Floats], float],
    wary: bool,
) -> Iterator[Candidate]:
    """Ever closer approaches to the optimum. No score means entropy.

    The least nonzero entry in each row of G should have a size of one. `judge` is shown every
    step's distribution and multipliers, and returns their error.
    """
    cells = G.shape[1]
    least, idle, best, due, arrived = np.inf, 0, None, CONVERGED, False
    for product, (before, primal, y) in islice(central_path(G, score, factorise, wary), MAX_STEPS):
        error = np.maximum(product, judge(primal[:cells] / primal[:cells].sum(), y))
        idle += 1
        if error < least / 2:
            least, idle, best = error, 0, (before, primal, y)
        if error < due:
            yield from _tidied(G, score is None, factorise, before, primal, y)
            best, due = None, error / 100
        elif product < CONVERGED and not arrived:  # settling may mend what the steps cannot
            yield from _tidied(G, score is None, factorise, before, primal, y)
        arrived |= product < CONVERGED
        if idle > (PATIENCE if product < CONVERGED else 5 * PATIENCE):
            break
    if best is not None:
        yield from _tidied(G, score is None, factorise, *best)


def _tidied(
    G: Matrix, entropy: bool, factorise: Factorise, before: Floats, primal: Floats, y: Floats
) -> Iterator[Candidate]:
    """A point near the end of the path, with guesses at which weights and slacks are zero."""
    cells = G.shape[1]
    p, vanishing = primal[:cells], primal < SHRINKING * before
    tight = vanishing[cells:] & (primal[cells:] < SMALL * np.maximum(abs(G) @ p, 1))
    # Tiny weights are most likely zeros; if they are not, those that have stopped falling stay.
    for support in (p > TINY, ~vanishing[:cells] | (p > SMALL)):
        yield _settle(G, p, support, tight, entropy, factorise), y
        yield p * support / (p @ support), y
    yield p / p.sum(), y


def central_path(
    G: Matrix,
    score: Floats | None,
    factorise: Factorise,
    wary: bool,
    number: Callable[[str], Any] = float,
    log: Callable[[Any], Any] = np.log,
) -> Iterator[tuple[Any, tuple[Any, Any, Any]]]:
    """After each step: the sum of products; then ``(p, s)`` before and after it, and y.

    Steps from an infeasible point are long only if it outweighs the solution, which a `wary` start
    makes sure of. But where there is no interior the multipliers stay as large as they start, and
    their rounding blurs the bound. `number` and `log` are those of G's entries.
    """
    one, least, most, reach = map(number, ("1", "0.001", "0.9", "0.99"))
    cells = G.shape[1]
    primal = np.append(ones := np.full(cells, one), abs(G) @ ones) / cells
    dual, nu = (primal.max() if wary else primal.mean()) / primal, 0
    before, transposed = primal, G.T
    while True:
        p, s, z, y = primal[:cells], primal[cells:], dual[:cells], dual[cells:]
        slope = log(p) if score is None else -score
        stationarity, excess, surplus = slope + transposed @ y + nu - z, G @ p + s, p.sum() - 1
        product = primal @ dual
        yield product, (before, primal, y)
        curvature = 1 if score is None else DAMPING * (abs(G).T @ y)
        try:
            solve = refined(G, (z + curvature) / p, s / y, factorise)
        except np.linalg.LinAlgError:
            return
        target, centring = np.zeros_like(primal), 0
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
            step = 1 / max(one, (-d_primal / primal).max())
            dual_step = 1 / max(one, (-d_dual / dual).max())
            if score is None:  # entropy ties the two sides together
                step = dual_step = min(step, dual_step)
            reached = (primal + step * d_primal) @ (dual + dual_step * d_dual)
            centring = min(max((reached / product) ** 2, least), most)
            target = centring * product / len(primal) - min(step, dual_step) * d_primal * d_dual
        del solve  # its factors may take most of the memory
        before, primal = primal, primal + reach * step * d_primal
        dual, nu = dual + reach * dual_step * d_dual, nu + reach * dual_step * dnu
        if not math.isfinite(nu):
            return


def _settle(
    G: Matrix, p: Floats, support: Bools, tight: Bools, entropy: bool, factorise: Factorise
) -> Floats:
    """A Newton step onto the face with this support and these constraints met exactly."""
    face, weights = G[tight][:, support], p[support]
    give = GIVE * (face**2 @ weights)
    face, give = face[give > 0], give[give > 0]
    settled = np.zeros(len(p))
    try:
        solve = refined(face, 1 / weights, give, factorise)
    except np.linalg.LinAlgError:
        return p
    for pull in (-np.log(weights) * entropy, 0 * weights, 0 * weights):
        weights = weights + solve(pull, -(face @ weights), 1 - weights.sum())[0]
    settled[support] = np.maximum(weights, 0)
    return np.asarray(settled / settled.sum())
