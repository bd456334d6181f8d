"""The last resort for a linear programme over distributions: the dual simplex method in integers.

A vertex is where some constraints are tight. In terms of their slacks, the tableau says
``p = (T[:, 0] − Σ T[:, c] slack[c]) / determinant``, over columns c ≥ 1. Pivots are fraction-free
(Edmonds 1967). The rows of the other constraints, which are most, are made only when needed.
"""

from fractions import Fraction
from itertools import count

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.progress import Report
from interplay.games.exact import Exact, integer_payoffs


def exact_distribution(G: Exact, score: Floats, report: Report) -> Floats:
    """Maximise ``score · p`` subject to ``G p ≤ 0``, which some distribution must satisfy."""
    cells, best, worth = len(score), int(score.argmax()), integer_payoffs(score).integers
    identity = np.eye(cells, dtype=object)
    constraints = np.vstack([identity, -G])
    # All weight on the best score is optimal, but may be infeasible. Column 0 has no constraint.
    tight = [best, *(cell for cell in range(cells) if cell != best)]
    T, determinant, stalled = -identity[:, tight], 1, False
    T[best] = 1
    for pivots in count(1):
        violated = np.flatnonzero(constraints @ T[:, 0] < 0).tolist()
        if not violated:
            break
        # While the score stands still, the least-index rule (Bland 1977) prevents cycling.
        rows = {i: _combine(constraints[i], T) for i in (violated[:1] if stalled else violated)}
        chosen, row = min(rows.items(), key=lambda item: item[1][0] / np.abs(item[1]).sum())
        costs = worth @ T
        ratio, _, column = min(
            (Fraction(costs[c], -row[c]), tight[c], c) for c in range(1, cells) if row[c] < 0
        )
        kept = T[:, column]
        T = (np.outer(kept, row) - T * row[column]) // determinant
        T[:, column], determinant = kept, -row[column]
        tight[column], stalled = chosen, not ratio
        report(pivots, None)
    return np.asarray(T[:, 0] / determinant, np.float64)


def _combine(weights: Exact, T: Exact) -> Exact:
    used = np.flatnonzero(weights)
    return np.asarray(weights[used] @ T[used])
