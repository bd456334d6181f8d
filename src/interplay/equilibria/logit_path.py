"""Follow the logit equilibria ``x ∝ exp(bias + λ · payoff)`` as the precision λ rises from zero.

The curve is traced by arc length, since λ may turn back (Turocy, 2005). A *point* holds the
logarithm of every probability, and then λ. Each coordinate is measured against its own size, so
steps grow geometrically, and an action that is hopeless does not drown out the others.
"""

from collections.abc import Iterator

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.equilibria.multilinear import Multilinear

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
        """Points up to the first with λ = `end`. They stop early if the path is lost."""
        point = np.append(self.bias - np.log(self.payoffs.totals(np.exp(self.bias))), 0.0)
        upward = np.append(np.zeros(len(self.bias)), 1.0)
        start = self._correct(point, upward, _scale(point))
        assert start is not None  # at λ = 0 the equations are linear, and already hold
        _, tangent, orientation = start
        step = FIRST_STEP
        for _ in range(MAX_STEPS):
            if step < SHORTEST_STEP:
                return
            scale = _scale(point)
            tangent = tangent / np.linalg.norm(tangent / scale)
            guess, normal = point + step * tangent, tangent / scale
            if landing := guess[-1] >= end:
                step = (end - point[-1]) / tangent[-1]
                guess, normal = np.append((point + step * tangent)[:-1], end), upward
            found = self._correct(guess, normal, scale)
            if found is None:
                step /= 2
                continue
            drift = np.linalg.norm((found[0] - guess) / scale) / (step + NEWTON_TOLERANCE)
            heading = found[1] / scale
            bend = np.linalg.norm(heading / np.linalg.norm(heading) - tangent / scale)
            excess = float(max(drift, bend / 2)) / DRIFT
            jumped = found[2] != orientation and step > CROSSING_STEP
            if excess > 2 or jumped or (found[0][-1] > end and not landing):
                step /= 2
                continue
            point, tangent, orientation = found
            if landing:
                point[-1] = end
            yield point
            if point[-1] == end:
                return
            step = min(step / max(excess, 0.5), LONGEST_STEP)

    def _correct(
        self, guess: Floats, normal: Floats, scale: Floats
    ) -> tuple[Floats, Floats, bool] | None:
        """Newton's method across `normal`: the point on the path, its tangent and orientation."""
        from scipy.linalg.lapack import dgesv

        point, size, last = guess.copy(), len(guess), 1.0
        matrix, sides = np.empty((size, size)), np.zeros((size, 2))
        matrix[-1], sides[-1, 1] = normal, 1.0
        for _ in range(NEWTON_STEPS):
            x = np.exp(point[:-1].clip(max=1.0))
            earned, slopes = self.payoffs(x)
            settled = _linearise(
                point, x, earned, slopes, self.payoffs.starts, self.rates, self.bias, scale,
                matrix, sides,
            )  # fmt: skip
            lu, swaps, solved, singular = dgesv(matrix, sides)
            length = np.abs(solved[:, 0]).max()
            if singular or not (settled or length < 0.6 * last):
                return None
            if not settled:
                point -= solved[:, 0] * scale
            if settled or length < NEWTON_TOLERANCE:
                flips = np.count_nonzero(lu.diagonal() < 0) + np.sum(swaps != np.arange(size))
                return point, solved[:, 1] * scale, bool(flips % 2)
            last = length
        return None


def _scale(point: Floats) -> Floats:
    return 1 + np.abs(point)


@kernel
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
