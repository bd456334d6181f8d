"""Find the cycles of agents, each beating the next, that the results support best."""

import itertools
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csgraph, csr_array

from interplay.core.arrays import Ints
from interplay.ranking.components import components
from interplay.ranking.matches import Matches


class Cycle(NamedTuple):
    """Each agent beats the next, and the last beats the first, at these observed win rates."""

    agents: tuple[str, ...]
    win_rates: tuple[float, ...]

    def __str__(self) -> str:
        return " > ".join(map(str, (*self.agents, self.agents[0])))


def strongest_cycles(matches: Matches, most: int) -> tuple[Cycle, ...]:
    """The `most` triangles whose weakest win is surest; or one longer cycle, if there is none.

    A win is as sure as ``(rate - ½) √matches``. Ties go by name, so the order of a table's rows
    does not matter.
    """
    if most < 1:
        return ()
    pairs, size = matches.pairs, len(matches.names)
    by_name = np.argsort(matches.names)
    position = np.argsort(by_name)
    lead = np.round(pairs.score / pairs.played - 0.5, 12)
    winner = position[np.where(lead > 0, pairs.first, pairs.second)]
    loser = position[np.where(lead > 0, pairs.second, pairs.first)]
    wins = np.flatnonzero(lead)
    wins = wins[_on_cycles(winner[wins], loser[wins], size)]
    sureness = np.abs(lead[wins]) * np.sqrt(pairs.played[wins])
    wins = wins[np.lexsort((winner[wins] * size + loser[wins], -sureness))]
    winner, loser, rate = winner[wins], loser[wins], 0.5 + np.abs(lead[wins])
    if not wins.size:
        return ()
    loops = _surest_triangles(winner, loser, size, most) or [_surest_loop(winner, loser, size)]
    keys, found = winner * size + loser, []
    for agents in loops:
        turn = agents.index(min(agents))
        loop = agents[turn:] + agents[:turn]
        steps = [(keys == a * size + b).argmax() for a, b in itertools.pairwise([*loop, loop[0]])]
        names = tuple(matches.names[agent] for agent in by_name[loop])
        found.append(Cycle(names, tuple(rate[steps].tolist())))
    return tuple(found)


def _on_cycles(winner: Ints, loser: Ints, size: int) -> Ints:
    component = components(winner, loser, size, strong=True)
    return np.flatnonzero(component[winner] == component[loser])


def _surest_triangles(winner: Ints, loser: Ints, size: int, most: int) -> list[list[int]]:
    """Admit the wins one by one until enough triangles close. Sets of agents are held as bits."""
    beaten_by, victors_over = [0] * size, [0] * size
    triangles = []
    for a, b in zip(winner.data, loser.data, strict=True):
        thirds = beaten_by[b] & victors_over[a]
        while thirds:
            triangles.append([a, b, (thirds & -thirds).bit_length() - 1])
            if len(triangles) == most:
                return triangles
            thirds &= thirds - 1
        beaten_by[a] |= 1 << b
        victors_over[b] |= 1 << a
    return triangles


def _surest_loop(winner: Ints, loser: Ints, size: int) -> list[int]:
    """The shortest cycle through the first win that closes one."""
    acyclic, cyclic = 0, len(winner)
    while cyclic - acyclic > 1:
        middle = (acyclic + cyclic) // 2
        closed = _on_cycles(winner[:middle], loser[:middle], size).size
        acyclic, cyclic = (acyclic, middle) if closed else (middle, cyclic)
    graph = csr_array((np.ones(cyclic), (winner[:cyclic], loser[:cyclic])), shape=(size, size))
    _, previous = csgraph.breadth_first_order(graph, int(loser[acyclic]), return_predecessors=True)
    loop = [int(winner[acyclic])]
    while loop[-1] != loser[acyclic]:
        loop.append(int(previous[loop[-1]]))
    return loop[::-1]
