"""The sums of walk weights from one start, length by length: ``y(k) = A y(k-1) + L y(k)``.

The first y(k) that is not zero at a coordinate is the first change that a disturbance makes there.
A coordinate's sum is a row of lanes, in one of two arithmetics.

- Floats. Lane 0 is the sum. The next four are samples of how it would move if every product on
  the way were off by a random relative error of size 1. Their size is the sum's sensitivity to
  the entries, the same in any units. The sum of the terms' absolute values would overstate it by
  a factor that grows exponentially with length. Each row has its own exponent, so none underflows.
- Residues. Each of the first lanes is the sum modulo one prime.

A coordinate passes nothing on until its sum has once stood clear of rounding. Noise therefore
stops where a cancellation makes it, and only the coordinates so opened count towards the
Cayley-Hamilton bound on the length.
"""

import math

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.jit import kernel

# Well below the tolerance, so that what a closed coordinate holds back cannot pass for a leak.
OPENING = 1e-14
SAMPLES = 4
SQUARES = SAMPLES + 1  # the lane that gathers the squares of the latest terms
LANES = SQUARES + 1
POWER_BITS = 128
RADIX = 2.0**POWER_BITS
EMPTY = -(2**60)  # the power of a sum with no terms
NEVER = -1

# The fields of the array that lets `advance` go on where it stopped.
LENGTH, WIDTH, ENTERED, OPENED, PENDING, DRAWS, CLIPPED, WORK = range(8)
PAUSED, STOPPED, SETTLED = range(3)


@kernel(_nrt=False)
def advance(
    edges: tuple[Ints, Ints, Bools, Floats, Ints],
    primes: Floats,
    plan: tuple[Ints, Ints, Ints, Bools],
    excess: int,
    last: int,
    tolerance: float,
    state: tuple[Floats, Ints, Ints, Bools, Ints],
    found: tuple[Ints, Floats, Floats, Ints],
    normals: Floats,
    work_limit: int,
) -> int:
    """Lengthen the walks until no node is pending, or up to `last`, or for one slice of work.

    Args:
        edges: Starts, heads, which are instant (empty if none), weights (a column for each prime)
            and powers.
        primes: Empty for floats.
        plan: Each coordinate's node and distance, the coordinates by distance, and pending nodes.
        excess: Only walks at most this much longer than the distance to their end are summed.
            All their beginnings are such walks too, so those sums are complete.
        last: The greatest length.
        tolerance: The margin above which a sum is a leak.
        state: Lanes, powers and window at even and odd lengths; who is open; the counters.
        found: For each coordinate its first leak's length, margin, mantissa and power.
        normals: Standard normal draws, ``(count, SAMPLES)``.
        work_limit: Pause once the work counter is past this.

    Returns:
        SETTLED if no longer walk can bring anything new, else STOPPED or PAUSED.
    """
    nodes, distances, by_distance, pending = plan
    lanes, powers, windows, is_open, counters = state
    lengths, margins, mantissas, found_powers = found
    while counters[WORK] <= work_limit:
        length = counters[LENGTH]
        now, before = length % 2, 1 - length % 2
        nearest, old_width = max(length - excess, 0), counters[WIDTH]
        sums, scales, window = lanes[now], powers[now], windows[now]
        old_sums, old_scales, old_window = lanes[before], powers[before], windows[before]
        _slide(old_window, window, distances, by_distance, nearest, counters)
        if length:
            for place in range(counters[WIDTH]):
                scales[window[place]] = EMPTY
        for place in range(old_width):
            tail = old_window[place]
            if old_scales[tail] != EMPTY:
                _send(
                    edges,
                    primes,
                    tail,
                    False,
                    old_sums,
                    old_scales,
                    sums,
                    scales,
                    distances,
                    nearest,
                    counters,
                )
        alive = False
        for place in range(counters[WIDTH]):
            v = window[place]
            if scales[v] == EMPTY:
                continue
            if len(primes):
                margin = 0.0
                for lane in range(len(primes)):
                    margin += sums[v, lane] != 0
            else:
                counters[DRAWS] = (counters[DRAWS] + 1) % len(normals)
                margin = _weigh(sums, scales, v, normals, counters[DRAWS])
            if lengths[v] == NEVER:
                margins[v] = max(margins[v], margin)
                if margin > tolerance:
                    lengths[v], mantissas[v], found_powers[v] = length, sums[v, 0], scales[v]
                    counters[PENDING] -= pending[nodes[v]]
                    pending[nodes[v]] = False
            if margin > OPENING and not is_open[v]:
                is_open[v] = True
                counters[OPENED] += 1
            if not is_open[v] or scales[v] == EMPTY:
                scales[v] = EMPTY
                continue
            alive = True
            if len(edges[2]):
                _send(
                    edges, primes, v, True, sums, scales, sums, scales, distances, nearest, counters
                )
        counters[WORK] += 4 * counters[WIDTH] + 1
        counters[LENGTH] += 1
        if not counters[CLIPPED] and (not alive or length > counters[OPENED]):
            return SETTLED
        if not alive or not counters[PENDING] or length >= last:
            return STOPPED
    return PAUSED


