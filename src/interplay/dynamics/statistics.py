"""The quantities whose running means a trajectory reports, and their value at one instant."""

import enum
import math
from typing import Protocol

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.arena import Arena
from interplay.dynamics.normal_form import spread
from interplay.dynamics.routine import Routine, call, routine, window


class Statistic(enum.Enum):
    """A function of the strategies x and of the payoffs u that their actions earn.

    Rows go cohort after cohort, with the member varying fastest, as in a profile.
    """

    STRATEGY = enum.auto()
    """``x[a]``: a profile."""
    PAYOFF = enum.auto()
    """``x·u``: a row for each population."""
    GAIN = enum.auto()
    """``u[a] − x·u``: a profile."""
    SWAP = enum.auto()
    """``x[a] (u[b] − u[a])``: rows ``(a, b)`` for each population."""
    JOINT = enum.auto()
    """The chance of each pure profile, in C order."""

    def rows(self, arena: Arena) -> int:
        """How many numbers it is."""
        if self is Statistic.JOINT:
            return math.prod(seat.actions for seat in arena.seats())
        return sum(self.height(cohort.actions) * cohort.members for cohort in arena.cohorts)

    def height(self, actions: int) -> int:
        """How many of those belong to a population with so many actions."""
        return {Statistic.PAYOFF: 1, Statistic.SWAP: actions * actions}.get(self, actions)


class History(Protocol):
    """What a driver can tell about its runs beyond the saved strategies. It must pickle."""

    def mean(self, statistic: Statistic) -> Floats:
        """The mean over all play up to each saved time: ``(runs, times, rows)``."""

    def states(self) -> Floats:
        """What the rules hold at each saved time, such as scores: ``(runs, times, rows)``."""


def observer(arena: Arena, statistic: Statistic) -> Routine:
    """The routine ``(strategies, values, scratch)`` that gives a statistic of a profile."""
    rows = statistic.rows(arena)
    if statistic is Statistic.STRATEGY:
        return Routine(_copy, rows=rows)
    if statistic is Statistic.JOINT:
        seats = [n for seat in arena.seats()[::-1] for n in (seat.first, seat.actions)]
        return Routine(_joint, (), seats, rows=rows)
    payoffs = arena.payoffs(relative=statistic is not Statistic.PAYOFF)
    layout = [(c.first, c.actions, c.members, statistic.height(c.actions)) for c in arena.cohorts]
    scratch = arena.rows + max(payoffs.scratch, *(cohort.members for cohort in arena.cohorts))
    parts = [payoffs, per_cohort(statistic)]
    return Routine(_each_cohort, (), layout, parts=parts, rows=rows, scratch=scratch)


def per_cohort(statistic: Statistic) -> Routine:
    """The routine ``(x, u, values, scratch)`` that gives one cohort's payoff, gains or swaps."""
    measures = {Statistic.PAYOFF: _payoff, Statistic.GAIN: _gain, Statistic.SWAP: _swap}
    return Routine(measures[statistic])


@routine
def expect(x: Floats, values: Floats, mean: Floats) -> None:
    """Put ``x·values`` in the first row of `mean`."""
    for lane in range(x.shape[1]):
        mean[0, lane] = x[0, lane] * values[0, lane]
    for a in range(1, len(x)):
        for lane in range(x.shape[1]):
            mean[0, lane] += x[a, lane] * values[a, lane]


@routine
def _copy(x: Floats, out: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            out[a, lane] = x[a, lane]


@routine
def _joint(x: Floats, out: Floats, scratch: Floats, _: Floats, seats: Ints) -> None:
    count = 1
    for lane in range(x.shape[1]):
        out[0, lane] = 1.0
    for seat in range(0, len(seats), 2):
        count = spread(out, count, window(x, seats[seat], seats[seat + 1], 1))


@routine
def _each_cohort(x: Floats, out: Floats, scratch: Floats, _: Floats, indices: Ints) -> None:
    rows, written = len(x), 0
    payoffs, rest = window(scratch, 0, rows, 1), window(scratch, rows, len(scratch) - rows, 1)
    call(indices[0], x, payoffs, rest)
    for c in range(2, len(indices), 4):
        first, actions, members, height = indices[c], indices[c + 1], indices[c + 2], indices[c + 3]
        call(
            indices[1],
            window(x, first, actions, members),
            window(payoffs, first, actions, members),
            window(out, written, height, members),
            window(rest, 0, 1, members),
        )
        written += height * members


@routine
def _payoff(x: Floats, u: Floats, out: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    expect(x, u, out)


@routine
def _gain(x: Floats, u: Floats, out: Floats, mean: Floats, _: Floats, __: Ints) -> None:
    expect(x, u, mean)
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            out[a, lane] = u[a, lane] - mean[0, lane]


@routine
def _swap(x: Floats, u: Floats, out: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    for a in range(len(x)):
        gains = window(out, a * len(x), len(x), 1)
        for b in range(len(x)):
            for lane in range(x.shape[1]):
                gains[b, lane] = x[a, lane] * (u[b, lane] - u[a, lane])
