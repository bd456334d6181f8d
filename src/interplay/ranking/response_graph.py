"""The response graph: which single changes of action pay, and where they lead in the end."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError, counted, name_some
from interplay.core.interrupts import stoppable
from interplay.core.limits import MAX_AGENTS, check_limit
from interplay.core.results import Result, Summary
from interplay.games.exact import integer_payoffs
from interplay.games.normal_form import Game, Names
from interplay.games.readings import COARSE
from interplay.ranking.stationary.chain import EPSILON, TIE, States, row_slices
from interplay.ranking.stationary.sinks import sinks_of_edges

MAX_MOVES = 200_000_000
MAX_PAYOFF = 1e300
# With more distinct payoffs than this, a common unit is not looked for.
MAX_GRID_PAYOFFS = 100_000


class Moves(NamedTuple):
    """Where each state can move, and what the mover gains; laid out as in `stationary.Chain`."""

    neighbours: States
    gain: Floats
    slack: float


@dataclass(frozen=True, eq=False, repr=False)
class ResponseGraph(Result):
    """Every move that does not hurt the player who makes it.

    A node is an agent of a one-population game, or else a pure profile, numbered in row-major
    order.

    Attributes:
        actions: The names of each population's actions.
        edges: Shape ``(edges, 2)``: from, to. A tie gives an edge each way.
        gain: What the mover gains along each edge.
        sinks: The names of the nodes in each sink component, largest component first. These are
            the strongly connected components that no edge leaves.
        sink: Shaped like the space of profiles: each node's index into `sinks`, or -1.
    """

    actions: tuple[Names, ...]
    edges: States
    gain: Floats
    sinks: tuple[Names, ...]
    sink: Ints

    @property
    def names(self) -> Names:
        """The name of each node."""
        return state_names(self.actions)

    def _summary(self) -> Summary:
        sizes = [(self.sink.size, "node"), (len(self.gain), "edge"), (len(self.sinks), "sink")]
        title = "Response graph: " + ", ".join(counted(*size) for size in sizes)
        return Summary(title, ["sink", "size"], ([name_some(s), len(s)] for s in self.sinks))


def response_graph(game: Game) -> ResponseGraph:
    """The moves that gain or tie, and the sink components on which α-rank ends as α grows.

    With one population an edge leads from i to j if ``A[j, i] >= A[i, j]``. With several, it joins
    two profiles that differ in one player's action. Payoffs that differ only by rounding tie.
    """
    return stoppable(lambda: _graph(game), count_moves(game))


def _graph(game: Game) -> ResponseGraph:
    neighbours, gain, _ = moves_of(game, round_ties=True)
    kept: Bools = gain >= 0
    if game.one_population:
        np.fill_diagonal(kept, False)
    edges, shape = np.empty((np.count_nonzero(kept), 2), np.int32), game.sizes
    edges[:, 0] = np.arange(len(gain), dtype=np.int32).repeat(kept.sum(axis=1))
    edges[:, 1] = np.broadcast_to(neighbours, gain.shape)[kept]
    sink, actions = sinks_of_edges(edges[:, 0], edges[:, 1], len(gain)), game.actions[: len(shape)]
    sinks: list[list[str]] = [[] for _ in range(sink.max() + 1)]
    for name, label in zip(state_names(actions), sink.tolist(), strict=True):
        if label >= 0:
            sinks[label].append(name)
    named = tuple(map(tuple, sinks))
    return ResponseGraph(actions, edges, gain[kept], named, sink.reshape(shape))


def state_names(actions: tuple[Names, ...]) -> Names:
    """Name every profile, in row-major order, by its actions: ``"Stag, Hare"``."""
    return tuple(map(", ".join, itertools.product(*actions)))


def count_moves(game: object) -> int:
    """Refuse anything but a `Game` whose moves fit in memory and whose gains fit in a float."""
    if not isinstance(game, Game):
        raise InputError(
            f"Expected a Game, not {type(game).__name__}. Use Game.symmetric(A) for one population "
            "of agents, Game.zero_sum(A) for two opposed players, or Game([A, B])."
        )
    sizes = game.sizes
    if game.one_population:
        check_limit(sizes[0], MAX_AGENTS, "agents")
        moves = sizes[0] ** 2
    else:
        moves = math.prod(sizes) * sum(size - 1 for size in sizes)
        remedy = "If both players draw on the same agents, use Game.symmetric(A)."
        check_limit(moves, MAX_MOVES, "moves between profiles", remedy * (game.n_players == 2))
    own = game.payoffs[: len(sizes)]
    if stoppable(lambda: max(own.max(), -own.min()), own.size) > MAX_PAYOFF:
        raise InputError(f"Payoffs beyond ±{MAX_PAYOFF:g} overflow when added. Scale them down.")
    return moves


def moves_of(game: Game, *, round_ties: bool) -> Moves:
    """All moves of a game. With `round_ties`, a gain within rounding of the payoffs is zero."""
    if game.one_population:
        return invasions(game.payoffs[0], game.payoffs[1], round_ties=round_ties)
    states = np.arange(math.prod(game.shape), dtype=np.int32)
    neighbours = np.empty((len(states), sum(game.shape) - game.n_players), dtype=np.int32)
    gain = np.empty(neighbours.shape)
    slack = _slack(game.payoffs)
    column, stride = 0, len(states)
    for payoffs, size in zip(game.payoffs.reshape(game.n_players, -1), game.shape, strict=True):
        stride //= size
        others = np.arange(size - 1, dtype=np.int32)
        columns = slice(column, column + size - 1)
        for rows in row_slices(len(states), size):
            here = states[rows, None]
            action = here // stride % size
            there = here + (others + (others >= action) - action) * stride
            neighbours[rows, columns] = there
            after, before = payoffs[there], payoffs[here]
            gain[rows, columns] = _rounded(after, before, slack) if round_ties else after - before
        column = columns.stop
    return Moves(neighbours, gain, slack)


def moves_in_the_limit(game: Game) -> tuple[Moves, float]:
    """The moves for α = ∞, and the unit of their gains.

    Ties between sums of losses split the mass between sinks, and subtracting the depth of a deep
    sink would break them. So gains are whole numbers if they can be, or else get more slack.
    """
    moves = moves_of(game, round_ties=True)
    if game.one_population or not moves.gain.size:  # there is only one sink
        return moves, 1.0
    if len(distinct := np.unique(game.payoffs)) <= MAX_GRID_PAYOFFS:
        unit = integer_payoffs(distinct).unit
        if float(np.abs(distinct).max()) < COARSE * float(unit):
            whole = np.rint(moves.gain / float(unit))
            return Moves(moves.neighbours, whole, 0.0), float(unit)
    depth = max(-float(moves.gain.max(axis=1).min()), 0.0)
    return moves._replace(slack=moves.slack + 4 * EPSILON * depth), 1.0


def invasions(payoffs: Floats, transposed: Floats, *, round_ties: bool) -> Moves:
    """The moves of one population: mutant j gains ``payoffs[j, i] - payoffs[i, j]`` over i."""
    everyone = np.arange(len(payoffs), dtype=np.int32)[None]
    if not round_ties:
        return Moves(everyone, np.subtract(transposed, payoffs, dtype=np.float64, order="C"), 0.0)
    gain, slack = np.empty(payoffs.shape), _slack(payoffs)
    for rows in row_slices(len(gain), len(gain)):
        gain[rows] = _rounded(transposed[rows], payoffs[rows], slack)
    return Moves(everyone, gain, slack)


def _slack(payoffs: Floats) -> float:
    """The rounding error of a typical payoff. An enormous penalty, even repeated, is not one."""
    sizes = np.unique(np.abs(payoffs[payoffs != 0]))
    return TIE * float(sizes[(len(sizes) - 1) // 2]) if len(sizes) else 0.0


def _rounded(after: Floats, before: Floats, slack: float) -> Floats:
    gain = after - before
    return np.where(np.abs(gain) > slack + 2 * EPSILON * (np.abs(after) + np.abs(before)), gain, 0)
