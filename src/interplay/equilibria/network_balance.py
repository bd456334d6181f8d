"""Weights that make a network zero-sum: ``wᵢ Aⁱʲ + wⱼ (Aʲⁱ)ᵀ = 0`` on every edge.

It is enough that this holds between changes of strategy, so constant-sum edges qualify. Each edge
fixes the ratio of its ends' weights. They are carried along a spanning forest, and the other edges
are tested.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import SolverError
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.games.network import NetworkGame

TOLERANCE = 1e-10
_MOST_EXCUSED = 1e-6  # of a cycle's product, however much rounding the payoffs could hold
_ROUNDING = 8 * float(np.finfo(np.float64).eps)
_WIDEST = 1000  # binary orders of magnitude that weights may span


class Balance(NamedTuple):
    """Weights for the groups of a network, before its `rates`; or what forbids them.

    Attributes:
        weights: 1 for the first group of each connected part. None if there are none.
        parts: The first group of the part that each group is in.
        link: A link whose matrices are not proportional, or that closes `cycle`.
        cycle: Groups around which the ratios do not multiply to 1.
    """

    weights: Floats | None
    parts: Ints | None = None
    link: int | None = None
    cycle: tuple[int, ...] | None = None


class Forest(NamedTuple):
    """A breadth-first spanning forest, rooted at the first node of each connected part.

    Attributes:
        links: ``(links, 2)``: the graph.
        order: The nodes, each after its parent.
        via: For each node, the link to its parent, or −1.
        roots: The root of each node.
    """

    links: Ints
    order: Ints
    via: Ints
    roots: Ints

    @classmethod
    def of(cls, nodes: int, links: Ints) -> Self:
        """The forest of a graph."""
        ends = np.array(links).ravel()
        bounds = np.concatenate([[0], np.cumsum(np.bincount(ends, minlength=nodes))])
        order, via, roots = np.full((3, nodes), -1)
        by_node = np.sort(ends << 32 | np.arange(len(ends))) & (2**32 - 1)  # a quicker argsort
        _search(ends, by_node, bounds, order, via, roots)
        return cls(ends.reshape(-1, 2), order, via, roots)

    def products(self, ratios: Floats) -> tuple[Floats, Ints]:
        """Values that are 1 at the roots, with ``second = ratio × first`` on the forest's links.

        They come as mantissas and binary exponents, since long paths would overflow.
        """
        mantissas, exponents = np.full(len(self.order), 0.5), np.ones(len(self.order), np.int64)
        factors, shifts = np.frexp(ratios)
        _carry(
            self.links, self.order, self.via, factors, shifts.astype(np.int64), mantissas, exponents
        )
        return mantissas, exponents

    def cycle(self, link: int) -> tuple[int, ...]:
        """The nodes around the cycle that a link outside the forest closes."""
        paths = [[int(end)] for end in self.links[link]]
        for path in paths:
            while (up := self.via[path[-1]]) >= 0:
                path.append(int(self.links[up].sum()) - path[-1])
        one, other = paths
        while len(one) > 1 < len(other) and one[-2] == other[-2]:
            del one[-1], other[-1]
        return (*one[::-1], *other[:-1])


def balance(game: NetworkGame) -> Balance:
    """The weights under which the groups' game is zero-sum, or what forbids them."""
    return interruptible(partial(_balance, game), game.bulk)


def _balance(game: NetworkGame) -> Balance:
    ratios, doubts, fits = link_ratios(game)
    if not fits.all():
        return Balance(None, link=int(fits.argmin()))
    binding = np.flatnonzero(ratios)
    forest = Forest.of(len(game.group_widths), game.links[binding])
    mantissas, exponents = forest.products(ratios[binding])
    first, second = forest.links.T
    with np.errstate(over="ignore"):
        found = np.ldexp(mantissas[second] / mantissas[first], exponents[second] - exponents[first])
    misses = np.abs(found / ratios[binding] - 1)
    if misses.max(initial=0) > TOLERANCE:
        broken = _first_broken(forest.links, forest.order, forest.via, misses, doubts[binding])
        if broken >= 0:
            return Balance(None, link=int(binding[broken]), cycle=forest.cycle(broken))
    if np.abs(exponents).max() > _WIDEST:
        raise SolverError("The weights that balance this network span more than floats can hold.")
    return Balance(np.ldexp(mantissas, exponents), forest.roots)


