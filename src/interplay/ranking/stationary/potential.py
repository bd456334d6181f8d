"""Reversible chains, which potential games give, in closed form."""

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.ranking.stationary.chain import EPSILON, Chain, Solution, Weights, row_slices

# The share by which a sum of gains along a path may be off.
ROUNDING = 16 * EPSILON


def solve_potential(chain: Chain) -> Solution | None:
    """``π ∝ exp(β · potential)`` if every gain is a difference of one potential, else None.

    Detailed balance is checked on every move, so the number of local maxima does not matter.
    """
    # In a space of profiles, a state's earliest neighbour is one step nearer to the first state.
    parent = chain.neighbours.min(axis=1).astype(np.int64)
    parent[0] = 0
    depth, length = _descend(chain, parent)
    if not _balances(chain, depth, length):
        return None
    if not _balances(chain, depth, depth):
        # Paths through enormous penalties lost the digits that matter near the top.
        for _ in range(2):  # the first pass may be needed to find the top
            depth = _descend(chain, _short_paths(chain, int(depth.argmin())))[0]
        if not _balances(chain, depth, depth):
            return None
    return Solution(Weights(depth, np.zeros_like(depth)), ROUNDING, "potential")


def _descend(chain: Chain, parent: Ints) -> tuple[Floats, Floats]:
    """Add up gains along a tree whose root is its own parent, by pointer jumping.

    Returns how far each state lies below the best, and the sum of the sizes of those gains.
    """
    states = np.arange(len(parent))
    step = (chain.neighbours == parent[:, None]).argmax(axis=1)
    depth = np.where(parent == states, 0, chain.gain[states, step])
    length = np.abs(depth)
    while (parent != parent[0]).any():
        depth += depth[parent]
        length += length[parent]
        parent = parent[parent]
    return depth - depth.min(), length + length[depth.argmin()]


def _balances(chain: Chain, depth: Floats, size: Floats) -> bool:
    """Whether each gain is the fall in depth, up to rounding of numbers of the given size."""
    for rows in row_slices(*chain.gain.shape):
        there = chain.neighbours[rows]
        mismatch = np.abs(depth[rows, None] - depth[there] - chain.gain[rows])
        if (mismatch > chain.slack + ROUNDING * (size[rows, None] + size[there])).any():
            return False
    return True


def _short_paths(chain: Chain, root: int) -> Ints:
    """A tree of paths with small sums of |gain|: Bellman-Ford, until little more is saved."""
    parent, length = np.full(len(chain.gain), root), np.full(len(chain.gain), np.inf)
    length[root], before = 0.0, None
    while before is None or (length < 0.9 * before).any():
        before = length.copy()
        for rows in row_slices(*chain.gain.shape):
            via = length[chain.neighbours[rows]] + np.abs(chain.gain[rows])
            best = np.arange(len(via)), via.argmin(axis=1)
            shorter = via[best] < length[rows]
            np.copyto(parent[rows], chain.neighbours[rows][best], where=shorter)
            np.copyto(length[rows], via[best], where=shorter)
    return parent
