"""Connected components of a directed graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Ints
from interplay.core.interrupts import interruptible
lazy from interplay.ranking.component_search import least_linked, least_on_a_cycle

# Up to here, squaring a dense matrix is quick, and spares a small log from loading Numba.
DENSE_NODES = 64


def components(
    sources: NDArray[np.integer[Any]], targets: NDArray[np.integer[Any]], size: int, *, strong: bool
) -> Ints:
    """Each node's component, numbered in order of their least nodes.

    Unless `strong`, edges count both ways.
    """
    if size > DENSE_NODES:
        search = least_on_a_cycle if strong else least_linked
        ends = (np.require(own, np.int32, ["C", "W"]) for own in (sources, targets))
        least = interruptible(lambda: search(next(ends), next(ends), size), 10 * len(sources))
    else:
        reach = np.eye(size, dtype=np.float32)
        reach[sources, targets] = 1
        if not strong:
            reach[targets, sources] = 1
        for _ in range((size - 2).bit_length()):
            reach = np.sign(reach @ reach)
        least = (reach * reach.T).argmax(axis=1) if size else np.empty(0, np.int64)
    numbers: Ints = ((least == np.arange(size)).cumsum() - 1)[least]
    return numbers
