"""Search the walks from one node for the first sum that does not cancel."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from interplay.analysis.decoupling import walk_kernel
from interplay.analysis.decoupling.play import Play
from interplay.analysis.decoupling.rational import ExactWeights
from interplay.analysis.decoupling.routes import EDGE_WORK, UNREACHED, Graph, sorted_edges
from interplay.analysis.decoupling.walk_kernel import EMPTY, LANES, NEVER, POWER_BITS, SAMPLES
from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.interrupts import interruptible

SLICE_WORK = 5_000_000
EXCESS_GROWTH = 4
# A pair that has cancelled for so long is probably decoupled, and goes straight to the bound.
LONG_EXCESS = 256
_NORMALS = np.random.default_rng(0).standard_normal((8191, SAMPLES))


class Leaks(NamedTuple):
    """For each coordinate, the first sum that does not cancel: ``mantissa * RADIX ** power``.

    Where `lengths` is NEVER, `margins` has the largest margin of the sums that did cancel.
    """

    lengths: Ints
    margins: Floats
    mantissas: Floats
    powers: Ints


@dataclass(eq=False)
class Network:
    """The entries of A as edges between coordinates, which are grouped into nodes.

    Attributes:
        entries: For each edge, its place among the game's entries. They are sorted by tail.
        nodes: The node of each coordinate.
        exact: If given, sums are taken modulo its primes.
        work: How many edges its searches have followed so far.
    """

    play: Play
    entries: Ints
    edges: Graph
    nodes: Ints
    exact: ExactWeights | None = None
    work: int = field(default=0, init=False)

    @staticmethod
    def of(play: Play, entries: Ints, tails: Ints, heads: Ints, nodes: Ints) -> Network:
        """From edges in any order."""

        def build() -> Network:
            starts, order = sorted_edges(tails, heads, len(nodes))
            kept = entries[order]
            return Network(play, kept, Graph(starts, heads[order], play.instant[kept]), nodes)

        return interruptible(build, EDGE_WORK * len(tails))

    @cached_property
    def sizes(self) -> Ints:
        """How many coordinates each node has."""
        return np.bincount(self.nodes)

    @cached_property
    def graph(self) -> Graph:
        """The edges between nodes."""
        if len(self.sizes) == len(self.nodes):
            return self.edges
        tails, heads = self.nodes[self.edges.tails], self.nodes[self.edges.heads]
        return Graph.of(tails, heads, self.edges.instant, len(self.sizes))

    @cached_property
    def reverse(self) -> Graph:
        """`graph`, pointing the other way."""
        return self.graph.reversed()

    def members(self, node: int) -> Ints:
        """The coordinates of a node."""
        return np.equal(self.nodes, node).nonzero()[0]

    def leading_to(self, targets: Bools) -> Bools:
        """The nodes with a path to any of the targets."""
        return np.asarray(self.reverse.distances(np.flatnonzero(targets)) != UNREACHED)

    def follow(
        self, start: Ints, distances: Ints, wanted: Bools, excess: int
    ) -> tuple[Leaks, bool]:
        """Sum the walks that are at most `excess` longer than the distance to their end.

        Args:
            start: Coordinates of one node. Several are mixed at random, which hides no leak.
            distances: From that node to each; UNREACHED for those to leave out.
            wanted: The search may end once each of these nodes has shown a leak.
            excess: See above.

        Returns:
            The leaks, and whether longer walks are sure to bring no more.
        """
        size = len(self.nodes)
        each = distances[self.nodes]
        by_distance = each.argsort(kind="stable")[np.count_nonzero(each == UNREACHED) :]
        lanes, powers = np.zeros((2, size, LANES)), np.full((2, size), EMPTY)
        mix = self._mix[start] if len(start) > 1 else np.ones((1, 1))
        lanes[0, start, : max(len(self._primes), 1)], powers[0, start] = mix, 0
        lanes[0, start, walk_kernel.SQUARES] = mix[:, 0] ** 2
        counters = np.zeros(walk_kernel.WORK + 1, np.int64)
        counters[walk_kernel.PENDING] = np.count_nonzero(wanted)
        state = lanes, powers, np.empty((2, size), np.int64), np.zeros(size, bool), counters
        found = np.full(size, NEVER), np.zeros(size), np.zeros(size), np.zeros(size, np.int64)
        plan = self.nodes, each, by_distance, wanted.copy()
        last = int(distances[wanted].max()) + excess
        work, status = EDGE_WORK * len(self.entries), walk_kernel.PAUSED
        problem = interruptible(lambda: self.weighted, work), self._primes, plan, excess, last
        advance = partial(
            walk_kernel.advance, *problem, self.play.tolerance, state, found, _NORMALS
        )
        while status == walk_kernel.PAUSED:
            limit = int(counters[walk_kernel.WORK]) + SLICE_WORK
            status = interruptible(partial(advance, limit), work)
        self.work += int(counters[walk_kernel.WORK])
        return Leaks(*found), status == walk_kernel.SETTLED

    def by_node(self, leaks: Leaks) -> tuple[Ints, Floats]:
        """The length of each node's first leak, and its margin."""
        lengths, margins = np.full(len(self.sizes), NEVER), np.zeros(len(self.sizes))
        walk_kernel.gather(self.nodes, leaks.lengths, leaks.margins, lengths, margins)
        return lengths, margins

    def search(
        self,
        start: Ints,
        distances: Ints,
        wanted: Bools,
        cleared: Callable[[], Bools | None] = lambda: None,
    ) -> tuple[Ints, Floats]:
        """`by_node` for walks of any length, at the wanted nodes.

        Ever longer detours are allowed, so a leak costs only as much as it is late. Between
        tries, `cleared` may name nodes that need no more of them.
        """
        lengths, margins = np.full(len(wanted), NEVER), np.zeros(len(wanted))
        excess, settled = 1, False
        while not settled:
            if (dropped := cleared()) is not None:
                wanted = wanted & ~dropped
            if not wanted.any():
                break
            useful = np.where(self.leading_to(wanted), distances, UNREACHED)
            leaks, settled = self.follow(start, useful, wanted, excess)
            latest = self.by_node(leaks)
            lengths[wanted], margins[wanted] = latest[0][wanted], latest[1][wanted]
            wanted = wanted & (lengths == NEVER)
            settled |= excess > len(self.nodes)
            excess = excess * EXCESS_GROWTH if excess < LONG_EXCESS else len(self.nodes) + 1
        return lengths, margins

    @cached_property
    def _primes(self) -> Floats:
        return np.array(self.exact.primes if self.exact else [], np.float64)

    @cached_property
    def weighted(self) -> tuple[Ints, Ints, Bools, Floats, Ints]:
        """The edges as `walk_kernel.advance` takes them."""
        starts, heads, instant = self.edges
        if not instant.any():
            instant = np.zeros(0, bool)
        if self.exact:
            return starts, heads, instant, self.exact.residues[self.entries], np.zeros_like(heads)
        rows, _, values = self.play.game.entries
        # The product of a step and an entry need not be in the range of floats.
        value, bits = np.frexp(values[self.entries])
        step, step_bits = (part[rows[self.entries]] for part in np.frexp(self.play.rates))
        powers = (bits + step_bits + POWER_BITS // 2) // POWER_BITS
        weights = np.ldexp(-value * step, bits + step_bits - powers * POWER_BITS)
        return starts, heads, instant, weights[:, None], powers.astype(np.int64)

    @cached_property
    def _mix(self) -> Floats:
        """A random weight for each coordinate in each lane; for floats, in its own units."""
        rng, size = np.random.default_rng(0), len(self.nodes)
        if self.exact:
            primes = self.exact.primes
            return rng.integers(1, min(primes), (size, len(primes))).astype(np.float64)
        tails, heads = self.edges.tails, self.edges.heads
        outward = self.nodes[tails] != self.nodes[heads]
        strongest = np.zeros(size)
        np.maximum.at(strongest, tails[outward], np.abs(self.play.weights[self.entries[outward]]))
        units = np.where(strongest > 0, strongest.clip(1e-35, 1e35), 1)
        return np.asarray(rng.uniform(1, 2, size) / units)[:, None]
