"""How far a disturbance of one player can move another's cost. Decoupling does not protect it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.analysis.decoupling.channel import DENSE_SHARE, Channel
from interplay.analysis.decoupling.cost_terms import cost_terms
from interplay.analysis.decoupling.gain import read_horizon
from interplay.analysis.decoupling.play import Play
from interplay.core.arrays import Floats, as_finite
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.equilibria.linear.components import decomposed
from interplay.equilibria.quadratic import NoEquilibriumError, quadratic_equilibrium
from interplay.games.quadratic import QuadraticGame

MAX_DIRECTIONS = 3000


@dataclass(frozen=True, eq=False, repr=False)
class WorstCaseCost(Result):
    """The range of `target`'s cost under the disturbances of `source` of at most a given `norm`.

    Attributes:
        horizon: The step at which the cost is taken, or None for the long run.
        cost: Without a disturbance.
        change: `rise` or `fall`, whichever is larger in size.
        rise: The greatest change, at least 0.
        fall: The least change, at most 0.
        raising: A disturbance that causes `rise`: ``(horizon, size)``, or one constant ``(size,)``.
        lowering: One that causes `fall`.
    """

    source: str
    target: str
    norm: float
    horizon: int | None
    cost: float
    change: float
    rise: float
    fall: float
    raising: Floats
    lowering: Floats

    def _summary(self) -> Summary:
        kind = f"over {counted(self.horizon, 'step')}" if self.horizon else "held constant"
        return Summary(
            f"A disturbance of {self.source} of norm {self.norm:g}, {kind}, can raise the cost of "
            f"{self.target} from {self.cost:.6g} by {self.rise:.6g}, or lower it by "
            f"{abs(self.fall):.6g}."
        )


def worst_case_cost(
    game: QuadraticGame,
    step_size: ArrayLike,
    *,
    source: int | str,
    target: int | str,
    norm: float = 1.0,
    horizon: int | None = None,
    around: Any = None,
    alternating: bool = False,
    progress: Progress = False,
) -> WorstCaseCost:
    """The largest change of one player's cost that a disturbance of given norm can cause.

    The cost is quadratic in the disturbance, and need not be convex or concave. Its extremes over
    a ball are trust-region problems, which are solved globally.

    Args:
        game: The game.
        step_size: One step, or one for each player.
        source: The disturbed player, by name or index.
        target: The player who pays, who may be the source.
        norm: The largest Euclidean norm of the disturbance.
        horizon: The cost is that at this step, and the norm is that of the whole sequence of
            disturbances before it. With None, the disturbance is one constant vector, and the cost
            is that where play settles.
        around: The profile at which play would be without the disturbance; by default the
            equilibrium.
        alternating: The players move in turn.
        progress: True for a bar, or a function of ``(done, total)``.
    """
    play = Play.checked(game, step_size, alternating)
    i, j, steps = game.index(source), game.index(target), read_horizon(horizon)
    radius = as_finite(norm, "norm")
    if radius.ndim or radius < 0:
        raise InputError(f"norm must be one number, at least 0, not {norm!r}.")
    hessian, linear = interruptible(lambda: cost_terms(game, j), 50 * game.jacobian.size)
    felt = np.flatnonzero((np.diff(hessian.indptr) > 0) | (linear != 0))
    ways = min(len(felt), (steps or 1) * game.sizes[i])
    check_limit(ways, MAX_DIRECTIONS, "directions of change", "Shorten the horizon.")
    channel = Channel.between(play, play.coordinates(i), felt, not steps)
    profile = _base(game, around)
    cost = float(game.costs(profile)[j])
    with track(progress, "Seeking the worst case") as report:
        report(0, 3)
        if steps:
            reach = np.hstack(list(channel.impulse_response(steps)[::-1]))
        else:
            channel.require_stable()
            reach = channel.frequency_response(0).real
        report(1, 3)
        moves, gains, directions = decomposed(np.linalg.svd, reach, full_matrices=False)
        with np.errstate(over="ignore", invalid="ignore"):
            moves = moves * (gains * radius)
            work = (hessian.size + moves.size) * ways
            curvature = interruptible(lambda: _projected(hessian[felt][:, felt], moves), work)
            slope = (hessian @ profile + linear)[felt] @ moves
        if not (np.isfinite(curvature).all() and np.isfinite(slope).all()):
            raise InputError("The cost passes the range of floats. Use smaller steps, or fewer.")
        report(2, 3)
        curvatures, axes = decomposed(np.linalg.eigh, curvature)
        report(3, 3)
    (rise, up), (fall, down) = (_climb(sign * curvatures, sign * slope @ axes) for sign in (1, -1))
    shape = (steps, -1) if steps else (-1,)
    raising, lowering = ((radius * (axes @ y) @ directions).reshape(shape) for y in (up, down))
    names, change = (game.players[i], game.players[j]), rise if rise >= fall else -fall
    return WorstCaseCost(
        *names, float(radius), steps, cost, change, rise, 0.0 - fall, raising, lowering
    )


def _projected(hessian: Any, moves: Floats) -> Floats:
    full = hessian.size >= DENSE_SHARE * len(moves) ** 2
    return np.asarray(moves.T @ ((hessian.toarray() if full else hessian) @ moves))


def _base(game: QuadraticGame, around: Any) -> Floats:
    if around is None:
        try:
            return quadratic_equilibrium(game).profile
        except NoEquilibriumError as error:
            raise InputError(f"{error} Say with around= where play would be.") from None
    profile = game.stack(around, "around")
    if profile.ndim != 1:
        raise InputError(f"around must be one profile, but has shape {profile.shape}.")
    return profile


def _climb(curvatures: Floats, slopes: Floats) -> tuple[float, Floats]:
    """The maximum of ``slopes·y + ½ curvatures·y²`` in the unit ball, and where it is.

    It is at ``y = slopes / (λ - curvatures)``, for the least λ ≥ max(0, curvatures) that brings y
    into the ball. If y then falls short of the sphere while λ > 0, the top direction makes up
    the rest (Moré and Sorensen, 1983).
    """
    scale = max(np.abs(curvatures).max(initial=0), np.abs(slopes).max(initial=0))
    if not scale:
        return 0.0, np.zeros(len(slopes))
    top = int(curvatures.argmax())
    pull, gaps = slopes / scale, (max(curvatures[top], 0) - curvatures) / scale
    low, high = 1e-30, 1 + float(np.linalg.norm(pull))
    for _ in range(64):  # bisection of the logarithm
        middle = np.sqrt(low * high)
        low, high = (middle, high) if np.linalg.norm(pull / (gaps + middle)) > 1 else (low, middle)
    y = pull / (gaps + high)
    if curvatures[top] > 0:
        y[top] = np.copysign(np.sqrt(y[top] ** 2 + max(1 - y @ y, 0)), y[top])
    return float(slopes @ y + curvatures @ y**2 / 2), y
