"""Chains with rates ``prefactor · exp(-β · loss)``, and arithmetic on numbers of that form.

A logarithm alone would not do. At β = 10¹⁵ it has no digits left for the prefactor, which still
decides between two equally deep traps, and at β = ∞ it is not a number. So a positive number is
kept as a pair, ``exp(log - β · cost)``, with the cost in units of payoff.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

from interplay.core.arrays import Floats, Ints
from interplay.core.exponential import split_exp
from interplay.core.jit import kernel

type States = NDArray[np.int32]

EPSILON = float(np.finfo(np.float64).eps)
# At β = ∞, costs that agree to this share are equal: 0.1 + 0.2 must tie with 0.3.
TIE = 64 * EPSILON
MOVES_PER_SLICE = 2**22
# The series of 2 atanh(z) / z in z², as pairs of an even and an odd term, highest first.
_ATANH = tuple((2 / (2 * k + 1), 2 / (2 * k + 3)) for k in range(14, -1, -2))


class Chain(NamedTuple):
    """An irreducible Markov chain in continuous time, in which every move can be undone.

    Move k takes state i to ``neighbours[i, k]`` at the rate
    ``prefactor[i, k] · exp(-beta · max(-gain[i, k], 0))``. The move back has the same prefactor
    and the opposite gain.

    Attributes:
        neighbours: Shape ``(states, moves)``. A complete chain, in which every state leads to
            every other, has the single row ``0, 1, …`` and zero prefactors on the diagonal.
        gain: Shape ``(states, moves)``.
        prefactor: Shape ``(states, moves)``, from 10⁻¹⁸ to 1.
        beta: From 0 to infinity.
        slack: The rounding error of a typical cost, for telling ties at β = ∞ and potentials.
    """

    neighbours: States
    gain: Floats
    prefactor: Floats
    beta: float
    slack: float

    def matrix(self, values: Floats) -> csr_array[np.float64]:
        """View one value for each move of a chain that is not complete as a sparse matrix."""
        n, width = values.shape
        starts = np.arange(n + 1, dtype=np.int32) * width
        return csr_array((values.ravel(), self.neighbours.ravel(), starts), shape=(n, n))


class Weights(NamedTuple):
    """The numbers ``exp(log - β · cost)``. Zero has a `log` of minus infinity."""

    cost: Floats
    log: Floats

    def over(self, other: Weights) -> Weights:
        """The quotients."""
        return Weights(self.cost - other.cost, self.log - other.log)


class Solution(NamedTuple):
    """Unnormalised stationary weights, and a bound on the error of the log of any ratio of two."""

    weights: Weights
    error: float
    method: str


def row_slices(rows: int, width: int) -> Iterator[slice]:
    """Split rows into runs that a kernel finishes quickly, so that Ctrl-C is heard."""
    step = max(1, MOVES_PER_SLICE // max(width, 1))
    return (slice(first, min(first + step, rows)) for first in range(0, rows, step))


@kernel(forceinline=True)
def excess(cost: float, other: float, beta: float, slack: float) -> float:
    """``β · (cost - other)``; at β = ∞, zero if the two differ only by rounding."""
    gap = cost - other
    tied = (beta == math.inf) & (abs(gap) <= slack + TIE * abs(other))
    return 0.0 if tied else beta * gap


@kernel(fastmath={"contract"}, forceinline=True)
def add(
    cost: float, log: float, other_cost: float, other_log: float, beta: float, slack: float
) -> tuple[float, float]:
    """The sum of two weights, at the lower cost of those that are not zero.

    It neither branches nor calls libm, so that loops over it vectorise.
    """
    empty, other_empty = log == -math.inf, other_log == -math.inf
    gap = 0.0 if empty | other_empty else excess(other_cost, cost, beta, slack)
    log += gap if gap < 0 else 0.0
    other_log -= gap if gap > 0 else 0.0
    apart = abs(log - other_log)
    power, rest = split_exp(-apart if apart < 40 else -40.0)
    # log(1 + t) = 2 atanh(z), where z = t / (2 + t) is at most 1/3.
    z = (power + rest) / (2 + power + rest)
    square, series = z * z, 0.0
    for even, odd in _ATANH:
        series = series * (square * square) + (even + odd * square)
    larger = log if log > other_log else other_log
    return other_cost if empty | (gap < 0) else cost, larger + (z * series if apart < 40 else 0.0)


def total_by(chain: Chain, labels: Ints, weights: Weights, size: int) -> Weights:
    """The sum of the weights with each label from 0 to ``size - 1``."""
    totals = Weights(np.zeros(size), np.full(size, -np.inf))
    _accumulate(labels, *weights, chain.beta, chain.slack, *totals)
    return totals


@kernel
def _accumulate(
    labels: Ints,
    cost: Floats,
    log: Floats,
    beta: float,
    slack: float,
    total_cost: Floats,
    total_log: Floats,
) -> None:
    for k in range(len(labels)):
        if log[k] > -math.inf:
            at = labels[k]
            total_cost[at], total_log[at] = add(
                total_cost[at], total_log[at], cost[k], log[k], beta, slack
            )


def log_ratios(chain: Chain, weights: Weights, others: Weights) -> Floats:
    """The logarithm of each weight over the other, as a plain number."""
    result = weights.log - others.log
    _subtract_excess(result, weights.cost, others.cost, chain.beta, chain.slack)
    return result


@kernel
def _subtract_excess(log: Floats, cost: Floats, other: Floats, beta: float, slack: float) -> None:
    for k in range(len(log)):
        log[k] -= excess(cost[k], other[k], beta, slack)


def inflows(
    chain: Chain, least_loss: Floats, sent: Weights, received: Weights, floor: float
) -> Floats:
    """The rate into each state j from each neighbour i, times ``sent[i] / received[j]``.

    The result has the shape of ``chain.gain``. The losses of the moves out of i are counted from
    ``least_loss[i]``. An entry is zero if, without its prefactor, it is under ``exp(floor)``.
    """
    result = np.empty_like(chain.gain)
    for rows in row_slices(*result.shape):
        _fill_inflows(*chain, least_loss, *sent, *received, floor, rows.start, rows.stop, result)
    return result


@kernel(fastmath={"contract"})
def _fill_inflows(
    neighbours: States,
    gain: Floats,
    prefactor: Floats,
    beta: float,
    slack: float,
    least_loss: Floats,
    sent_cost: Floats,
    sent_log: Floats,
    received_cost: Floats,
    received_log: Floats,
    floor: float,
    first: int,
    last: int,
    result: Floats,
) -> None:
    for j in range(first, last):
        row = j if len(neighbours) > 1 else 0
        own_cost, own_log = received_cost[j], received_log[j]
        for k in range(gain.shape[1]):
            i = np.uint32(neighbours[row, k])  # unsigned, to skip the test for a negative index
            loss = gain[j, k] if gain[j, k] > 0 else 0.0
            cost = sent_cost[i] + (loss - least_loss[i])
            result[j, k] = (sent_log[i] - own_log) - excess(cost, own_cost, beta, slack)
        for k in range(gain.shape[1]):  # apart from the gathers above, this loop vectorises
            exponent, factor = result[j, k], prefactor[j, k]
            power, rest = split_exp(exponent if exponent > floor else floor)
            result[j, k] = factor * (power + rest) if exponent > floor else 0.0
