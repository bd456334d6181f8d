"""Sums over the pairs that met, pair by pair or on a dense matrix, whichever is quicker."""

from functools import cached_property

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import VECTORISE, kernel
from interplay.ranking.pairings import leads, totals

# BLAS does about this many multiplications in the time that a kernel does one.
DENSE_ADVANTAGE = 3
# Writing a dense matrix costs about as much as multiplying it by this many columns.
WRITING_COLUMNS = 40
# Up to this size the choice hardly matters, and the dense way compiles nothing.
ALWAYS_DENSE = 48


class PairGraph:
    """Distinct pairs of `size` nodes, with ``first < second``."""

    def __init__(self, size: int, first: Ints, second: Ints) -> None:
        self.size = size
        self.first, self.second = np.ascontiguousarray(first), np.ascontiguousarray(second)

    @cached_property
    def opponents(self) -> Floats:
        """How many pairs each node is in."""
        return self.credit(np.ones(len(self.first)), 1.0)

    @cached_property
    def bond(self) -> Floats:
        """Each pair's share ω of the prior on strengths, as in `bradley_terry`."""
        return (1 / self.opponents[self.first] + 1 / self.opponents[self.second]) / 2

    def lead(self, values: Floats) -> Floats:
        """``values[first] - values[second]``."""
        return leads(self.first, self.second, np.ascontiguousarray(values))

    def credit(self, values: Floats, sign: float = -1.0) -> Floats:
        """Add each pair's value to its first node, and `sign` times it to its second."""
        return totals(self.first, self.second, values, sign, self.size)

    def spread(self, values: Floats, rows: Floats, sign: float) -> Floats:
        """``W @ rows``, where W has `values` above the diagonal and `sign` times them below."""
        if self._is_dense_for(rows):
            matrix = np.zeros(self.size**2)
            matrix[self._cells], matrix[self._mirrored] = values, sign * values
            return product(matrix.reshape(self.size, self.size), rows)
        sums = np.zeros(rows.shape)
        given = self.first, self.second, values, sign, np.ascontiguousarray(rows), sums
        interruptible(lambda: _scatter(*given), len(values) * rows.shape[1])
        return sums

    def inner(self, left: Floats, right: Floats) -> Floats:
        """``left[first] · right[second]`` for each pair."""
        if self._is_dense_for(left):
            return product(left, right.T).take(self._cells)
        products = np.empty(len(self.first))
        rows = np.ascontiguousarray(left), np.ascontiguousarray(right)
        given = self.first, self.second, *rows, products
        interruptible(lambda: _gather(*given), len(products) * left.shape[1])
        return products

    def inner_both_ways(self, left: Floats, right: Floats) -> tuple[Floats, Floats]:
        """`inner`, and the same with the two nodes exchanged."""
        if not self._is_dense_for(left):
            return self.inner(left, right), self.inner(right, left)
        products = product(left, right.T)
        return products.take(self._cells), products.take(self._mirrored)

    @cached_property
    def _cells(self) -> Ints:
        return self.first * self.size + self.second

    @cached_property
    def _mirrored(self) -> Ints:
        return self.second * self.size + self.first

    def _is_dense_for(self, rows: Floats) -> bool:
        columns = rows.shape[1]
        by_pairs = DENSE_ADVANTAGE * 2 * len(self.first) * columns
        return self.size <= ALWAYS_DENSE or self.size**2 * (columns + WRITING_COLUMNS) <= by_pairs


def product(left: Floats, right: Floats) -> Floats:
    """``left @ right``, which Ctrl-C need not wait for."""
    return interruptible(lambda: left @ right, left.size * right.shape[1] / DENSE_ADVANTAGE)


@kernel(fastmath=VECTORISE)
def _gather(first: Ints, second: Ints, left: Floats, right: Floats, products: Floats) -> None:
    for pair in range(len(first)):
        i, j = np.uint64(first[pair]), np.uint64(second[pair])
        total = 0.0
        for k in range(left.shape[1]):
            total += left[i, k] * right[j, k]
        products[pair] = total


@kernel(fastmath=VECTORISE)
def _scatter(
    first: Ints, second: Ints, values: Floats, sign: float, rows: Floats, sums: Floats
) -> None:
    for pair in range(len(first)):
        i, j, value = np.uint64(first[pair]), np.uint64(second[pair]), values[pair]
        for k in range(rows.shape[1]):
            sums[i, k] += value * rows[j, k]
        for k in range(rows.shape[1]):
            sums[j, k] += sign * value * rows[i, k]
