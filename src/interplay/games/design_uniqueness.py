"""Whether the fully mixed equilibrium of a designed game is its only one.

The equilibria of a zero-sum network form a convex set. So a fully mixed one is alone exactly when
every change of the strategies changes some incentive: when the skew matrix ``D M Dᵀ`` between the
two is invertible. Every designed edge gives a block of full rank.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse.csgraph import structural_rank

from interplay.core.arrays import Bools
from interplay.core.interrupts import interruptible
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game

MAX_DENSE_SHARES = 2_000
_UNIQUE = "The target is the only equilibrium."
_NOT_UNIQUE = "The target is not the only equilibrium: "


class Uniqueness(NamedTuple):
    """The answer, which is None if there is none, and a sentence that explains it."""

    unique: bool | None
    reason: str


def of_pair(game: Game) -> Uniqueness:
    """For two players, only the counts of their actions matter."""
    if game.shape[0] == game.shape[1]:
        return Uniqueness(True, _UNIQUE)
    fewer, more = (game.players[player] for player in np.argsort(game.shape))
    return Uniqueness(
        False,
        f"{_NOT_UNIQUE}{more} has more actions than {fewer}, and may shift play among the last "
        f"{max(game.shape) - min(game.shape) + 1}. No game avoids that.",
    )


def of_network(game: NetworkGame) -> Uniqueness:
    """Decide exactly from the graph where that can be done, and otherwise from the rank."""
    if (total := int((game.sizes - 1).sum())) % 2:
        return Uniqueness(
            False,
            f"{_NOT_UNIQUE}the agents have an odd number of free shares ({total:,}). No zero-sum "
            "network avoids that.",
        )
    core, loose = _peeled(game)
    if loose is not None:
        who = game.describe_agent(loose)
        return Uniqueness(False, f"{_NOT_UNIQUE}the graph does not pin down {who}.")
    if not core.any():
        return Uniqueness(True, _UNIQUE)
    lasts = np.cumsum(game.sizes) - 1
    free = np.repeat(core, game.sizes)
    free[lasts] = False
    rows = np.flatnonzero(free)
    identity = sparse.eye_array(lasts[-1] + 1, format="csr")
    differences = identity[rows] - identity[np.repeat(lasts, game.sizes)[rows]]
    work = 100 * int(game.sizes[game.links].prod(axis=1).sum())
    skew = interruptible(lambda: differences @ game.link_matrix() @ differences.T, work)
    rank = int(structural_rank(sparse.csr_matrix(skew)))
    if rank == len(rows):
        if rank > MAX_DENSE_SHARES:
            return Uniqueness(
                None,
                "The target is an equilibrium. Whether it is the only one is decided for up to "
                f"{MAX_DENSE_SHARES:,} free shares on cycles, and here there are {rank:,}.",
            )
        rank = int(interruptible(lambda: np.linalg.matrix_rank(skew.toarray()), len(rows) ** 3))
    if rank == len(rows):
        return Uniqueness(True, _UNIQUE)
    return Uniqueness(False, f"{_NOT_UNIQUE}some agents' changes can cancel on every edge.")


def _peeled(game: NetworkGame) -> tuple[Bools, int | None]:
    """The agents left when leaves are paired off, and one who is found to be free to move.

    A leaf's indifference fixes a neighbour of its own size, whose indifference then fixes the leaf.
    On a long path this is exact where a numerical rank is not.
    """
    free = (game.sizes - 1).tolist()
    neighbours: list[set[int]] = [set() for _ in free]
    for first, second in game.links[(game.sizes[game.links] > 1).all(axis=1)].tolist():
        neighbours[first].add(second)
        neighbours[second].add(first)
    left, waiting = game.sizes > 1, list(range(len(free)))
    while waiting:
        if not left[agent := waiting.pop()] or len(neighbours[agent]) > 1:
            continue
        partner = next(iter(neighbours[agent]), None)
        if partner is None or free[agent] > free[partner]:
            return left, agent
        if free[agent] == free[partner]:
            left[agent] = left[partner] = False
            for other in neighbours[partner]:
                neighbours[other].discard(partner)
            waiting += neighbours[partner]
    return left, None
