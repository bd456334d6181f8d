"""Keep the lanes of an explicit stepper busy, when runs need different numbers of steps.

The runs wait in a wide block, and take turns in a narrow one that fits the cache. One that has to
stop hands its lane to the next. When none is left to take it, the narrow block shrinks.
"""

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.blocks import MAX_LANES
from interplay.dynamics.lanes import WIDTHS
from interplay.dynamics.ode.explicit import LAYERS, STATE
from interplay.dynamics.ode.system import ALLOWANCE, CLOCK_ROWS, NOW, RUN, STEP
from interplay.dynamics.routine import Routine, call, keep_small, routine, window


def relayed(stepper: Routine, rows: int, end: float) -> Routine:
    """An `explicit.stepper` for a wide block. Its recorder must know a run by its RUN.

    Its scratch has one lane.
    """
    height = LAYERS * rows + CLOCK_ROWS + stepper.scratch
    indices = [stepper.scratch, MAX_LANES, *WIDTHS]
    return Routine(_relay, [end], indices, parts=[stepper], scratch=height * MAX_LANES + 1)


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
    keep_small()
    left, once = attempts[0, 0], window(room, len(room) - 1, 1, 1)
    once[0, 0] = 1.0
    while left > 0.0:
        lanes = 0
        for run in range(clocks.shape[1]):
            lanes += _going(clocks, run, end[0])
        if lanes == 0:
            return
        lanes, pack = min(lanes, indices[2]), 3
        while indices[pack] > lanes:
            pack += 1
        lanes -= lanes % indices[pack]
        space = window(room, 0, len(spaces), lanes)
        clock = window(room, len(spaces) * lanes, CLOCK_ROWS, lanes)
        scratch = window(room, (len(spaces) + CLOCK_ROWS) * lanes, indices[1], lanes)

        waiting, seated, full = 0, False, True
        while full and left > 0.0:
            for lane in range(lanes):
                if seated and _going(clock, lane, end[0]):
                    continue
                while waiting < clocks.shape[1] and not _going(clocks, waiting, end[0]):
                    waiting += 1
                full = waiting < clocks.shape[1]
                if not full:
                    break
                if seated:
                    _move(clock, space, lane, clocks, spaces, int(clock[RUN, lane]))
                _move(clocks, spaces, waiting, clock, space, lane)
                waiting += 1
            if full:
                call(indices[0], clock, space, scratch, output, once)
                seated, left = True, left - 1.0
        for lane in range(lanes):
            _move(clock, space, lane, clocks, spaces, int(clock[RUN, lane]))


@routine
def _going(clock: Floats, lane: int, end: float) -> bool:
    return bool(clock[NOW, lane] < end and clock[ALLOWANCE, lane] > 0.0 and clock[STEP, lane] > 0.0)


@routine
def _move(clock: Floats, space: Floats, lane: int, to_clock: Floats, to: Floats, at: int) -> None:
    """Copy all that a run carries from step to step: its clock, first slope and state."""
    keep_small()
    rows = len(space) // LAYERS
    for row in range(len(clock)):
        to_clock[row, at] = clock[row, lane]
    for row in range(rows):
        to[row, at] = space[row, lane]
        to[STATE * rows + row, at] = space[STATE * rows + row, lane]
