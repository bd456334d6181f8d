"""The matches to play before a model can be of use."""

import numpy as np

from interplay.core.arrays import Bools, Ints
from interplay.ranking.components import components


def links(met: Bools, available: Bools, rng: np.random.Generator) -> Ints:
    """One match for each group but the largest, which together link everyone who can be linked."""
    a, b = np.divmod(np.flatnonzero(met), len(met))
    group = components(a, b, len(met), strong=False)
    if (count := int(group.max()) + 1) == 1:
        return np.empty((0, 2), np.int64)
    largest_first = np.lexsort((rng.random(count), -np.bincount(group)))
    linked, chosen = group == largest_first[0], []
    for members in (group == label for label in largest_first[1:]):
        if (open_pairs := np.argwhere(available[members] & linked)).size:
            row, rival = open_pairs[rng.integers(len(open_pairs))]
            chosen.append((np.flatnonzero(members)[row], rival))
        linked |= members
    return np.array(chosen, np.int64).reshape(-1, 2)


def random_round(available: Bools, rng: np.random.Generator) -> Ints:
    """Random pairs in which no agent appears twice, until no more can be formed."""
    idle, chosen = np.count_nonzero(available, axis=1) > 0, []
    for agent in rng.permutation(len(idle)):
        if idle[agent] and (rivals := np.flatnonzero(available[agent] & idle)).size:
            rival = rivals[rng.integers(len(rivals))]
            chosen.append((agent, rival))
            idle[agent] = idle[rival] = False
    return np.array(chosen, np.int64).reshape(-1, 2)
