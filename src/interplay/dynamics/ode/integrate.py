"""Integrate a block of runs to the end, explicitly or implicitly as each needs.

No run is tested for stiffness. Instead, one that is getting on slowly is reviewed now and then:
the implicit method tries a step long enough to repay its cost, and keeps the run for as long as
such steps succeed. That also catches runs that have settled, and fields with kinks.
"""

from collections.abc import Iterator

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.core.errors import InputError, SolverError
from interplay.dynamics.blocks import MAX_LANES, blank_block, slices
from interplay.dynamics.ode import explicit, implicit
from interplay.dynamics.ode.relay import relayed
from interplay.dynamics.ode.system import (
    ALLOWANCE,
    CLOCK_ROWS,
    DUE,
    NOW,
    RUN,
    STEP,
    TAKEN,
    System,
    check_pace,
)
from interplay.dynamics.ode.tableau import DEGREE, SLOPES
from interplay.dynamics.routine import Routine, run

DEFAULT_RTOL = 1e-10
RTOL_RANGE = (1e-14, 1e-2)
MAX_STEPS = 10**11
# Reviews come after this many explicit attempts, and ever more rarely while they change nothing.
FIRST_REVIEW = 512
RAREST_REVIEW = 1 << 18
_ROUNDING = 4 * float(np.finfo(np.float64).eps)


def checked_rtol(rtol: float | None) -> float:
    """A user's `rtol`, or the default."""
    rtol = DEFAULT_RTOL if rtol is None else rtol
    least, most = RTOL_RANGE
    if not (isinstance(rtol, float | np.floating) and least <= rtol <= most):
        raise InputError(f"rtol must be between {least:g} and {most:g}, not {rtol!r}.")
    return float(rtol)


class Integrator:
    """Integrates a system from time 0 to `end`, and shows its steps to a recorder.

    It holds no state of any run, so threads share it. With `relay`, runs take turns in
    `MAX_LANES` lanes, so the recorder must know them by their RUN.
    """

    def __init__(
        self, system: System, recorder: Routine, end: float, rtol: float | None, relay: bool = False
    ) -> None:
        rtol = checked_rtol(rtol)
        self.system, self.recorder, self.end = system, recorder, end
        self.tolerances = np.array([rtol * system.absolute, rtol * system.relative + _ROUNDING])
        self._stepper = explicit.stepper(system, recorder, self.tolerances, end)
        self._relay = relay

    def run(self, start: Floats, output: Floats) -> Iterator[float]:
        """Integrate a block from `start`, and yield the share done after each slice of work.

        `output` is the block that the recorder writes to.
        """
        rows, lanes = start.shape
        space, clock = blank_block(explicit.LAYERS * rows, lanes), np.zeros((CLOCK_ROWS, lanes))
        curve = space[explicit.STATE * rows : (explicit.STATE + DEGREE + 1) * rows]
        state, slope = curve[:rows], space[:rows]
        stepper = self._stepper
        scratch = room = blank_block(stepper.scratch, lanes)
        if self._relay and lanes > MAX_LANES:
            stepper = relayed(stepper, rows, lanes, self.end)
            room = blank_block(stepper.scratch, 1)

        state[:], clock[RUN] = start, np.arange(lanes)
        run(self.system.field.handle, state, slope, scratch)
        run(self.recorder.handle, clock, curve, output)
        clock[STEP] = clock[TAKEN] = self._first_steps(slope)
        clock[ALLOWANCE] = FIRST_REVIEW
        granted, reviewed = clock[ALLOWANCE].copy(), np.zeros(lanes)

        for attempts in slices(SLOPES * (lanes * (self.system.cost + 20 * rows) + 300)):
            budget = np.array([[float(attempts)]])
            run(stepper.handle, clock, space, room, output, budget)
            unfinished = clock[NOW] < self.end
            if not unfinished.any():
                return
            yield float(clock[NOW].mean() / self.end)
            if (unfinished & (clock[ALLOWANCE] > 0) & (clock[STEP] > 0)).any():
                continue
            pace = (clock[NOW] - reviewed) / granted
            reached = clock[NOW].copy()
            for _ in self._stride(clock, curve, output, pace):
                yield float(clock[NOW].mean() / self.end)
            helped = clock[NOW] > reached
            run(self.system.field.handle, state, slope, scratch)
            self._check_headway(clock, pace, unfinished & ~helped, granted)
            granted = np.where(helped, FIRST_REVIEW, np.minimum(2 * granted, RAREST_REVIEW))
            clock[ALLOWANCE], reviewed = granted, clock[NOW].copy()
            clock[TAKEN] = clock[STEP]  # whether a run waited for others must leave no trace

    def _stride(self, clock: Floats, curve: Floats, output: Floats, pace: Floats) -> Iterator[None]:
        """Let the implicit method try the runs that have far to go before output is due."""
        worthwhile = np.where(pace > 0, pace, np.inf) * implicit.break_even(self.system)
        worthwhile[worthwhile > clock[DUE] - clock[NOW]] = np.inf
        blocks = (clock, curve, output)
        return implicit.stride(
            self.system, self.tolerances, self.recorder, blocks, worthwhile, self.end
        )

    def _first_steps(self, slope: Floats) -> Floats:
        """Steps that move each run a little. They scale with the unit of time."""
        speed = np.abs(slope[: self.tolerances.shape[1]]).max(axis=0)
        if not np.isfinite(speed).all():
            raise SolverError(
                "The rule's velocity is not finite at the start. Look for a division by zero or "
                "the logarithm of a zero share, or scale the payoffs down."
            )
        with np.errstate(divide="ignore", over="ignore"):
            return np.asarray(np.minimum(0.4 / speed, self.end))

    def _check_headway(self, clock: Floats, pace: Floats, slow: Bools, granted: Floats) -> None:
        """Raise if a run has stalled, or would never finish."""
        now = clock[NOW]
        if (stalled := slow & ((pace <= _ROUNDING * now) | (clock[STEP] == 0))).any():
            raise SolverError(
                f"No step is accurate enough at time {now[stalled][0]:.6g}: the rule's velocity "
                "jumps there, is not finite, or changes faster than time can be resolved."
            )
        steady = slow & (granted == RAREST_REVIEW)
        check_pace(pace[steady], now[steady], self.end, MAX_STEPS)
