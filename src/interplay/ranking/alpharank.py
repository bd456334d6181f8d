"""α-rank: the share of time that evolution spends on each agent or profile.

Omidshafiei et al., "α-Rank: Multi-Agent Evaluation by Evolution" (2019).
"""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, as_floats
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import stoppable
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Result, Summary
from interplay.games.normal_form import Game, Names
from interplay.ranking.fixation import fixation_chain, stand_in_chain
from interplay.ranking.response_graph import (
    count_moves,
    invasions,
    moves_in_the_limit,
    moves_of,
    response_graph,
    state_names,
)
from interplay.ranking.stationary.chain import TIE, Chain, Weights
from interplay.ranking.stationary.solve import solve

__all__ = [
    "AlphaRank",
    "AlphaSweep",
    "alpha_sweep",
    "alpharank",
    "alpharank_log_mass",
    "as_alpha",
    "as_population",
    "response_graph",
]

MAX_POPULATION = 10**18
MAX_SWEPT = 400_000_000
SWEEP_STEPS_PER_DECADE = 4
SWEEP_MAX_DECADES = 10


@dataclass(frozen=True, eq=False, repr=False)
class AlphaRank(Result):
    """The stationary distribution of α-rank. Arrays are shaped like ``game.sizes``.

    Attributes:
        actions: The names of each population's actions.
        mass: The share of time spent on each agent or profile.
        log_mass: Its natural logarithm, right even where `mass` underflows to zero. At α = ∞ it
            is minus infinity wherever the mass vanishes in the limit.
        order: Indices into `names` and ``mass.ravel()``, best first. At α = ∞ this is the order
            that all large α share, losers included.
        resistance: At α = ∞, how fast each mass vanishes: like
            ``exp(-(population - 1) · α · resistance)``. Otherwise None.
        alpha: The selection intensity; infinite for the ε stand-in.
        population: The size of each population.
        epsilon: The ε of the stand-in, or None.
        error: A bound on the error of every entry of `log_mass`, and so on the relative error of
            `mass`, beyond what rounding the payoffs in their last digits would cause.
        method: ``"elimination"``, ``"potential"`` or ``"sparse"``.
    """

    actions: tuple[Names, ...]
    mass: Floats
    log_mass: Floats
    order: Ints
    resistance: Floats | None
    alpha: float
    population: int
    epsilon: float | None
    error: float
    method: str

    @property
    def names(self) -> Names:
        """The name of each agent, or of each profile in row-major order."""
        return state_names(self.actions)

    @property
    def marginals(self) -> tuple[Floats, ...]:
        """The mass on each action of each population."""
        axes = set(range(self.mass.ndim))
        return tuple(self.mass.sum(axis=tuple(axes - {axis})) for axis in sorted(axes))

    def _summary(self) -> Summary:
        title = f"α-rank at α = {self.alpha:g}, population {self.population:,}"
        if self.epsilon is not None:
            title = f"α-rank with the stand-in ε = {self.epsilon:g}"
        label, detail = "log mass", self.log_mass
        if self.resistance is not None:
            label, detail = "resistance", self.resistance
        rows = ([_name(self.actions, i), self.mass.flat[i], detail.flat[i]] for i in self.order)
        return Summary(title, [_noun(self.actions), "mass", label], rows)


