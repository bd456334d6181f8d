"""What the integrator works on: a system, the clock of each run, and a recorder of output."""

from dataclasses import dataclass

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import LimitError
from interplay.dynamics.ode.tableau import DEGREE
from interplay.dynamics.routine import Routine, routine

# The rows of the clock, a block with a lane for each run.
NOW = 0
STEP = 1  # the step to try next
TAKEN = 2  # the length of the step that led to NOW, or 0 if the last attempt failed
BEFORE = 3  # when that step began
DUE = 4  # the recorder wants to see the first step that reaches this time
RECORDED = 5  # the recorder's count of what it has written
ALLOWANCE = 6  # explicit attempts left before the run is reviewed
RUN = 7  # the lane in which the run started
CLOCK_ROWS = 8


@dataclass(frozen=True, eq=False)
class System:
    """An autonomous differential equation.

    One step may err in row i by ``rtol × (absolute[i] + relative[i] × |state[i]|)``. Rows past the
    end of those arrays are passengers, such as running totals: they must not act on the others,
    and they do not affect the steps. A row may rest at minus infinity if its velocity is finite.

    Attributes:
        field: The routine ``(state, velocity, scratch)``.
        cost: A rough count of the operations in one run's velocity.
        steering: If there are passengers, the field of the other rows alone.
        renew: A routine ``(clock, state, slope, output)`` that follows every attempt at a step,
            and may replace the state and slope of each run that has TAKEN one. Steps are then
            explicit.
        kinked: Whether the field may have corners, as where it takes a maximum.
    """

    field: Routine
    absolute: Floats
    relative: Floats
    cost: int
    steering: Routine | None = None
    renew: Routine | None = None
    kinked: bool = False


def check_pace(pace: Floats, now: Floats, end: float, most_steps: int) -> None:
    """Raise `LimitError` if a run whose steps are `pace` long would need too many of them."""
    if (endless := pace * most_steps < end - now).any():
        raise LimitError(
            f"Play needs steps of {pace[endless][0]:.0e}, so reaching time {end:g} is past the "
            f"limit of {most_steps:.0e} of them. Large payoffs make play fast: scale them down, "
            "or end sooner."
        )


def recorder_at(times: Floats) -> Routine:
    """A recorder that writes each run's state at these times to ``(lanes × times, rows)``.

    A recorder is a routine ``(clock, curve, output)``. It is called at the start, and after any
    step that brings a run to its DUE time. `interpolate` reads the state within that step from
    `curve`. One that looks for events keeps DUE at minus infinity, and so sees every step.
    """
    return Routine(_record_at, times)


@routine
def interpolate(curve: Floats, row: int, lane: int, share: float) -> float:
    """One row of the state, a `share` of the way through the last step."""
    rows, rest, value = len(curve) // (DEGREE + 1), 1.0 - share, 0.0
    for term in range(DEGREE, -1, -1):
        value = value * (rest if term % 2 else share) + curve[np.uint64(term * rows + row), lane]
    return float(value)


@routine
def _record_at(clock: Floats, curve: Floats, output: Floats, times: Floats, _: Ints) -> None:
    for lane in range(clock.shape[1]):
        if clock[NOW, lane] < clock[DUE, lane]:
            continue
        count, taken = int(clock[RECORDED, lane]), clock[TAKEN, lane]
        first = int(clock[RUN, lane]) * len(times)
        while count < len(times) and times[count] <= clock[NOW, lane]:
            share = (times[count] - clock[BEFORE, lane]) / taken if taken > 0.0 else 0.0
            for row in range(output.shape[1]):
                output[np.uint64(first + count), row] = interpolate(curve, row, lane, share)
            count += 1
        clock[RECORDED, lane] = count
        clock[DUE, lane] = times[min(count, len(times) - 1)]
