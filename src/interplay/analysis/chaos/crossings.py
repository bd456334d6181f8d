"""Locate where orbits cross a plane, on the integrator's own curve through each step."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from interplay.analysis.chaos.orbits import Orbits
from interplay.core.arrays import Floats, Ints
from interplay.core.limits import check_limit
from interplay.dynamics.ode.integrate import Integrator
from interplay.dynamics.ode.system import BEFORE, DUE, RECORDED, TAKEN, interpolate
from interplay.dynamics.plan import MAX_SAVED
from interplay.dynamics.routine import Routine, call, routine, window

type Planes = Callable[[slice, Floats], tuple[Floats, Floats]]
"""From some runs and their first states to ``(rows, lanes)`` normals and ``(lanes,)`` levels."""

# A step is searched in this many parts, since it may cross the plane and come back.
_PARTS = 4
_MOST_ITERATIONS = 60
_LOCATED = 1e-13
# A crossing counts if the orbit came from this many rtol away. Play that has come to rest on the
# plane jitters across it by less.
_JITTER = 100
_FIRST_NUMBERS = 1 << 18

# The recorder's output begins with these rows. Then come the normal, a state, its view, the view's
# scratch, and for each crossing its time and state.
_HEADER = 12
# The plane's level, the last height above it, the furthest on this side, and a count of crossings.
_LEVEL, _HEIGHT, _REACH, _FOUND = range(4)
# Whether a crossing is being located, and the share of the step to look at next.
_BUSY, _SHARE = range(4, 6)
# Shares of the step with their heights: the newest, the one before, and the bracket's other end.
_NEAR, _NEAR_HEIGHT, _LAST, _LAST_HEIGHT, _FAR, _FAR_HEIGHT = range(6, _HEADER)


class Crossings(NamedTuple):
    """Run after run, and in order of time: ``(crossings,)``, and ``(crossings, rows)`` states."""

    runs: Ints
    times: Floats
    states: Floats


def find_crossings(orbits: Orbits, view: Routine, planes: Planes, direction: int) -> Crossings:
    """Where ``normal · view(state)`` passes its level: rising, falling, or with 0 either way."""
    system, rows = orbits.flow.system, orbits.arena.rows
    settings = [direction, _JITTER * orbits.rtol]
    recorder = Routine(_watch, settings, [rows, view.scratch], parts=[view])
    integrator = Integrator(system, recorder, orbits.time, orbits.rtol)
    first = _HEADER + 3 * rows + view.scratch
    guess = int(min(orbits.speed * orbits.time, _FIRST_NUMBERS // rows)) + 2
    found: dict[int, Crossings] = {}
    stored: list[int] = []

    def job(block: slice, states: Floats) -> Iterator[float]:
        normals, levels = planes(block, states)
        room, lanes = guess, states.shape[1]
        while True:  # steps are deterministic, so a second pass has exactly the room it needs
            output = np.zeros((first + room * (1 + rows), lanes))
            output[_LEVEL], output[_HEADER : _HEADER + rows] = levels, normals
            yield from integrator.run(states, output)
            counts = output[_FOUND].astype(np.int64)
            needed = (sum(stored) + lanes * int(counts.max())) * rows
            check_limit(needed, MAX_SAVED, "numbers at crossings", "Use less time, or fewer runs.")
            if counts.max() <= room:
                break
            room = int(counts.max())
        records = output[first:].T.reshape(lanes, room, -1)[np.arange(room) < counts[:, None]]
        runs = np.repeat(np.arange(block.start, block.stop), counts)
        found[block.start] = Crossings(runs, records[:, 0], records[:, 1:])
        stored.append(len(runs))

    orbits.in_blocks(job, first + guess * (1 + rows))
    return Crossings(*map(np.concatenate, zip(*map(found.__getitem__, sorted(found)), strict=True)))


@routine
def _watch(clock: Floats, curve: Floats, work: Floats, settings: Floats, indices: Ints) -> None:
    lanes, direction, jitter = clock.shape[1], settings[0], settings[1]
    for part in range(1, _PARTS + 1):
        for lane in range(lanes):
            clock[DUE, lane] = -math.inf
            work[_FAR, lane], work[_SHARE, lane] = (part - 1) / _PARTS, part / _PARTS
        _measure(curve, work, indices)
        busy = False
        for lane in range(lanes):
            before, after = work[_HEIGHT, lane], work[_NEAR_HEIGHT, lane]
            work[_BUSY, lane] = 0.0
            if clock[TAKEN, lane] == 0.0 and clock[RECORDED, lane] > 0.0:
                continue  # its step failed, while another run's is due
            if (before < 0.0) != (after < 0.0):
                if work[_REACH, lane] > jitter and direction * (after - before) >= 0.0:
                    work[_BUSY, lane], busy = 1.0, True
                work[_REACH, lane] = 0.0
            work[_FAR_HEIGHT, lane], work[_HEIGHT, lane] = before, after
            work[_REACH, lane] = max(work[_REACH, lane], abs(after))
            clock[RECORDED, lane] = 1.0
        if busy:
            _locate(clock, curve, work, indices)


@routine
def _measure(curve: Floats, work: Floats, indices: Ints) -> None:
    """Find each run's state at its SHARE of the step, and make that the NEAR end of a bracket."""
    rows, lanes = indices[1], work.shape[1]
    normal, state = window(work, _HEADER, rows, 1), window(work, _HEADER + rows, rows, 1)
    seen = window(work, _HEADER + 2 * rows, rows, 1)
    for row in range(rows):
        for lane in range(lanes):
            state[row, lane] = interpolate(curve, row, lane, work[_SHARE, lane])
    call(indices[0], state, seen, window(work, _HEADER + 3 * rows, indices[2], 1))
    for lane in range(lanes):
        height = -work[_LEVEL, lane]
        for row in range(rows):  # an extinct action has no weight, and a score of minus infinity
            height += normal[row, lane] * seen[row, lane] if normal[row, lane] != 0.0 else 0.0
        work[_NEAR, lane], work[_NEAR_HEIGHT, lane] = work[_SHARE, lane], height