@dataclass(frozen=True, eq=False, repr=False)
class AlphaSweep(Result):
    """α-rank at several selection intensities.

    Attributes:
        actions: The names of each population's actions.
        alphas: The intensities.
        mass: Shape ``(len(alphas), *game.sizes)``.
        log_mass: Its natural logarithm, as in `AlphaRank`.
        population: The size of each population.
        error: The largest `AlphaRank.error` among them.
    """

    actions: tuple[Names, ...]
    alphas: Floats
    mass: Floats
    log_mass: Floats
    population: int
    error: float

    @property
    def names(self) -> Names:
        """The name of each agent, or of each profile in row-major order."""
        return state_names(self.actions)

    def _summary(self) -> Summary:
        size = counted(self.mass[0].size, _noun(self.actions))
        title = f"α-rank of {size} at {counted(len(self.alphas), 'value')} of α"
        shown = np.unique(np.linspace(0, len(self.alphas) - 1, 12).round().astype(int))
        rows = (
            [f"{alpha:.3g}", _name(self.actions, int(mass.argmax())), mass.max()]
            for alpha, mass in zip(self.alphas[shown], self.mass[shown], strict=True)
        )
        return Summary(title, ["α", "leader", "mass"], rows)


def alpharank(
    game: Game,
    alpha: float = 100,
    population: int = 50,
    *,
    epsilon: float | None = None,
    progress: Progress = False,
) -> AlphaRank:
    """Rank the agents of a one-population game, or the pure profiles of any other.

    Mutants arise one at a time, and one that gains d takes over its population with probability
    ``(1 - exp(-αd)) / (1 - exp(-population · αd))``. Payoffs are taken as they are, so α is in
    units of one over payoff.

    Args:
        game: `Game.symmetric` ranks agents; any other game has a population for each player.
        alpha: The selection intensity, from 0 to ``math.inf``, which gives the true limit.
        population: The number of individuals in each population.
        epsilon: Use the common stand-in for infinite α instead, in which a gain, a tie and a loss
            take over with probability 1 - ε, ½ and ε. It ignores `alpha` and `population`, and
            can differ from the limit when there are ties or several sinks.
        progress: True for a bar, or a function of ``(done, total)``.

    Raises:
        SolverError: The error of a large game's answer could not be bounded by 10⁻⁶.
    """
    moves = count_moves(game)
    alpha, population = as_alpha(alpha), as_population(population)
    if isinstance(epsilon, numbers.Real) and 0 < float(epsilon) <= 0.5:
        alpha, epsilon = math.inf, float(epsilon)
    elif epsilon is not None:
        raise InputError(f"epsilon must be above 0 and at most 0.5, such as 0.01, not {epsilon!r}.")
    with track(progress, "α-rank") as report:
        return stoppable(lambda: _ranked(game, alpha, population, epsilon, report), moves)


def _ranked(
    game: Game, alpha: float, population: int, epsilon: float | None, report: Report
) -> AlphaRank:
    unit = 1.0
    if epsilon is not None:
        chain = stand_in_chain(moves_of(game, round_ties=True), epsilon)
    elif alpha == math.inf:
        moves, unit = moves_in_the_limit(game)
        chain = fixation_chain(moves, alpha, float(population))
    else:
        chain = fixation_chain(moves_of(game, round_ties=False), alpha, float(population))
    weights, error, method = solve(chain, report)
    log_mass = _log_mass(chain, weights)
    resistance = unit * _resistance(chain, weights) if chain.beta == math.inf else None
    keys = (-log_mass,) if resistance is None else (-weights.log, resistance)
    return AlphaRank(
        actions=game.actions[: len(game.sizes)],
        mass=np.exp(log_mass).reshape(game.sizes),
        log_mass=log_mass.reshape(game.sizes),
        order=np.lexsort(keys),
        resistance=None if resistance is None else resistance.reshape(game.sizes),
        alpha=alpha,
        population=population,
        epsilon=epsilon,
        error=error,
        method=method,
    )


def alpharank_log_mass(payoffs: Floats, alpha: float = 100, population: int = 50) -> Floats:
    """``alpharank(Game.symmetric(payoffs), alpha, population).log_mass``, for inner loops.

    Nothing is checked: `payoffs` must be a square array of finite numbers.
    """
    moves = invasions(payoffs, payoffs.T, round_ties=alpha == math.inf)
    chain = fixation_chain(moves, float(alpha), float(population))
    return _log_mass(chain, solve(chain, lambda done, total: None).weights)


