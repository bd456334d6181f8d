"""A good first basis for the simplex method on a large game, from cheap approximate steps."""

from functools import partial
from itertools import islice

import numpy as np
from numpy.linalg import norm

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.equilibria.linear.lapack import cholesky_pivots
from interplay.equilibria.matrix.primal_dual import primal_dual_steps
from interplay.equilibria.matrix.products import Products

STEPS_PER_ACTION = 0.22
FEWEST_STEPS = 100
CLOSE_ENOUGH = 1e-10
# Play has stalled if its second half leaves this share of the gap. A third is usual.
STALLED = 0.8
POWER_STEPS, DOMINANT = 2, 1.5
# The share of all directions that is sketched, and how many times its least one any may be.
SKETCH, TAME = 0.08, 6.0
# Averaging leaves a trace of every action ever played. Below this share of an even weight it goes.
TRACE = 0.01
# A direction this much smaller than the largest would make the first basis ill-conditioned.
RANK_CUTOFF = 1e-6


def estimate_strategies(A: Floats) -> tuple[Floats, Floats] | None:
    """Strategies near an equilibrium, or None: a poor guess is worse than none.

    Play is slow if a few directions dwarf the rest. If the equilibrium all but avoids those, it
    moves little when they are shrunk, so play is first tried on the game that results.
    """
    game = Products.dense(A)
    if _is_dominated(game):
        tamed, spans, cuts = interruptible(partial(_tamed, A), A.size * min(A.shape))
        if estimate := _self_play(Products.dense(tamed)):
            x, y = (_withdrawn(*side, cuts) for side in zip(estimate, spans, strict=True))
            if min(x.min(), y.min()) >= 0:
                return x, y
    return _self_play(game)


def _is_dominated(game: Products) -> bool:
    """Whether the power method soon finds a change of strategy that matters far more than most."""
    change, gains = np.random.default_rng(0).normal(size=game.shape[1]), []
    change -= change.mean()
    for product in (game.earn_roughly, game.concede_roughly) * POWER_STEPS:
        change = product(change / (norm(change) or 1))
        change -= change.mean()
        gains.append(norm(change))
    # A matrix of noise stretches nothing by more than 1 + √(n / m) times the usual.
    return bool(gains[-1] > DOMINANT * (1 + (game.shape[1] / game.shape[0]) ** 0.5) * gains[0])


def _self_play(game: Products) -> tuple[Floats, Floats] | None:
    """Where play stands after as many rounds as save pivots, or None if it has stalled."""
    rounds, gaps = max(FEWEST_STEPS, int(STEPS_PER_ACTION * min(game.shape))), []
    for position in islice(primal_dual_steps(game), rounds):
        gaps.append(position.gap)
        if gaps[-1] < CLOSE_ENOUGH:
            break
    else:
        if min(gaps) > STALLED * min(gaps[: rounds // 2]):
            return None
    x, y = (np.where(own > TRACE / len(own), own, 0.0) for own in (position.x, position.y))
    return x, y


def _tamed(A: Floats) -> tuple[Floats, tuple[Floats, Floats], Floats]:
    """A with its greatest singular values cut; their vectors, as rows; the share cut off each.

    They come from a random sketch (Halko, Martinsson and Tropp, 2011).
    """
    A = A / np.abs(A).max()
    A -= A.min()
    A += A.max()  # which puts the direction of a constant in the sketch
    span = np.random.default_rng(0).normal(size=(len(A), int(SKETCH * min(A.shape))))
    for side in (A.T, A):
        span = np.linalg.qr(side @ span).Q
    sketch, ones = span.T @ A, span.sum(axis=0)
    # No strategy can avoid that direction. Taking this constant off leaves none of it.
    value = 1 / np.linalg.lstsq(sketch, ones)[0].sum()
    A -= value
    left, sizes, right = np.linalg.svd(sketch - value * ones[:, None], full_matrices=False)
    cut = sizes > TAME * sizes[-2]  # the last went with the constant
    excess, left, right = sizes[cut] - TAME * sizes[-2], span @ left[:, cut], right[cut]
    A -= left * excess @ right
    return A, (left.T, right), excess / sizes[cut]


def _withdrawn(strategy: Floats, span: Floats, cuts: Floats) -> Floats:
    """Reweight, so that the directions at full size pay what they did when cut."""
    weighted = span * strategy
    amounts = np.linalg.lstsq(weighted @ span.T, cuts * weighted.sum(axis=1))[0]
    return np.asarray(strategy - amounts @ weighted)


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
