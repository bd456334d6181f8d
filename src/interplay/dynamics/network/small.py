"""The payoffs of a small network, as one sparse product for all lanes at once.

A `transfer` takes the lanes one by one, and its fixed cost outweighs some dozens of edges.
"""

from collections.abc import Callable

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.lanes import across, filled, lanewise
from interplay.dynamics.routine import Routine, routine
from interplay.games.network import NetworkGame

MOST_PAYOFFS = 1_500
_MOST_ROWS = 200


def is_small(game: NetworkGame) -> bool:
    """Whether `product` suits it."""
    few_links = game.n_link_payoffs <= MOST_PAYOFFS and not game.grouped
    return few_links and int(game.sizes.sum()) <= _MOST_ROWS


def product(
    game: NetworkGame,
    spans: Ints,
    weights: Floats,
    rates: Floats,
    prepare: Callable[[Floats], Floats],
) -> Routine:
    """The routine ``(profile, payoffs, scratch)``.

    Args:
        game: One that `is_small`.
        spans: As in `NetworkArena.spans`.
        weights: A factor for each link.
        rates: A factor for each agent. It comes last, so that it breaks no tie.
        prepare: Applied to each of `Bundle.own_tables`.
    """
    size = int(game.sizes.sum())
    actions = np.arange(game.sizes.max())
    places = spans[0, :, None] + spans[1, :, None] * actions
    matrix, scales, real = np.zeros((size, size)), np.empty(size), actions < game.sizes[:, None]
    scales[places[real]] = np.repeat(rates, game.sizes)
    for bundle in game.bundles:
        ends, factors = game.links[bundle.links].T, weights[bundle.links, None, None]
        for own, other, table in zip(ends, ends[::-1], bundle.own_tables(), strict=True):
            _, m, n = table.shape
            if len(own):
                matrix[places[own, :m, None], places[other, None, :n]] = factors * prepare(table)
    rows, columns = matrix.nonzero()
    bounds = np.searchsorted(rows, np.arange(size + 1)) + size + 1
    numbers = np.concatenate([scales, [0.0], matrix[rows, columns]])
    return Routine(_product, numbers, np.concatenate([bounds, columns]), rows=size)


@routine
def _product(x: Floats, out: Floats, scratch: Floats, numbers: Floats, indices: Ints) -> None:
    across(_multiply, x.shape[1], x, out, numbers, indices)


@lanewise
def _multiply(lanes: slice, x: Floats, out: Floats, numbers: Floats, indices: Ints) -> None:
    """Both lists have a place for each row and one more, and then a place for each entry."""
    for row in range(len(out)):
        total = filled(lanes, 0.0)
        for k in range(indices[row], indices[np.uint64(row + 1)]):
            total += numbers[np.uint64(k)] * x[indices[np.uint64(k)], lanes]
        out[row, lanes] = numbers[row] * total