def alpha_sweep(
    game: Game, alphas: ArrayLike | None = None, population: int = 50, *, progress: Progress = False
) -> AlphaSweep:
    """α-rank at each of `alphas`, to show how much the ranking depends on α.

    The default grid is geometric and follows the payoffs: from where even the largest gain is
    nearly neutral to where all but the smallest hundredth of the gains are decisive.
    """
    moves, population = count_moves(game), as_population(population)
    if alphas is None:
        alphas = stoppable(lambda: _default_alphas(game, population), moves)
    grid = as_floats(alphas, "alphas")
    if grid.ndim != 1 or grid.size == 0:
        raise InputError("alphas must be a list of one or more numbers, such as [0.1, 1, 10].")
    for alpha in grid.tolist():
        as_alpha(alpha)
    check_limit(len(grid) * math.prod(game.sizes), MAX_SWEPT, "masses", "Give fewer alphas.")
    log_mass, error = np.empty((len(grid), *game.sizes)), 0.0
    with track(progress, "α sweep") as report:
        for step, alpha in enumerate(grid):
            result = alpharank(game, alpha, population)
            log_mass[step], error = result.log_mass, max(error, result.error)
            report(step + 1, len(grid))
    mass = stoppable(lambda: np.exp(log_mass), log_mass.size)
    return AlphaSweep(result.actions, grid, mass, log_mass, population, error)


def _default_alphas(game: Game, population: int) -> Floats:
    gain = moves_of(game, round_ties=True).gain
    gains = gain[gain > 0] if gain.any() else np.ones(1)
    largest = max(float(gains.max()), 1e-290)
    small = max(float(np.quantile(gains, 0.01, method="lower")), 1e-290)
    decades = min(math.log10(largest) - math.log10(small), SWEEP_MAX_DECADES)
    low, high = 0.1 / population, 10 ** (1 + decades)
    steps = round(SWEEP_STEPS_PER_DECADE * math.log10(high / low))
    return np.geomspace(low, high, steps + 1) / largest


def _log_mass(chain: Chain, weights: Weights) -> Floats:
    if chain.beta == math.inf:
        log = np.where(_resistance(chain, weights) == 0, weights.log, -np.inf)
    else:
        with np.errstate(over="ignore"):
            log = weights.log - chain.beta * (weights.cost - weights.cost.min())
    # Summing the others apart keeps the leader's distance from 1, however small it is.
    leader = log.argmax()
    log -= log[leader]
    others = np.exp(log)
    others[leader] = 0
    return log - math.log1p(others.sum())


def _resistance(chain: Chain, weights: Weights) -> Floats:
    """Costs above the least, with those that differ only by rounding made equal."""
    levels, level = np.unique(weights.cost, return_inverse=True)
    distinct = np.append(True, np.diff(levels) > chain.slack + TIE * np.abs(levels[1:]))
    merged: Floats = levels[distinct][distinct.cumsum() - 1]
    return merged[level] - merged[:1]


def as_alpha(alpha: Any) -> float:
    """A checked selection intensity."""
    if not (isinstance(alpha, numbers.Real) and float(alpha) >= 0):
        raise InputError(f"alpha must be a number from 0 to infinity, not {alpha!r}.")
    return float(alpha)


def as_population(population: Any) -> int:
    """A checked size of population."""
    size: Any = population if isinstance(population, numbers.Real) else 0
    if not (2 <= size <= MAX_POPULATION and size == int(size)):
        raise InputError(
            f"population must be a whole number from 2 to {MAX_POPULATION:.0e}, not {population!r}."
        )
    return int(size)


def _name(actions: tuple[Names, ...], state: int) -> str:
    profile = np.unravel_index(state, tuple(map(len, actions)))
    return ", ".join(names[action] for names, action in zip(actions, profile, strict=True))


def _noun(actions: tuple[Names, ...]) -> str:
    return "agent" if len(actions) == 1 else "profile"
