"""Decide the question of `covering` with replies that vary linearly over simplices of mixtures.

Give each corner vₐ of a simplex weights pₐ ≥ 0 on the actions, and answer ``Σ λₐ vₐ`` in proportion
to ``Σ λₐ pₐ``. Each excess is then quadratic in λ, and negative if its Bernstein coefficients
``pₐ M[k] v_b + p_b M[k] vₐ`` all are. To choose the pₐ is a matrix game: corners × actions against
pairs of corners × faces. Its error falls with the square of the simplex's width, so few simplices
settle even a target at the very edge. Where it fails, the other side's strategy suggests a witness,
and where to split.
"""

import heapq
import itertools
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.equilibria.matrix.simplex import SLOP, solve_matrix
from interplay.no_regret.covering import Step, coefficients, reply_to

LEAST_SPLIT = 0.2  # of an edge, so that simplices shrink
ROUND_WORK = 300_000


class Simplex(NamedTuple):
    """Its corners, and the part of its game that is likely to matter.

    Attributes:
        corners: ``(n, n)`` mixtures.
        rows: ``(corners, actions)``.
        columns: ``(corners, faces, corners)``, with the first corner no later than the second.
    """

    corners: Floats
    rows: Bools
    columns: Bools


def blend(M: Floats, tol: float) -> Iterator[Step]:
    """Search as `covering.cover` does, and end with the same proof."""
    m, faces, n = M.shape
    rows, columns = np.zeros((n, m), bool), np.zeros((n, faces, n), bool)
    for a, corner in enumerate(pure := np.eye(n)):
        yield (reply := reply_to(M, corner, tol)).step
        rows[a], columns[a, :, a] = reply.strategy > 0, reply.weights > 0
    waiting, order = [(0.0, 0, Simplex(pure, rows, columns))], itertools.count(1)
    while waiting:
        *_, simplex = heapq.heappop(waiting)  # the likeliest to hold a witness
        if (failure := (yield from _obstacle(M, tol, simplex))) is None:
            continue
        excess, pulls, simplex = failure
        yield reply_to(M, pulls.sum(axis=1) @ simplex.corners, tol).step
        for half in _halves(simplex, pulls):
            heapq.heappush(waiting, (-excess, next(order), half))


def _obstacle(
    M: Floats, tol: float, simplex: Simplex
) -> Generator[Step, None, tuple[float, Floats, Simplex] | None]:
    """Solve a simplex's game on a few rows and columns, adding best replies until none gains.

    Returns:
        None if a blend answers the simplex. Otherwise the largest coefficient, the other side's
        ``(corners, faces)`` weights, and the simplex with the rows and columns that matter.
    """
    corners, rows, columns = simplex
    N, n = M @ corners.T - tol, len(corners)
    upper = np.tri(n, dtype=bool).T[:, None]
    while True:
        (c, i), (a, k, b) = np.nonzero(rows), np.nonzero(columns)
        # It is counted first, so that a game past all means is never begun.
        yield Step(ROUND_WORK + n * N.size + len(c) * len(a) * (20 + min(len(c), len(a)) * 2 // 3))
        own, used = c[:, None], N[i]
        game = -((own == a) * used[:, k, b] + (own == b) * used[:, k, a])
        p, y = np.zeros(rows.shape), np.zeros(columns.shape)
        # A rough answer will do, since the blend is checked before it counts.
        p[rows], y[columns], *_ = solve_matrix(np.ascontiguousarray(game), enough=np.inf)
        excesses = np.where(upper, coefficients(p, N), -np.inf)
        if excesses.max() < 0:
            return None
        y += y.T
        costs = y.reshape(n, -1) @ N.reshape(len(N), -1).T
        more_rows = ~rows & (costs < costs[rows].min() - SLOP)
        more_columns = ~columns & (excesses > excesses[columns].max() + SLOP)
        if not (more_rows.any() or more_columns.any()):
            rows, columns = (
                _least(costs, 1.5 * np.count_nonzero(p)),
                _least(-excesses, 2.0 * np.count_nonzero(p)),
            )
            kept = Simplex(corners, rows | (p > 0), (columns | (y > 0)) & upper)
            return excesses.max(), y.sum(axis=2) / 2, kept
        rows = rows | (more_rows & _least(np.where(rows, np.inf, costs), max(3 * n, len(c) / 3)))
        columns = columns | (
            more_columns & _least(np.where(columns, np.inf, -excesses), max(4 * n, len(a) / 3))
        )


def _least(values: Floats, count: float) -> Bools:
    """Marks this many of the least."""
    marks, count = np.zeros(values.shape, bool), min(int(count), values.size)
    marks.flat[np.argpartition(values, count - 1, axis=None)[:count]] = True
    return marks


def _halves(simplex: Simplex, pulls: Floats) -> Iterator[Simplex]:
    """Split a long edge whose ends weigh the faces differently, as no single witness would."""
    corners, rows, columns = simplex
    shares = pulls.sum(axis=1) + SLOP
    lengths, unlike = (
        np.linalg.norm(own[:, None] - own, axis=2) for own in (corners, pulls / shares[:, None])
    )
    scores = np.outer(shares, shares) * lengths * (unlike + SLOP)
    a, b = np.unravel_index(scores.argmax(), scores.shape)
    share = np.clip(shares[a] / (shares[a] + shares[b]), LEAST_SPLIT, 1 - LEAST_SPLIT)
    for end in a, b:
        half = Simplex(corners.copy(), rows.copy(), columns)
        half.corners[end] = share * corners[a] + (1 - share) * corners[b]
        half.rows[end] = rows[a] | rows[b]
        yield half
