"""The last resort for the distribution of greatest entropy with ``G p ≤ 0``: hundreds of digits.

The steps are those of `barrier`, on decimals. They go so far that a weight on its way to zero
ends far below any that the ratios of G's entries could call for.
"""

import decimal
import math
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.errors import SolverError
from interplay.core.progress import Report
from interplay.equilibria.programmes.barrier import central_path
from interplay.equilibria.programmes.saddle import Solver, normalised
from interplay.games.exact import Exact

MOST_PRECISE_CELLS = 150
# In products of short decimals, which makes about two minutes.
MOST_WORK = 2.5e8
# A weight is zero if it has this many zeros after the point, and twice those of G's spread.
LEAST_DIGITS = 20
STEPS_PER_DIGIT = 10
WORST_LOSS = 1e-13
UNCERTIFIED = "The greatest entropy could not be certified. Round the payoffs to fewer digits."
_KNOTS, _BRIEF = decimal.Context(prec=12), decimal.Context(prec=24)


def precise_distribution(G: Exact, report: Report | None = None) -> Floats:
    """Maximise entropy subject to integer constraints, which some distribution must satisfy.

    Raises:
        SolverError: No answer was certified, or it would take too long to try.
    """
    rows, cells = [row for row in G if row.max() > 0], G.shape[1]
    if not rows:
        return np.full(cells, 1 / cells)
    spread = max(np.abs(row).max() // np.abs(row[row != 0]).min() for row in rows)
    digits = LEAST_DIGITS + 2 * Decimal(spread).adjusted()
    if _work(rows, digits) > MOST_WORK:
        raise SolverError(UNCERTIFIED)
    with decimal.localcontext(decimal.Context(prec=5 * digits)), suppress(ArithmeticError):
        G = np.array([_near_one(row) for row in rows])
        tiny = Decimal(10) ** -digits
        path = central_path(G, None, _by_elimination, True, Decimal, np.frompyfunc(_log, 1, 1))
        for step, (product, (_, primal, y)) in enumerate(islice(path, STEPS_PER_DIGIT * digits)):
            if report:
                report(step, None)
            p = primal[:cells]
            if product < tiny * tiny and (G @ p).max() < tiny:
                weights = np.array(np.where(p > tiny, p, 0) / p.sum(), np.float64)
                played = weights[weights > 0]
                bound = np.logaddexp.reduce(np.array(-(y @ G), np.float64))  # on any entropy
                if bound + played @ np.log(played) < WORST_LOSS:
                    return weights
    raise SolverError(UNCERTIFIED)


def _work(rows: list[Exact], digits: int) -> float:
    """About as many steps as digits, each of which forms a system, factorises it and solves."""
    cells = len(rows[0])
    short = sum(np.count_nonzero(row) ** 2 + 10 * cells for row in rows)
    long = cells**3 / 6 + 10 * cells**2 + 30 * len(rows)
    return float(digits * (short * (1 + digits / 40) + long * (1 + (digits / 30) ** 2)))


def _near_one(row: Exact) -> Exact:
    """The row with its least entry between 1 and 10, in as few digits as keep it exact."""
    row = row // math.gcd(*row)
    places = Decimal(np.abs(row[row != 0]).min()).adjusted()
    return np.array([Decimal(entry).scaleb(-places).normalize() for entry in row])


def _log(p: Decimal) -> Decimal:
    """The tangent at a nearby knot: cheap, good to 24 digits, and smooth once p has settled."""
    knot = _KNOTS.plus(p)
    return knot.ln(_BRIEF) + (p - knot) / knot


def _by_elimination(G: Any, theta: Any, w: Any) -> Solver:
    """Like `by_cholesky`, but without square roots, and passing over zeros."""
    normal = np.diag(theta)
    for row, give in zip(G, w, strict=True):
        used = np.flatnonzero(row)
        normal[np.ix_(used, used)] += np.outer(row[used] / give, row[used])
    for k in range(len(normal)):
        for i in k + 1 + np.flatnonzero(normal[k, k + 1 :]):
            normal[i, i:] -= normal[k, i] / normal[k, k] * normal[k, i:]

    def solve(a: Any, b: Any) -> tuple[Any, Any]:
        dp = a + (b / w) @ G
        for k in range(len(dp)):
            dp[k + 1 :] -= dp[k] / normal[k, k] * normal[k, k + 1 :]
        for k in reversed(range(len(dp))):
            dp[k] = (dp[k] - normal[k, k + 1 :] @ dp[k + 1 :]) / normal[k, k]
        return dp, (G @ dp - b) / w

    return normalised(solve, theta, w)
