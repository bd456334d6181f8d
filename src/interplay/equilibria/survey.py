"""As much as can be said of a game's Nash equilibria, with what is strict and what is an ESS."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from interplay.core.errors import LimitError
from interplay.core.interrupts import interruptible
from interplay.core.progress import Progress
from interplay.equilibria.enumeration import MAX_SYMMETRIC_ACTIONS, REMEDY, exact_equilibria
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.one_nash import one_equilibrium
from interplay.equilibria.pure import pure_equilibria
from interplay.equilibria.stability import is_ess
from interplay.games.normal_form import Game

# Exact arithmetic is spent on a float answer only up to this many payoffs, and this many products.
FEW_PAYOFFS, FEW_PRODUCTS = 40_000, 2_000_000
SIMPLE_DENOMINATOR = 100_000
# With more equilibria the maximal convex sets, which can be exponentially many, are not listed.
FEW_EQUILIBRIA = 1_000


class Marked(NamedTuple):
    """An equilibrium with a strategy for each player, and what kind it is.

    `symmetric` is None unless the game is. `ess` is None then too, and where the game is too
    large for the exact test.
    """

    equilibrium: Equilibrium
    symmetric: bool | None
    ess: bool | None


@dataclass(frozen=True)
class Survey:
    """Equilibria, and how far the list goes.

    Attributes:
        found: The equilibria.
        extent: "all" extreme equilibria; all the "symmetric" ones and the pure ones; "some",
            which is one and the pure ones; or just "one".
        obstacle: Why the list goes no further, unless only one was asked for.
        components: The positions in each connected set, as far as they were enumerated.
        convex_sets: The positions of the corners of each maximal convex set, if they are few.
    """

    found: list[Marked]
    extent: Literal["all", "symmetric", "some", "one"]
    obstacle: str
    components: Sequence[Sequence[int]] = ()
    convex_sets: Sequence[Sequence[int]] | None = None


def survey(game: Game, *, one: bool = False, progress: Progress = False) -> Survey:
    """List every equilibrium if that can be done, the asymmetric ones of one population too."""
    seats, population = _both_views(game)

    def marked(equilibria: Sequence[Equilibrium]) -> list[Marked]:
        return [_mark(_in_seats(seats, each), population) for each in equilibria]

    if one:
        found = one_equilibrium(game, progress)
        return Survey(marked([_exact_if_simple(game, found, 1)]), "one", "")
    if game.n_players == 1:  # the equilibria are the mixtures of the best actions
        best = _pure(game)
        corners = [tuple(range(len(best)))]
        return Survey(marked(best), "all", "", corners, corners)
    obstacle = "Every equilibrium can be listed only for two players."
    views = [seats] if population is None else [seats, population]
    for view in views if game.n_players == 2 else []:
        try:
            every = exact_equilibria(view, progress, once=True)
        except LimitError as error:
            obstacle = str(error).removesuffix(REMEDY).strip() if view is seats else obstacle
            continue
        convex = every.convex_sets if len(every) <= FEW_EQUILIBRIA else None
        if view is seats:
            return Survey(marked(every), "all", "", every.components, convex)
        unlike = [each for each in marked(_pure(seats)) if not each.symmetric]
        return Survey(marked(every) + unlike, "symmetric", obstacle, every.components, convex)
    found, pure = one_equilibrium(game, progress), _pure(seats)
    if pure and all(np.count_nonzero(strategy) == 1 for strategy in found.strategies):
        return Survey(marked(pure), "some", obstacle)
    return Survey(marked([_exact_if_simple(game, found, 1), *pure]), "some", obstacle)


def _both_views(game: Game) -> tuple[Game, Game | None]:
    """The game with a strategy for each player and, if it is symmetric, as one population."""
    if game.n_players != 2 or game.shape[0] != game.shape[1]:
        return game, None
    A, B = game.payoffs
    if not interruptible(lambda: np.allclose(A / 2, B.T / 2, rtol=1e-12), 20 * A.size):
        return game, None
    payoffs = game.exact_payoffs if game.payoffs.size <= FEW_PAYOFFS else game.payoffs
    if game.one_population:
        return Game(payoffs, game.actions), game
    if not interruptible(lambda: np.array_equal(payoffs[0], payoffs[1].T), 20 * A.size):
        return game, None
    return game, Game.symmetric(payoffs[0], game.actions[0])


def _pure(game: Game) -> list[Equilibrium]:
    pure = pure_equilibria(game)
    return [_exact_if_simple(game, each, len(pure)) for each in pure]


def _exact_if_simple(game: Game, found: Equilibrium, how_many: int) -> Equilibrium:
    """The equilibrium in fractions, if the simple ones near its floats prove to be one."""
    if game.payoffs.size > min(FEW_PAYOFFS, FEW_PRODUCTS / how_many):
        return found
    weights = [
        [Fraction(p).limit_denominator(SIMPLE_DENOMINATOR) for p in strategy.tolist()]
        for strategy in found.strategies
    ]
    exact = Equilibrium.of(game, weights)
    return found if exact.gap else exact


def _in_seats(seats: Game, found: Equilibrium) -> Equilibrium:
    """One population's equilibrium as that of two players."""
    if len(found.strategies) == seats.n_players:
        return found
    return Equilibrium.of(seats, (found.exact_strategies or found.strategies) * 2)


def _mark(found: Equilibrium, population: Game | None) -> Marked:
    if population is None:
        return Marked(found, None, None)
    x, y = found.exact_strategies or found.strategies
    close = np.allclose(found.strategies[0], found.strategies[1], rtol=0, atol=1e-9)
    if not (x == y if found.exact_strategies else close):
        return Marked(found, False, False)
    if found.strict:
        return Marked(found, True, True)
    small = population.payoffs.size <= FEW_PAYOFFS
    if small and np.count_nonzero(found.strategies[0]) <= MAX_SYMMETRIC_ACTIONS:
        with contextlib.suppress(LimitError):
            return Marked(found, True, is_ess(population, x).stable)
    return Marked(found, True, None)
