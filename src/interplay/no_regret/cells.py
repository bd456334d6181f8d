"""Polytopes of mixtures, cut by the double description method."""

from typing import NamedTuple, Self

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import LimitError
from interplay.core.jit import kernel

ON_CUT = 1e-14
MAX_CORNERS = 10_000
BITS = 63  # of a word, whose sign is left alone


class Cell(NamedTuple):
    """A polytope of mixtures.

    Attributes:
        corners: A mixture in each row.
        planes: For each corner, words with a bit set for each plane on which it lies.
        facets: How many planes there are, with any that no longer touch it.
    """

    corners: Floats
    planes: Ints
    facets: int

    @classmethod
    def whole(cls, actions: int) -> Self:
        """All the mixtures."""
        return cls(np.eye(actions), 2**actions - 1 - 2 ** np.arange(actions)[:, None], actions)

    def split(self, heights: Floats) -> tuple[Cell, Cell]:
        """The parts below and above a plane, given each corner's height."""
        corners, planes, facets = self
        edges = np.empty((max(MAX_CORNERS - len(corners), 0), 2), np.int64)
        if (found := _crossing(planes, heights, corners.shape[1], edges)) < 0:
            raise LimitError(f"A cell of the search passes {MAX_CORNERS:,} corners.")
        return (
            Cell(*_part(corners, planes, facets, heights, edges[:found], -1.0), facets + 1),
            Cell(*_part(corners, planes, facets, heights, edges[:found], 1.0), facets + 1),
        )


@kernel
def _crossing(planes: Ints, heights: Floats, actions: int, edges: Ints) -> int:
    """List the edges that the plane crosses, and count them; −1 if they do not fit."""
    size, words = planes.shape
    near, found = np.empty(size, np.int64), 0
    balance = 0
    for height in heights:
        balance += int(height > ON_CUT) - int(height < -ON_CUT)
    side = 1.0 if balance > 0 else -1.0  # start from the side with fewer corners
    for low in range(size):
        if side * heights[low] >= -ON_CUT:
            continue
        # The ends of an edge share this many planes, and no third corner lies on them all.
        nearby = 0
        for other in range(size):
            shared = 0
            for w in range(words):
                bits = planes[low, w] & planes[other, w]
                while bits:
                    bits, shared = bits & (bits - 1), shared + 1
            near[nearby] = other
            nearby += shared >= actions - 2 and other != low
        for h in range(nearby):
            high = near[h]
            spans, t = side * heights[high] > ON_CUT, 0
            while spans and t < nearby:
                missed = 0
                for w in range(words):
                    missed |= planes[low, w] & planes[high, w] & ~planes[near[t], w]
                spans, t = missed != 0 or t == h, t + 1
            if spans:
                if found == len(edges):
                    return -1
                edges[found, 0], edges[found, 1], found = low, high, found + 1
    return found


@kernel
def _part(
    corners: Floats, planes: Ints, facets: int, heights: Floats, edges: Ints, side: float
) -> tuple[Floats, Ints]:
    """The corners on a cut or on one side of it, and then those that it makes on `edges`."""
    size = len(edges)
    for height in heights:
        size += side * height >= -ON_CUT
    points = np.empty((size, corners.shape[1]))
    marks, filled = np.zeros((size, facets // BITS + 1), np.int64), 0
    for c in range(len(corners) + len(edges)):
        low, high, share, on_cut = c, c, 0.0, True
        if c >= len(corners):
            low, high = edges[c - len(corners), 0], edges[c - len(corners), 1]
            share = heights[low] / (heights[low] - heights[high])
        elif side * heights[c] < -ON_CUT:
            continue
        else:
            on_cut = side * heights[c] <= ON_CUT
        for j in range(corners.shape[1]):
            points[filled, j] = (1 - share) * corners[low, j] + share * corners[high, j]
        for w in range(planes.shape[1]):
            marks[filled, w] = planes[low, w] & planes[high, w]
        marks[filled, facets // BITS] |= int(on_cut) << facets % BITS
        filled += 1
    return points, marks
