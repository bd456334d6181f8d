"""A network's compact links spelt out, as a list of edges or as one sparse matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from scipy import sparse

from interplay.core.arrays import Floats, Ints
from interplay.games.network_edges import Bundle, leads


def edges_between(links: Ints, widths: Ints) -> tuple[Ints, Ints]:
    """Every edge between linked groups of these widths, and the link that each belongs to."""
    counts = widths[links].prod(axis=1)
    link = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(link)) - (np.cumsum(counts) - counts)[link]
    within = np.column_stack(np.divmod(place, widths[links[:, 1]][link]))
    return (np.cumsum(widths) - widths)[links][link] + within, link


def stacked_matrix(
    links: Ints, bundles: Sequence[Bundle], weights: Floats, sizes: Ints, centred: bool
) -> sparse.csr_array:
    """`NetworkGame.link_matrix`, for groups with these numbers of actions."""
    firsts, size = np.cumsum(sizes) - sizes, int(sizes.sum())
    firsts = firsts.astype(np.int32)  # the limits keep indices within it, and that saves a third
    parts: list[Any] = [(np.empty(0), firsts[:0], firsts[:0])]
    for bundle in bundles:
        for side, table in enumerate(bundle.own_tables()):
            own, other = firsts[links[bundle.links].T[[side, 1 - side]], None, None]
            rows, columns = np.indices(table.shape[1:], np.int32)
            values = weights[bundle.links, None, None] * (leads(table) if centred else table)
            parts.append([a.ravel() for a in (values, own + rows, other + columns)])
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    matrix = sparse.csr_array((values, (rows, columns)), (size, size))
    matrix.eliminate_zeros()
    return matrix
