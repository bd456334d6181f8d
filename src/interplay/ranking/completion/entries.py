"""Observed entries as the edges of a graph, and the two products that fitting them needs.

A general matrix has a node for each row and then one for each column. An antisymmetric matrix has
a node for each agent, and one edge stands for an entry and its mirror image. Either way a low-rank
matrix gives every node a vector, so the same code fits both.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints, sum_by
from interplay.core.jit import VECTORISE, kernel


@dataclass(frozen=True)
class Entries:
    """Edge e joins nodes ``first[e]`` and ``second[e]``; values and weights are of order 1."""

    shape: tuple[int, int]
    antisymmetric: bool
    first: Ints
    second: Ints
    value: Floats
    weight: Floats

    def __len__(self) -> int:
        return len(self.value)

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return self.shape[0] if self.antisymmetric else sum(self.shape)

    @property
    def rank_step(self) -> int:
        """An antisymmetric matrix has even rank."""
        return 2 if self.antisymmetric else 1

    def subset(self, kept: Bools) -> Self:
        """The entries marked in `kept`."""
        arrays = ("first", "second", "value", "weight")
        return replace(self, **{name: getattr(self, name)[kept] for name in arrays})

    def freedom(self, rank: int) -> int:
        """How many numbers describe a matrix of this rank, with its offset if it is general."""
        if self.antisymmetric:
            return rank * self.nodes - rank * (rank + 1) // 2
        return rank * (self.nodes - rank) + 1

    def per_node(self, values: Floats) -> Floats:
        """The sum of `values` over the edges at each node."""
        return sum_by(self.first, values, self.nodes) + sum_by(self.second, values, self.nodes)

    def rms(self, errors: Floats) -> float:
        """The weighted root mean square of one number for each edge."""
        return float(np.sqrt(self.weight @ errors**2 / self.weight.sum()))

    def sides(self, vectors: Floats) -> tuple[Floats, Floats]:
        """The vectors of the rows, and those of the columns."""
        if self.antisymmetric:
            return vectors, vectors
        return vectors[: self.shape[0]], vectors[self.shape[0] :]

    def gather(self, at_first: Floats, at_second: Floats) -> Floats:
        """``at_first[i] · at_second[j]`` for each edge (i, j); both have a row for every node."""
        products = np.empty(len(self))
        left, right = np.ascontiguousarray(at_first), np.ascontiguousarray(at_second)
        _gather(self.first, self.second, left, right, products)
        return products

    def scatter(self, values: Floats, vectors: Floats) -> Floats:
        """With `values` as the matrix R: R times the columns' vectors above R' times the rows'."""
        sums = np.zeros(vectors.shape)
        sign = -1.0 if self.antisymmetric else 1.0
        _scatter(self.first, self.second, values, sign, np.ascontiguousarray(vectors), sums)
        return sums


@kernel(fastmath=VECTORISE)
def _gather(first: Ints, second: Ints, left: Floats, right: Floats, products: Floats) -> None:
    for edge in range(len(first)):
        i, j = first[edge], second[edge]
        total = 0.0
        for k in range(left.shape[1]):
            total += left[i, k] * right[j, k]
        products[edge] = total


@kernel(fastmath=VECTORISE)
def _scatter(
    first: Ints, second: Ints, values: Floats, sign: float, vectors: Floats, sums: Floats
) -> None:
    for edge in range(len(first)):
        i, j, value = first[edge], second[edge], values[edge]
        for k in range(vectors.shape[1]):
            sums[i, k] += value * vectors[j, k]
        for k in range(vectors.shape[1]):
            sums[j, k] += sign * value * vectors[i, k]
