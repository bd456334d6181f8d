"""Connected components of a directed graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Ints

# Up to here, squaring a dense matrix takes less time than SciPy's checks of its input.
DENSE_NODES = 64


def components(
    sources: NDArray[np.integer[Any]], targets: NDArray[np.integer[Any]], size: int, *, strong: bool
) -> Ints:
    """Each node's component, numbered from 0. Unless `strong`, edges count both ways."""
    if size > DENSE_NODES:
        from scipy.sparse import csgraph, csr_array

        graph = csr_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))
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
