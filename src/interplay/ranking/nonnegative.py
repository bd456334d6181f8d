"""Non-negative least squares, in steps between which Ctrl-C is heard. SciPy's holds the GIL."""

import numpy as np
from scipy.linalg import qr_delete, solve_triangular

from interplay.core.arrays import Floats
from interplay.equilibria.tableau import EPSILON

STEPS_PER_COLUMN = 30
# A column adds nothing if no more than this share of it lies outside the span of those in use.
DEPENDENT = 100 * EPSILON


def nonnegative_least_squares(A: Floats, target: Floats) -> Floats:
    """The x ≥ 0 that minimises ``|A x - target|``, by Lawson and Hanson's active sets (1974).

    A may have any shape and rank. Should rounding make the steps cycle, the last x is returned.
    """
    A = np.asfortranarray(A)
    lengths, x = np.linalg.norm(A, axis=0), np.zeros(A.shape[1])
    # The columns `used` are Q R, in the leading columns of these arrays.
    Q, R = np.zeros((len(A), min(A.shape)), order="F"), np.zeros((min(A.shape),) * 2, order="F")
    used: list[int] = []
    for _ in range(STEPS_PER_COLUMN * len(x)):
        basis = Q[:, : len(used)]
        residual = _split(target, basis)[1]
        slope = residual @ A
        slope[used] = 0
        rising = np.flatnonzero(slope > EPSILON * lengths * np.linalg.norm(residual))
        if len(used) == len(R):
            break
        for column in rising[np.argsort(-slope[rising])].tolist():
            within, outside = _split(A[:, column], basis)
            novelty = np.linalg.norm(outside)
            if novelty > DEPENDENT * lengths[column] and outside @ target > 0:
                break
        else:
            break
        Q[:, len(used)], R[: len(used) + 1, len(used)] = outside / novelty, [*within, novelty]
        used.append(column)
        _move(x, used, Q, R, target)
    return x


def _split(vector: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """Its coordinates in an orthonormal basis, and the rest. A second pass removes rounding."""
    within = vector @ basis
    outside = vector - basis @ within
    left = outside @ basis
    return within + left, outside - basis @ left


def _move(x: Floats, used: list[int], Q: Floats, R: Floats, target: Floats) -> None:
    """Take x to the best fit of the columns used, dropping each that reaches 0 on the way."""
    while count := len(used):
        basis, triangle, now = Q[:, :count], R[:count, :count], x[used]
        best = solve_triangular(triangle, target @ basis, check_finite=False)
        if not len(falling := np.flatnonzero(best < 0)):
            x[used] = best
            return
        reach = now[falling] / (now[falling] - best[falling])
        first = int(falling[reach.argmin()])
        x[used] = np.maximum(now + reach.min() * (best - now), 0)
        x[used.pop(first)] = 0
        basis, triangle = qr_delete(basis, triangle, first, which="col", check_finite=False)
        Q[:, : count - 1], R[: count - 1, : count - 1] = (
            basis[:, : count - 1],
            triangle[: count - 1],
        )
