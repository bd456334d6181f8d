"""Decide whether every mixed q has a reply p with ``Σ pᵢ M[i, k, j] qⱼ ≤ 0`` for every k.

The question is not convex in q, so corners do not settle it. But the mixtures that one reply
answers are a polytope. The search answers the centre of a cell, cuts away all that this reply
answers too, and goes on with the pieces, until none is left or a centre has no reply.
"""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats
from interplay.equilibria.matrix.simplex import solve_matrix
from interplay.no_regret.cells import Cell

GAME_WORK, SPLIT_WORK = 50_000, 30_000


class Step(NamedTuple):
    """What a search has just done.

    Attributes:
        work: Its cost, in about nanoseconds, from sizes alone so that verdicts can be repeated.
        candidate: Weights on k and a mixture, if it found a pair that may be a witness.
    """

    work: int
    candidate: tuple[Floats, Floats] | None = None


class Reply(NamedTuple):
    """The best p against a mixture, the excess that it leaves, and the weights on k to prove it."""

    strategy: Floats
    excess: float
    weights: Floats
    step: Step


def cover(M: Floats, tol: float) -> Iterator[Step]:
    """Search for a witness. Stop reading at a candidate whose excess passes ``tol / 2``.

    If none does, the end proves that every mixture has a reply with an excess of at most `tol`.
    """
    m, faces, n = M.shape
    pieces, order = [Cell.whole(n)], itertools.count()
    waiting: list[tuple[float, int, Cell, Reply]] = []
    while pieces or waiting:
        for piece in pieces:
            yield (reply := reply_to(M, piece.corners.sum(axis=0) / len(piece.corners), tol)).step
            heapq.heappush(waiting, (-reply.excess, next(order), piece, reply))
        *_, cell, reply = heapq.heappop(waiting)  # the likeliest to hold a witness
        excesses = (reply.strategy @ M.reshape(m, -1)).reshape(faces, n)
        pieces = _unanswered(cell, excesses, max(reply.excess, 0.0), tol)
        sizes = [len(piece.corners) for piece in pieces]
        yield Step(
            M.size + sum(SPLIT_WORK + size * (10 * faces + 100 + 3 * size) for size in sizes)
        )
        if pieces and len(cell.corners) <= 2 * n:
            # A blend of the corners' replies settles flat targets, where each answers one mixture.
            replies = [reply_to(M, corner, tol) for corner in cell.corners]
            yield from (reply.step for reply in replies)
            strategies = np.array([reply.strategy for reply in replies])
            if coefficients(strategies, M @ cell.corners.T).max() <= 2 * tol:
                pieces = []


def reply_to(M: Floats, mixture: Floats, tol: float) -> Reply:
    """Solve the game of actions against faces that this mixture leaves."""
    game = -(M.reshape(-1, len(mixture)) @ mixture).reshape(len(M), -1)
    x, y, value, gap, *_ = solve_matrix(game, enough=tol / 16)
    work = GAME_WORK + M.size + game.size * (20 + 2 * np.count_nonzero(x))
    return Reply(x, gap - value, y, Step(int(work), (y, mixture) if value < 0 else None))


def coefficients(strategies: Floats, excesses: Floats) -> Floats:
    """Twice the Bernstein coefficients of a blend of replies, which bound its excess on a cell.

    Args:
        strategies: ``(corners, actions)``.
        excesses: ``(actions, faces, corners)``.
    """
    crossed = (strategies @ excesses.reshape(len(excesses), -1)).reshape(-1, *excesses.shape[1:])
    return np.asarray(crossed + crossed.T)


def _unanswered(cell: Cell, excesses: Floats, level: float, tol: float) -> list[Cell]:
    """Disjoint pieces, outside which no row of `excesses` gives a mixture more than `tol`."""
    pieces = []
    for _ in excesses:
        heights = excesses @ cell.corners.T
        if heights.max(initial=0) <= tol:  # rounding can leave a sliver with no corners at all
            break
        cell, outside = cell.split(heights[heights.argmax() // len(cell.corners)] - level)
        pieces.append(outside)
    return pieces
