"""Distances in the game graph, counted in steps of play."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from interplay.core.arrays import Bools, Ints
from interplay.core.jit import kernel

UNREACHED = -1


class Graph(NamedTuple):
    """Node u has the edges from ``starts[u]`` to ``starts[u + 1]``. An `instant` takes no step."""

    starts: Ints
    heads: Ints
    instant: Bools

    @staticmethod
    def of(tails: Ints, heads: Ints, instant: Bools, size: int) -> "Graph":
        """From a list of edges, which may repeat."""
        signs = sparse.csr_array((np.where(instant, -1, 1), (tails, heads)), shape=(size, size))
        return Graph(signs.indptr.astype(np.int64), signs.indices.astype(np.int64), signs.data < 0)

    @property
    def size(self) -> int:
        """How many nodes there are."""
        return len(self.starts) - 1

    @property
    def tails(self) -> Ints:
        """The node that each edge leaves."""
        return np.repeat(np.arange(self.size), np.diff(self.starts))

    def reversed(self) -> "Graph":
        """The same edges, pointing the other way."""
        return Graph.of(self.heads, self.tails, self.instant, self.size)

    def distances(self, origins: Ints, barrier: int = -1) -> Ints:
        """The fewest steps from any origin to each node, on paths that do not leave `barrier`."""
        distances, queue = np.full((2, self.size), UNREACHED)
        distances[origins], queue[: len(origins)] = 0, origins
        _spread(*self, distances, queue, len(origins), barrier)
        return np.asarray(distances)

    def between(self, origins: Ints, ends: Ints) -> Bools:
        """The nodes on a path from any origin to any end."""
        there, back = self.distances(origins), self.reversed().distances(ends)
        return np.asarray((there != UNREACHED) & (back != UNREACHED))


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
