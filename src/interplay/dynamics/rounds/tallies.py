"""Routines ``(moves, totals, scratch)`` that add a round of play to the sum of a statistic.

They count what was played, and not the chances that it was drawn from. A pure move costs a row of
a table, where a mixed one costs all of it.
"""

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.arena import Arena
from interplay.dynamics.rounds.loop import add, copy, unit_vectors
from interplay.dynamics.routine import Routine, call, routine, window
from interplay.dynamics.statistics import Statistic, observer, per_cohort


def tally(arena: Arena, statistic: Statistic, pure: bool) -> Routine:
    """The routine for a statistic. If `pure` the moves are actions, and otherwise a profile."""
    if statistic is Statistic.JOINT and pure:
        adder = Routine(_count_joint, (), [seat.actions for seat in arena.seats()])
    elif statistic is Statistic.JOINT:
        adder = _summed(observer(arena, statistic))
    else:
        adder = _of_payoffs(arena, statistic, pure)
    if pure and arena.meets_itself:
        return Routine(_both_seats, parts=[adder], scratch=2 + adder.scratch)
    return adder


def _of_payoffs(arena: Arena, statistic: Statistic, pure: bool) -> Routine:
    relative = statistic is not Statistic.PAYOFF
    payoffs = (arena.pure_payoffs(relative) if pure else None) or arena.payoffs(relative)
    swaps = statistic is Statistic.SWAP
    measure = Routine(_add_swaps) if swaps else per_cohort(statistic)
    layout = [(c.first, c.actions, c.members, statistic.height(c.actions)) for c in arena.cohorts]
    members = max(cohort.members for cohort in arena.cohorts)
    scratch = 2 * arena.rows + max(payoffs.scratch, members)
    rows, indices = statistic.rows(arena), [arena.rows, pure, *np.ravel(layout)]
    each = Routine(_each_cohort, (), indices, parts=[payoffs, measure], rows=rows, scratch=scratch)
    return each if swaps else _summed(each)


def _summed(observe: Routine) -> Routine:
    return Routine(_add_observed, parts=[observe], scratch=observe.rows + observe.scratch)


@routine
def _add_observed(moves: Floats, totals: Floats, scratch: Floats, _: Floats, parts: Ints) -> None:
    rows = len(totals)
    values = window(scratch, 0, rows, 1)
    call(parts[0], moves, values, window(scratch, rows, len(scratch) - rows, 1))
    add(values, totals)


@routine
def _both_seats(actions: Floats, totals: Floats, scratch: Floats, _: Floats, parts: Ints) -> None:
    swapped, rest = window(scratch, 0, 2, 1), window(scratch, 2, len(scratch) - 2, 1)
    for seat in range(2):
        copy(window(actions, seat, 1, 1), window(swapped, 1 - seat, 1, 1))
    call(parts[0], actions, totals, rest)
    call(parts[0], swapped, totals, rest)


@routine
def _count_joint(actions: Floats, totals: Floats, _: Floats, __: Floats, shape: Ints) -> None:
    for lane in range(actions.shape[1]):
        profile = 0
        for seat in range(len(shape)):
            profile = profile * shape[seat] + int(actions[seat, lane])
        totals[profile, lane] += 1.0


@routine
def _each_cohort(moves: Floats, out: Floats, scratch: Floats, _: Floats, indices: Ints) -> None:
    rows, pure, seat, written = indices[2], indices[3], 0, 0
    payoffs, rest = (
        window(scratch, 0, rows, 1),
        window(scratch, 2 * rows, len(scratch) - 2 * rows, 1),
    )
    played = window(scratch, rows, rows, 1) if pure else moves
    call(indices[0], moves, payoffs, rest)
    for c in range(4, len(indices), 4):
        first, actions, members, height = indices[c], indices[c + 1], indices[c + 2], indices[c + 3]
        x, u = window(played, first, actions, members), window(payoffs, first, actions, members)
        if pure:
            unit_vectors(window(moves, seat, 1, members), x)
        call(indices[1], x, u, window(out, written, height, members), window(rest, 0, 1, members))
        seat += members
        written += height * members


@routine
def _add_swaps(x: Floats, u: Floats, totals: Floats, _: Floats, __: Floats, ___: Ints) -> None:
    for a in range(len(x)):
        gains = window(totals, a * len(x), len(x), 1)
        for lane in range(x.shape[1]):
            if x[a, lane] != 0.0:
                for b in range(len(x)):
                    gains[b, lane] += x[a, lane] * (u[b, lane] - u[a, lane])
