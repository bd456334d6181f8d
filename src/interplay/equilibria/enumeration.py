"""Every Nash equilibrium of a two-player game, exactly."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, compress, pairwise
from typing import Any, NamedTuple, Self, overload

import numpy as np

from interplay.core.arrays import Bools, Ints
from interplay.core.errors import InputError, LimitError, counted
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Result, Summary
from interplay.equilibria.complementary import Vertex, complementary_vertices
from interplay.equilibria.components import Compatibility, Groups
from interplay.equilibria.equilibrium import Equilibrium, Fractions, readable
from interplay.equilibria.never_best import possible_replies
from interplay.equilibria.responses import require_game
from interplay.games.exact import Exact
from interplay.games.normal_form import Game, Names

# An m×n game may have as many pairs of supports, C(m + n, m), as a square one of this size.
MAX_SQUARE = 24
MAX_ACTIONS = 1_000
MAX_SYMMETRIC_ACTIONS = 30
MAX_EQUILIBRIA = 100_000
REMEDY = "nash_equilibrium finds one equilibrium of a game of any size."

# Up to this many payoffs, searching past dominated actions is quicker than looking for them.
FEW_PAYOFFS = 100
# Past this many, reading the payoffs exactly takes too long to come before a refusal.
MANY_PAYOFFS = 20_000


class Found(NamedTuple):
    """An extreme equilibrium, and which actions, laid end to end, are best replies to it."""

    equilibrium: Equilibrium
    best_reply: list[bool]


@dataclass(frozen=True, eq=False, repr=False)
class Equilibria(Result, Sequence[Equilibrium]):
    """A sequence of exact equilibria, in which those of a connected set are consecutive.

    Attributes:
        equilibria: The same, as a tuple. Smaller supports come first, then earlier actions.
        components: The positions of the extreme equilibria of each connected set.
        title: What they are.
    """

    equilibria: tuple[Equilibrium, ...]
    components: Groups
    title: str
    _best_reply: Bools = field(repr=False)

    @classmethod
    def arranged(cls, found: Sequence[Found], noun: str, plural: str) -> Self:
        """Sort equilibria and group them; `noun` and `plural` say what they are."""
        found = sorted(found, key=lambda one: _sort_key(one.equilibrium))
        equilibria = [one.equilibrium for one in found]
        best_reply = np.array([one.best_reply for one in found])
        groups: Groups = tuple((position,) for position in range(len(found)))
        if len(found) > 1:
            groups = Compatibility(_played(equilibria), best_reply).components()
        order = [position for group in groups for position in group]
        ends = pairwise(accumulate(map(len, groups), initial=0))
        title = counted(len(found), noun, plural)
        if len(groups) < len(found):
            title += f", the corners of {counted(len(groups), 'connected set')}"
        return cls(
            tuple(equilibria[position] for position in order),
            tuple(tuple(range(start, end)) for start, end in ends),
            title,
            best_reply[order],
        )

    @cached_property
    def convex_sets(self) -> Groups:
        """The positions of the corners of each maximal convex set of equilibria.

        Every equilibrium of the game is a mixture of the corners of one of them.
        """
        if len(self.components) == len(self):
            return self.components
        graph = Compatibility(_played(self), self._best_reply)
        return tuple(sorted(clique for group in self.components for clique in graph.cliques(group)))

    def __len__(self) -> int:
        return len(self.equilibria)

    def __iter__(self) -> Iterator[Equilibrium]:
        return iter(self.equilibria)

    @overload
    def __getitem__(self, position: int) -> Equilibrium: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[Equilibrium]: ...
    def __getitem__(self, position: int | slice) -> Equilibrium | Sequence[Equilibrium]:
        return self.equilibria[position]

    def _summary(self) -> Summary:
        if not self:
            return Summary(self.title)
        rows = (
            [
                number,
                *map(spelt, _exact(self[position]), self[position].actions),
                ", ".join(map(readable, self[position].exact_payoffs or ())),
                "strict" if self[position].strict else "",
            ]
            for number, group in enumerate(self.components, start=1)
            for position in group
        )
        return Summary(self.title, ["set", *self[0].players, "payoffs", ""], rows)


def nash_equilibria(game: Game, *, progress: Progress = False) -> Equilibria:
    """Every extreme Nash equilibrium of a two-player game; of one population, the symmetric ones.

    Without ties these are all the equilibria. With ties the others are mixtures of them, as
    `Equilibria.convex_sets` says. All arithmetic is exact, on `Game.exact_payoffs`.

    Args:
        game: A game of two players or one population.
        progress: The share of the search that is done.

    Raises:
        InputError: The game does not have two players.
        LimitError: Too many actions are left once dominated ones go, or there are too many
            equilibria. The time doubles with each further action of both players.
    """
    require_game(game)
    if game.n_players != 2:
        raise InputError(
            f"nash_equilibria needs two players, but the game has {game.n_players}. "
            "nash_equilibrium finds one equilibrium for any number."
        )
    with track(progress, "Enumerating") as report:
        found = [
            Found(Equilibrium.of(game, _by_population(game, weights)), best_reply)
            for weights, best_reply in extreme_equilibria(game, len(game.sizes), report)
        ]
    kind = "symmetric " if game.one_population else ""
    return Equilibria.arranged(found, kind + "equilibrium", kind + "equilibria")


def extreme_equilibria(game: Game, populations: int, report: Report) -> Iterator[Vertex]:
    """The extreme equilibria of a two-player game; for one population, the symmetric ones."""
    if game.payoffs[0].size > MANY_PAYOFFS:
        _check_size(possible_replies([game.payoffs[0], game.payoffs[1].T][:populations]))
    row, column = game.integer_payoffs
    matrices = [row.integers, column.integers.T][:populations]
    if row.integers.size <= FEW_PAYOFFS:
        yield from complementary_vertices(matrices[::-1], report)
        return
    kept = possible_replies([_ranks(matrix) for matrix in matrices])
    _check_size(kept)
    reduced = [matrix[np.ix_(kept[own], kept[own - 1])] for own, matrix in enumerate(matrices)]
    places = np.concatenate([own * len(matrices[0]) + kept[own] for own in range(populations)])
    actions = sum(map(len, matrices))
    for count, vertex in enumerate(complementary_vertices(reduced[::-1], report)):
        if count == MAX_EQUILIBRIA:
            raise LimitError(
                f"The game has more extreme equilibria than the limit of {count:,}. {REMEDY}"
            )
        weights, best_reply = np.zeros(actions, object), np.zeros(actions, bool)
        weights[places], best_reply[places] = np.array(vertex.weights, object), vertex.best_reply
        yield Vertex(weights.tolist(), best_reply.tolist())


def spelt(strategy: Sequence[Any], names: Names) -> str:
    """A strategy in words: ``hawk``, or ``hawk: 1/3, dove: 2/3``."""
    played = list(compress(zip(names, strategy, strict=True), strategy))
    if len(played) == 1:
        return played[0][0]
    return ", ".join(f"{name}: {readable(weight)}" for name, weight in played)


def _check_size(kept: Sequence[Ints]) -> None:
    sizes = list(map(len, kept))
    if len(sizes) == 1:
        fits, limit = sizes[0] <= MAX_SYMMETRIC_ACTIONS, f"{MAX_SYMMETRIC_ACTIONS}"
    else:
        fits = math.comb(sum(sizes), sizes[0]) <= math.comb(2 * MAX_SQUARE, MAX_SQUARE)
        fits = fits and max(sizes) <= MAX_ACTIONS
        limit = f"{MAX_SQUARE}×{MAX_SQUARE} (or 10×96, or 5×{MAX_ACTIONS:,})"
    if not fits:
        raise LimitError(
            f"{'×'.join(f'{size:,}' for size in sizes)} undominated actions is past the limit of "
            f"{limit} for listing every equilibrium. {REMEDY}"
        )


def _ranks(integers: Exact) -> Ints:
    """Machine integers in the same order."""
    values = integers.ravel().tolist()
    rank = {value: place for place, value in enumerate(sorted(set(values)))}
    return np.array([rank[value] for value in values]).reshape(integers.shape)


def _by_population(game: Game, weights: list[int]) -> list[list[int]]:
    rows = game.shape[0]
    return [weights] if game.one_population else [weights[:rows], weights[rows:]]


def _played(equilibria: Sequence[Equilibrium]) -> Bools:
    return np.array([sum(_exact(one), ()) for one in equilibria], dtype=bool)


def _exact(equilibrium: Equilibrium) -> tuple[Fractions, ...]:
    return equilibrium.exact_strategies or ()


def _sort_key(equilibrium: Equilibrium) -> tuple[Any, ...]:
    """Floats are quick to compare, and the fractions settle what they cannot."""
    negated = [-p for own in equilibrium.strategies for p in own.tolist()]
    return -negated.count(0), negated, equilibrium.exact_strategies
