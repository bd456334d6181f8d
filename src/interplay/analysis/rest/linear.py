"""Rest points on a face where at most two populations mix. They form polytopes, found exactly."""

import math
from collections.abc import Sequence

from interplay.equilibria.indifference import Corner, cut

type Face = tuple[tuple[int, ...], ...]
"""The actions that each population plays."""
type Weights = tuple[int, ...]
"""A strategy as whole numbers with no common factor."""
type Table = Sequence[Sequence[int]]


def equalisers(
    table: Table, actions: Sequence[int], support: Sequence[int], *, best: bool = False
) -> list[Weights]:
    """The corners of the mixtures of some columns against which some rows earn the same.

    With `best`, no other row may earn more. Without it, there are none unless some such mixture
    uses all of `support`, as the others belong to smaller faces.
    """
    first = table[actions[0]]
    leads = [[first[j] - table[i][j] for j in support] for i in actions[1:]]
    if best:
        rivals = [[first[j] - row[j] for j in support] for row in table]
        return _corners(leads, rivals, support, len(first))
    if any(any(lead) and not min(lead) < 0 < max(lead) for lead in leads):
        return []
    pivots = _reduce(leads)
    if len(pivots) == len(support):
        return []
    if len(pivots) < len(support) - 1:
        corners = _corners(leads[: len(pivots)], [], support, len(first))
        return corners if all(any(corner[j] for corner in corners) for j in support) else []
    (free,) = set(range(len(support))) - set(pivots)
    weights = {free: leads[0][pivots[0]] if pivots else 1}
    weights |= {column: -leads[row][free] for row, column in enumerate(pivots)}
    positive = all(weight * weights[free] > 0 for weight in weights.values())
    return [_spread(weights, support, len(first))] if positive else []


def dimension(corners: Sequence[Weights]) -> int:
    """The dimension of the polytope with these corners."""
    return len(_reduce([list(corner) for corner in corners])) - 1


def _reduce(rows: list[list[int]]) -> list[int]:
    """Bareiss's Gauss-Jordan elimination in place. Return the columns of the pivots, all equal."""
    pivots: list[int] = []
    last = 1
    for column in range(len(rows[0]) if rows else 0):
        rank = len(pivots)
        found = next((i for i in range(rank, len(rows)) if rows[i][column]), None)
        if found is None:
            continue
        rows[rank], rows[found] = rows[found], rows[rank]
        top, pivot = rows[rank], rows[rank][column]
        for i, row in enumerate(rows):
            if i != rank:
                factor = row[column]
                rows[i] = [(a * pivot - b * factor) // last for a, b in zip(row, top, strict=True)]
        pivots.append(column)
        last = pivot
    return pivots


def _corners(zero: Table, positive: Table, support: Sequence[int], size: int) -> list[Weights]:
    """The corners of the mixtures z with ``zero · z = 0`` and ``positive · z ≥ 0``."""
    count = len(support)
    corners: list[Corner] = [({j: 1}, (1 << count) - 1 ^ (1 << j)) for j in range(count)]
    for lead in zero:
        corners = cut(corners, lead, 0)
    for place, lead in enumerate(positive, start=count):
        corners = cut(corners, lead, 1 << place)
    return sorted((_spread(weights, support, size) for weights, _ in corners), reverse=True)


def _spread(weights: dict[int, int], support: Sequence[int], size: int) -> Weights:
    factor, whole = math.gcd(*weights.values()), [0] * size
    for position, weight in weights.items():
        whole[support[position]] = abs(weight) // factor
    return tuple(whole)
