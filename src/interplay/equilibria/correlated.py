"""Correlated and coarse correlated equilibria, for any number of players."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.core.arrays import Floats, as_finite
from interplay.core.errors import InputError, SolverError
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Result, Summary
from interplay.equilibria.linear.integer_tables import to_floats
from interplay.equilibria.one_nash import one_equilibrium
from interplay.equilibria.programmes.exact_programme import exact_distribution
from interplay.equilibria.programmes.incentives import Incentives
from interplay.equilibria.programmes.precise_entropy import MOST_PRECISE_CELLS, precise_distribution
from interplay.equilibria.programmes.precise_programme import (
    MOST_FIXED_CELLS,
    fixed_point_distribution,
)
from interplay.equilibria.programmes.programme import best_distribution
from interplay.equilibria.responses import (
    by_action,
    joint_gap,
    require_game,
    tied_payoffs,
)
from interplay.games.normal_form import Game, Names

# Profiles times the actions that the players could switch to.
MAX_INCENTIVES = 30_000_000
# With no more entries than this, zeros included, the constraints are not worth leaving implicit,
# and can be pivoted on exactly.
SMALL_MATRIX = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class CorrelatedEquilibrium(Result):
    """A lottery over pure profiles whose recommendations everyone does best to follow.

    Attributes:
        joint: The probability of each profile, with the shape of the game.
        payoffs: The expected payoff of each player.
        gap: The `ce_gap` of `joint`, or if `coarse` its `cce_gap`, in payoff units.
        coarse: Whether players decide to follow before they hear the recommendation.
        actions: The names of each player's actions.
        players: The names of the players.
    """

    joint: Floats
    payoffs: Floats
    gap: float
    coarse: bool
    actions: tuple[Names, ...]
    players: Names

    @property
    def welfare(self) -> float:
        """The sum of the players' expected payoffs."""
        return float(self.payoffs.sum())

    @property
    def marginals(self) -> tuple[Floats, ...]:
        """How often each player is told to play each action."""
        axes = range(self.joint.ndim)
        return tuple(self.joint.sum(axis=tuple(q for q in axes if q != p)) for p in axes)

    def _summary(self) -> Summary:
        order = np.argsort(-self.joint, axis=None, kind="stable")[: np.count_nonzero(self.joint)]
        rows = (
            [
                *(names[a] for names, a in zip(self.actions, profile, strict=True)),
                self.joint[profile],
            ]
            for profile in zip(*np.unravel_index(order, self.joint.shape), strict=True)
        )
        payoffs = ", ".join(f"{payoff + 0.0:.6g}" for payoff in self.payoffs)
        kind = "Coarse correlated" if self.coarse else "Correlated"
        title = f"{kind} equilibrium: payoffs {payoffs}; gap {self.gap:.2g}"
        return Summary(title, [*self.players, "probability"], rows)


def correlated_equilibrium(
    game: Game,
    coarse: bool = False,
    objective: str | ArrayLike = "welfare",
    *,
    progress: Progress = False,
) -> CorrelatedEquilibrium:
    """The correlated equilibrium that is best by some measure.

    The answer is checked against every deviation, and its optimality against a dual bound.

    Args:
        game: Any game. One population is taken as two players, whom a named objective treats alike.
        coarse: Allow only deviations to one action, chosen before the recommendation is heard.
        objective: ``"welfare"`` for the greatest sum of payoffs, ``"worst"`` for the least,
            ``"entropy"`` for the greatest entropy, or a score for each profile, in the shape of
            the game, whose expectation is maximised.
        progress: Counts rounds; their total is not known beforehand.

    Raises:
        SolverError: No answer could be certified.
    """
    require_game(game)
    if not isinstance(coarse, bool | np.bool_):
        raise InputError(f"coarse must be True or False, not {coarse!r}. Did you mean objective=?")
    terms = math.prod(game.shape) * sum(game.shape)
    check_limit(terms, MAX_INCENTIVES, "profiles × actions", "Remove dominated actions first.")
    score = _score(game, objective)
    if score is not None and not score.any() and game.n_players == 2 and isinstance(objective, str):
        # In a constant-sum game all have the same welfare, and the programme is at its hardest.
        strategies = one_equilibrium(game, progress).strategies
        joint = np.outer(strategies[0], strategies[-1])
    else:
        with track(progress, "Solving") as report:
            joint = _best_joint(game, coarse, score, report).reshape(game.shape)
    if game.one_population and isinstance(objective, str):
        joint = (joint + joint.T) / 2
    payoffs = game.payoffs.reshape(game.n_players, -1) @ joint.ravel()
    gap = float(joint_gap(game, joint, coarse))
    return CorrelatedEquilibrium(joint, payoffs, gap, bool(coarse), game.actions, game.players)


def _best_joint(game: Game, coarse: bool, score: Floats | None, report: Report) -> Floats:
    """In floats or, where rounding defeats them and the game is small, on exact payoffs."""
    tables = [tied_payoffs(game, player) for player in range(game.n_players)]
    rows = sum(size if coarse else size * size for size in game.shape)
    cells = tables[0].size
    small = rows * cells <= SMALL_MATRIX
    try:
        rounded = _incentives(tables, coarse) if small else Incentives.of(tables, coarse)
        return best_distribution(rounded, score, report)
    except SolverError:
        precise = small and cells <= MOST_PRECISE_CELLS
        if not (precise if score is None else small or max(cells, rows / 2) <= MOST_FIXED_CELLS):
            raise
        G = _incentives([own.integers for own in game.integer_payoffs], coarse)
        if score is not None and cells <= MOST_FIXED_CELLS:
            if (joint := fixed_point_distribution(G, score, report)) is not None:
                return joint
            if not small:
                raise
    if score is None:
        return precise_distribution(G, report)
    return exact_distribution(G, score, report)


def _score(game: Game, objective: str | ArrayLike) -> Floats | None:
    """What each profile is worth, or None for entropy."""
    if not isinstance(objective, str):
        score = as_finite(objective, "The objective")
        if score.shape != game.shape:
            raise InputError(
                f"The objective needs a score for each profile, in the shape {game.shape}, but "
                f"has {score.shape}."
            )
        return score.ravel()
    if objective == "entropy":
        return None
    if objective not in ("welfare", "worst"):
        raise InputError(
            "The objective must be 'welfare', 'worst', 'entropy' or an array of scores, "
            f"not {objective!r}."
        )
    # Summed exactly, so that an offset, or payoffs that cancel, leave no noise to be maximised.
    common = math.lcm(*(own.unit.denominator for own in game.integer_payoffs))
    total: Any = sum(own.integers * int(own.unit * common) for own in game.integer_payoffs)
    welfare = to_floats(total, game.payoffs.sum(axis=0))
    return welfare.ravel() if objective == "welfare" else -welfare.ravel()


def _incentives(tables: Sequence[NDArray[Any]], coarse: bool) -> NDArray[Any]:
    """The matrix of `Incentives` for a small game, in the tables' own type of number."""
    cells = np.arange(tables[0].size).reshape(tables[0].shape)
    parts = []
    for player, payoffs in enumerate(tables):
        own, told = (by_action(table, player) for table in (payoffs, cells))
        actions = np.arange(len(own))
        gains = np.zeros((1 if coarse else len(own), len(own), cells.size), own.dtype)
        block = 0 if coarse else actions[:, None, None]
        gains[block, actions[:, None], told[:, None]] = own - own[:, None]
        parts.append(gains.reshape(-1, cells.size))
    return np.concatenate(parts)