@routine
def _locate(clock: Floats, curve: Floats, work: Floats, indices: Ints) -> None:
    """Close each busy run's bracket by the Illinois method, and record the crossing."""
    rows, lanes = indices[1], work.shape[1]
    first = _HEADER + 3 * rows + indices[2]
    for left in range(_MOST_ITERATIONS, -1, -1):
        busy = False
        for lane in range(lanes):
            if work[_BUSY, lane] == 0.0:
                continue
            near, height = work[_NEAR, lane], work[_NEAR_HEIGHT, lane]
            if left < _MOST_ITERATIONS:
                if (height < 0.0) == (work[_LAST_HEIGHT, lane] < 0.0):
                    work[_FAR_HEIGHT, lane] *= 0.5
                else:
                    work[_FAR, lane] = work[_LAST, lane]
                    work[_FAR_HEIGHT, lane] = work[_LAST_HEIGHT, lane]
            move = (work[_FAR, lane] - near) * height / (height - work[_FAR_HEIGHT, lane])
            if abs(move) > _LOCATED and left:
                work[_LAST, lane], work[_LAST_HEIGHT, lane] = near, height
                work[_SHARE, lane], busy = near + move, True
                continue
            at = first + int(work[_FOUND, lane]) * (1 + rows)
            work[_BUSY, lane] = 0.0
            work[_FOUND, lane] += 1.0
            if at < len(work):
                work[at, lane] = clock[BEFORE, lane] + near * clock[TAKEN, lane]
                for row in range(rows):
                    work[at + 1 + row, lane] = work[_HEADER + rows + row, lane]
        if not busy:
            return
        _measure(curve, work, indices)
