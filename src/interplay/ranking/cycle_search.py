"""Find the cycles of agents, each beating the next, that the results support best."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from interplay.core.arrays import Ints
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
    if not wins.size or most < 1:
        return ()
    loops = _surest_triangles(winner, loser, size, most) or [_surest_loop(winner, loser, size)]
    return tuple(
        Cycle(
            tuple(matches.names[by_name[agent]] for agent in loop),
            tuple(
                float(rate[(winner == a) & (loser == b)][0])
                for a, b in zip(loop, np.roll(loop, -1), strict=True)
            ),
        )
        for loop in (np.roll(loop, -np.argmin(loop)) for loop in loops)
    )


def _graph(winner: Ints, loser: Ints, size: int) -> "sparse.csr_array[np.float64]":
    """An edge for each win, holding its position in the list, counted from 1."""
    return sparse.csr_array((np.arange(1.0, len(winner) + 1), (winner, loser)), shape=(size, size))


def _on_cycles(winner: Ints, loser: Ints, size: int) -> Ints:
    _, component = connected_components(_graph(winner, loser, size), connection="strong")
    return np.flatnonzero(component[winner] == component[loser])


def _surest_triangles(winner: Ints, loser: Ints, size: int, most: int) -> list[list[int]]:
    """Admit the wins, surest first and in doubling batches, until enough triangles close."""
    admitted = 8 * size
    while True:
        graph = _graph(winner[:admitted], loser[:admitted], size)
        back = graph.T.tocsr()
        closing = graph.multiply((back @ back).sign()).tocoo()
        triangles: list[list[int]] = []
        for order in np.sort(closing.data[closing.data > 0]):
            a, b = winner[int(order) - 1], loser[int(order) - 1]
            thirds = np.intersect1d(_surer_than(order, graph, b), _surer_than(order, back, a))
            triangles += [[a, b, c] for c in thirds[:most]]
            if len(triangles) >= most:
                return triangles[:most]
        if admitted >= len(winner):
            return triangles
        admitted *= 2


def _surer_than(order: float, graph: "sparse.csr_array[np.float64]", agent: int) -> Ints:
    row = slice(graph.indptr[agent], graph.indptr[agent + 1])
    return graph.indices[row][graph.data[row] < order].astype(np.int64)


def _surest_loop(winner: Ints, loser: Ints, size: int) -> list[int]:
    """The shortest cycle through the first win that closes one."""
    acyclic, cyclic = 0, len(winner)
    while cyclic - acyclic > 1:
        middle = (acyclic + cyclic) // 2
        closed = _on_cycles(winner[:middle], loser[:middle], size).size
        acyclic, cyclic = (acyclic, middle) if closed else (middle, cyclic)
    graph = _graph(winner[:cyclic], loser[:cyclic], size)
    _, previous = breadth_first_order(graph, int(loser[acyclic]), return_predecessors=True)
    loop = [int(winner[acyclic])]
    while loop[-1] != loser[acyclic]:
        loop.append(int(previous[loop[-1]]))
    return loop[::-1]
