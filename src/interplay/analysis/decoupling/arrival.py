"""The first change that a disturbance makes: how large it is, and which disturbance makes it."""

import heapq
import math
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from interplay.analysis.decoupling.decide import Decision
from interplay.analysis.decoupling.rational import ExactWeights
from interplay.analysis.decoupling.rounding import through
from interplay.analysis.decoupling.routes import UNREACHED
from interplay.analysis.decoupling.walk_kernel import POWER_BITS
from interplay.analysis.decoupling.walks import Leaks, Network
from interplay.core.arrays import Floats, Ints

# With a smaller margin a float has lost too many digits, and fractions are used if there are any.
SHARP = 1e-6


class Arrival(NamedTuple):
    """The largest first change per unit of disturbance, and a unit disturbance that makes it."""

    log10_gain: float
    disturbance: Floats


class Arrivals:
    """Finds arrivals on demand. The walks from the latest source are kept for its other targets."""

    def __init__(self, decision: Decision) -> None:
        self._decision = decision
        self._latest: tuple[int, list[Leaks]] = -1, []

    def at(self, target: int, column: int) -> Arrival | None:
        """For a leak of known length. None if no single coordinate shows it above rounding."""
        decision = self._decision
        network, source = decision.network, int(decision.sources[column])
        length = int(decision.lengths[target, column])
        if (far := decision.far.get((target, column))) is not None:
            doubled = through(network, far, source, target)
            lengths = np.where(np.arange(2 * len(far)) == 2 * target + 1, length, -1)
            walks, ends = _from_each(doubled, 2 * source, lengths), doubled.members(2 * target + 1)
        else:
            latest = self._latest
            if latest[0] != column:
                walks = _from_each(network, source, decision.lengths[:, column])
                latest = self._latest = column, walks
            walks, ends = latest[1], network.members(target)
        lengths, margins, block, powers = (
            np.stack([part[ends] for part in parts], axis=1) for parts in zip(*walks, strict=True)
        )
        shown = lengths == length
        if decision.exact and not (margins[shown] > SHARP).any():
            block, log2 = _exact_block(network, decision.exact, source, target, length)
        elif shown.any():
            log2 = POWER_BITS * int(powers[shown].max())
            block = np.ldexp(block * shown, POWER_BITS * powers - log2)
        else:
            return None
        _, gains, directions = np.linalg.svd(block, full_matrices=False)
        step = network.play.rates[network.members(source)[0]]
        direction = directions[0] * np.sign(directions[0, np.abs(directions[0]).argmax()]) + 0.0
        return Arrival(math.log10(gains[0]) + math.log10(step) + log2 * math.log10(2), direction)


def _from_each(network: Network, source: int, lengths: Ints) -> list[Leaks]:
    """The leaks from each coordinate of a source, at least up to the `lengths` at each node."""
    distances, wanted = network.graph.distances(np.array([source])), lengths >= 0
    excess = int((lengths - distances)[wanted].max())
    starts = network.members(source)[:, None]
    return [network.follow(start, distances, wanted, excess)[0] for start in starts]


def _exact_block(
    network: Network, exact: ExactWeights, source: int, target: int, length: int
) -> tuple[Floats, float]:
    """The walk sums of one length, in fractions; returned as floats and a power of two."""
    back = network.reverse.distances(np.array([target]))[network.nodes]
    starts, heads, instant = network.edges

    def send(
        tail: int, value: Fraction, left: int, only_instant: bool
    ) -> list[tuple[int, Fraction]]:
        return [
            (int(heads[edge]), value * exact.at(network.entries[edge]))
            for edge in range(starts[tail], starts[tail + 1])
            if UNREACHED < back[heads[edge]] <= left and (instant[edge] or not only_instant)
        ]

    columns = []
    for start in network.members(source).tolist():
        terms = [(start, Fraction(1))]
        for left in range(length, -1, -1):
            sums: dict[int, Fraction] = defaultdict(Fraction)
            heapq.heapify(terms)  # in the order of play
            while terms:
                head, term = heapq.heappop(terms)
                sums[head] += term
                if not terms or terms[0][0] != head:
                    for passed in send(head, sums[head], left, True):
                        heapq.heappush(terms, passed)
            terms = [term for v, y in sums.items() if y for term in send(v, y, left - 1, False)]
        columns.append([sums[end] for end in network.members(target).tolist()])
    block = np.array(columns, object).T
    largest = np.abs(block).max()
    bits = largest.numerator.bit_length() - largest.denominator.bit_length()
    scaled = (block / Fraction(2) ** bits).astype(np.float64)
    return scaled, bits + length * math.log2(exact.common_step)
