"""Sink components of a graph of moves."""

import numpy as np

from interplay.core.arrays import Bools, Ints
from interplay.ranking.components import components
from interplay.ranking.stationary.chain import States


def sink_labels(neighbours: States, kept: Bools) -> Ints:
    """Number the strongly connected components that no kept move leaves, largest first.

    Returns the number of each state's component, or -1 for a state outside them all.
    """
    sources = np.repeat(np.arange(len(kept), dtype=np.int32), kept.sum(axis=1))
    return sinks_of_edges(sources, np.broadcast_to(neighbours, kept.shape)[kept], len(kept))


def sinks_of_edges(sources: States, targets: States, size: int) -> Ints:
    """`sink_labels` for a list of edges."""
    component = components(sources, targets, size, strong=True).astype(np.int32)
    sizes = np.bincount(component)
    if (count := len(sizes)) == 1:
        return np.zeros(size, np.int64)
    origins = component[sources]
    closed = np.ones(count, dtype=np.bool_)
    closed[origins[origins != component[targets]]] = False
    sinks, labels = closed.nonzero()[0], np.full(count, -1)
    labels[sinks[(-sizes[sinks]).argsort(stable=True)]] = np.arange(len(sinks))
    return labels[component]
