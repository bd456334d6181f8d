"""Estimate the order of magnitude of the flow through every state, to bring it into range.

This is Dijkstra's search for the likeliest paths, except that a state adds up what reaches it
from all the states settled before it. The estimate is a sum over some of the paths, the likeliest
among them, so it is never too high and seldom far too low.
"""

import math

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.jit import kernel
from interplay.ranking.stationary.chain import Chain, States, Weights, add, excess, row_slices
from interplay.ranking.stationary.pockets import Shortcuts

_UNSEEN, _SETTLED = -1, -2


def estimate_flows(
    chain: Chain, exits: Weights, shortcuts: Shortcuts, traps: Ints, released: Weights
) -> tuple[Weights, Ints]:
    """Follow flow that leaves the traps until it falls into one again.

    Args:
        chain: The chain.
        exits: The total rate out of each state.
        shortcuts: The jumps that replace the moves of some states.
        traps: The states that absorb flow.
        released: The flow that leaves each trap.

    Returns:
        A lower bound on the flow into each state, and the states reached, roughly by falling flow.
    """
    n = len(chain.gain)
    flows = Weights(np.zeros(n), np.full(n, -np.inf))
    absorbing = np.zeros(n, dtype=np.bool_)
    absorbing[traps] = True
    start = Weights(np.zeros(n), np.full(n, -np.inf))
    start.cost[traps], start.log[traps] = released
    sources = traps[released.log > -np.inf]
    # The sources are visited twice: to release their flow, and later to absorb what returns.
    visits = np.full(len(sources) + n, _UNSEEN)
    visits[: len(sources)] = sources
    heap, place, size = np.empty(n, dtype=np.int64), np.full(n, _UNSEEN), 0
    starts = np.searchsorted(shortcuts.centres, np.arange(n + 1))
    for steps in row_slices(len(visits), chain.gain.shape[1]):
        size = _visit(
            *chain, *exits, starts, shortcuts.exits, *shortcuts.chance, absorbing, *start, *flows,
            visits, steps.start, steps.stop, heap, place, size,
        )  # fmt: skip
    settled = visits[len(sources) :]
    return flows, settled[settled != _UNSEEN]


@kernel
def _visit(
    neighbours: States,
    gain: Floats,
    prefactor: Floats,
    beta: float,
    slack: float,
    least_loss: Floats,
    log_exit: Floats,
    shortcut_starts: Ints,
    shortcut_exits: Ints,
    shortcut_cost: Floats,
    shortcut_log: Floats,
    absorbing: Bools,
    start_cost: Floats,
    start_log: Floats,
    cost: Floats,
    log: Floats,
    visits: Ints,
    first: int,
    last: int,
    heap: Ints,
    place: Ints,
    size: int,
) -> int:
    """Make the visits `first` to `last`, and return the new size of the heap.

    `heap` is a binary heap of states with the largest flow on top, and `place` is its inverse.
    """
    for step in range(first, last):
        i = visits[step]
        if i != _UNSEEN:
            sent_cost, sent_log = start_cost[i], start_log[i]
        elif size == 0:
            break
        else:
            i = visits[step] = heap[0]
            size -= 1
            _sift_down(heap, place, size, cost, log, beta, slack)
            place[i] = _SETTLED
            if absorbing[i]:
                continue
            sent_cost, sent_log = cost[i], log[i]
        row = i if len(neighbours) > 1 else 0
        offset = shortcut_starts[i]
        shortcuts = shortcut_starts[i + 1] - offset
        for k in range(shortcuts if shortcuts else gain.shape[1]):
            j = shortcut_exits[offset + k] if shortcuts else neighbours[row, k]
            at = place[j]
            if at == _SETTLED or j == i:
                continue
            if shortcuts:
                path_cost = sent_cost + shortcut_cost[offset + k]
                path_log, factor = sent_log + shortcut_log[offset + k], 1.0
            else:
                loss = -gain[i, k] if gain[i, k] < 0 else 0.0
                path_cost = sent_cost + (loss - least_loss[i])
                path_log, factor = sent_log - log_exit[i], prefactor[i, k]
            if at == _UNSEEN:
                at = size
                size += 1
            elif path_log - excess(path_cost, cost[j], beta, slack) < log[j] - 8:
                continue  # too little to change an estimate
            path_log += math.log(factor)
            cost[j], log[j] = add(cost[j], log[j], path_cost, path_log, beta, slack)
            while at > 0:
                parent = heap[(at - 1) >> 1]
                if log[j] - log[parent] <= excess(cost[j], cost[parent], beta, slack):
                    break
                heap[at], place[parent] = parent, at
                at = (at - 1) >> 1
            heap[at], place[j] = j, at
    return size


@kernel
def _sift_down(
    heap: Ints, place: Ints, size: int, cost: Floats, log: Floats, beta: float, slack: float
) -> None:
    """Refill the top of the heap with the state just past its end."""
    state, at = heap[size], 0
    while 2 * at + 1 < size:
        below = 2 * at + 1
        left, right = heap[below], heap[below + 1]
        if log[right] - log[left] > excess(cost[right], cost[left], beta, slack):
            below += 1
        child = heap[below]
        if below == size or log[child] - log[state] <= excess(
            cost[child], cost[state], beta, slack
        ):
            break
        heap[at], place[child] = child, at
        at = below
    heap[at], place[state] = state, at
