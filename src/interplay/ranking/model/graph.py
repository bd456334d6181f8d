"""Sums over the pairs that met, on dense or sparse matrices, whichever is quicker."""

import numpy as np
from scipy import sparse

from interplay.core.arrays import Floats, Ints, sum_by

# BLAS does about this many operations in the time that a sparse product or a gather does one.
DENSE_ADVANTAGE = 30
GATHERED_AT_ONCE = 2**17


class PairGraph:
    """Distinct pairs of `size` agents, with ``first < second``, sorted.

    Attributes:
        opponents: How many each agent has.
        bond: Each pair's share ω of the prior on strengths, as in `bradley_terry`.
    """

    def __init__(self, size: int, first: Ints, second: Ints) -> None:
        self.size, self.first, self.second = size, first, second
        self.opponents = self.credit(np.ones(len(first)), 1.0)
        self.bond = (1 / self.opponents[first] + 1 / self.opponents[second]) / 2
        self._cells, self._mirrored = first * size + second, second * size + first
        self._row_starts = np.searchsorted(first, np.arange(size + 1))

    @property
    def work(self) -> float:
        """About how many operations `spread` and `inner` take for each column."""
        return min(self.size**2, DENSE_ADVANTAGE * 2 * len(self.first))

    def lead(self, values: Floats) -> Floats:
        """``values[first] - values[second]``."""
        return values[self.first] - values[self.second]

    def credit(self, values: Floats, sign: float = -1.0) -> Floats:
        """Add each pair's value to its first agent, and `sign` times it to its second."""
        return sum_by(self.first, values, self.size) + sign * sum_by(self.second, values, self.size)

    def spread(self, values: Floats, rows: Floats, sign: float) -> Floats:
        """``W @ rows``, where W has `values` above the diagonal and `sign` times them below."""
        if self._is_dense_for(rows):
            matrix = np.zeros(self.size**2)
            matrix[self._cells], matrix[self._mirrored] = values, sign * values
            return matrix.reshape(self.size, self.size) @ rows
        upper = sparse.csr_array((values, self.second, self._row_starts), (self.size, self.size))
        product: Floats = upper @ rows + sign * (upper.T @ rows)
        return product

    def inner(self, left: Floats, right: Floats) -> Floats:
        """``left[first] · right[second]`` for each pair."""
        if self._is_dense_for(left):
            return (left @ right.T).ravel().take(self._cells)
        result, step = np.empty(len(self.first)), max(GATHERED_AT_ONCE // left.shape[1], 1)
        for start in range(0, len(result), step):
            block = slice(start, start + step)
            ends = left.take(self.first[block], 0), right.take(self.second[block], 0)
            result[block] = np.einsum("ij,ij->i", *ends)
        return result

    def inner_both_ways(self, left: Floats, right: Floats) -> tuple[Floats, Floats]:
        """`inner`, and the same with the two agents exchanged."""
        if not self._is_dense_for(left):
            return self.inner(left, right), self.inner(right, left)
        products = (left @ right.T).ravel()
        return products.take(self._cells), products.take(self._mirrored)

    def _is_dense_for(self, rows: Floats) -> bool:
        """A dense matrix also has to be written, which costs about as much as 50 more columns."""
        columns = rows.shape[1]
        gathers = DENSE_ADVANTAGE * 2 * len(self.first) * columns
        return self.size <= 128 or self.size**2 * (columns + 50) <= gathers
