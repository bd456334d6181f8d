"""Blackwell's (1956) strategy, which steers a mean vector payoff toward a convex target."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, as_count
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.equilibria.linear.nonnegative import ROUNDING
from interplay.equilibria.matrix.simplex import solve_matrix
from interplay.no_regret.opponents import Opponent, as_moves
from interplay.no_regret.targets import MAX_NUMBERS, Orthant, Target, length
from interplay.no_regret.vector_game import VectorGame, checked_pair

# Shares of the reach D: a distance that counts as none, and a miss that disproves approachability.
ARRIVED, CLEAR_MISS = 1e-12, 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Approach(Result):
    """A run of Blackwell's strategy. Each array but the last has a row for every round.

    Attributes:
        times: 1, 2, ….
        strategies: What the player mixed.
        opponent: What the opponent mixed.
        average: The mean of the expected payoffs so far.
        distance: From `average` to the target.
        bound: ``D / √t``, which `distance` cannot pass. It is NaN once there is a `witness`.
        witness: A mixture of the opponent's that proves the target not approachable, if play came
            upon one. None proves nothing.
    """

    times: Ints
    strategies: Floats
    opponent: Floats
    average: Floats
    distance: Floats
    bound: Floats
    witness: Floats | None

    def _summary(self) -> Summary:
        rounds = len(self.times)
        shown = np.unique(np.geomspace(1, rounds, 5).round().astype(int)) - 1
        rows = ([t + 1, self.distance[t], self.bound[t]] for t in shown)
        notes = [] if self.witness is None else ["The target is not approachable: see .witness."]
        title = f"Blackwell's strategy: distance {self.distance[-1]:.3g} after round {rounds:,}"
        return Summary(title, ["round", "distance", "bound"], rows, notes)


def approach(
    game: VectorGame | ArrayLike,
    target: Target,
    opponent: Opponent = "adversary",
    *,
    rounds: int = 1000,
    progress: Progress = False,
) -> Approach:
    """Play Blackwell's strategy: be minimax in the direction from the target to the mean payoff.

    While the mean is in the target, play is even. Payoffs are expected ones, so nothing is random.

    Args:
        game: A `VectorGame`, or its payoffs.
        target: One of `targets`.
        opponent: ``"adversary"`` sees each strategy, and takes the action that leaves the mean
            farthest from the target. Otherwise give a move, which is an action or a mixture in
            floats; a sequence of moves, which repeats; an iterator of moves; or a function of the
            round, counted from 0, and the player's strategy.
        rounds: How many to play.
        progress: Counts rounds.
    """
    game, rounds = checked_pair(game, target), as_count(rounds, "rounds")
    payoffs = game.payoffs
    m, n, dimensions = payoffs.shape
    check_limit(rounds * (m + n + dimensions), MAX_NUMBERS, "numbers", "Play fewer rounds.")
    adversary = isinstance(opponent, str) and opponent == "adversary"
    moves = None if adversary else as_moves(opponent, n)
    strategies, mixtures, average = (np.zeros((rounds, size)) for size in payoffs.shape)
    times, distance = np.arange(1, rounds + 1), np.zeros(rounds)
    reach = _reach(payoffs, target)
    bound, witness = reach / np.sqrt(times), None
    noise = ARRIVED * reach + ROUNDING * float(max(payoffs.max(), -payoffs.min()))
    mean = nearest = np.zeros(dimensions)
    by_action, even = payoffs.reshape(m, -1), np.full(m, 1 / m)
    with track(progress, "Playing") as report:
        for t in range(rounds):
            strategy = even
            if t and distance[t - 1] > noise:
                direction = (mean - nearest) / distance[t - 1]
                strategy, miss, counter = _steer(game, direction, nearest)
                # The direction is a difference of near points, so rounding tilts it.
                if witness is None and miss > reach * (CLEAR_MISS + noise / distance[t - 1]):
                    witness, bound[t:] = counter, np.nan
            outcomes = mean + ((strategy @ by_action).reshape(n, -1) - mean) / (t + 1)
            if moves is None:
                away = target.distances(outcomes)
                mixtures[t, (away >= away.max() - noise).argmax()] = 1.0
            else:
                mixtures[t] = moves(t, strategy)
            strategies[t] = strategy
            mean = average[t] = mixtures[t] @ outcomes
            nearest = target.project(mean)
            distance[t] = length(mean - nearest)
            report(t + 1, rounds)
    return Approach(times, strategies, mixtures, average, distance, bound, witness)


def _steer(
    game: VectorGame, direction: Floats, nearest: Floats
) -> tuple[Floats, float, Floats | None]:
    """A strategy, how far past `nearest` the opponent can push its payoff, and by what mixture."""
    if game.of_regrets and direction.min() >= 0 and direction @ nearest >= 0:
        # Regret matching holds every push to zero. A minimax strategy need not be the same one.
        return direction / direction.sum(), 0.0, None
    payoffs = game.payoffs
    solution = solve_matrix(interruptible(lambda: (nearest - payoffs) @ direction, payoffs.size))
    return solution.x, -solution.value, solution.y


def _reach(payoffs: Floats, target: Target) -> float:
    """A D for which ``t² dₜ² ≤ (t − 1)² dₜ₋₁² + D²``, where d is the distance to the target.

    Any bound on ``‖payoff − P(mean)‖`` will do, and the projection P brings no two points farther
    apart. For an orthant, so will a bound on ``‖payoff − corner‖``.
    """
    points = payoffs.reshape(-1, payoffs.shape[2])

    def radius(centre: Floats) -> float:
        return interruptible(lambda: float(length(points - centre).max()), 5 * points.size)

    middle = interruptible(lambda: (points.min(axis=0) + points.max(axis=0)) / 2, 20 * points.size)
    reach = radius(middle) + radius(target.project(middle))
    return min(reach, radius(target.corner)) if isinstance(target, Orthant) else reach
