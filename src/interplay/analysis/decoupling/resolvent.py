"""Test all pairs and all lengths at once, by inverting ``P(s) = s (I - L) - A``.

``P(s)⁻¹`` is the generating function of the walk sums, so a block of it vanishes for every s just
when they all cancel. A few inverses cost far less than n products with a dense matrix. At an s
among the eigenvalues they also show leaks that build up too gradually for any one length to.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from interplay.analysis.decoupling.play import pace
from interplay.analysis.decoupling.walks import Network
from interplay.core.arrays import Bools, Floats, Ints
from interplay.games.quadratic_rows import rows_of

MAX_SCREENED = 3000
# Within these bounds, no square that matters to a sensitivity overflows or underflows.
LARGEST, SMALLEST = 1e50, 1e-80


class Screen(NamedTuple):
    """Which pairs ``[target, column]`` the inverses clear, and the least that each margin is."""

    cleared: Bools
    margins: Floats


def screen(network: Network, kept: Bools, sources: Ints, pairs: Bools) -> Screen:
    """Test some `pairs`, ``[target, column of sources]``, whose walks stay on the `kept` nodes."""
    inside = kept[network.nodes]
    tails, heads = network.edges.tails, network.edges.heads
    used = inside[tails] & inside[heads]
    places = np.cumsum(inside) - 1
    cells, entries = (places[heads[used]], places[tails[used]]), network.entries[used]
    instant = network.play.instant[entries]

    def matrices(weights: Floats) -> tuple[Floats, Floats]:
        A, L = np.zeros((2, places[-1] + 1, places[-1] + 1))
        A[cells], L[cells] = weights, weights * instant
        return A, L

    targets, columns = np.flatnonzero(pairs.any(axis=1)), np.flatnonzero(pairs.any(axis=0))
    ends = [
        [places[network.members(node)] for node in side] for side in (targets, sources[columns])
    ]
    outputs, inputs = map(np.concatenate, ends)
    bounds: list[Bools] | list[Floats]
    if exact := network.exact:
        inverses = (
            _modular_inverse(*matrices(exact.residues[entries, lane]), prime)
            for lane, prime in enumerate(exact.primes)
        )
        bounds = [np.any([inverse[outputs][:, inputs] for inverse in inverses], axis=0)] * 2
    else:
        bounds = _margin_bounds(*matrices(network.play.weights[entries]), outputs, inputs)
    down, across = (np.cumsum([0, *map(len, side[:-1])]) for side in ends)
    low, high = np.zeros(pairs.shape), np.full(pairs.shape, np.inf)
    for table, bound in zip((low, high), bounds, strict=True):
        by_node = np.maximum.reduceat(np.maximum.reduceat(bound, down), across, axis=1)
        table[np.ix_(targets, columns)] = by_node
    return Screen(high <= network.play.tolerance, low)


def _modular_inverse(A: Floats, L: Floats, prime: int) -> Floats:
    """``P(s)⁻¹`` at a random s. At most n values of s make an entry vanish by chance."""

    def reduce(values: Floats) -> Floats:
        return np.asarray(values - prime * np.rint(values / prime))

    rng = np.random.default_rng(prime)
    while True:
        P = reduce(int(rng.integers(prime)) * (np.eye(len(A)) - L) - A)
        try:
            return _invert(P, reduce, lambda pivot: pow(int(pivot), -1, prime))
        except ValueError:  # s is a root of a leading minor
            continue


def _margin_bounds(A: Floats, L: Floats, outputs: Ints, inputs: Ints) -> list[Floats]:
    """Bounds on some entries' size over their sensitivity, at the s where that is largest."""
    low, high = np.zeros((2, len(outputs), len(inputs)))
    identity = np.eye(len(A))
    with np.errstate(all="ignore"):  # whatever is out of range ends as "not known"
        A = A / (pace(rows_of(A), np.ones(len(A))) or float(np.abs(A).max()))
        for s in _points(A):
            P = s * (identity - L) - A
            inverse = _invert(P, lambda values: values, lambda pivot: 1 / pivot)
            doubts = np.abs(A) + abs(s) * (identity + np.abs(L))
            if not (np.abs(inverse).max() < LARGEST and doubts.max() < LARGEST):
                high[:] = np.inf
                continue
            after, before = inverse[outputs], inverse[:, inputs]
            sensitivity = np.sqrt(after**2 @ (doubts**2 @ before**2))
            sensitivity[sensitivity < SMALLEST] = np.nan
            # Elimination without pivoting may leave more error than the entries' rounding does.
            correction = after @ (identity[:, inputs] - P @ before)
            refined = np.abs(before[outputs] + correction)
            low = np.fmax(low, (refined - np.abs(correction)) / sensitivity)
            high = np.maximum(high, refined / sensitivity)
    return [low, np.where(np.isnan(high), np.inf, high)]


def _points(A: Floats) -> list[float]:
    """Values of s beyond the spectrum, near zero, and among the players' own rates.

    The odd offsets keep them off the eigenvalues of tidy games.
    """
    slow, middle, fast = np.quantile(A.diagonal(), [0.9, 0.5, 0.1], method="nearest")
    return [3.1416, 1.0618 * slow + 0.00137, 0.8647 * middle - 0.0271, 1.0173 * fast + 0.2718]


def _invert(
    P: Floats, reduce: Callable[[Floats], Floats], reciprocal: Callable[[float], float]
) -> Floats:
    """The inverse by Schur complements. With no pivoting, its errors are the same in any units."""
    if len(P) == 1:
        return reduce(np.full((1, 1), reciprocal(P[0, 0]), np.float64))
    half = len(P) // 2
    first = _invert(P[:half, :half], reduce, reciprocal)
    right, below = reduce(first @ P[:half, half:]), reduce(P[half:, :half] @ first)
    second = _invert(reduce(P[half:, half:] - below @ P[:half, half:]), reduce, reciprocal)
    inverse = np.empty_like(P)
    inverse[half:, half:] = second
    inverse[half:, :half] = -reduce(second @ below)
    inverse[:half, half:] = -reduce(right @ second)
    inverse[:half, :half] = reduce(first - right @ inverse[half:, :half])
    return inverse
