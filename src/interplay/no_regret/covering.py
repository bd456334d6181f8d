"""Decide whether every mixed q has a reply p with ``Σ pᵢ M[i, k, j] qⱼ ≤ 0`` for every k.

The question is not convex in q, so corners do not settle it. But the mixtures that one reply
answers are a polytope. The search answers the centre of a cell, cuts away all that this reply
answers too, and goes on with the pieces, until none is left or a centre has no reply.
"""

import heapq
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import sparse
lazy from scipy.optimize import linprog

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.equilibria.matrix.simplex import solve_matrix

ON_CUT = 1e-14
MAX_CORNERS = 10_000
PAIRS_AT_ONCE = 256
# Most searches end before a linear programme would repay its import. Its size is in entries.
CELLS_BEFORE_PROGRAMME, MAX_PROGRAMME = 30, 200_000


class Reply(NamedTuple):
    """The best p against a mixture, the excess that it leaves, and the weights on k to prove it."""

    mixture: Floats
    strategy: Floats
    excess: float
    weights: Floats


class Cell(NamedTuple):
    """A polytope of mixtures: its corners, and for each corner the planes on which it lies."""

    corners: Floats
    planes: Bools


def cover(M: Floats, tol: float) -> Iterator[Reply]:
    """Yield the reply to each mixture tried. Stop reading at one whose excess passes ``tol / 2``.

    If none does, the end proves that every mixture has a reply with an excess of at most `tol`.
    """
    pure = np.eye(M.shape[2])
    pieces, order = [Cell(pure, pure == 0)], itertools.count()
    waiting: list[tuple[float, int, Cell, Reply]] = []
    for visited in itertools.count():
        if visited == CELLS_BEFORE_PROGRAMME and _linear_reply_exists(M, tol):
            return
        for piece in pieces:
            reply = _reply(M, piece.corners.mean(axis=0))
            yield reply
            heapq.heappush(waiting, (-reply.excess, next(order), piece, reply))
        if not waiting:
            return
        *_, cell, reply = heapq.heappop(waiting)  # the likeliest to hold a witness
        pieces = _unanswered(cell, np.tensordot(reply.strategy, M, 1), max(reply.excess, 0.0), tol)
        if pieces and len(cell.corners) <= 2 * len(pure):
            replies = [_reply(M, corner) for corner in cell.corners]
            yield from replies
            if _blend_answers(M, np.array([r.strategy for r in replies]), cell.corners, tol):
                pieces = []


def _reply(M: Floats, mixture: Floats) -> Reply:
    solution = solve_matrix(-(M @ mixture))
    return Reply(mixture, solution.x, -solution.value, solution.y)


def _blend_answers(M: Floats, strategies: Floats, corners: Floats, tol: float) -> bool:
    """Whether blending the corners' replies, as a mixture blends the corners, answers a whole cell.

    That settles flat targets, where each reply answers just one mixture. The excess is quadratic
    in the blend, and so at most its largest Bernstein coefficient.
    """
    crossed = np.tensordot(strategies, M, 1) @ corners.T
    return bool((crossed + crossed.T).max() <= 2 * tol)


def _linear_reply_exists(M: Floats, tol: float) -> bool:
    """Whether any replies to the pure mixtures blend into an answer to all, by a linear programme.

    Regret matching is such a blend, though its corners need not be best replies. A reply's weights
    may add up to more than 1, since dividing by the total only shrinks an excess.
    """
    m, faces, n = M.shape
    if M.size * n > MAX_PROGRAMME:
        return False
    each = sparse.eye_array(n)
    crossed = sparse.kron(each, M.T.reshape(n * faces, m), "csr")
    rows, (a, b) = np.arange(n * n * faces).reshape(n, n, faces), np.triu_indices(n)
    excesses = crossed[rows[a, b].ravel()] + crossed[rows[b, a].ravel()]
    system: Any = sparse.vstack([excesses, -sparse.kron(each, np.ones((1, m)))])
    limits = np.append(np.zeros(len(a) * faces), -np.ones(n))
    found = interruptible(lambda: linprog(np.ones(n * m), system, limits), 1e4 * system.size).x
    if found is None:
        return False
    strategies = np.maximum(found.reshape(n, m), 0.0)
    return _blend_answers(M, strategies / strategies.sum(axis=1).min(), np.eye(n), tol)


def _unanswered(cell: Cell, excesses: Floats, level: float, tol: float) -> list[Cell]:
    """Disjoint pieces, outside which no row of `excesses` gives a mixture more than `tol`."""
    pieces = []
    for _ in excesses:
        heights = excesses @ cell.corners.T
        worst = heights[heights.max(axis=1).argmax()]
        if worst.max() <= tol:
            break
        cell, outside = _split(cell, worst - level)
        pieces.append(outside)
    return pieces


def _split(cell: Cell, heights: Floats) -> tuple[Cell, Cell]:
    """The parts below and above a plane, by a step of the double description method."""
    corners, planes = cell
    below, above = np.flatnonzero(heights < -ON_CUT), np.flatnonzero(heights > ON_CUT)
    on = np.abs(heights) <= ON_CUT
    incidence = planes.astype(np.float32)
    low, high = np.nonzero(incidence[below] @ incidence[above].T >= corners.shape[1] - 2)
    low, high = below[low], above[high]
    shared = planes[low] & planes[high]
    # Two corners span an edge if no third lies on all the planes that they share.
    batches, off = np.array_split(shared, 1 + len(shared) // PAIRS_AT_ONCE), 1 - incidence.T
    edges = np.concatenate([(batch @ off == 0).sum(axis=1) == 2 for batch in batches])
    low, high = low[edges], high[edges]
    remedy = "Give the target fewer faces, or the opponent fewer actions."
    check_limit(len(corners) + len(low), MAX_CORNERS, "corners in a cell of the search", remedy)
    share = (heights[low] / (heights[low] - heights[high]))[:, None]
    cut = np.vstack([corners[on], (1 - share) * corners[low] + share * corners[high]])
    cut_planes = np.vstack([planes[on], shared[edges]])

    def part(side: Ints) -> Cell:
        on_cut = np.arange(len(side) + len(cut)) >= len(side)
        old_planes = np.vstack([planes[side], cut_planes])
        return Cell(np.vstack([corners[side], cut]), np.column_stack([old_planes, on_cut]))

    return part(below), part(above)
