"""A proof in one pass that costs are convex, and that there is just one equilibrium.

If ``J x = 0``, take the player i whose part of x is longest. By ``|ab| ≤ (a² + b²) / 2`` their own
block P has ``x_i'P x_i ≤ x_i' diag(d) x_i``, where 2d is the absolute sum of each row outside P,
plus the largest absolute column sum of each other block ``J_ij``. So J is regular if every
``P - diag d`` is positive definite. This is a form of block diagonal dominance, and a failure
proves nothing.
"""

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_rows import Rows, entry, place, row, rows_of

_WIDEST = 48  # larger blocks are better left to LAPACK
# The share of each diagonal entry that must be to spare, which is far more than rounding.
_MARGIN = 1e-7
_LEAST_PIVOT = 1e-290


def proven(game: QuadraticGame) -> tuple[bool, bool]:
    """Whether every cost is shown to be strictly convex, and whether J is shown to be regular."""
    return interruptible(lambda: _proven(game), 20 * game.jacobian.size)


def _proven(game: QuadraticGame) -> tuple[bool, bool]:
    widest, rows, bounds = max(game.sizes), rows_of(game.jacobian), game.bounds
    room, (pulls, sums, peaks) = np.empty((_WIDEST, _WIDEST)), np.zeros((3, game.dimension))
    if widest > _WIDEST or not _definite(rows, bounds, pulls, room):
        return False, False
    hopeful = _find_pulls(rows, bounds, game.owners, pulls, sums, peaks)
    return True, hopeful and _definite(rows, bounds, pulls, room)


@kernel(_nrt=False)
def _find_pulls(
    rows: Rows, bounds: Ints, owners: Ints, pulls: Floats, sums: Floats, peaks: Floats
) -> bool:
    """Find d, or stop where it passes the diagonal. `sums` and `peaks` are zeros to work in."""
    for player in range(len(bounds) - 1):
        low, high, shared = bounds[player], bounds[player + 1], 0.0
        for i in range(low, high):
            (columns, values), total = row(rows, i), 0.0
            for k in range(len(values)):
                j = columns[k]
                other = np.uint64(owners[j])
                size = 0.0 if owners[j] == player else abs(values[k])
                total, sums[j] = total + size, sums[j] + size
                peak = max(peaks[other], sums[j])
                shared, peaks[other] = shared + (peak - peaks[other]), peak
            pulls[i] = total / 2
        for i in range(low, high):
            pulls[i] += shared / 2
            if not pulls[i] < entry(rows, i, i):
                return False
            for j in row(rows, i)[0]:
                sums[j] = peaks[np.uint64(owners[j])] = 0.0
    return True


@kernel(_nrt=False)
def _definite(rows: Rows, bounds: Ints, pulls: Floats, factor: Floats) -> bool:
    """Whether every own block, with `pulls` taken from its diagonal, has a Cholesky factor."""
    for player in range(len(bounds) - 1):
        low = bounds[player]
        for i in range(bounds[player + 1] - low):
            columns, values = row(rows, low + i)
            for j in range(i + 1):
                factor[i, j] = 0.0
            for k in range(place(columns, low), place(columns, low + i + 1)):
                factor[i, columns[k] - low] = values[k]
            factor[i, i] = (1 - _MARGIN) * factor[i, i] - pulls[low + i]
            for j in range(i + 1):
                rest = factor[i, j]
                for k in range(j):
                    rest -= factor[i, k] * factor[j, k]
                factor[i, j] = rest / factor[j, j] if j < i else np.sqrt(rest)
            if not factor[i, i] ** 2 > _LEAST_PIVOT:
                return False
    return True
