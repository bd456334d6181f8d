"""Connected components of a directed graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Ints

# Up to here, squaring a dense matrix takes less time than SciPy's checks of its input.
DENSE_NODES = 64


def components(
    sources: NDArray[np.integer[Any]],
    targets: NDArray[np.integer[Any]],
    size: int,
    *,
    strong: bool,
    in_order: bool = False,
) -> Ints:
    """Each node's component, numbered from 0. Unless `strong`, edges count both ways.

    `in_order` promises sorted sources and, if `strong`, no repeated edge, which saves a sort.
    """
    if size > DENSE_NODES:
        from scipy.sparse import csgraph, csr_array

        ones, shape = np.ones(len(sources)), (size, size)
        if in_order:
            starts = np.searchsorted(sources, np.arange(size + 1, dtype=sources.dtype))
            graph = csr_array(
                (ones, targets.astype(np.int32, copy=False), starts.astype(np.int32)), shape
            )
        else:
            graph = csr_array((ones, (sources, targets)), shape)
        _, labels = csgraph.connected_components(graph, connection="strong" if strong else "weak")
        return labels.astype(np.int64)
    reach = np.eye(size, dtype=np.float32)
    reach[sources, targets] = 1
    if not strong:
        reach[targets, sources] = 1
    for _ in range((size - 2).bit_length()):
        reach = np.sign(reach @ reach)
    least = (reach * reach.T).argmax(axis=1) if size else np.empty(0, np.int64)
    numbers: Ints = ((least == np.arange(size)).cumsum() - 1)[least]
    return numbers
