"""The strong components of a graph. SciPy's search holds the GIL, and with it Ctrl-C."""

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel


def strong_components(
    starts: Ints, heads: Ints, targets: NDArray[np.uint32], weights: Floats
) -> Ints:
    """Each node's component, numbered no lower than any that it leads to.

    Node i has the edges ``starts[i]`` up to ``starts[i + 1]``, which lead to the `targets` from
    ``heads[i]`` on. Unless `weights` is empty, an edge of weight 0 is absent.
    """
    room = np.zeros((6, len(starts) - 1), np.int64)
    interruptible(lambda: _label(starts, heads, targets, weights, room), 30 * int(starts[-1]))
    return np.asarray(room[0])


@kernel(_nrt=False)
def _label(
    starts: Ints, heads: Ints, targets: NDArray[np.uint32], weights: Floats, room: Ints
) -> None:
    """Tarjan's (1972) depth-first search. `room` is zeros, and its first row gets the labels."""
    labels, order, lowest, waiting, path = room[0], room[1], room[2], room[3], room[4]
    cursors, seen, waits, count = room[5], 0, 0, 0
    for root in range(len(labels)):
        path[0], depth = root, 0 if lowest[root] else 1
        while depth:
            v = path[depth - 1]
            if not lowest[v]:
                seen += 1
                order[v] = lowest[v] = seen
                waiting[waits], waits, cursors[v] = v, waits + 1, starts[v]
            edge, end, shift, least = cursors[v], starts[v + 1], heads[v] - starts[v], lowest[v]
            while edge < end:
                if not len(weights) or weights[edge]:
                    reached = lowest[targets[edge + shift]]
                    if not reached:
                        break  # this edge is looked at again on the way back
                    least = min(least, reached)
                edge += 1
            cursors[v], lowest[v] = edge, least
            if edge < end:
                path[depth], depth = targets[edge + shift], depth + 1
                continue
            depth -= 1
            if least == order[v]:
                while waits and order[waiting[waits - 1]] >= least:
                    waits -= 1
                    labels[waiting[waits]], lowest[waiting[waits]] = count, len(labels) + 1
                count += 1
