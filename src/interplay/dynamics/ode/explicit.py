"""Explicit Runge-Kutta steps for a block of runs, each with its own time and step size."""

import math

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.lanes import across_threads, filled, lanewise
from interplay.dynamics.ode.system import ALLOWANCE, BEFORE, DUE, NOW, STEP, TAKEN, System
from interplay.dynamics.ode.tableau import (
    DEGREE,
    END_SLOPE,
    ERROR_SUMS,
    LENGTHS,
    SLOPES,
    SOURCES,
    TERM_SUMS,
    WEIGHTS,
)
from interplay.dynamics.routine import Routine, call, inlined, routine, window

SAFETY = 0.75
MOST_GROWTH = 6.0
MOST_SHRINKAGE = 0.2

# The workspace is a stack of arrays shaped like the state. The slopes come first, and the state
# is the constant term of the curve through a step.
STATE = SLOPES
_TRIAL = STATE + DEGREE + 1
_PROPOSAL = _TRIAL + 1
_STEPS = _PROPOSAL + 1  # each run's step, repeated in every row, so that sums are flat loops
LAYERS = _STEPS + 1
_NO_LAYER = -1
# The rows of the control block: the step being tried, its two errors, the ratio of the next step
# that they call for, and the most that it may grow.
_CONTROL_ROWS = 5
_TRIED, _FINE, _COARSE, _FACTOR, _GROWTH = range(_CONTROL_ROWS)


def stepper(system: System, recorder: Routine, tolerances: Floats, end: float) -> Routine:
    """The routine ``(clock, workspace, scratch, output, attempts)``.

    It makes up to ``attempts[0, 0]`` attempts at a step in each run that has not reached `end` or
    spent its allowance. Slope 0 must be the velocity at the state.
    `tolerances` holds the absolute and the relative error allowed in each row.
    """
    parts = [system.field, recorder, Routine(_measure, tolerances)]
    parts += filter(None, [system.renew])
    return Routine(
        _advance, [end, system.kinked], parts=parts, scratch=_CONTROL_ROWS + system.field.scratch
    )


@routine
def _advance(
    clock: Floats,
    space: Floats,
    room: Floats,
    output: Floats,
    attempts: Floats,
    numbers: Floats,
    parts: Ints,
) -> None:
    rows = len(space) // LAYERS
    field, recorder, end = parts[0], parts[1], numbers[0]
    layers, control = window(space, 0, LAYERS, rows), window(room, 0, _CONTROL_ROWS, 1)
    scratch = window(room, _CONTROL_ROWS, len(room) - _CONTROL_ROWS, 1)
    for _ in range(int(attempts[0, 0])):
        if not _choose_steps(clock, control, window(space, _STEPS * rows, rows, 1), end):
            return
        for stage in range(1, SLOPES):
            target = _PROPOSAL if stage == END_SLOPE else _TRIAL
            _add_slopes(layers, stage - 1, STATE, target)
            point, slope = (
                window(space, target * rows, rows, 1),
                window(space, stage * rows, rows, 1),
            )
            call(field, point, slope, scratch)
            if stage == END_SLOPE:
                # The curve's terms are not needed yet, so two of them hold the errors.
                for estimate in range(2):
                    _add_slopes(layers, ERROR_SUMS + estimate, _NO_LAYER, STATE + 1 + estimate)
                call(parts[2], space, control)
                if not _judge(clock, control, end, numbers[1] > 0.0):
                    break
        else:
            for term in range(DEGREE):
                _add_slopes(layers, TERM_SUMS + term, _NO_LAYER, STATE + 1 + term)
            call(recorder, clock, window(space, STATE * rows, (DEGREE + 1) * rows, 1), output)
        for source, target in ((_PROPOSAL, STATE), (END_SLOPE, 0)):
            new, old = window(space, source * rows, rows, 1), window(space, target * rows, rows, 1)
            _keep_taken(clock, new, old)
        if len(parts) > 3:
            point, slope = window(space, STATE * rows, rows, 1), window(space, 0, rows, 1)
            call(parts[3], clock, point, slope, output)


@routine
def _choose_steps(clock: Floats, control: Floats, steps: Floats, end: float) -> bool:
    """Set each run's step, which is zero if it is idle. Say whether any is not."""
    busy = False
    for lane in range(clock.shape[1]):
        step = min(clock[STEP, lane], end - clock[NOW, lane])
        control[_TRIED, lane] = step if clock[ALLOWANCE, lane] > 0.0 else 0.0
        busy |= control[_TRIED, lane] > 0.0
    for row in range(len(steps)):
        for lane in range(clock.shape[1]):
            steps[row, lane] = control[_TRIED, lane]
    return busy


