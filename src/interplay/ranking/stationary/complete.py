"""Complete chains (one population), by subtraction-free elimination in blocks on BLAS.

Why plain floats suffice. Of the two moves between any pair of states, one loses nothing. So the
state that the most such moves enter, the *root*, is within two of them from everywhere. With the
root eliminated last no pivot is small, and with prefactors of at least 1/m no state is occupied
for longer than T = n·m² before the root is reached. Dropping rates under τ then changes a
solution x by a share of at most ``n² · τ · T · max(x) / min(x)``. That is below rounding for
τ = 10⁻¹⁵⁰, n ≤ 10⁵, m ≤ 10¹⁸ and x within a range of 10⁸⁰.

If the masses span more than that, each is measured against an estimate s, which turns the rate
from i to j into ``rate · s[i] / s[j]``. The bound then holds for those rates, but the pivots are
still sums of the plain ones. So each entry holds the larger of the two, from which the other
follows. With the states in rising order of s, that is the plain rate to a later state and the
scaled rate to an earlier one. A detour from i to j through an earlier k adds the product of two
entries times ``s[k] / min(s[i], s[j])``. That is at most 1, so what is dropped is never magnified.
"""

import math

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import SolverError
from interplay.core.exponential import split_exp
from interplay.core.jit import VECTORISE, kernel
from interplay.core.progress import Report
from interplay.ranking.stationary.chain import Chain, Solution, Weights, excess, inflows, row_slices
from interplay.ranking.stationary.elimination import rounding_bound
from interplay.ranking.stationary.pockets import NO_SHORTCUTS
from interplay.ranking.stationary.scaling import estimate_flows

# The product of two numbers above this is not subnormal, which would slow BLAS many times over.
NEGLIGIBLE = 1e-150
TRUSTED_RANGE = 1e80
_FLOOR = math.log(NEGLIGIBLE)
_SWEEPS = 4


def find_root(chain: Chain) -> int:
    """The state that the most moves enter without a loss."""
    return int(np.count_nonzero(chain.gain <= 0, axis=1).argmax())


def solve_complete(chain: Chain, report: Report) -> Solution:
    """Solve a complete chain of two or more states."""
    n, root = len(chain.gain), find_root(chain)
    ones = Weights(np.zeros(n), np.zeros(n))
    rates = inflows(chain, ones.cost, ones, ones, _FLOOR)
    exit_rates = np.ones(n) @ rates
    exit_rates[root] = 1  # it may have underflowed, and any unit will do
    weights = None
    if _looks_narrow(rates, exit_rates, root):
        place = np.arange(n)
        for lines in rates, rates.T, place:
            lines[root], lines[-1] = lines[-1].copy(), lines[root].copy()
        weights = _trusted(_solve(chain, rates, None, report), ones, place)
    if weights is None:
        order, scale = _estimate(chain, exit_rates, root)
        place, room = order.argsort(), np.empty((2, n))
        for rows in row_slices(n, n):
            _fill_larger(*chain[1:], order, place, *scale, rows.start, rows.stop, room, rates)
        with np.errstate(over="ignore", invalid="ignore"):
            weights = _trusted(_solve(chain, rates, scale, report), scale, place)
    if weights is None:
        raise SolverError("The masses could not be brought into the range of floating point.")
    return Solution(weights, rounding_bound(n), "elimination")


def _looks_narrow(rates: Floats, exit_rates: Floats, root: int) -> bool:
    """Whether a few sweeps, which bound the masses from below, show no need to scale them."""
    mass, order = np.zeros(len(rates)), exit_rates.argsort()
    mass[root], order = 1, order[order != root]
    for _ in range(_SWEEPS):
        _sweep(rates, exit_rates, order, mass)
        if not 0 < (least := mass.min()) < 1 / TRUSTED_RANGE:
            break
    return bool(least > 1 / TRUSTED_RANGE)


def _estimate(chain: Chain, exit_rates: Floats, root: int) -> tuple[Ints, Weights]:
    """The states with the root last, and estimates of their masses that rise in that order."""
    zeros = np.zeros(len(exit_rates))
    exits, released = Weights(zeros, np.log(exit_rates)), Weights(zeros[:1], zeros[:1])
    flows, falling = estimate_flows(chain, exits, NO_SHORTCUTS, np.array([root]), released)
    flows.cost[root] = flows.log[root] = 0
    order = np.append(falling[falling != root][::-1], root)
    scale = Weights(flows.cost[order], (flows.log - exits.log)[order])
    _make_rising(*scale, chain.beta, chain.slack)
    return order, scale


def _trusted(mass: Floats, scale: Weights, place: Ints) -> Weights | None:
    if not mass.max() / TRUSTED_RANGE < mass.min():
        return None
    return Weights(scale.cost[place], (scale.log + np.log(mass))[place])


