"""Observed entries as the edges of a graph.

A general matrix has a node for each row and then one for each column. An antisymmetric matrix has
a node for each agent, and one edge stands for an entry and its mirror image. Either way a low-rank
matrix gives every node a vector, so the same code fits both.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.ranking.low_rank.graph import PairGraph


@dataclass(frozen=True)
class Entries:
    """A value and a weight, both of order 1, for each pair of `graph`."""

    shape: tuple[int, int]
    antisymmetric: bool
    graph: PairGraph
    value: Floats
    weight: Floats

    def __len__(self) -> int:
        return len(self.value)

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return self.graph.size

    @property
    def rank_step(self) -> int:
        """An antisymmetric matrix has even rank."""
        return 2 if self.antisymmetric else 1

    def subset(self, kept: Bools) -> Self:
        """The entries marked in `kept`."""
        graph = PairGraph(self.nodes, self.graph.first[kept], self.graph.second[kept])
        return replace(self, graph=graph, value=self.value[kept], weight=self.weight[kept])

    def freedom(self, rank: int) -> int:
        """How many numbers describe a matrix of this rank, with its offset if it is general."""
        if self.antisymmetric:
            return rank * self.nodes - rank * (rank + 1) // 2
        return rank * (self.nodes - rank) + 1

    def rms(self, errors: Floats) -> float:
        """The weighted root mean square of one number for each edge."""
        return float(np.sqrt(self.weight @ errors**2 / self.weight.sum()))

    def sides(self, vectors: Floats) -> tuple[Floats, Floats]:
        """The vectors of the rows, and those of the columns."""
        if self.antisymmetric:
            return vectors, vectors
        return vectors[: self.shape[0]], vectors[self.shape[0] :]

    def scatter(self, values: Floats, vectors: Floats) -> Floats:
        """With `values` as the matrix R: R times the columns' vectors above R' times the rows'."""
        return self.graph.spread(values, vectors, -1.0 if self.antisymmetric else 1.0)
