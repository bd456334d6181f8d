"""Searches for the components of a large graph. SciPy's hold the GIL, and with it Ctrl-C."""

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Ints
from interplay.core.jit import kernel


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


@kernel
def least_on_a_cycle(sources: NDArray[np.int32], targets: NDArray[np.int32], size: int) -> Ints:
    """The least node of each strong component, by Tarjan's search (1972). Spoils `sources`."""
    next_edge, entered = np.empty(size, np.int64), np.empty(size, np.int64)
    low, least = np.empty(size, np.int64), np.empty(size, np.int64)
    path, waiting = np.empty(size, np.int64), np.empty(size, np.int64)
    for node in range(size):
        next_edge[node] = entered[node] = -1
    following = sources  # each node's edges become a linked list
    for edge in range(len(sources)):
        node = sources[edge]
        following[edge], next_edge[node] = next_edge[node], edge
    height = 0
    for root in range(size):
        depth = 0 if entered[root] < 0 else -1
        path[0] = root
        while depth >= 0:
            node = path[depth]
            if entered[node] < 0:
                entered[node] = low[node] = height
                waiting[height] = node
                height += 1
            edge, lowest = next_edge[node], low[node]
            while edge >= 0 and entered[targets[edge]] >= 0:
                if low[targets[edge]] < lowest:
                    lowest = low[targets[edge]]
                edge = following[edge]
            next_edge[node], low[node] = edge, lowest
            if edge >= 0:  # this edge is looked at again on the way back
                depth += 1
                path[depth] = targets[edge]
                continue
            depth -= 1
            if lowest == entered[node]:
                for place in range(lowest, height):
                    if waiting[place] < node:
                        node = waiting[place]
                for place in range(lowest, height):
                    least[waiting[place]], low[waiting[place]] = node, size
                height = lowest
    return least
