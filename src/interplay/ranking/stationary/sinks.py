"""Sink components of a graph of moves."""

import numpy as np

from interplay.core.arrays import Bools, Ints
from interplay.ranking.stationary.chain import States


def sink_labels(neighbours: States, kept: Bools) -> Ints:
    """Number the strongly connected components that no kept move leaves, largest first.

    Returns the number of each state's component, or -1 for a state outside them all.
    """
    from scipy.sparse import csgraph, csr_array

    n = len(kept)
    degrees = kept.sum(axis=1)
    targets = np.broadcast_to(neighbours, kept.shape)[kept]
    starts = np.concatenate([[0], degrees.cumsum()]).astype(np.int32)
    graph = csr_array((np.ones(len(targets)), targets, starts), shape=(n, n))
    count, component = csgraph.connected_components(graph, connection="strong")
    origins = np.repeat(component, degrees)
    closed = np.ones(count, dtype=np.bool_)
    closed[origins[origins != component[targets]]] = False
    _, first, sizes = np.unique(component, return_index=True, return_counts=True)
    by_size = np.lexsort((first, -sizes))
    labels = np.full(count, -1)
    labels[by_size[closed[by_size]]] = np.arange(closed.sum())
    return labels[component]
