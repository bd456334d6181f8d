"""Follow the logit equilibria ``x ∝ exp(bias + λ · payoff)`` as the precision λ rises from zero.

The curve is traced by arc length, since λ may turn back (Turocy, 2005). A *point* holds the
logarithm of every probability, and then λ. Each coordinate is measured against its own size, so
steps grow geometrically, and an action that is hopeless does not drown out the others.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.equilibria.linear.lapack import link_lapack, solve_in_place
from interplay.equilibria.paths.multilinear import Multilinear, differentiate

MAX_STEPS = 20_000
ROUNDING = 4 * float(np.finfo(np.float64).eps)
NEWTON_STEPS = 8
NEWTON_TOLERANCE = 1e-7  # on the last correction, which leaves an error of about its square
FIRST_STEP, LONGEST_STEP, SHORTEST_STEP = 0.2, 2.0, 1e-9
# The predictor's error, as a share of the step, that steps are sized for; twice this is refused.
DRIFT = 0.08
# A change of orientation means a jump to another branch, unless it survives a step this short.
# Then two branches cross, as they do in symmetric games, and the path goes straight on.
CROSSING_STEP = 1e-3


class LogitPath:
    """The branch that starts at ``x ∝ exp(bias)``. Population p's precision is ``λ · rates[p]``."""

    def __init__(self, payoffs: Multilinear, rates: Floats, bias: Floats) -> None:
        self.payoffs, self.rates, self.bias = payoffs, rates, bias

    def points(self, end: float) -> Iterator[Floats]:
        """Points up to the first with λ = `end`, in one array. They stop if the path is lost."""
        link_lapack()
        payoffs, size = self.payoffs, len(self.bias) + 1
        equations = *payoffs.arrays, payoffs.starts, self.rates, self.bias
        point, tangent = np.zeros(size), np.zeros(size)
        point[:-1], tangent[-1] = self.bias - np.log(payoffs.totals(np.exp(self.bias))), 1.0
        advance, step, orientation = partial(_advance, equations, end, point, tangent), 0.0, 0
        for _ in range(MAX_STEPS):
            work = NEWTON_STEPS * (size**3 + payoffs.arrays[0].size)
            step, orientation = interruptible(partial(advance, step, orientation), work)
            if not orientation:
                return
            yield point
            if point[-1] == end:
                return


@kernel
def _advance(
    equations: Any, end: float, point: Floats, tangent: Floats, step: float, orientation: int
) -> tuple[float, int]:
    """Move the point and its tangent on. Return the next step and the orientation, 0 if lost.

    The first call has a step of zero, and begins by finding the tangent.
    """
    size = len(point)
    scale, guess, found = np.empty(size), np.empty(size), np.empty(size)
    normal, heading = np.empty(size), np.empty(size)
    while step == 0.0 or step >= SHORTEST_STEP:
        length = 0.0
        for i in range(size):
            scale[i] = 1 + abs(point[i])
            length += (tangent[i] / scale[i]) ** 2
        for i in range(size):
            tangent[i] /= math.sqrt(length)
        landing = step > 0.0 and point[-1] + step * tangent[-1] >= end
        step = (end - point[-1]) / tangent[-1] if landing else step
        for i in range(size):
            guess[i] = found[i] = point[i] + step * tangent[i]
            normal[i] = 0.0 if landing else tangent[i] / scale[i]
        if landing:
            guess[-1], found[-1], normal[-1] = end, end, 1.0
        sign = _correct(equations, normal, scale, found, heading)

        drift = bend = 0.0
        for i in range(size):
            drift += ((found[i] - guess[i]) / scale[i]) ** 2
            bend += (heading[i] - tangent[i] / scale[i]) ** 2
        excess = max(math.sqrt(drift) / (step + NEWTON_TOLERANCE), math.sqrt(bend) / 2) / DRIFT
        jumped = sign != orientation and step > CROSSING_STEP
        if orientation and (not sign or excess > 2 or jumped or (found[-1] > end and not landing)):
            if step < SHORTEST_STEP:
                break
            step /= 2
            continue
        for i in range(size):
            point[i], tangent[i] = found[i], heading[i] * scale[i]
        if orientation or not sign:
            point[-1] = end if landing else point[-1]
            return min(step / max(excess, 0.5), LONGEST_STEP), sign
        step, orientation = FIRST_STEP, sign
    return step, 0


