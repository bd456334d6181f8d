"""Test all pairs and all lengths at once, by inverting ``P(s) = s (I - L) - A``.

``P(s)⁻¹`` is the generating function of the walk sums, so a block of it vanishes for every s just
when they all cancel. A few inverses cost far less than n products with a dense matrix. At an s
among the eigenvalues they also show leaks that build up too gradually for any one length to.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from interplay.analysis.decoupling.play import pace
from interplay.analysis.decoupling.walk_kernel import TOLERANCE
from interplay.analysis.decoupling.walks import Network
from interplay.core.arrays import Bools, Floats

MAX_SCREENED = 3000
# Within these bounds, no square that matters to a sensitivity overflows or underflows.
LARGEST, SMALLEST = 1e50, 1e-80


class Screen(NamedTuple):
    """What the inverses say of each pair of nodes ``[target, source]``. It may be neither."""

    cleared: Bools
    leaking: Bools
    margins: Floats


def screen(network: Network, kept: Bools) -> Screen:
    """Test the pairs among the `kept` nodes, on the walks that stay among them."""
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

    if exact := network.exact:
        zero = [
            _modular_inverse(*matrices(exact.residues[entries, lane]), prime) == 0
            for lane, prime in enumerate(exact.primes)
        ]
        low = high = 1.0 - np.logical_and.reduce(zero)
    else:
        low, high = _margin_bounds(*matrices(network.play.weights[entries]))
    firsts = np.cumsum(network.sizes[kept]) - network.sizes[kept]
    low, high = (
        np.maximum.reduceat(np.maximum.reduceat(b, firsts), firsts, 1) for b in (low, high)
    )
    # Near the tolerance, the walk sums have the last word.
    return Screen(high <= TOLERANCE, low > 10 * TOLERANCE, low)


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


def _margin_bounds(A: Floats, L: Floats) -> tuple[Floats, Floats]:
    """Bounds on each entry's size over its sensitivity, at the s where that is largest."""
    low, high = np.zeros((2, *A.shape))
    identity = np.eye(len(A))
    with np.errstate(all="ignore"):  # whatever is out of range ends as "not known"
        scale = pace(sparse.csr_array(A)) or float(np.abs(A).max())
        A = A / scale
        for s in _points(A):
            P = s * (identity - L) - A
            inverse = _invert(P, lambda values: values, lambda pivot: 1 / pivot)
            squares, doubts = inverse**2, (np.abs(A) + abs(s) * (identity + np.abs(L))) ** 2
            if not max(squares.max(), doubts.max()) < LARGEST**2 or np.isnan(squares).any():
                high[:] = np.inf
                continue
            sensitivity = np.sqrt(squares @ doubts @ squares)
            sensitivity[sensitivity < SMALLEST] = np.nan
            margins = np.abs(inverse) / sensitivity
            # Elimination without pivoting may leave more error than the entries' rounding does.
            correction = inverse @ (identity - P @ inverse)
            refined = np.abs(inverse + correction) / sensitivity
            trusted = (np.abs(correction) < 0.1 * np.abs(inverse)) | (refined <= TOLERANCE)
            low = np.fmax(low, np.where(trusted, np.minimum(margins, refined), 0))
            high = np.maximum(high, refined)
    return low, np.where(np.isnan(high), np.inf, high)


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
