"""A good first basis for the simplex method on a large game, from cheap approximate steps."""

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.equilibria.lapack import cholesky_pivots
from interplay.equilibria.primal_dual import nearest_strategy

STEPS_PER_ACTION = 0.4
FEWEST_STEPS = 100
POWER_STEPS = 8
# A direction this much smaller than the largest would make the first basis ill-conditioned.
RANK_CUTOFF = 1e-6


def estimate_strategies(A: Floats) -> tuple[Floats, Floats]:
    """Strategies near an equilibrium, by primal-dual hybrid gradient steps in single precision.

    Each step is reflected and drawn toward an anchor (Halpern's iteration), which damps the
    rotation that plain steps suffer from in a bilinear game. The anchor is moved ever less often.
    For a rough guess at the support, this is cheaper than `primal_dual_steps`.
    """
    m, n = A.shape
    # Row and column means act as fixed payoffs. Without them the matrix has a far smaller norm,
    # which allows longer steps.
    centred = A - A.mean()
    centred /= max(centred.max(), -centred.min()) or 1.0
    B = centred.astype(np.float32)
    row_mean, column_mean = B.mean(axis=1), B.mean(axis=0)
    B -= row_mean[:, None]
    B -= column_mean
    probe = np.random.default_rng(0).standard_normal(n, dtype=np.float32)
    for _ in range(POWER_STEPS):
        probe = (B @ (probe / (np.linalg.norm(probe) or 1.0))) @ B
    step = 0.9 / max(float(np.linalg.norm(probe)) ** 0.5, 1e-3)

    x_next, y_next = np.full(m, 1 / m, np.float32), np.full(n, 1 / n, np.float32)
    steps = max(FEWEST_STEPS, int(STEPS_PER_ACTION * min(m, n)))
    for length in (steps // 8, steps // 4, steps - steps // 8 - steps // 4):
        x, y = x_anchor, y_anchor = x_next, y_next
        for k in range(length):
            x_next = nearest_strategy(x + step * (B @ y + row_mean))
            x_reflected = 2 * x_next - x
            y_next = nearest_strategy(y - step * (x_reflected @ B + column_mean))
            x = x_reflected + (x_anchor - x_reflected) / (k + 2)
            y_reflected = 2 * y_next - y
            y = y_reflected + (y_anchor - y_reflected) / (k + 2)
    return x_next.astype(np.float64), y_next.astype(np.float64)


def choose_basis(K: Floats, x: Floats, y: Floats) -> tuple[Ints, Ints]:
    """Equally many rows and columns, heavy under x and y, on which the bordered K is regular."""
    rows, columns = np.flatnonzero(x), np.flatnonzero(y)
    row, column = x.argmax(), y.argmax()
    rows, columns = rows[rows != row], columns[columns != column]
    # Eliminate the border against the heaviest row and column; what remains must be regular.
    block = K[np.ix_(np.append(rows, row), np.append(columns, column))]
    block = block[:-1] - np.outer(K[rows, -1] / K[row, -1], block[-1])
    block = block[:, :-1] - np.outer(block[:, -1], K[-1, columns] / K[-1, column])
    block *= np.outer(x[rows], y[columns]) ** 0.25
    kept_rows = _independent_rows(block)
    kept_columns = _independent_rows(block[kept_rows].T)[: len(kept_rows)]
    while len(kept_rows) != len(kept_columns):
        block_rows = _independent_rows(block[np.ix_(kept_rows, kept_columns)])
        kept_rows = kept_rows[block_rows[: len(kept_columns)]]
        block_columns = _independent_rows(block[np.ix_(kept_rows, kept_columns)].T)
        kept_columns = kept_columns[block_columns[: len(kept_rows)]]
    return np.append(rows[kept_rows], row), np.append(columns[kept_columns], column)


def _independent_rows(block: Floats) -> Ints:
    """A largest well-conditioned set of rows, by pivoted Cholesky on their inner products."""
    if not block.any():
        return np.empty(0, np.int64)
    gram = interruptible(lambda: block @ block.T, block.size * len(block))
    return cholesky_pivots(gram, RANK_CUTOFF**2 * gram.max())[: block.shape[1]]