@kernel(_nrt=False)
def gather(nodes: Ints, lengths: Ints, margins: Floats, firsts: Ints, largest: Floats) -> None:
    """Each node's first leak, and the largest margin at that length. They start at NEVER and 0."""
    for v in range(len(nodes)):
        node = nodes[v]
        if lengths[v] == firsts[node]:
            largest[node] = max(largest[node], margins[v])
        elif lengths[v] != NEVER and (firsts[node] == NEVER or lengths[v] < firsts[node]):
            firsts[node], largest[node] = lengths[v], margins[v]


@kernel(_nrt=False)
def _slide(
    old: Ints, new: Ints, distances: Ints, by_distance: Ints, nearest: int, counters: Ints
) -> None:
    """Merge those who stay in the window with those who enter it, in the order of play."""
    place, width, entered = 0, 0, counters[ENTERED]
    while True:
        enters = entered < len(by_distance) and distances[by_distance[entered]] <= counters[LENGTH]
        if place < counters[WIDTH] and not (enters and by_distance[entered] < old[place]):
            new[width] = old[place]
            width += distances[old[place]] >= nearest
            place += 1
        elif enters:
            new[width] = by_distance[entered]
            width += 1
            entered += 1
        else:
            break
    counters[WIDTH], counters[ENTERED] = width, entered


@kernel(_nrt=False, fastmath={"contract"}, forceinline=True)
def _send(
    edges: tuple[Ints, Ints, Bools, Floats, Ints],
    primes: Floats,
    tail: int,
    only_instant: bool,
    given: Floats,
    given_powers: Ints,
    sums: Floats,
    powers: Ints,
    distances: Ints,
    nearest: int,
    counters: Ints,
) -> None:
    """Add one coordinate's sum, times each edge's weight, to the sum at the edge's head."""
    starts, heads, instant, weights, weight_powers = edges
    for edge in range(starts[tail], starts[tail + 1]):
        if only_instant and not instant[edge]:
            continue
        head = heads[edge]
        if distances[head] < nearest:
            counters[CLIPPED] |= distances[head] >= 0
            continue
        weight = weights[edge, 0]
        lead = given_powers[tail] + weight_powers[edge] - powers[head]
        if lead > 0:
            _rescale(sums, head, _shrinkage(lead))
            powers[head] += lead
        elif lead < 0:
            weight *= _shrinkage(-lead)
        if len(primes):
            for lane in range(len(primes)):
                total = sums[head, lane] + weights[edge, lane] * given[tail, lane]
                sums[head, lane] = total - primes[lane] * np.rint(total / primes[lane])
        else:
            for lane in range(SQUARES):
                sums[head, lane] += weight * given[tail, lane]
            sums[head, SQUARES] += (weight * given[tail, 0]) ** 2
    counters[WORK] += starts[tail + 1] - starts[tail]


@kernel(_nrt=False, forceinline=True)
def _shrinkage(powers: int) -> float:
    """``RADIX ** -powers``, or zero where that would leave nothing to notice."""
    factor = 1.0 if powers < 6 else 0.0
    for _ in range(powers if powers < 6 else 0):
        factor /= RADIX
    return factor


@kernel(_nrt=False, forceinline=True)
def _rescale(sums: Floats, v: int, factor: float) -> None:
    for lane in range(SQUARES):
        sums[v, lane] *= factor
    sums[v, SQUARES] = sums[v, SQUARES] * factor * factor


@kernel(_nrt=False, forceinline=True)
def _weigh(sums: Floats, powers: Ints, v: int, normals: Floats, draw: int) -> float:
    """Finish a float sum, and return its size over its sensitivity."""
    variance, latest = sums[v, SQUARES], math.sqrt(sums[v, SQUARES])
    for sample in range(SAMPLES):
        variance += sums[v, 1 + sample] ** 2 / SAMPLES
        sums[v, 1 + sample] += latest * normals[draw, sample]
    if variance == 0:
        powers[v] = EMPTY
        return 0.0
    size = math.sqrt(variance)
    margin: float = abs(sums[v, 0]) / size
    while size > RADIX or size < 1 / RADIX:
        factor = 1 / RADIX if size > RADIX else RADIX
        powers[v] += 1 if size > RADIX else -1
        size *= factor
        _rescale(sums, v, factor)
    return margin
