"""Decide whether a player can force the mean vector payoff into a polytope."""

import heapq
import itertools
import numbers
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats
from interplay.core.errors import InputError, LimitError
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Result, Summary
from interplay.equilibria.linear.nonnegative import ROUNDING
from interplay.no_regret.blending import blend
from interplay.no_regret.covering import cover
from interplay.no_regret.targets import Target, length
from interplay.no_regret.vector_game import VectorGame, checked_pair

MAX_SIDE = 10  # of the opponent's actions or of the faces, whichever are fewer
MAX_EXCESSES = 10**6
MAX_WORK = 8 * 10**9  # in the units of `covering.Step`
FINEST_TOL = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Approachability(Result):
    """Whether a target is approachable, which is also its truth value. If not, the proof.

    Attributes:
        approachable: The verdict. If it is true, the other attributes are None.
        witness: A mixture with which the opponent keeps the mean payoff away from the target.
        normal: With `offset`, a half-space ``normal @ z <= offset`` that holds the target.
        offset: See `normal`, which has length 1.
        distance: How far outside that half-space every action's payoff against `witness` is.
    """

    approachable: bool
    witness: Floats | None = None
    normal: Floats | None = None
    offset: float | None = None
    distance: float | None = None

    def __bool__(self) -> bool:
        return self.approachable

    def _summary(self) -> Summary:
        if self.witness is None:
            return Summary("Approachable: every mixture of the opponent has a reply in the target")
        title = f"Not approachable: this mixture keeps the payoff at least {self.distance:.3g} away"
        rows = ([action, share] for action, share in enumerate(self.witness) if share)
        return Summary(title, ["opponent's action", "probability"], rows)


def approachable(
    game: VectorGame | ArrayLike, target: Target, *, tol: float = 1e-9, progress: Progress = False
) -> Approachability:
    """Decide Blackwell's condition: every *mixed* q has a p whose payoff is in the target.

    Args:
        game: A `VectorGame`, or its payoffs.
        target: An `Orthant`, a `Box` or a `Polytope`.
        tol: A yes means that no face is missed by more than this share of the payoffs' largest
            distance from that face. A no comes with a witness, and needs no tolerance.
        progress: Counts the steps of the search.

    Raises:
        LimitError: The search, which is exponential at worst, is too large.
    """
    game = checked_pair(game, target)
    payoffs = game.payoffs
    if not (isinstance(tol, numbers.Real) and FINEST_TOL <= tol < 1):
        raise InputError(f"tol must be from {FINEST_TOL:g} to below 1, not {tol!r}.")
    m, n, dimensions = payoffs.shape
    normals, offsets = target.halfspaces(dimensions)
    if game.of_regrets and (normals >= 0).all() and (offsets >= 0).all():
        return Approachability(True)  # a best reply leaves no regret positive
    check_limit(m * n * len(offsets), MAX_EXCESSES, "pairs of actions × faces")
    excess = payoffs @ normals.T - offsets
    excess[np.abs(excess) <= ROUNDING * (np.abs(payoffs) @ np.abs(normals.T) + np.abs(offsets))] = 0
    crossed = excess.max(axis=(0, 1)) > 0
    if not crossed.any() or (excess.max(axis=(1, 2)) <= 0).any():
        return Approachability(True)
    M, normals, offsets = excess[..., crossed].swapaxes(1, 2), normals[crossed], offsets[crossed]
    check_limit(
        min(M.shape[1:]),
        MAX_SIDE,
        "opponent's actions and at least as many faces",
        "approach(game, target) has no such limit, and may find a witness.",
    )
    # Positive factors on faces and on either side's actions change no sign. Evening them out stops
    # a unit or one huge payoff from hiding the rest under the tolerance.
    face_sizes = np.abs(M).max(axis=(0, 2))
    M = M / face_sizes[:, None]
    M /= np.abs(M).max(axis=(1, 2), keepdims=True)
    action_sizes = np.abs(M).max(axis=(0, 1))
    action_sizes[action_sizes == 0] = 1.0
    with track(progress, "Searching") as report:
        found = _search(M / action_sizes, float(tol), report)
    if found is None:
        return Approachability(True)
    weights, witness = found[0] / face_sizes, found[1] / action_sizes
    witness /= witness.sum()
    weights /= length(weights @ normals)
    normal, offset = weights @ normals, float(weights @ offsets)
    distance = float((excess[..., crossed] @ weights @ witness).min())
    return Approachability(False, witness, normal, offset, distance)


def _search(M: Floats, tol: float, report: Report) -> tuple[Floats, Floats] | None:
    """Weights w on faces and a mixture q with ``wᵀ M[i] q > 0`` for every action i, if any exist.

    The two play the same part, so either simplex can be covered, and one is often far easier than
    the other. Blends are by far the quicker way as a rule, but only cuts can follow a kink in the
    replies exactly. The searches share the work evenly, and the first to end decides.
    """
    sides = [(order, np.ascontiguousarray(T)) for order, T in ((1, M), (-1, M.swapaxes(1, 2)))]
    ways = itertools.product(
        (cover, blend), (side for side in sides if side[1].shape[2] <= MAX_SIDE)
    )
    searches = [(0, rank, order, way(T, tol)) for rank, (way, (order, T)) in enumerate(ways)]
    share, steps = MAX_WORK / len(searches), itertools.count()
    while searches:
        spent, rank, order, search = heapq.heappop(searches)
        try:
            work, candidate = next(search)
        except StopIteration:
            return None
        except LimitError:  # a cell has too many corners to cut, but blends go on
            continue
        if candidate:
            weights, mixture = candidate[::order]
            if (M @ mixture @ weights).min() > tol / 4:
                return weights, mixture
        if spent + work <= share:
            heapq.heappush(searches, (spent + work, rank, order, search))
        report(next(steps), None)
    raise LimitError(
        "The target is undecided at the limit of the search. No witness was found. Raise tol, or "
        "widen the target a little."
    )
