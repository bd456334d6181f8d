"""Complete chains (one population), by subtraction-free elimination in blocks on BLAS.

Why plain floats suffice. Of the two moves between any pair of states, one loses nothing. So the
state that the most such moves enter, the *root*, is within two of them from everywhere. With the
root eliminated last no pivot is small, and with prefactors of at least 1/m no state is occupied
for longer than T = n·m² before the root is reached. Dropping rates under τ then changes a
solution x by a share of at most ``n² · τ · T · max(x) / min(x)``. That is below rounding for
τ = 10⁻¹⁵⁰, n ≤ 10⁵, m ≤ 10¹⁸ and x within a range of 10⁸⁰.

If the masses span more than that, the pivots are right all the same. The elimination is repeated
with them, on rates rescaled by an estimate of the answer; a diagonal rescaling leaves pivots and
the bound above unchanged.
"""

import math

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.errors import SolverError
from interplay.core.jit import kernel
from interplay.core.progress import Report
from interplay.ranking.stationary.chain import Chain, Solution, Weights, inflows
from interplay.ranking.stationary.elimination import rounding_bound
from interplay.ranking.stationary.pockets import NO_SHORTCUTS
from interplay.ranking.stationary.scaling import estimate_flows

# The product of two numbers above this is not subnormal, which would slow BLAS many times over.
NEGLIGIBLE = 1e-150
TRUSTED_RANGE = 1e80


def find_root(chain: Chain) -> int:
    """The state that the most moves enter without a loss."""
    return int(np.count_nonzero(chain.gain <= 0, axis=1).argmax())


def solve_complete(chain: Chain, report: Report) -> Solution:
    """Solve a complete chain of two or more states."""
    n = len(chain.gain)
    root = find_root(chain)
    zeros, floor = np.zeros(n), math.log(NEGLIGIBLE)
    ones = Weights(zeros, zeros)
    rates = inflows(chain, zeros, ones, ones, floor)
    exit_rates = rates.sum(axis=0)
    pivots = np.zeros(n)
    mass = _solve(rates, root, pivots, lambda done, _: report(done, 2))
    weights = _trusted(mass, ones)
    if weights is None:
        del rates
        exit_rates[root] = 1  # it may have underflowed, and any unit will do
        exits = Weights(zeros, np.log(exit_rates))
        released = Weights(zeros[:1], zeros[:1])
        flows, _ = estimate_flows(chain, exits, NO_SHORTCUTS, np.array([root]), released)
        flows.cost[root] = flows.log[root] = 0
        scale = Weights(flows.cost, flows.log - exits.log)
        rates = inflows(chain, zeros, scale, scale, floor)
        rates[root] = 0  # flow back to the root is only needed for the pivots
        rates.flat[:: n + 1] = 0
        with np.errstate(over="ignore", invalid="ignore"):
            mass = _solve(rates, root, pivots, lambda done, _: report(1 + done, 2))
        weights = _trusted(mass, scale)
    if weights is None:
        raise SolverError("The masses could not be brought into the range of floating point.")
    report(2, 2)
    return Solution(weights, rounding_bound(n), "elimination")


def _trusted(mass: Floats, scale: Weights) -> Weights | None:
    if not mass.max() / TRUSTED_RANGE < mass.min():
        return None
    return Weights(scale.cost, scale.log + np.log(mass))


def _solve(rates: Floats, root: int, pivots: Floats, report: Report) -> Floats:
    """Masses relative to the root's, for `rates` from column to row, which are overwritten.

    `pivots` is in order of elimination; those that are zero are computed and filled in.
    """
    n = len(rates)
    last = n - 1
    for lines in (rates, rates.T):
        lines[root], lines[last] = lines[last].copy(), lines[root].copy()
    width = 32 if n < 400 else 64 if n < 2000 else 128
    blocks = [(first, min(first + width, last)) for first in range(0, last, width)]
    stays = []
    # Crout's order updates each entry once, so nothing larger than a panel is allocated.
    for first, end in blocks:
        into = rates[first:end, first:]
        out = rates[end:, first:end]
        if first:
            into = _sum(into, rates[first:end, :first] @ rates[:first, first:])
            out = _sum(out, rates[end:, :first] @ rates[:first, first:end])
            rates[first:end, first:] = into
        stay = into[:, : end - first].T.copy()
        _invert(stay, out.sum(axis=0), pivots[first:end])
        destinations = out @ stay.T
        _drop_negligible(destinations)
        rates[end:, first:end] = destinations
        stays.append(stay)
        report(end / last, 1)
    mass = np.ones(n)
    for (first, end), stay in zip(reversed(blocks), reversed(stays), strict=True):
        mass[first:end] = (rates[first:end, end:] @ mass[end:]) @ stay
    mass[root], mass[last] = mass[last], mass[root]
    return mass


def _sum(direct: Floats, indirect: Floats) -> Floats:
    indirect += direct
    _drop_negligible(indirect)
    return indirect


@kernel
def _drop_negligible(panel: Floats) -> None:
    for i in range(panel.shape[0]):
        for j in range(panel.shape[1]):
            panel[i, j] = 0.0 if panel[i, j] < NEGLIGIBLE else panel[i, j]


@kernel(fastmath={"contract"})
def _invert(block: Floats, leaving: Floats, pivots: Floats) -> None:
    """Turn rates within a block, from row to column, into the time spent in column from row.

    This is Gauss-Jordan inversion without subtraction. `leaving` is each state's rate out of the
    block, and the diagonal is ignored.
    """
    n = len(block)
    row = np.empty(n)
    for k in range(n):
        if pivots[k] == 0:
            pivots[k] = leaving[k]
            for j in range(k + 1, n):
                pivots[k] += block[k, j]
        time = 1 / pivots[k]
        block[k, k] = 1
        for j in range(n):
            share = block[k, j] * time
            block[k, j] = row[j] = 0.0 if share < NEGLIGIBLE else share
        for i in range(n):
            rate = block[i, k]
            if i == k:
                continue
            block[i, k] = 0
            if rate >= NEGLIGIBLE:
                leaving[i] += rate * (leaving[k] * time)
                for j in range(n):
                    block[i, j] += rate * row[j]
