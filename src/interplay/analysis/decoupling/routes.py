"""Distances in the game graph, counted in steps of play."""

from functools import partial
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Bools, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.equilibria.linear.components import component_labels
from interplay.games.quadratic_matrices import Matrix
from interplay.games.quadratic_rows import Rows, row, rows_of

UNREACHED = -1
EDGE_WORK = 50  # following an edge of a large graph waits for memory as long as this many sums


class Graph(NamedTuple):
    """Node u has the edges from ``starts[u]`` to ``starts[u + 1]``. An `instant` takes no step."""

    starts: Ints
    heads: Ints
    instant: Bools

    @staticmethod
    def of(tails: Ints, heads: Ints, instant: Bools, size: int) -> Graph:
        """From a list of edges, which may repeat if they agree on being instant."""

        def build() -> Graph:
            starts, order = sorted_edges(tails, heads, size)
            return Graph(starts, heads[order], instant[order])

        return interruptible(build, EDGE_WORK * len(tails))

    @property
    def size(self) -> int:
        """How many nodes there are."""
        return len(self.starts) - 1

    @property
    def tails(self) -> Ints:
        """The node that each edge leaves."""
        return np.arange(self.size).repeat(self.starts[1:] - self.starts[:-1])

    def reversed(self) -> Graph:
        """The same edges, pointing the other way."""
        return Graph.of(self.heads, self.tails, self.instant, self.size)

    def distances(self, origins: Ints, barrier: int = -1) -> Ints:
        """The fewest steps from any origin to each node, on paths that do not leave `barrier`."""
        distances, queue = np.full((2, self.size), UNREACHED)
        distances[origins], queue[: len(origins)] = 0, origins
        spread = partial(_spread, *self, distances, queue, len(origins), barrier)
        interruptible(spread, EDGE_WORK * len(self.heads))
        return np.asarray(distances)


def between(matrix: Matrix, origins: Ints, ends: Ints) -> Bools:
    """The rows on a path from any origin to any end, where entry (i, j) leads from j to i."""
    labels = component_labels(matrix)
    there, back = np.zeros((2, len(labels)), bool)
    there[labels[origins]] = back[labels[ends]] = True
    if labels.any():
        rows, work = rows_of(matrix), EDGE_WORK * matrix.size
        interruptible(lambda: _sweep(rows, labels, labels.argsort(), there, back), work)
    return np.asarray((there & back)[labels])


@kernel(_nrt=False)
def _sweep(rows: Rows, labels: Ints, order: Ints, there: Bools, back: Bools) -> None:
    """Spread the marks of components: `there` along the edges, and `back` against them."""
    for place in range(len(order)):
        rising, falling = order[place], order[len(order) - 1 - place]
        columns, values = row(rows, rising)
        for k in range(0 if there[labels[rising]] else len(values)):
            there[labels[rising]] |= values[k] != 0 and there[labels[columns[k]]]
        columns, values = row(rows, falling)
        for k in range(len(values) if back[labels[falling]] else 0):
            back[labels[columns[k]]] |= values[k] != 0


def sorted_edges(tails: Ints, heads: Ints, size: int) -> tuple[Ints, Ints]:
    """Where each node's edges start, and the distinct edges in order of tail and then head."""
    starts, order, spare = np.empty(size + 2, np.int64), np.arange(len(tails)), np.empty_like(tails)
    count = _sort_edges(tails, heads, starts, order, spare)
    return starts[:-1], order[:count]


@kernel(_nrt=False)
def _sort_edges(tails: Ints, heads: Ints, starts: Ints, order: Ints, spare: Ints) -> int:
    _counting_sort(heads, order, starts, spare)
    _counting_sort(tails, spare, starts, order)
    count = first = 0
    for node in range(len(starts) - 2):
        last, head = starts[node + 1], -1
        for place in range(first, last):
            if heads[order[place]] != head:
                head, order[count] = heads[order[place]], order[place]
                count += 1
        first, starts[node + 1] = last, count
    return count


@kernel(_nrt=False)
def _counting_sort(keys: Ints, items: Ints, starts: Ints, out: Ints) -> None:
    """Sort the items by their keys, stably, and leave in `starts` where each key begins."""
    for k in range(len(starts)):
        starts[k] = 0
    for key in keys:
        starts[key + 2] += 1
    for k in range(2, len(starts)):
        starts[k] += starts[k - 1]
    for item in items:
        out[starts[keys[item] + 1]] = item
        starts[keys[item] + 1] += 1


@kernel
def _spread(
    starts: Ints, heads: Ints, instant: Bools, distances: Ints, queue: Ints, end: int, barrier: int
) -> None:
    """Breadth-first search from ``queue[:end]``. A level first grows by its instant edges."""
    first, level = 0, 0
    while first < end:
        level_end = end
        for lag in range(2):
            place = first
            while place < level_end and end < len(queue):
                node = queue[place]
                place += 1
                if node == barrier:
                    continue
                for edge in range(starts[node], starts[node + 1]):
                    if (lag == 1 or instant[edge]) and distances[heads[edge]] == UNREACHED:
                        distances[heads[edge]] = level + lag
                        queue[end] = heads[edge]
                        end += 1
                if lag == 0:
                    level_end = end
        first, level = level_end, level + 1
