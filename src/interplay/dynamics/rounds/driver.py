"""The driver of rules that are played round by round."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import cast

import numpy as np

from interplay.core.arrays import Floats, Ints, as_generator
from interplay.core.errors import InputError, SolverError
from interplay.core.limits import check_limit
from interplay.dynamics.arena import Arena
from interplay.dynamics.blocks import blank_block, block_width, slices
from interplay.dynamics.plan import MAX_SAVED, Plan
from interplay.dynamics.rounds.draws import stream_keys
from interplay.dynamics.rounds.learner import Feedback, Learner, Play, RoundRule, Seat
from interplay.dynamics.rounds.loop import CHOICE_SCRATCH, COHORT, Calls, Layout, play_rounds
from interplay.dynamics.rounds.lulls import lull_finder
from interplay.dynamics.rounds.tallies import tally
from interplay.dynamics.routine import Routine, call, routine, window
from interplay.dynamics.rules.simplex import normalise
from interplay.dynamics.statistics import Statistic, observer
from interplay.dynamics.trajectory import Trajectory

MAX_ROUNDS = 2**53  # counts are floats
_LARGEST_SUM = 1e307
# Up to this many saved numbers, the running means are kept at once and need no replay.
_EAGER_AVERAGE = 10_000_000


def run_rounds(plan: Plan) -> Trajectory:
    """The driver of every `RoundRule`."""
    check_limit(plan.steps or 0, MAX_ROUNDS, "rounds")
    steps, rows = plan.saved_steps(), plan.arena.rows
    if plan.rtol is not None:
        raise InputError("Rules that are played round by round have no rtol. Leave it out.")
    root = int(as_generator(plan.seed).integers(2**63))
    table = _Table(plan, root)
    eager = len(plan.starts) * len(steps) * rows <= _EAGER_AVERAGE
    saved, ends = table.play(steps, np.arange((1 + eager) * rows))
    average = table.mean(saved[..., rows:], steps, Statistic.STRATEGY) if eager else None
    history = _Replay(plan.for_replay(), root, steps.copy(), ends, average)
    return Trajectory.of(plan, steps, saved[..., :rows], history)


@dataclass(frozen=True, eq=False)
class _Replay:
    """The `History` of play: it makes the same draws again, and records something else."""

    plan: Plan
    root: int
    steps: Ints
    ends: Floats
    average: Floats | None

    def states(self) -> Floats:
        table = _Table(self.plan, self.root, hurry=False)  # in a lull, states run ahead
        values = [c["state"] + np.arange(c["actions"] * c["members"]) for c in table.cohorts]
        return self._play(table, np.concatenate(values))

    def mean(self, statistic: Statistic) -> Floats:
        if statistic is Statistic.STRATEGY and self.average is not None:
            return self.average
        rows, counted = statistic.rows(self.plan.arena), statistic is Statistic.STRATEGY
        self.plan.check_saved(len(self.steps), rows)
        table = _Table(self.plan, self.root, None if counted else statistic)
        first = table.layout.counts if counted else table.layout.totals
        return table.mean(self._play(table, first + np.arange(rows)), self.steps, statistic)

    def _play(self, table: _Table, watched: Ints) -> Floats:
        saved, ends = table.play(self.steps, watched)
        if not np.array_equal(ends, self.ends):
            raise SolverError(
                "Play took another course when it was repeated for this statistic. A rule of "
                "your own must not draw random numbers itself: give it a mixed strategy instead."
            )
        return saved


class _Table:
    """An arena's learners, seated: the routines that the loop calls, and the rows that it uses."""

    def __init__(
        self, plan: Plan, root: int, statistic: Statistic | None = None, hurry: bool = True
    ) -> None:
        self._plan, self._root = plan, root
        arena, rows = plan.arena, plan.arena.rows
        self._learners = learners = _seated(arena, cast(int, plan.steps))
        pure = None
        if all(learner.play is not Play.MIXED for learner in learners):
            pure = arena.pure_payoffs(None, [own.feedback is Feedback.PLAYED for own in learners])
        self._pure = pure is not None
        self._seats = 2 if self._pure and arena.meets_itself else 1
        payoffs = pure or arena.payoffs()
        believing = any(learner.feedback is Feedback.BELIEFS for learner in learners)
        forecast = _forecast(arena) if believing else None
        adder = None if statistic is None else tally(arena, statistic, self._pure)
        opening = any(learner.feedback is Feedback.HISTORY for learner in learners)
        self._opening = arena.payoffs() if opening else None

        states = sum(
            (cohort.actions + learner.memory) * cohort.members
            for cohort, learner in zip(arena.cohorts, learners, strict=True)
        )
        spare = CHOICE_SCRATCH * max(cohort.members for cohort in arena.cohorts)
        scratch = max(spare, *(part.scratch for part in (payoffs, forecast, adder) if part))
        moves = [0 if self._pure else rows, arena.populations * self._seats]
        heights = [rows, rows, rows * believing, *moves, rows, rows * believing, states]
        heights += [1 + moves[1], scratch]
        self.layout = Layout(*accumulate(heights, initial=0))
        self.cohorts = self._cohorts()
        lull = lull_finder(learners, self.layout, self.cohorts) if hurry else None
        self._routines = (payoffs, forecast, adder, lull)
        self._height = self.layout.totals + (statistic.rows(arena) if statistic else 0)
        # The width ignores saves and statistics, as BLAS may round differently at another.
        self._width = block_width(self.layout.scratch + (forecast or payoffs).scratch)
        turns = len(learners) if learners[0].alternating else 1
        # A payoff that is looked up may miss the cache, and is numbered by everyone's actions.
        look_ups = len(learners) * (50 + 5 * len(learners))
        earning = look_ups if self._pure and not believing else arena.cost
        self._cost = 50 + self._height + turns * earning

    def play(self, steps: Ints, watched: Ints) -> tuple[Floats, Floats]:
        """The watched rows, ``(runs, steps, watched)``, and the last strategies of each run."""
        plan, at, last = self._plan, self.layout, int(steps[-1])
        runs, rows = plan.starts.shape
        working = min(self._width, runs) * self._height
        check_limit(working, MAX_SAVED, "working numbers", "Use fewer runs or actions.")
        saved, ends = np.empty((runs, len(steps), len(watched))), np.empty((runs, rows))
        calls = Calls(*(part.handle if part else 0 for part in self._routines))
        setup = (at, self.cohorts, calls, self._learners[0].alternating)

        def job(block: slice) -> Iterator[float]:
            work = self._started(plan.starts[block].T)
            keys = stream_keys(self._root, block, at.payoffs - at.actions).ravel()
            first, done, out = 0, 0, saved[block]
            for count in slices(self._cost * work.shape[1]):
                end = min(first + count - 1, last)
                done = play_rounds(work, *setup, keys, first, end, steps, done, watched, out)
                if end == last:
                    break
                first = end + 1
                yield end / last
            # A state may be minus infinity: the score of an action that is never played.
            if not (np.isfinite(work[:rows]).all() and work[at.states : at.lull].max() < np.inf):
                raise SolverError("A learner overflowed. Bring its settings and payoffs nearer 1.")
            ends[block] = work[:rows].T
            yield 1.0

        blas = not self._pure or bool(calls.forecast or self._opening)
        plan.run_blocks(job, self._width, self._cost, blas)
        return saved, ends

    def mean(self, totals: Floats, steps: Ints, statistic: Statistic) -> Floats:
        """Turn sums into means, in place. Before any play, a mean is the value at the start."""
        totals /= np.maximum(steps * self._seats, 1)[:, None]
        if steps[0] == 0:
            arena = self._plan.arena
            starts = _shares(arena, self._plan.starts)
            as_is = statistic is Statistic.STRATEGY
            totals[:, 0] = starts if as_is else observer(arena, statistic).map(starts)
        return totals

    def _cohorts(self) -> Ints:
        at, records = self.layout, []
        seat, state = at.actions, at.states
        for cohort, own in zip(self._plan.arena.cohorts, self._learners, strict=True):
            height, mixed = cohort.actions + own.memory, own.play is Play.MIXED
            shown = at.expected if own.feedback is Feedback.BELIEFS else at.payoffs
            records.append(
                (
                    *(cohort.first, cohort.actions, cohort.members),
                    *(seat, 0 if mixed else self._seats, state, height),
                    *(shown + cohort.first, own.feedback in (Feedback.HISTORY, Feedback.BELIEFS)),
                    *(own.update.handle, own.choice.handle if own.choice else 0, mixed),
                )
            )
            seat += cohort.members
            state += height * cohort.members
        return np.array(records, COHORT)

    def _started(self, starts: Floats) -> Floats:
        """The block in which runs begin, from their ``(rows, lanes)`` strategies or counts."""
        arena, at, (rows, lanes) = self._plan.arena, self.layout, starts.shape
        work = blank_block(self._height, lanes)
        work[:rows] = _shares(arena, starts.T).T
        if at.played > at.prior:
            work[at.prior : at.played] = starts
        if self._opening:
            work[at.payoffs : at.expected] = self._opening(starts)
        work[at.lull + 1 : at.scratch] = -1.0  # no action yet
        totals = starts.sum(axis=0)
        for cohort, record, own in zip(arena.cohorts, self.cohorts, self._learners, strict=True):
            state = work[record["state"] :][: record["height"] * cohort.members]
            seen = totals - (0 if arena.meets_itself else starts[cohort.rows].sum(axis=0))
            x = work[cohort.rows].reshape(cohort.actions, -1)
            own.start(state.reshape(record["height"], -1), x, np.tile(seen, cohort.members))
        return work