def link_ratios(game: NetworkGame) -> tuple[Floats, Floats, Bools]:
    """Each link's second weight over its first, or 0 if any will do.

    Returns:
        The ratios, the share of each that may be rounding, and whether the link has a ratio.
    """
    (ratios, doubts), fits = np.zeros((2, len(game.links))), np.ones(len(game.links), bool)
    for links, A, B in game.bundles:
        if len(links):
            first, second = _stack(A), _stack(A if B is None else B)
            count = max(len(first), len(second))
            (own, doubt), fit = np.empty((2, count)), np.empty(count, bool)
            _find_ratios(first, second, own, doubt, fit)
            ratios[links], doubts[links], fits[links] = -own if B is None else own, doubt, fit
    unplayed = game.weights == 0
    return np.where(unplayed, 0.0, ratios), doubts, fits | unplayed


def _stack(tables: Floats) -> Floats:
    """Keep to one type of array, so that each kernel compiles once."""
    stack = np.ascontiguousarray(tables).view()
    stack.setflags(write=False)
    return stack


@kernel(no_cpython_wrapper=True, _nrt=False)
def _effect(table: Floats, i: int, j: int) -> tuple[float, float]:
    """What moving both actions on by one does, or 0 if that is rounding; and the rounding."""
    a, b, c, d = table[i, j], table[i + 1, j], table[i, j + 1], table[i + 1, j + 1]
    effect, rounding = (d - c) - (b - a), _ROUNDING * (abs(a) + abs(b) + abs(c) + abs(d))
    return effect if abs(effect) > rounding else 0.0, rounding


@kernel(_nrt=False)
def _find_ratios(A: Floats, B: Floats, ratios: Floats, doubts: Floats, fits: Bools) -> None:
    """`link_ratios` for stacks of matrices, either of which may have one for all."""
    for link in range(len(ratios)):
        first, second = A[min(link, len(A) - 1)], B[min(link, len(B) - 1)]
        pivot, ratio, doubt = 0.0, 0.0, 0.0
        for i in range(A.shape[1] - 1):
            for j in range(A.shape[2] - 1):
                b, b_rounding = _effect(second, i, j)
                if abs(b) > pivot:
                    a, a_rounding = _effect(first, i, j)
                    pivot, ratio = abs(b), -a / b
                    # The pivots' own rounding is in the ratio, so it reaches every entry.
                    doubt = (a_rounding + abs(ratio) * b_rounding) / pivot
        opposed = ratio != 0 or pivot == 0
        for i in range(A.shape[1] - 1):
            for j in range(A.shape[2] - 1):
                (a, a_rounding), (b, b_rounding) = _effect(first, i, j), _effect(second, i, j)
                slack = a_rounding + abs(ratio) * b_rounding + doubt * abs(b)
                opposed &= abs(a + ratio * b) <= slack + TOLERANCE * abs(a) and (
                    a == 0 or pivot > 0
                )
        ratios[link], fits[link] = ratio, opposed
        doubts[link] = doubt / abs(ratio) if ratio else 0.0


@kernel
def _first_broken(links: Ints, order: Ints, via: Ints, misses: Floats, doubts: Floats) -> int:
    """A link that misses its ratio by more than the rounding around its cycle explains, or −1."""
    place = np.empty(len(order), np.int64)
    for k in range(len(order)):
        place[order[k]] = k
    for link in range(len(links)):
        one, other, excused = links[link, 0], links[link, 1], TOLERANCE + doubts[link]
        while misses[link] > excused and one != other:
            if place[one] < place[other]:  # climb from the deeper end
                one, other = other, one
            up = via[one]
            one, excused = links[up, 0] + links[up, 1] - one, excused + doubts[up]
        if misses[link] > excused or misses[link] > _MOST_EXCUSED:
            return link
    return -1


@kernel
def _search(ends: Ints, by_node: Ints, bounds: Ints, order: Ints, via: Ints, roots: Ints) -> None:
    found = 0
    for root in range(len(order)):
        if roots[root] >= 0:
            continue
        visited = found
        order[found], roots[root], found = root, root, found + 1
        while visited < found:
            node, visited = order[visited], visited + 1
            for k in range(bounds[node], bounds[node + 1]):
                other = ends[by_node[k] ^ 1]
                if roots[other] < 0:
                    order[found], via[other], roots[other] = other, by_node[k] // 2, root
                    found += 1


@kernel
def _carry(
    links: Ints,
    order: Ints,
    via: Ints,
    factors: Floats,
    shifts: Ints,
    mantissas: Floats,
    exponents: Ints,
) -> None:
    for node in order:
        link = via[node]
        if link >= 0:
            forward = links[link, 1] == node
            parent = links[link, 0 if forward else 1]
            value = (
                mantissas[parent] * factors[link] if forward else mantissas[parent] / factors[link]
            )
            power = exponents[parent] + (shifts[link] if forward else -shifts[link])
            spill = 1 if abs(value) >= 1.0 else -1 if abs(value) < 0.5 else 0
            mantissas[node], exponents[node] = value * 2.0**-spill, power + spill
