"""The heart of ResponseGraphUCB: which edges are still open, and what to play to settle them.

Rowland et al., "Multiagent Evaluation under Incomplete Information" (2019).

A *cell* is something that can be played, and yields a score for each of its players. An *edge*
compares two of those scores. With several populations a cell is a profile, and an edge compares
one player's scores in two profiles. With one, a cell is a pair, and its edge compares the two.
"""

from array import array
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError, name_some
from interplay.core.interrupts import stoppable
from interplay.core.jit import kernel
from interplay.evaluation.intervals import Interval, anytime, check_fraction

type Sampler = Literal["count-weighted", "uniform", "uniform-exhaustive", "valence-weighted"]

DEFAULT_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Plan:
    """How to sample: see `response_graph_ucb`."""

    sampler: Sampler
    interval: Interval
    confidence: float

    def __post_init__(self) -> None:
        for what, kind in (("sampler", Sampler), ("interval", Interval)):
            if (given := getattr(self, what)) not in get_args(kind.__value__):
                raise InputError(
                    f"The {what}s are {name_some(get_args(kind.__value__))}, not {given!r}."
                )
        check_fraction(self.confidence, "confidence")


class Layout(NamedTuple):
    """The edges of a response graph.

    Attributes:
        players: The number of scores in a cell.
        nodes: Shape ``(edges, 2)``: the agents or profiles at the ends of each edge.
        scores: Likewise, the score of the mover at each end, as ``cell · players + player``.
        incident: Shape ``(cells, degree)``: the edges that depend on each cell.
    """

    players: int
    nodes: Ints
    scores: Ints
    incident: Ints

    @classmethod
    def of_pairs(cls, pairs: Ints) -> Layout:
        """One population, in which only these pairs, shape ``(k, 2)``, are compared."""
        return cls(
            2, pairs, np.arange(pairs.size).reshape(-1, 2), np.arange(len(pairs)).reshape(-1, 1)
        )

    @classmethod
    def of_profiles(cls, shape: tuple[int, ...]) -> Layout:
        """A population for each player, with profiles numbered in row-major order."""
        profiles = np.arange(np.prod(shape)).reshape(shape)
        ends = [
            np.moveaxis(profiles, player, -1)[..., np.transpose(np.triu_indices(size, 1))]
            for player, size in enumerate(shape)
        ]
        nodes = np.concatenate([each.reshape(-1, 2) for each in ends])
        mover = np.repeat(np.arange(len(shape)), [each.size // 2 for each in ends])
        incident = (np.argsort(nodes, axis=None) // 2).reshape(profiles.size, -1)
        scores = np.ascontiguousarray(nodes * len(shape) + mover[:, None])
        return cls(len(shape), nodes, scores, incident)


class EdgeSampler:
    """Chooses cells until every edge is settled. All are right with `Plan.confidence`.

    Attributes:
        direction: For each edge, +1 if its second end is surely the better, -1 if its first is,
            and 0 while it is open.
        asked: How often each cell was played or handed out.
    """

    def __init__(self, layout: Layout, plan: Plan, asked: Floats, rng: np.random.Generator) -> None:
        self.layout, self.plan, self.asked, self._rng = layout, plan, asked, rng
        cells, edges = len(layout.incident), len(layout.nodes)
        self.direction = np.zeros(edges)
        self._risk = (1 - plan.confidence) / max(cells * layout.players, 1)
        self._cells = layout.scores // layout.players
        self._known = np.full((cells * layout.players, 3), [0.0, 0.5, 1.0])
        self._playable = np.ones(edges, np.bool_)
        self._live: Ints | None = None  # the open, playable edges; None when out of date
        self._valence = np.zeros(0, np.int64)
        self._queue = self._shuffled(asked == 0)
        self._edge = -1

    def update(self, cells: Ints, count: Floats, total: Floats, squares: Floats) -> None:
        """Take in the matches, scores and squared scores of cells, each ``(cells, players)``."""
        low, high = anytime(self.plan.interval, total, squares, np.maximum(count, 1), self._risk)
        news, layout = (count, low, total, high), self.layout
        if _settle(cells, news, self._known, layout.incident, layout.scores, self.direction):
            self._live = None

    def give_up(self, cell: int) -> None:
        """Choose this cell no more. Its open edges stay open."""
        self._playable[self.layout.incident[cell]], self._live = False, None

    def choose(self) -> int | None:
        """The next cell: each of them once, and then those on open edges, while there are any."""
        if self._live is None:
            self._live = np.flatnonzero(self._playable & (self.direction == 0))
            self._valence = self._valence[:0]
        if not len(self._live):
            return None
        cell = self._next_queued()
        if cell is None:
            cell = {
                "count-weighted": self._least_played,
                "uniform": self._uniform,
                "uniform-exhaustive": self._exhaustive,
                "valence-weighted": self._by_valence,
            }[self.plan.sampler](self._live)
        self.asked[cell] += 1
        return cell

    def _is_live(self, edge: int) -> bool:
        return bool(self._playable[edge] and not self.direction[edge])

    def _next_queued(self) -> int | None:
        while self._queue:
            cell = self._queue.pop()
            if any(map(self._is_live, self.layout.incident[cell])):
                return cell
        return None

    def _least_played(self, live: Ints) -> int:
        wanted = np.zeros(len(self.asked), np.bool_)
        wanted[self._cells.take(live, 0)] = True
        self._queue = self._shuffled(wanted & (self.asked == self.asked[wanted].min()))
        return self._queue.pop()

    def _shuffled(self, marked: Bools) -> array[int]:
        """The marked cells as a stack. Making a list of millions would hold up Ctrl-C."""
        order = stoppable(lambda: self._rng.permutation(marked.nonzero()[0]), len(marked))
        return array("q", order.tobytes())

    def _random_end(self, live: Ints) -> tuple[int, int]:
        index, end = divmod(int(self._rng.random() * 2 * len(live)), 2)
        return live[index], end

    def _uniform(self, live: Ints) -> int:
        return int(self._cells[self._random_end(live)])

    def _exhaustive(self, live: Ints) -> int:
        if self._edge < 0 or not self._is_live(self._edge):
            self._edge = self._random_end(live)[0]
        return int(min(self._cells[self._edge], key=self.asked.__getitem__))

    def _by_valence(self, live: Ints) -> int:
        # A node with v open edges is v of the ends. Keeping it with a chance ∝ v makes that v².
        if not len(self._valence):
            self._valence = np.bincount(self.layout.nodes[live].ravel())
        most = self._valence.max()
        while True:
            end = self._random_end(live)
            if self._rng.random() * most < self._valence[self.layout.nodes[end]]:
                return int(self._cells[end])


@kernel
def _settle(
    cells: Ints,
    news: tuple[Floats, Floats, Floats, Floats],
    known: Floats,
    incident: Ints,
    scores: Ints,
    direction: Floats,
) -> bool:
    """Store each score's low end, mean and high end, and say whether any edge changed."""
    count, low, total, high = news
    players = count.shape[1]
    for row in range(len(cells)):
        for player in range(players):
            if count[row, player] > 0:
                score = cells[row] * players + player
                known[score, 0] = low[row, player]
                known[score, 1] = total[row, player] / count[row, player]
                known[score, 2] = high[row, player]
    changed = False
    for cell in cells:
        for edge in incident[cell]:
            first, second = known[scores[edge, 0]], known[scores[edge, 1]]
            lean = np.sign(second[1] - first[1])
            # A settled edge stays so unless the means cross, so it always agrees with them.
            if lean != direction[edge]:
                after = lean if second[0] > first[2] or first[0] > second[2] else 0.0
                changed |= after != direction[edge]
                direction[edge] = after
    return changed
