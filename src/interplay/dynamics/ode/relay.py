"""Explicit steps for many runs, which take turns in a block that fits the cache.

A block does for all its lanes what any of them needs. So before each step the runs are sorted:
those that have stopped get no lane, and those about to pass a saved time go together, which spares
the others the three further stages of dense output.
"""

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.blocks import MAX_LANES
from interplay.dynamics.ode.explicit import LAYERS, STATE
from interplay.dynamics.ode.system import ALLOWANCE, CLOCK_ROWS, DUE, NOW, STEP
from interplay.dynamics.routine import Routine, call, routine, window


def relayed(stepper: Routine, rows: int, runs: int, end: float) -> Routine:
    """An `explicit.stepper` for one block. The recorder must know a run by its RUN.

    Its scratch has one lane. It keeps its queue among its indices, so threads cannot share it.
    """
    scratch = 1 + MAX_LANES * (LAYERS * rows + CLOCK_ROWS + stepper.scratch)
    indices = np.append([stepper.scratch, MAX_LANES], np.zeros(runs + 1, np.int64))
    return Routine(_relay, [end], indices, parts=[stepper], scratch=scratch)


@routine
def _relay(
    clocks: Floats,
    spaces: Floats,
    room: Floats,
    output: Floats,
    attempts: Floats,
    end: Floats,
    indices: Ints,
) -> None:
    stepper, spare, width, queue = indices[0], indices[1], indices[2], indices[3:]
    height, once = len(spaces), window(room, len(room) - 1, 1, 1)
    once[0, 0], rows = 1.0, height // LAYERS
    for _ in range(int(attempts[0, 0])):
        count = _line_up(clocks, end[0], queue)
        if count == 0:
            return
        for first in range(0, count, width):
            lanes, runs = min(width, count - first), queue[first:]
            space = window(room, 0, height, lanes)
            clock = window(room, height * lanes, CLOCK_ROWS, lanes)
            scratch = window(room, (height + CLOCK_ROWS) * lanes, spare, lanes)
            # From step to step a run carries only its clock, its first slope and its state.
            for back in range(2):
                _copy(clocks, runs, clock, 0, CLOCK_ROWS, back)
                for layer in (0, STATE):
                    _copy(spaces, runs, space, layer * rows, rows, back)
                if not back:
                    call(stepper, clock, space, scratch, output, once)


@routine
def _line_up(clock: Floats, end: float, queue: Ints) -> int:
    """List the runs that can take a step, those with output due last, and count them."""
    count = 0
    for due in range(2):
        for run in range(clock.shape[1]):  # without branches, which would be hard to predict
            now, step = clock[NOW, run], clock[STEP, run]
            going = (now < end) & (step > 0.0) & (clock[ALLOWANCE, run] > 0.0)
            queue[np.uint64(count)] = run
            count += going & ((now + step >= clock[DUE, run]) == due)
    return count


@routine
def _copy(wide: Floats, runs: Ints, narrow: Floats, first: int, rows: int, back: int) -> None:
    """Copy some rows of the runs into the lanes of `narrow`, or back."""
    for row in range(first, first + rows):
        every, some = window(wide, row, 1, 1), window(narrow, row, 1, 1)
        if back:
            for lane in range(some.shape[1]):
                every[0, np.uint64(runs[lane])] = some[0, lane]
        else:
            for lane in range(some.shape[1]):
                some[0, lane] = every[0, np.uint64(runs[lane])]
