"""A good first basis for the simplex method on a large game, from cheap approximate steps."""

from itertools import islice

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.equilibria.lapack import cholesky_pivots
from interplay.equilibria.primal_dual import primal_dual_steps
from interplay.equilibria.products import Products

STEPS_PER_ACTION = 0.22
FEWEST_STEPS = 100
CLOSE_ENOUGH = 1e-10
# Play has stalled if its second half leaves this share of the gap. A third is usual.
STALLED = 0.8
# Averaging leaves a trace of every action ever played. Below this share of an even weight it goes.
TRACE = 0.01
# A direction this much smaller than the largest would make the first basis ill-conditioned.
RANK_CUTOFF = 1e-6


def estimate_strategies(A: Floats) -> tuple[Floats, Floats] | None:
    """Strategies near an equilibrium, after as many rounds of self-play as save pivots.

    Play stalls if a few directions dwarf the rest. Its guess is then worse than none.
    """
    rounds, gaps = max(FEWEST_STEPS, int(STEPS_PER_ACTION * min(A.shape))), []
    for position in islice(primal_dual_steps(Products.dense(A)), rounds):
        gaps.append(position.gap)
        if gaps[-1] < CLOSE_ENOUGH:
            break
    else:
        if min(gaps) > STALLED * min(gaps[: rounds // 2]):
            return None
    x, y = (np.where(own > TRACE / len(own), own, 0.0) for own in (position.x, position.y))
    return x, y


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
