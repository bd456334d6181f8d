"""Iterated removal of dominated actions."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import counted
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.equilibria.dominators import Contest
from interplay.equilibria.responses import population_names, require_game
from interplay.games.normal_form import Game, Names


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
        whole = self.original
        cells = np.ix_(*(self.surviving * 2 if whole.one_population else self.surviving))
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
    populations = list(range(len(game.sizes)))
    tables = [Contest(game, p, bool(weak), bool(mixed)) for p in populations]
    surviving = tuple(map(np.arange, game.sizes))
    removed: list[Removal] = []
    examined, due = count(1), populations
    with track(progress, "Comparing actions") as report:
        for number in count(1):
            left, losers = list(surviving), set()
            for p in due:
                kept = surviving[p]
                stays = np.ones(len(kept), bool)
                for place, mixture in tables[p].verdicts(surviving):
                    report(next(examined), None)
                    if mixture is not None:
                        by = np.zeros(game.sizes[p])
                        by[kept], stays[place] = mixture, False
                        removed.append(Removal(number, p, int(kept[place]), by))
                        losers.add(p)
                left[p] = kept[stays]
            surviving = tuple(left)
            # Only what the others lose can leave a further action dominated.
            due = [p for p in populations if losers - {p} or (losers and game.one_population)]
            if not due:
                break
    return Dominance(surviving, tuple(removed), bool(weak), *population_names(game), game)


def _spelt(strategy: Floats, names: Names) -> str:
    played = np.flatnonzero(strategy)
    if len(played) == 1:
        return names[int(played[0])]
    return " + ".join(f"{strategy[action]:.3g}×{names[action]}" for action in played)