@kernel(no_cpython_wrapper=True)
def _correct(equations: Any, normal: Floats, scale: Floats, point: Floats, heading: Floats) -> int:
    """Newton's method across `normal`. Return the path's orientation, or 0 if it is not found.

    `point` moves onto the path, and `heading` becomes its unit tangent, in units of `scale`.
    """
    tables, shape, seats, starts, rates, bias = equations
    size, last = len(point), 1.0
    x, earned, slopes = np.empty(size - 1), np.empty(size - 1), np.empty((size - 1, size - 1))
    matrix, sides = np.empty((size, size)).T, np.empty((2, size)).T
    for _ in range(NEWTON_STEPS):
        for i in range(size - 1):
            x[i] = math.exp(min(point[i], 1.0))
        for i in range(size):
            matrix[-1, i], sides[i, 0], sides[i, 1] = normal[i], 0.0, i == size - 1
        differentiate(tables, shape, seats, x, earned, slopes)
        settled = _linearise(point, x, earned, slopes, starts, rates, bias, scale, matrix, sides)
        sign, longest, length = solve_in_place(matrix, sides), 0.0, 0.0
        for i in range(size):
            longest = longest if abs(sides[i, 0]) <= longest else abs(sides[i, 0])
            length += sides[i, 1] ** 2
        if not (sign and length < np.inf and (settled or longest < 0.6 * last)):
            return 0
        for i in range(size):
            point[i] -= 0.0 if settled else sides[i, 0] * scale[i]
            heading[i] = sides[i, 1] / math.sqrt(length)
        if settled or longest < NEWTON_TOLERANCE:
            return sign
        last = longest
    return 0


@kernel(no_cpython_wrapper=True)
def _linearise(
    point: Floats,
    x: Floats,
    earned: Floats,
    slopes: Floats,
    starts: Ints,
    rates: Floats,
    bias: Floats,
    scale: Floats,
    matrix: Floats,
    sides: Floats,
) -> bool:
    """Fill in the scaled Jacobian and residual; return whether the residual is mere rounding.

    Each action is compared with its population's likeliest, whose own row says that the
    probabilities add up to one. The sign of the determinant does not depend on which that is.
    """
    size, settled = len(x), True
    for population in range(len(rates)):
        low, high, rate = starts[population], starts[population + 1], rates[population]
        precision, leader, total = rate * point[size], low, 0.0
        for i in range(low, high):
            leader = i if point[i] > point[leader] else leader
            total += x[i]
        for i in range(low, high):
            if i == leader:
                residual, terms = total - 1.0, float(high - low)
                for j in range(size + 1):
                    matrix[i, j] = x[j] * scale[j] if low <= j < high else 0.0
            else:
                lead = earned[i] - earned[leader]
                residual = point[i] - point[leader] - precision * lead - bias[i] + bias[leader]
                terms = scale[i] + scale[leader] - precision * (earned[i] + earned[leader])
                for j in range(size):
                    matrix[i, j] = precision * (slopes[leader, j] - slopes[i, j]) * x[j] * scale[j]
                matrix[i, i] += scale[i]
                matrix[i, leader] -= scale[leader]
                matrix[i, size] = -rate * lead * scale[size]
            settled = settled and abs(residual) <= ROUNDING * terms
            for j in range(size + 1):
                matrix[i, j] /= terms
            sides[i, 0] = residual / terms
    return settled
