"""Reversible chains, which potential games give, in closed form."""

import numpy as np

from interplay.ranking.stationary.chain import EPSILON, Chain, Solution, Weights, row_slices

# The share by which a sum of gains along a path may be off.
ROUNDING = 16 * EPSILON


def solve_potential(chain: Chain) -> Solution | None:
    """``π ∝ exp(β · potential)`` if every gain is a difference of one potential, else None.

    Detailed balance is checked on every move, so the number of local maxima does not matter.
    """
    neighbours, gain = chain.neighbours, chain.gain
    potential = np.zeros(len(gain))
    # In a space of profiles, each state but the first has an earlier neighbour, and its earliest
    # is one step nearer to the first. Pointer jumping sums the gains along those paths.
    states, step = np.arange(len(gain)), neighbours.argmin(axis=1)
    parent = neighbours[states, step]
    potential[1:], parent[0] = -gain[states, step][1:], 0
    magnitude = np.abs(potential)
    while parent.any():
        potential += potential[parent]
        magnitude += magnitude[parent]
        parent = parent[parent]
    for rows in row_slices(*gain.shape):
        there = neighbours[rows]
        mismatch = np.abs(potential[there] - potential[rows, None] - gain[rows])
        if (mismatch > chain.slack + ROUNDING * (magnitude[there] + magnitude[rows, None])).any():
            return None
    return Solution(Weights(-potential, np.zeros(len(gain))), ROUNDING, "potential")