def _seated(arena: Arena, rounds: int) -> list[Learner]:
    names, opponents = arena.names()[1], arena.populations - 1 + arena.meets_itself
    learners = []
    for cohort in arena.cohorts:
        stakes, name = arena.stakes(cohort), names[cohort.populations[0]]
        if (size := max(stakes.high, -stakes.low)) * rounds > _LARGEST_SUM:
            raise InputError(
                f"Payoffs of size {size:.3g} for {name} would overflow in a sum over {rounds:,} "
                "rounds. Scale the payoffs down."
            )
        seat = Seat(cohort.actions, stakes, rounds, opponents, name)
        learners.append(cast(RoundRule, cohort.rule).learner(seat))
    if len({learner.alternating for learner in learners}) > 1:
        raise InputError("Players take turns all together or not at all: set alternating for each.")
    return learners


def _shares(arena: Arena, starts: Floats) -> Floats:
    """``(runs, rows)`` starts as strategies, where they may be counts."""
    if not any(cohort.rule.takes_counts for cohort in arena.cohorts):
        return starts
    shares = np.array(starts, order="C")
    for counts in arena.by_cohort(shares):
        counts /= counts.sum(axis=-2, keepdims=True)
    return shares


def _forecast(arena: Arena) -> Routine:
    """The routine for `Calls.forecast`."""
    payoffs = arena.payoffs()
    scratch = arena.rows + payoffs.scratch
    return Routine(_against_frequencies, (), arena.layout, parts=[payoffs], scratch=scratch)


@routine
def _against_frequencies(
    counts: Floats, expected: Floats, scratch: Floats, _: Floats, indices: Ints
) -> None:
    rows = len(expected)
    beliefs, rest = window(scratch, 0, rows, 1), window(scratch, rows, len(scratch) - rows, 1)
    for row in range(rows):
        for lane in range(counts.shape[1]):
            beliefs[row, lane] = counts[row, lane] + counts[rows + row, lane]
    for c in range(1, len(indices), 3):
        normalise(window(beliefs, indices[c], indices[c + 1], indices[c + 2]))
    call(indices[0], beliefs, expected, rest)
