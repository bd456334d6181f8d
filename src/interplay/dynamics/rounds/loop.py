"""The round-by-round loop, for one block of runs."""

from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.dynamics.rounds.draws import Keys, draw
from interplay.dynamics.routine import UNCOUNTED, call, routine, window

CHOICE_SCRATCH = 2
"""The rows of scratch space that a learner's choice gets."""

COHORT = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("first", "actions", "members"),  # as in `Cohort`
            *("seat", "seats"),  # its first row of actions, and how many each member fills
            *("state", "height"),  # the first row of its state, and how many each member has
            *("payoffs", "opens"),  # the first row that it is shown; whether before round 1 too
            *("update", "choice", "mixed"),  # handles (0 for no choice); whether no action is drawn
        )
    ]
)


class Layout(NamedTuple):
    """The first row of each part of the block that holds a run. Each ends where the next begins.

    Attributes:
        x: The strategies for the next round, as a profile.
        counts: The sum of all that was played, as a profile.
        prior: The counts that play started from.
        played: The moves for the next round, as a profile. It is empty if `actions` will do.
        actions: Those moves as numbers, a row for each seat.
        payoffs: What each action earned, as a profile.
        expected: What each earns against the frequencies of play, if anyone asks.
        states: The learners' states, cohort after cohort.
        lull: How many more rounds need no update, and then the actions when that was last asked.
        scratch: For any routine.
        totals: The sum of a statistic.
    """

    x: int
    counts: int
    prior: int
    played: int
    actions: int
    payoffs: int
    expected: int
    states: int
    lull: int
    scratch: int
    totals: int


class Calls(NamedTuple):
    """The handles of the routines that serve all cohorts; 0 where there is none.

    Attributes:
        payoffs: ``(moves, payoffs, scratch)``, where the moves are `Layout.played` or its actions.
        forecast: ``(counts and prior, expected, scratch)``.
        tally: ``(moves, totals, scratch)``.
        lull: ``(the whole block, its part for lulls)``, after the updates of a round.
    """

    payoffs: int
    forecast: int
    tally: int
    lull: int


@kernel(**UNCOUNTED)
def play_rounds(
    work: Floats,
    at: Layout,
    cohorts: Ints,
    calls: Calls,
    alternating: bool,
    keys: Keys,
    first: int,
    last: int,
    saves: Ints,
    saved: int,
    watched: Ints,
    out: Floats,
) -> int:
    """Play the rounds from `first` to `last`. Round 0 only makes the opening moves.

    After each of the rounds in `saves`, the `watched` rows of `work` go to ``out[:, save]``.
    `saved` of them are done already, and the new count is returned.
    """
    lanes, rows = work.shape[1], at.counts - at.x
    as_profile = at.actions > at.played
    moves = window(work, at.played, (at.actions if as_profile else at.payoffs) - at.played, 1)
    payoffs = window(work, at.payoffs, rows, 1)
    scratch = window(work, at.scratch, at.totals - at.scratch, 1)
    lull = window(work, at.lull, at.scratch - at.lull, 1)
    for t in range(first, last + 1):
        if t > 0:
            for c in range(len(cohorts)):
                cohort = cohorts[c]
                counts = window(work, at.counts + cohort.first, cohort.actions, cohort.members)
                if cohort.mixed:
                    add(window(work, cohort.first, cohort.actions, cohort.members), counts)
                    continue
                actions = window(work, cohort.seat, cohort.seats, cohort.members)
                for seat in range(len(actions)):
                    for lane in range(actions.shape[1]):
                        counts[np.uint64(int(actions[seat, lane])), lane] += 1.0
            if calls.tally:
                call(calls.tally, moves, window(work, at.totals, len(work) - at.totals, 1), scratch)
        if calls.forecast:
            expected = window(work, at.expected, rows, 1)
            call(calls.forecast, window(work, at.counts, 2 * rows, 1), expected, scratch)
        resting = lull[0, 0] > 0.0
        for c in range(0 if resting else len(cohorts)):
            if t > 0 and (c == 0 or alternating):
                call(calls.payoffs, moves, payoffs, scratch)
            cohort = cohorts[c]
            count, members = cohort.actions, cohort.members
            x = window(work, cohort.first, count, members)
            action = window(work, cohort.seat, 1, members)
            if t > 0 or cohort.opens:
                state = window(work, cohort.state, cohort.height, members)
                call(cohort.update, state, x, action, window(work, cohort.payoffs, count, members))
            if cohort.choice:
                spare = window(scratch, 0, CHOICE_SCRATCH, members)
                call(cohort.choice, window(work, cohort.state, count, members), x, spare)
                for seat in range(cohort.seat, cohort.seat + cohort.seats):
                    drawn = window(work, seat, 1, members)
                    draw(x, keys, (seat - at.actions) * lanes, t, drawn, spare)
            elif cohort.seats == 2:
                copy(action, window(work, cohort.seat + 1, 1, 1))
            if as_profile:
                played = window(work, at.played + cohort.first, count, members)
                if cohort.mixed:
                    copy(x, played)
                else:
                    unit_vectors(action, played)
        if resting:
            lull[0, 0] -= 1.0
        elif calls.lull and t > 0:
            call(calls.lull, work, lull)
        if t == saves[saved]:
            for cohort in cohorts:
                if not cohort.choice:
                    x = window(work, cohort.first, cohort.actions, cohort.members)
                    unit_vectors(window(work, cohort.seat, 1, cohort.members), x)
            for lane in range(lanes):
                for row in range(len(watched)):
                    out[lane, saved, row] = work[watched[row], lane]
            saved += 1
    return saved


@routine
def unit_vectors(action: Floats, x: Floats) -> None:
    """Make each lane of `x` the pure strategy that plays its action."""
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            x[a, lane] = 1.0 if action[0, lane] == a else 0.0


@routine
def add(values: Floats, totals: Floats) -> None:
    """``totals += values``."""
    terms, sums = window(values, 0, 1, len(values)), window(totals, 0, 1, len(totals))
    for entry in range(sums.shape[1]):
        sums[0, entry] += terms[0, entry]


@routine
def copy(values: Floats, out: Floats) -> None:
    """``out[:] = values``."""
    source, target = window(values, 0, 1, len(values)), window(out, 0, 1, len(out))
    for entry in range(target.shape[1]):
        target[0, entry] = source[0, entry]
