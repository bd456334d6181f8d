"""How far a pair of strategies is from solving a matrix game, judged at the game's own scale."""

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.jit import kernel

# Playing an action that loses this share costs next to nothing if its weight is tiny. It is rated
# just bad enough that a better answer is looked for.
CLEAR_LOSS = 1e-6
CLEAR_LOSS_ERROR = 3e-13


@kernel
def payoff_offset(A: Floats) -> float:
    """The number nearest zero between the pure maximin and minimax payoffs.

    Subtracting it removes a constant that was added to every payoff. It is no larger than the
    game's value, so it rounds away nothing that the value could show.
    """
    m, n = A.shape
    column_best = np.empty(n)
    for j in range(n):
        column_best[j] = A[0, j]
    maximin, minimax = -np.inf, np.inf
    for i in range(m):
        worst = np.inf
        for j in range(n):
            worst = A[i, j] if A[i, j] < worst else worst
            column_best[j] = A[i, j] if A[i, j] > column_best[j] else column_best[j]
        maximin = worst if worst > maximin else maximin
    for j in range(n):
        minimax = column_best[j] if column_best[j] < minimax else minimax
    return maximin if maximin > 0.0 else minimax if minimax < 0.0 else 0.0


@kernel
def measure(A: Floats, shift: float, both: Floats, gains: Floats) -> tuple[float, float, float]:
    """Return the value, the duality gap and the relative error of ``both = (x, y)``.

    `gains` gets what each row, then each column, would gain by deviating, as a share of the
    terms that were summed to find that: ``((Ay)ᵢ − xᵀAy) / ((|A|y)ᵢ + xᵀ|A|y)`` for a row, with
    `shift` taken off A. The error is the largest share. Unlike the gap over the range of
    payoffs, it cannot be made to look small by one huge payoff that nobody plays. A played
    action that clearly loses counts too: the opponent must be missing a tiny weight.
    """
    m, n = A.shape
    sizes = np.empty(m + n)
    support = np.empty(n, np.int64)
    used = 0
    for j in range(n):
        gains[m + j] = sizes[m + j] = 0.0
        if both[m + j] != 0.0:
            support[used] = j
            used += 1
    value = value_size = 0.0
    for i in range(m):
        payoff = size = 0.0
        for k in range(used):
            term = (A[i, support[k]] - shift) * both[m + support[k]]
            payoff += term
            size += abs(term)
        gains[i], sizes[i] = payoff, size
        weight = both[i]
        if weight != 0.0:
            value += weight * payoff
            value_size += weight * size
            for j in range(n):
                term = (A[i, j] - shift) * weight
                gains[m + j] -= term
                sizes[m + j] += abs(term)
    row_gain = column_gain = error = 0.0
    for k in range(m + n):
        if k < m:
            gain = gains[k] - value
            row_gain = gain if gain > row_gain else row_gain
        else:
            gain = gains[k] + value
            column_gain = gain if gain > column_gain else column_gain
        gains[k] = gain / (0.5 * sizes[k] + 0.5 * value_size) * 0.5 if gain != 0.0 else 0.0
        error = gains[k] if gains[k] > error else error
        if both[k] != 0.0 and gains[k] < -CLEAR_LOSS and error < CLEAR_LOSS_ERROR:
            error = CLEAR_LOSS_ERROR
    if value != value:  # strategies read from a ruined tableau
        return value, np.inf, np.inf
    return value + shift, row_gain + column_gain, error