@routine
def _keep_taken(clock: Floats, new: Floats, old: Floats) -> None:
    """Copy the lanes whose step was taken."""
    every = True
    for lane in range(clock.shape[1]):
        every &= clock[TAKEN, lane] > 0.0
    if every:  # one flat loop, which vectorises for a single run too
        source, target = window(new, 0, 1, len(new)), window(old, 0, 1, len(old))
        for k in range(source.shape[1]):
            target[0, k] = source[0, k]
        return
    for row in range(len(new)):
        for lane in range(clock.shape[1]):
            old[row, lane] = new[row, lane] if clock[TAKEN, lane] > 0.0 else old[row, lane]


@routine
def _add_slopes(layers: Floats, which: int, base: int, target: int) -> None:
    """Set one layer to another plus one of the tableau's sums."""
    across_threads(_add_terms, layers.shape[1], layers, which, base, target)


@lanewise
def _add_terms(entries: slice, layers: Floats, which: int, base: int, target: int) -> None:
    total, row = filled(entries, 0.0), np.uint64(which)
    for term in range(LENGTHS[row]):
        total += WEIGHTS[row, term] * layers[SOURCES[row, term], entries]
    before = filled(entries, 0.0) if base == _NO_LAYER else layers[base, entries]
    layers[target, entries] = before + layers[_STEPS, entries] * total


@routine
def _measure(space: Floats, control: Floats, tolerances: Floats, _: Ints) -> None:
    """Find each run's worst errors, in units of what is allowed. NaN counts as infinite."""
    rows, steered, lanes = len(space) // LAYERS, len(tolerances) // 2, space.shape[1]
    state = window(space, STATE * rows, rows, 1)
    for estimate in range(2):
        errors = window(space, (STATE + 1 + estimate) * rows, steered, 1)
        if lanes == 1:  # as a constant, it leaves the rows to vectorise
            _scale_errors(errors, state, tolerances, 1)
        else:
            _scale_errors(errors, state, tolerances, lanes)
        left = steered
        while left > 1:  # fold the rows in half, as a running maximum would not vectorise
            half = left // 2
            left -= half
            low, high = window(errors, 0, 1, half), window(errors, left, 1, half)
            for k in range(low.shape[1]):
                low[0, k] = max(low[0, k], high[0, k]) + 0.0
        for lane in range(lanes):
            control[_FINE + estimate, lane] = errors[0, lane]


@inlined
def _scale_errors(errors: Floats, state: Floats, tolerances: Floats, lanes: int) -> None:
    for row in range(len(errors)):
        absolute, relative = tolerances[row], tolerances[len(errors) + row]
        for lane in range(lanes):
            error = abs(errors[row, lane]) / (absolute + relative * abs(state[row, lane]))
            errors[row, lane] = error if error == error else math.inf


@routine
def _judge(clock: Floats, control: Floats, end: float, kinked: bool) -> bool:
    """Accept or reject each run's step, and size its next. Say whether any output is due."""
    for lane in range(clock.shape[1]):  # a loop of its own, so that the roots vectorise
        fine, coarse = control[_FINE, lane], control[_COARSE, lane]
        # The error of order 8 follows from how the other two fall, but not across a kink.
        error = fine * fine / math.sqrt(fine * fine + 0.01 * coarse * coarse + 1e-300)
        error = fine if kinked else error
        factor = SAFETY / math.sqrt(math.sqrt(math.sqrt(error)))
        # An estimate is often small by chance, so a step grows freely only if it has room to spare.
        growth = max(math.sqrt(math.sqrt(factor)), 0.5 * factor)
        control[_GROWTH, lane] = growth if growth < MOST_GROWTH else MOST_GROWTH
        control[_FACTOR, lane] = factor if factor > MOST_SHRINKAGE else MOST_SHRINKAGE
    due = False
    for lane in range(clock.shape[1]):
        step, factor = control[_TRIED, lane], control[_FACTOR, lane]
        failed_before, clock[TAKEN, lane] = clock[TAKEN, lane] == 0.0, 0.0
        if step == 0.0:
            continue
        clock[STEP, lane] = step * min(factor, 1.0 if failed_before else control[_GROWTH, lane])
        clock[ALLOWANCE, lane] -= 1.0
        if factor >= SAFETY:  # the error is at most what is allowed
            now = clock[NOW, lane]
            clock[BEFORE, lane], clock[TAKEN, lane] = now, step
            clock[NOW, lane] = end if step == end - now else now + step
            due |= clock[NOW, lane] >= clock[DUE, lane]
    return due
