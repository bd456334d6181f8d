"""Iterated removal of dominated actions."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import counted
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.equilibria.programme import TARGET_ERROR, best_distribution
from interplay.equilibria.responses import (
    TIE_TOLERANCE,
    by_action,
    population_names,
    require_game,
    tied_payoffs,
)
from interplay.equilibria.simplex import solve_matrix
from interplay.games.normal_form import Game, Names

# The situations in which a mixture is first asked to beat an action; their number then doubles.
FIRST_SITUATIONS = 8


class Removal(NamedTuple):
    """An action that was removed, and the strategy, over all the actions, that dominated it."""

    round: int
    population: int
    action: int
    by: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Dominance(Result):
    """What is left of a game when dominated actions have been removed until there are none.

    Attributes:
        surviving: The indices of each population's remaining actions.
        removed: Every `Removal`, in order; rounds count from 1.
        weak: Whether weakly dominated actions were removed too.
        actions: The names of each population's actions, the removed ones included.
        players: The name of each population.
        original: The whole game.
    """

    surviving: tuple[Ints, ...]
    removed: tuple[Removal, ...]
    weak: bool
    actions: tuple[Names, ...]
    players: Names
    original: Game = field(repr=False)

    @cached_property
    def game(self) -> Game:
        """The game of the surviving actions, with their names."""
        whole, cells = self.original, _cells(self.original, self.surviving)
        floats = np.stack([own[cells] for own in whole.payoffs])
        exact = np.stack([u.integers[cells] * u.unit + u.offset for u in whole.integer_payoffs])
        payoffs = exact if np.array_equal(exact.astype(np.float64), floats) else floats
        names = [
            [own[action] for action in kept]
            for own, kept in zip(self.actions, self.surviving, strict=True)
        ]
        if whole.one_population:
            return Game.symmetric(payoffs[0], names[0], title=whole.title)
        return Game(payoffs, names, players=whole.players, title=whole.title)

    def _summary(self) -> Summary:
        left = "×".join(str(len(kept)) for kept in self.surviving)
        title = (
            f"{'Weak' if self.weak else 'Strict'} dominance removes "
            f"{counted(len(self.removed), 'action')} and leaves {left}"
        )
        if all(len(kept) == 1 for kept in self.surviving):
            names = (own[kept[0]] for own, kept in zip(self.actions, self.surviving, strict=True))
            title += f": ({'; '.join(names)})"
        rows = (
            [self.players[p], number, self.actions[p][action], _spelt(by, self.actions[p])]
            for number, p, action, by in self.removed
        )
        return Summary(
            title, ["player", "round", "action", "dominated by"] if self.removed else (), rows
        )


def iterated_dominance(
    game: Game, *, weak: bool = False, mixed: bool = True, progress: Progress = False
) -> Dominance:
    """Remove every dominated action at once, round after round, until none is left.

    Ties are judged on `Game.exact_payoffs`. Strict dominance keeps every Nash and correlated
    equilibrium. Weak dominance keeps at least one Nash equilibrium, and never parts two actions
    that always earn the same.

    Args:
        game: Any game. One population loses an action from both seats together.
        weak: Remove an action if another strategy is never worse and sometimes better, and not
            only if it is always better.
        mixed: Let mixtures dominate, as well as single actions.
        progress: Counts the actions examined; their total is not known beforehand.
    """
    require_game(game)
    tables = [tied_payoffs(game, p) for p in range(len(game.sizes))]
    alive = [np.ones(size, bool) for size in game.sizes]
    removed: list[Removal] = []
    examined = count(1)
    with track(progress, "Comparing actions") as report:
        for number in count(1):
            surviving, before = tuple(map(np.flatnonzero, alive)), len(removed)
            for p, kept in enumerate(surviving):
                payoffs = by_action(tables[p][_cells(game, surviving)], p)
                for place in np.flatnonzero(~_plainly_undominated(payoffs, weak)):
                    report(next(examined), None)
                    mixture = _dominator(payoffs - payoffs[place], weak, mixed)
                    if mixture is not None:
                        by = np.zeros(game.sizes[p])
                        by[kept], alive[p][kept[place]] = mixture, False
                        removed.append(Removal(number, p, int(kept[place]), by))
            if len(removed) == before:
                break
    return Dominance(surviving, tuple(removed), bool(weak), *population_names(game), game)


def _plainly_undominated(payoffs: Floats, weak: bool) -> Bools:
    """The actions that are a best reply to some pure profile; if `weak`, the only one."""
    best = payoffs == payoffs.max(axis=0)
    return np.asarray((best & (best.sum(axis=0) == 1) if weak else best).any(axis=1))


def _dominator(leads: Floats, weak: bool, mixed: bool) -> Floats | None:
    """A strategy that dominates an action, given each action's lead over it in each situation."""
    worst, differs = leads.min(axis=1), leads.any(axis=1)
    if (single := differs & (worst >= 0) if weak else worst > 0).any():
        return np.asarray(np.arange(len(leads)) == np.where(single, worst, -1).argmax(), np.float64)
    if not mixed or not differs.any():
        return None
    rivals = leads[differs]
    rivals /= np.where(rivals.any(axis=0), np.abs(rivals).max(axis=0), 1.0)
    weights, margin = _safest_mixture(rivals)
    if margin <= TIE_TOLERANCE:
        if not weak or margin < -TIE_TOLERANCE:
            return None
        # Of the mixtures that are never worse, the one that gains most in all.
        weights = best_distribution(-rivals.T, rivals.sum(axis=1))
        if not (weights @ rivals > 100 * TARGET_ERROR * (weights @ np.abs(rivals))).any():
            return None
    mixture = np.zeros(len(leads))
    mixture[differs] = weights
    return mixture


def _safest_mixture(leads: Floats) -> tuple[Floats, float]:
    """A mixture that always leads, if any does, and its least lead as a share of the terms summed.

    A few situations mostly suffice to show that every mixture trails somewhere.
    """
    situations = np.argsort(leads.max(axis=0), kind="stable")[:FIRST_SITUATIONS]
    while True:
        weights = solve_matrix(leads.take(situations, axis=1)).x
        terms = weights @ np.abs(leads)
        margins = weights @ leads / np.where(terms > 0, terms, 1.0)
        least = margins[situations].min()
        margins[situations] = np.inf
        failing = np.count_nonzero(margins <= TIE_TOLERANCE)
        if least < -TIE_TOLERANCE or not failing:
            return weights, least
        more = np.argsort(margins, kind="stable")[: min(failing, len(situations))]
        situations = np.append(situations, more)


def _cells(game: Game, surviving: tuple[Ints, ...]) -> tuple[Ints, ...]:
    return np.ix_(*(surviving * 2 if game.one_population else surviving))


def _spelt(strategy: Floats, names: Names) -> str:
    played = np.flatnonzero(strategy)
    if len(played) == 1:
        return names[int(played[0])]
    return " + ".join(f"{strategy[action]:.3g}×{names[action]}" for action in played)
