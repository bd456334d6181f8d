"""A low-rank matrix and a constant, as `low_rank.vectors` describes it."""

from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats
from interplay.ranking.low_rank.entries import Entries
from interplay.ranking.low_rank.vectors import partner


class Fit(NamedTuple):
    """A vector for each node, shape ``(nodes, rank)``, and a constant added to every entry."""

    vectors: Floats
    offset: float = 0.0

    @classmethod
    def constant(cls, entries: Entries) -> Fit:
        """The best fit of rank 0."""
        mean = 0.0 if entries.antisymmetric else np.average(entries.value, weights=entries.weight)
        return cls(np.zeros((entries.nodes, 0)), float(mean))

    @property
    def rank(self) -> int:
        """The rank of the matrix less its offset."""
        return int(self.vectors.shape[1])

    def errors(self, entries: Entries) -> Floats:
        """Observed less fitted, for each entry."""
        fitted = entries.graph.inner(self.vectors, partner(entries, self.vectors))
        return entries.value - self.offset - fitted

    def matrix(self, entries: Entries) -> Floats:
        """Every entry, observed or not."""
        left, right = entries.sides(self.vectors)
        product = left @ partner(entries, right).T
        return (product - product.T) / 2 if entries.antisymmetric else product + self.offset
