"""The dual simplex method of `exact_programme` in fixed point, for when floats have failed.

Exact entries grow with the basis to thousands of digits. These keep about a hundred, which is far
quicker, but must be checked like any answer in floats.
"""

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.progress import Report
from interplay.equilibria.programmes.programme import FINEST, TARGET_ERROR, Programme
from interplay.games.exact import Exact

MOST_FIXED_CELLS = 400  # a minute or two
PIVOTS_PER_CELL = 20
BITS = 320
MOST_GROWTH = 1e150  # of an entry, by when no digit is left
ONE, NOISE, DUST = 1 << BITS, 1 << BITS // 3, 1 << BITS // 6


def fixed_point_distribution(G: Exact, score: Floats, report: Report) -> Floats | None:
    """Maximise ``score · p`` subject to ``G p ≤ 0``; None if no answer is certified."""
    G, cells = G[G.max(axis=1) > 0], len(score)
    score = np.ldexp(score, -np.frexp(np.abs(score).max())[1])  # to below 1, with no rounding
    constraints = np.vstack([np.eye(cells, dtype=object), -G])
    sizes = np.abs(constraints).max(axis=1)
    rough = np.asarray(constraints / sizes[:, None], np.float64)
    if np.abs(rough[constraints != 0]).min() < FINEST:  # the check would overlook such an entry
        return None
    # Ties between scores are broken far below what floats can tell, so that pivots cannot cycle.
    nudges = np.random.default_rng(0).integers(2**60, size=cells).astype(object) << BITS // 2
    costs = np.array([int(worth * ONE) for worth in score.tolist()], object) + nudges
    best = int(costs.argmax())
    tight = np.array([best, *(cell for cell in range(cells) if cell != best)])
    T = -ONE * constraints[:cells, tight]
    T[best] = ONE
    costs, shadow = costs @ T >> BITS, T.astype(np.float64) / ONE
    # The `shadow` in floats only picks the constraint that is violated by the greatest distance.
    for pivots in range(PIVOTS_PER_CELL * cells):
        report(pivots, None)
        played = np.flatnonzero(T[:, 0])
        slacks = constraints[:, played] @ T[played, 0] // sizes
        if not len(violated := np.flatnonzero(slacks < -NOISE)):
            break
        lengths = np.linalg.norm(rough[violated] @ shadow, axis=1) + 1e-300
        chosen = violated[(slacks[violated].astype(np.float64) / lengths).argmin()]
        used = np.flatnonzero(constraints[chosen])
        row = constraints[chosen, used] @ T[used] // sizes[chosen]
        if not len(free := 1 + np.flatnonzero(row[1:] < -NOISE)):
            return None
        column = free[(costs[free] * ONE // -row[free]).argmin()]
        shares = row * ONE // row[column]
        shares[column] = ONE + ONE * ONE // row[column]
        moved = np.flatnonzero(np.abs(T[:, column]) > DUST)
        T[moved] -= np.outer(T[moved, column], shares) >> BITS
        costs -= costs[column] * shares >> BITS
        if chosen < cells:  # shed the rounding of a weight that is now zero
            T[chosen], T[chosen, column] = 0, -ONE
        if np.abs(shadow[moved]).max() * (np.abs(shares).max() / ONE) > MOST_GROWTH:
            return None
        shadow[moved], tight[column] = T[moved].astype(np.float64) / ONE, chosen
    p, multipliers = np.where(T[:, 0] > NOISE, shadow[:, 0], 0.0), np.zeros(len(constraints))
    multipliers[tight[1:]] = np.maximum(costs[1:], 0) / ONE
    problem = Programme(-rough[cells:], score, lambda: None)
    return p if problem.error(p, multipliers[cells:]) <= TARGET_ERROR else None
