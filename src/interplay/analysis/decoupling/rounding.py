"""Two things that walks which cancel up to rounding would otherwise get wrong."""

from functools import partial
from typing import Any

import numpy as np

from interplay.analysis.decoupling.channel import DENSE_SHARE
from interplay.analysis.decoupling.play import Play, pace
from interplay.analysis.decoupling.routes import UNREACHED
from interplay.analysis.decoupling.walk_kernel import OPENING
from interplay.analysis.decoupling.walks import Network
from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.games.quadratic_matrices import Entries, pack
from interplay.games.quadratic_rows import Rows, row, rows_of

PRODUCT_CELLS = 4_000_000


def dust(play: Play) -> Bools:
    """Which of the game's entries are what rounding left of a zero.

    The product of two perpendicular vectors may come out as 1e-17. In other units that is 1, so
    its size proves nothing. An entry is dust if the two-step walks between its ends cancel, and it
    is smaller than their rounding, once the game's pace has made up for the extra step.
    """
    found, scale = _suspects(play)
    if not len(suspects := found.nonzero()[0]):
        return found
    (rows, columns, _), size = play.game.entries, play.game.dimension
    with np.errstate(all="ignore"):
        own = np.abs(play.weights) / scale
        factor: Any = pack(Entries(rows, columns, play.weights / scale), size, DENSE_SHARE)
        sizes, batch = abs(factor), max(PRODUCT_CELLS // size, 1)
        for first in range(0, size, batch):
            some = suspects[slice(*np.searchsorted(rows[suspects], [first, first + batch]))]
            if len(some):
                cells = rows[some] - first, columns[some]
                signed = (factor[first : first + batch] @ factor)[cells]
                gross = (sizes[first : first + batch] @ sizes)[cells]
                cancel = (np.abs(signed) <= play.tolerance * gross) & (gross > 0) & (gross < np.inf)
                found[some] = cancel & (own[some] <= OPENING * gross)
    return found


def plainly_leaks(play: Play, source: int, target: int) -> bool:
    """Whether a direct link shows a leak, with no need for the graph. False proves nothing."""
    game = play.game
    block: Any = game.jacobian[game.coordinates(target), game.coordinates(source)]
    return not play.alternating and abs(block).max() > 0 and not _suspects(play)[0].any()


def _suspects(play: Play) -> tuple[Bools, float]:
    """The entries that are small enough to be dust, and the pace."""
    rows, sums = rows_of(play.game.jacobian), np.zeros((2, play.game.dimension))
    found = np.zeros(len(rows.values), bool)
    mark = partial(_mark_suspects, rows, play.rates, OPENING, sums, found)
    count, scale = interruptible(mark, 20 * len(found))
    return found[:count], scale


@kernel(_nrt=False)
def _mark_suspects(
    rows: Rows, rates: Floats, share: float, sums: Floats, found: Bools
) -> tuple[int, float]:
    """Mark those under a `share` of the product of their row's and column's absolute sums."""
    scale, count = pace(rows, rates), 0
    for marking in (False, True):
        for i in range(len(rates)):
            columns, values = row(rows, i)
            for k in range(len(values)):
                own, j = abs(values[k]) * rates[i] / scale, columns[k]
                if not marking:
                    sums[0, i] += own
                    sums[1, j] += own
                elif values[k]:
                    small = own <= share * (sums[0, i] * sums[1, j])
                    found[count] = small and j != i and 0 < scale < np.inf
                    count += 1
    return count, scale


def far_nodes(network: Network, source: int, target: int) -> list[Bools]:
    """Sets of nodes that only much longer walks between a decoupled pair can visit.

    The rounding of short paths that cancel could hide a weak leak on a long one. But if the near
    nodes have m coordinates, and no walk of up to m + 1 steps visits a far one, then the near
    nodes must cancel by themselves at every length. So must the walks that visit a far node.
    """
    there = network.graph.distances(np.array([source]), target)
    back = network.reverse.distances(np.array([target]), source)
    between = (there != UNREACHED) & (back != UNREACHED)
    between[[source, target]] = False
    trips = np.where(between, there + back, UNREACHED)
    coordinates = np.bincount(trips[between], network.sizes[between])
    nearer = np.cumsum(coordinates) - coordinates
    gaps = (coordinates > 0) & (nearer > 0) & (np.arange(len(nearer)) > nearer + 1)
    return [trips >= gap for gap in np.flatnonzero(gaps)]


def through(network: Network, far: Bools, source: int, target: int) -> Network:
    """Two copies of a network: walks from node ``2 source`` to ``2 target + 1`` visit `far`.

    They never return to the source or leave the target, which changes no first leak.
    """
    tails, heads = network.edges.tails, network.edges.heads
    kept = (network.nodes[heads] != source) & (network.nodes[tails] != target)
    tails, heads = tails[kept], heads[kept]
    crosses: Ints = far[network.nodes[heads]].astype(np.int64)
    return Network.of(
        network.play,
        np.tile(network.entries[kept], 2),
        np.concatenate([2 * tails, 2 * tails + 1]),
        np.concatenate([2 * heads + crosses, 2 * heads + 1]),
        np.stack([2 * network.nodes, 2 * network.nodes + 1], axis=1).ravel(),
    )
