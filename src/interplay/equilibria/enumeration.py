"""Every Nash equilibrium of a two-player game, exactly."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate, compress, pairwise
from typing import Any, NamedTuple, Self, overload

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError, LimitError, counted
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Result, Summary
from interplay.equilibria.equilibrium import Equilibrium, readable
from interplay.equilibria.linear.elimination import equaliser
from interplay.equilibria.linear.integer_tables import ranks
from interplay.equilibria.responses import population_names, require_game
from interplay.equilibria.vertices.complementary import Vertex, complementary_vertices
from interplay.equilibria.vertices.components import Compatibility, Groups, members
from interplay.equilibria.vertices.minors import Basis, exact_bases, rounded_equilibria
from interplay.equilibria.vertices.never_best import possible_replies
from interplay.games.exact import Exact
from interplay.games.normal_form import Game, Names

# An m×n game may have as many pairs of supports, C(m + n, m), as a square one of this size.
MAX_SQUARE = 24
MAX_ACTIONS = 1_000
MAX_SYMMETRIC_ACTIONS = 30
MAX_EQUILIBRIA = 100_000
REMEDY = "nash_equilibrium finds one equilibrium of a game of any size."
NOUNS = {
    False: ("equilibrium", "equilibria"),
    True: ("symmetric equilibrium", "symmetric equilibria"),
}

# Up to this many payoffs, searching past dominated actions is quicker than looking for them.
FEW_PAYOFFS = 100
# Past this many, reading the payoffs exactly takes too long to come before a refusal.
MANY_PAYOFFS = 20_000
SAMPLE = 48  # so many actions a side mostly suffice to show that too many are undominated


class Found(NamedTuple):
    """An extreme equilibrium with what it is sorted by, and its sets of actions as bits.

    Attributes:
        support: How many actions are played.
        negated: Minus each weight, in single precision so that rounding decides no order.
    """

    support: int
    negated: list[float]
    played: int
    best: int
    equilibrium: Equilibrium

    @classmethod
    def at(cls, game: Game, vertex: Vertex) -> Self:
        """From exact weights."""
        rows, weights = game.shape[0], vertex.weights
        own = [weights] if game.one_population else [weights[:rows], weights[rows:]]
        played, best = (sum(1 << a for a in compress(range(len(weights)), by)) for by in vertex)
        one = Equilibrium.of(game, own)
        return cls(played.bit_count(), _negated(np.concatenate(one.strategies)), played, best, one)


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
    _found: Sequence[Found] = field(repr=False)

    @classmethod
    def arranged(cls, found: Sequence[Found], noun: str, plural: str) -> Self:
        """Sort equilibria and group them; `noun` and `plural` say what they are."""
        found, title = sorted(found), counted(len(found), noun, plural)
        groups: Groups = tuple(zip(range(len(found))))
        if len(found) > 1 and any(one.played != one.best for one in found):
            groups = _graph(found).components()
        if len(groups) < len(found):
            title += f", the corners of {counted(len(groups), 'connected set')}"
            found = [found[position] for group in groups for position in group]
            ends = pairwise(accumulate(map(len, groups), initial=0))
            groups = tuple(tuple(range(start, end)) for start, end in ends)
        return cls(tuple([one.equilibrium for one in found]), groups, title, found)

    @cached_property
    def convex_sets(self) -> Groups:
        """The positions of the corners of each maximal convex set of equilibria.

        Every equilibrium of the game is a mixture of the corners of one of them.
        """
        if len(self.components) == len(self):
            return self.components
        graph = _graph(self._found)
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
                *map(
                    spelt,
                    self[position].exact_strategies or (),
                    self[position].actions,
                    strict=False,
                ),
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
    `Equilibria.convex_sets` says. The list is exact, for `Game.exact_payoffs`.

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
    bases, table = rounded_equilibria(game, 1 if game.one_population else 2)
    if not bases:
        return exact_equilibria(game, progress)
    if callable(progress):
        progress(1, 1)
    actions, players = population_names(game)
    populations, rows, found = len(players), len(actions[0]), []
    for position, negated in enumerate(_negated(table[:, :-populations])):
        played, best, _, blurred = basis = bases[position]
        if blurred:
            found.append(Found.at(game, _vertex(game, populations, basis)))
            continue
        row = table[position]
        strategies = (row[:rows], row[rows:-2]) if populations == 2 else (row[:rows],)
        strict, exactly = best.bit_count() == populations, partial(_exactly, game, basis)
        one = Equilibrium.deferred(
            strategies, row[-populations:], actions, players, strict, exactly
        )
        found.append(Found(played.bit_count(), negated, played, best, one))
    return Equilibria.arranged(found, *NOUNS[game.one_population])


def exact_equilibria(game: Game, progress: Progress, once: bool = False) -> Equilibria:
    """`nash_equilibria` of two players, with fractions from the start.

    With `once`, no more calls are expected, so a small game is not worth compiling for.
    """
    with track(progress, "Enumerating") as report:
        vertices = extreme_equilibria(game, len(game.sizes), report, once)
        found = [Found.at(game, vertex) for vertex in vertices]
    return Equilibria.arranged(found, *NOUNS[game.one_population])


def extreme_equilibria(
    game: Game, populations: int, report: Report, once: bool = False
) -> Iterator[Vertex]:
    """The extreme equilibria of a two-player game; for one population, the symmetric ones."""
    if bases := exact_bases(game, populations, once):
        yield from (_vertex(game, populations, basis) for basis in bases)
        report(1, 1)
        return
    if game.payoffs[0].size > MANY_PAYOFFS:
        floats = [game.payoffs[0], game.payoffs[1].T][:populations]
        _check_size(possible_replies(floats, SAMPLE), "At least ")
        _check_size(possible_replies(floats))
    matrices = _matrices(game, populations)
    if matrices[0].size <= FEW_PAYOFFS:
        yield from complementary_vertices(matrices[::-1], report)
        return
    kept = possible_replies([ranks(matrix) for matrix in matrices])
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


def _check_size(kept: Sequence[Ints], prefix: str = "") -> None:
    sizes = list(map(len, kept))
    if len(sizes) == 1:
        fits, limit = sizes[0] <= MAX_SYMMETRIC_ACTIONS, f"{MAX_SYMMETRIC_ACTIONS}"
    else:
        fits = math.comb(sum(sizes), sizes[0]) <= math.comb(2 * MAX_SQUARE, MAX_SQUARE)
        fits = fits and max(sizes) <= MAX_ACTIONS
        limit = f"{MAX_SQUARE}×{MAX_SQUARE} (or 10×96, or 5×{MAX_ACTIONS:,})"
    if not fits:
        raise LimitError(
            f"{prefix}{'×'.join(f'{size:,}' for size in sizes)} undominated actions is past the "
            f"limit of {limit} for listing every equilibrium. {REMEDY}"
        )


def _matrices(game: Game, populations: int) -> list[Exact]:
    """What each population's actions (rows) earn against its opponent's."""
    row, column = game.integer_payoffs
    return [row.integers, column.integers.T][:populations]


def _vertex(game: Game, populations: int, basis: Basis) -> Vertex:
    played, best, level, _ = basis
    matrices, weights = _matrices(game, populations), []
    starts = [0, game.shape[0]][:populations]
    for own in range(populations):
        rows, columns = matrices[own - 1].shape
        support = members(played >> starts[own] & (1 << columns) - 1)
        alike = members(level >> starts[own - 1] & (1 << rows) - 1)
        solved = equaliser(matrices[own - 1], list(alike), list(support))
        assert solved is not None
        weights += solved.tolist()
    return Vertex(weights, [bool(best >> action & 1) for action in range(len(weights))])


def _exactly(game: Game, basis: Basis) -> Equilibrium:
    return Found.at(game, _vertex(game, len(game.sizes), basis)).equilibrium


def _negated(weights: Floats) -> Any:
    return (-weights.astype(np.float32)).tolist()


def _graph(found: Sequence[Found]) -> Compatibility:
    return Compatibility([one.played for one in found], [one.best for one in found])
