"""A flow together with small displacements of its state, kept orthonormal.

This is the method of Benettin, Galgani, Giorgilli and Strelcyn (1980). A displacement q moves by
``dq/dt = J q``. A central difference of the field gives that product, so no rule needs a Jacobian,
and all the differences are lanes of one call.

The state is the orbit's rows; then row r of vector j at ``rows + r × count + j``; then the
logarithm of how much each vector has been stretched.
"""

import math

import numpy as np

from interplay.analysis.chaos.orbits import Orbits
from interplay.core.arrays import Floats, Ints
from interplay.dynamics.ode.system import BEFORE, DUE, NOW, RECORDED, TAKEN, System
from interplay.dynamics.routine import Routine, call, routine, window
from interplay.dynamics.rules.revision import ShareRule

# The cube root of the rounding unit balances rounding against curvature, at about 1e-10.
_NUDGE = 2.0**-17
# Vectors may err this many times more than the orbit, whose errors chaos magnifies, and must be
# allowed more than the noise of the differences.
_LENIENCE = 1e3
_LEAST_ERROR = 1e-9
_VECTOR = 4


def tangent_system(orbits: Orbits, count: int, times: Floats) -> tuple[System, Routine]:
    """The system with `count` vectors, and its recorder.

    The output has ``count + 1`` rows for each of `times`: the logarithms of the stretches so far,
    and the orbit's speed.
    """
    base, cohorts = orbits.flow.system, orbits.arena.cohorts
    rows, copies = base.field.rows, 2 * count + 1
    if len(orbits.starts) == 1:  # spare lanes cost less than a loop's scalar remainder
        copies += -copies % _VECTOR
    # Negative shares are clipped, so differences are taken just inside the simplex.
    floors = [2 * _NUDGE if isinstance(rule, ShareRule) else -np.inf for rule in orbits.rules]
    field = Routine(
        _move,
        np.repeat(floors, [cohort.actions * cohort.members for cohort in cohorts]),
        [count, copies],
        parts=[base.field],
        rows=rows + (rows + 1) * count,
        scratch=copies * (2 * rows + base.field.scratch),
    )
    levelled = [
        (cohort.first, cohort.actions, cohort.members)
        for cohort, rule in zip(cohorts, orbits.rules, strict=True)
        if not rule.level_matters
    ]
    renew = Routine(_renew, times, [rows, count, *np.ravel(levelled)])
    allowed = max(_LENIENCE, _LEAST_ERROR / orbits.rtol)
    absolute = np.concatenate([base.absolute, np.full(rows * count, allowed)])
    relative = np.concatenate([base.relative, np.zeros(rows * count)])
    cost = copies * base.cost + rows * count * count // 4
    return System(field, absolute, relative, cost, renew=renew), Routine(_never)


def with_vectors(orbits: Orbits, runs: slice, states: Floats, count: int) -> Floats:
    """The block in which `tangent_system` starts. Its first vectors do not depend on `count`."""
    rows, lanes = states.shape
    # Almost every vector turns towards the fastest growth, but an axis may be an exception.
    drawn = np.random.default_rng(0).normal(size=(count, rows))
    alive = np.broadcast_to(orbits.alive[runs, None], (lanes, count, rows))
    frames = np.linalg.qr(orbits.centred(drawn, alive).swapaxes(1, 2)).Q
    return np.concatenate([states, frames.reshape(lanes, -1).T, np.zeros((count, lanes))])