def _solve(chain: Chain, rates: Floats, scale: Weights | None, report: Report) -> Floats:
    """Masses over `scale`, with 1 for the last. `rates` go from column to row, and are lost."""
    n = len(rates)
    last = n - 1
    width = 32 if n < 400 else 64 if n < 2000 else 128
    blocks = [(first, min(first + width, last)) for first in range(0, last, width)]
    stays = []
    # Crout's order updates each entry once, so nothing larger than a panel is allocated.
    for first, end in blocks:
        size, into, out = end - first, rates[first:end, first:], rates[first:, first:end]
        start, ups, downs = 0, rates[first:end, :first], rates[:first, first:end]
        if scale is not None and first:
            _fill_ratios(*scale, chain.beta, chain.slack, first, ratios := np.empty(end))
            start = int((ratios > 0).argmax())  # earlier states are too light to count
            ups = _lowered(ups[:, start:], ratios[first:], ratios[start:first])
            downs = _lowered(downs[start:], ratios[start:first], ratios[first:])
        if start < first:
            into = _sum(into, ups @ rates[start:first, first:])
            out = _sum(out, rates[first:, start:first] @ downs)
            rates[first:end, first:] = into
        # A block is inverted in plain rates for its pivots, and in scaled ones for its masses.
        stay = plain = into[:, :size].T.copy()
        leaving, pivots = np.ones(n - end) @ out[size:], np.zeros(size)
        if scale is not None:
            plain = out[:size].T.copy()
            _separate(stay, plain, scale.cost[first:], scale.log[first:], chain.beta, chain.slack)
        _invert(plain, leaving, pivots)
        if scale is not None:
            _invert(stay, leaving, pivots)
        destinations = out[size:] @ plain.T
        _drop_negligible(destinations)
        rates[end:, first:end] = destinations
        stays.append(stay)
        report(end, last)
    mass = np.ones(n)
    for (first, end), stay in zip(reversed(blocks), reversed(stays), strict=True):
        mass[first:end] = (rates[first:end, end:] @ mass[end:]) @ stay
    return mass


def _lowered(panel: Floats, rows: Floats, columns: Floats) -> Floats:
    """The panel times a factor for each row and one for each column."""
    product = rows[:, None] * columns
    _drop_negligible(product)
    product *= panel
    _drop_negligible(product)
    return product


def _sum(direct: Floats, indirect: Floats) -> Floats:
    indirect += direct
    _drop_negligible(indirect)
    return indirect


@kernel(fastmath=VECTORISE)
def _sweep(rates: Floats, exit_rates: Floats, order: Ints, mass: Floats) -> None:
    """Balance the flow through each state in turn, as Gauss and Seidel do."""
    for k in range(len(order)):
        j, inflow = order[k], 0.0
        for i in range(len(mass)):
            inflow += rates[j, i] * mass[i]
        mass[j] = _kept(inflow / exit_rates[j])


@kernel
def _make_rising(cost: Floats, log: Floats, beta: float, slack: float) -> None:
    for k in range(len(cost) - 2, -1, -1):
        if log[k] - log[k + 1] > excess(cost[k], cost[k + 1], beta, slack):
            cost[k], log[k] = cost[k + 1], log[k + 1]


@kernel(forceinline=True)
def _kept(value: float) -> float:
    return 0.0 if value < NEGLIGIBLE else value


@kernel(fastmath={"contract"}, forceinline=True)
def _exp_or_zero(exponent: float) -> float:
    power, rest = split_exp(exponent if exponent > _FLOOR else _FLOOR)
    return power + rest if exponent > _FLOOR else 0.0


@kernel(fastmath={"contract"})
def _fill_ratios(
    cost: Floats, log: Floats, beta: float, slack: float, first: int, ratios: Floats
) -> None:
    """The smaller over the larger of each scale and that of the state `first`."""
    for k in range(len(ratios)):
        low, high = (k, first) if k < first else (first, k)
        ratios[k] = _exp_or_zero(log[low] - log[high] - excess(cost[low], cost[high], beta, slack))


@kernel(fastmath={"contract"})
def _separate(
    scaled: Floats, plain: Floats, cost: Floats, log: Floats, beta: float, slack: float
) -> None:
    """Complete a block's rates from row to column, given the half of each that is the larger."""
    for j in range(len(plain)):
        for i in range(j):
            ratio = _exp_or_zero(log[i] - log[j] - excess(cost[i], cost[j], beta, slack))
            scaled[i, j], plain[j, i] = _kept(plain[i, j] * ratio), _kept(scaled[j, i] * ratio)


@kernel(fastmath={"contract"})
def _fill_larger(
    gain: Floats,
    prefactor: Floats,
    beta: float,
    slack: float,
    order: Ints,
    place: Ints,
    cost: Floats,
    log: Floats,
    first: int,
    last: int,
    room: Floats,
    rates: Floats,
) -> None:
    """Rates from column to row, in `order`: plain below the diagonal, and scaled above it."""
    n, losses, factors = len(order), room[0], room[1]
    for j in range(first, last):
        state, own_cost, own_log = order[j], cost[j], log[j]
        for i in range(n):
            at, loss = np.uint64(place[i]), gain[state, i]
            losses[at], factors[at] = loss if loss > 0 else 0.0, prefactor[state, i]
        for i in range(j):  # apart from the reordering above, these loops vectorise
            rates[j, i] = factors[i] * _exp_or_zero(-excess(losses[i], 0.0, beta, slack))
        for i in range(np.uint64(j), np.uint64(n)):
            extra = excess(cost[i] + losses[i], own_cost, beta, slack)
            rates[j, i] = factors[i] * _exp_or_zero(log[i] - own_log - extra)


@kernel
def _drop_negligible(panel: Floats) -> None:
    for i in range(panel.shape[0]):
        for j in range(panel.shape[1]):
            panel[i, j] = _kept(panel[i, j])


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
            block[k, j] = row[j] = _kept(block[k, j] * time)
        for i in range(n):
            rate = block[i, k]
            if i == k:
                continue
            block[i, k] = 0
            if rate >= NEGLIGIBLE:
                leaving[i] += rate * (leaving[k] * time)
                for j in range(n):
                    block[i, j] += rate * row[j]
