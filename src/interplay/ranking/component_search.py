"""Searches for the components of a large graph. SciPy's hold the GIL, and with it Ctrl-C."""

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Ints
from interplay.core.jit import kernel
from interplay.core.strong_components import strong_components


@kernel
def least_linked(sources: NDArray[np.int32], targets: NDArray[np.int32], size: int) -> Ints:
    """The least node of each weak component, by union-find with path halving."""
    parent = np.empty(size, np.int64)
    for node in range(size):
        parent[node] = node
    for edge in range(len(sources)):
        a, b = parent[sources[edge]], parent[targets[edge]]
        while a != b:
            if a < b:
                a, b = b, a
            above = parent[a]
            parent[a] = b if above == a else parent[above]
            a = parent[a]
    for node in range(size):
        parent[node] = parent[parent[node]]
    return parent


def least_on_a_cycle(sources: NDArray[np.int32], targets: NDArray[np.int32], size: int) -> Ints:
    """The least node of each strong component."""
    starts, ordered = np.zeros(size + 2, np.int64), np.empty(len(targets), np.uint32)
    _sort_by_source(sources, targets, starts, ordered)
    labels = strong_components(starts[:-1], starts[:size], ordered, np.empty(0))
    return np.unique(labels, return_index=True)[1][labels]


@kernel(_nrt=False)
def _sort_by_source(
    sources: NDArray[np.int32],
    targets: NDArray[np.int32],
    starts: Ints,
    ordered: NDArray[np.uint32],
) -> None:
    """A counting sort. Counts lie two places on, so that filling leaves each start in its own."""
    for source in sources:
        starts[source + 2] += 1
    for node in range(2, len(starts)):
        starts[node] += starts[node - 1]
    for edge in range(len(sources)):
        ordered[starts[sources[edge] + 1]] = targets[edge]
        starts[sources[edge] + 1] += 1