@routine
def _move(state: Floats, velocity: Floats, scratch: Floats, floors: Floats, indices: Ints) -> None:
    rows, count, lanes = len(floors), indices[1], state.shape[1]
    copies, half = indices[2], count * lanes
    points, slopes = window(scratch, 0, rows, copies), window(scratch, rows * copies, rows, copies)
    vectors, changes = window(state, rows, rows, count), window(velocity, rows, rows, count)
    for row in range(rows):
        lane = 0
        for k in range(half):
            centre, nudge = max(state[row, lane], floors[row]), _NUDGE * vectors[row, k]
            points[row, k], points[row, np.uint64(half + k)] = centre + nudge, centre - nudge
            lane = lane + 1 if lane + 1 < lanes else 0
        for k in range(2 * half, copies * lanes):
            points[row, np.uint64(k)] = state[row, lane]
            lane = lane + 1 if lane + 1 < lanes else 0
    rest = window(scratch, 2 * rows * copies, len(scratch) // copies - 2 * rows, copies)
    call(indices[0], points, slopes, rest)
    for row in range(rows):
        for lane in range(lanes):
            velocity[row, lane] = slopes[row, np.uint64(2 * half + lane)]
        for k in range(half):
            changes[row, k] = (slopes[row, k] - slopes[row, np.uint64(half + k)]) * (0.5 / _NUDGE)
    stretches = window(velocity, rows + rows * count, 1, count)
    for k in range(half):
        stretches[0, k] = 0.0


@routine
def _renew(
    clock: Floats, state: Floats, slope: Floats, output: Floats, times: Floats, indices: Ints
) -> None:
    rows, count, lanes = indices[0], indices[1], state.shape[1]
    vectors, changes = window(state, rows, rows, count), window(slope, rows, rows, count)
    stretches = window(state, rows + rows * count, count, 1)
    for lane in range(lanes):
        if clock[TAKEN, lane] == 0.0:
            continue
        first = last = int(clock[RECORDED, lane])
        while last < len(times) and times[last] <= clock[NOW, lane]:
            last += 1
        clock[RECORDED, lane] = last
        for j in range(count):
            _centre(state, lane, vectors, j * lanes + lane, indices)
            gain = math.log(_orthonormalise(vectors, changes, j * lanes + lane, lanes))
            for k in range(first, last):
                share = (times[k] - clock[BEFORE, lane]) / clock[TAKEN, lane]
                output[k * (count + 1) + j, lane] = stretches[j, lane] + share * gain
            stretches[j, lane] += gain
        for k in range(first, last):
            speed = 0.0
            for row in range(rows):
                speed = max(speed, abs(slope[row, lane]) if state[row, lane] > -math.inf else 0.0)
            output[k * (count + 1) + count, lane] = speed


@routine
def _centre(state: Floats, lane: int, vectors: Floats, column: int, indices: Ints) -> None:
    """`Orbits.centred` for one vector. What it removes would count as an exponent of zero."""
    for r in range(len(vectors)):
        vectors[r, column] = vectors[r, column] if state[r, lane] > -math.inf else 0.0
    for at in range(2, len(indices), 3):
        actions, members = indices[at + 1], indices[at + 2]
        for first in range(indices[at], indices[at] + members):
            total, living = 0.0, 0.0
            for a in range(actions):
                row = np.uint64(first + a * members)
                total += vectors[row, column]
                living += state[row, lane] > -math.inf
            for a in range(actions):
                row = np.uint64(first + a * members)
                vectors[row, column] -= total / living if state[row, lane] > -math.inf else 0.0


@routine
def _orthonormalise(vectors: Floats, changes: Floats, column: int, lanes: int) -> float:
    """Take the lane's earlier vectors out of one, and return the length that it had left.

    The velocities are linear in the vectors, so they are combined alike.
    """
    own = np.uint64(column)
    for earlier in range(column % lanes, column, lanes):
        other, overlap = np.uint64(earlier), 0.0
        for row in range(len(vectors)):
            overlap += vectors[row, own] * vectors[row, other]
        for row in range(len(vectors)):
            vectors[row, own] -= overlap * vectors[row, other]
            changes[row, own] -= overlap * changes[row, other]
    square = 0.0
    for row in range(len(vectors)):
        square += vectors[row, own] * vectors[row, own]
    length = math.sqrt(square)
    for row in range(len(vectors)):
        vectors[row, own] *= 1.0 / length
        changes[row, own] *= 1.0 / length
    return length


@routine
def _never(clock: Floats, curve: Floats, output: Floats, _: Floats, __: Ints) -> None:
    for lane in range(clock.shape[1]):
        clock[DUE, lane] = math.inf
