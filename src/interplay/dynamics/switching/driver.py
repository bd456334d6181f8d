"""The driver of the rules that move towards exact best replies, and their base class."""

import dataclasses
import numbers
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.errors import InputError
from interplay.dynamics.arena import Arena
from interplay.dynamics.blocks import MAX_LANES, slices
from interplay.dynamics.plan import Plan
from interplay.dynamics.routine import Routine
from interplay.dynamics.rule import Driver, Rule
from interplay.dynamics.statistics import Statistic, observer
from interplay.dynamics.switching import path
from interplay.dynamics.switching.line import Line
from interplay.dynamics.switching.ties import MAX_TIED, Ties
from interplay.dynamics.trajectory import Trajectory

DEFAULT_RTOL = 1e-6
RTOL_RANGE = (1e-10, 1e-2)


@dataclass(frozen=True)
class SwitchingRule(Rule):
    """A reading of the best-response flow. If it `jumps`, the replies are what is played."""

    relative = True

    @property
    def driver(self) -> Driver:
        """See `Rule.driver`."""
        return run_switching

    @property
    @abstractmethod
    def usual_time(self) -> float:
        """Long enough to see where play goes."""

    @abstractmethod
    def flow_times(self, times: Floats) -> Floats:
        """How long the flow has run at each of the rule's own times."""


def run_switching(plan: Plan) -> Trajectory:
    """The driver of every `SwitchingRule`."""
    rule, *others = (cast(SwitchingRule, cohort.rule) for cohort in plan.arena.cohorts)
    if (other := next((each for each in others if each != rule), None)) is not None:
        raise InputError(
            f"{rule!r} and {other!r} keep different clocks. Give every player the same one."
        )
    rtol, (least, most) = DEFAULT_RTOL if plan.rtol is None else plan.rtol, RTOL_RANGE
    if not (isinstance(rtol, numbers.Real) and least <= float(rtol) <= most):
        raise InputError(
            f"{type(rule).__name__} is exact until switches come less than rtol apart, so its rtol "
            f"must be between {least:g} and {most:g}, not {rtol!r}."
        )
    times = plan.saved_times()
    paths = _Paths(plan, rule, rule.flow_times(times.copy()), float(rtol))
    strategies = paths.follow(path.REPLY if rule.jumps else path.POSITION)
    history = dataclasses.replace(paths, plan=plan.for_replay())
    return Trajectory.of(plan, times, strategies, history)


@dataclass(frozen=True, eq=False)
class _Paths:
    """The runs, and their `History`: each question follows the same switches again."""

    plan: Plan
    rule: SwitchingRule
    times: Floats
    rtol: float

    def states(self) -> Floats:
        return self.follow(path.POSITION)

    def mean(self, statistic: Statistic) -> Floats:
        self.plan.check_saved(len(self.times), statistic.rows(self.plan.arena))
        means = self.follow(path.MEAN, statistic)
        if statistic in (Statistic.STRATEGY, Statistic.JOINT):
            np.clip(means, 0.0, 1.0, out=means)
        return means

    def follow(self, what: int, statistic: Statistic = Statistic.STRATEGY) -> Floats:
        """``(runs, times, rows)``: one of the things that a `path.Record` can save."""
        plan, arena = self.plan, self.plan.arena
        payoffs, observe = arena.sparse_payoffs(), observer(arena, statistic)
        nodes, weights = np.polynomial.legendre.leggauss(arena.degree // 2 + 1)
        gauss = np.empty((2, 0)) if self.rule.jumps else np.array([nodes + 1, weights]) / 2
        correlated = self.rule.jumps and statistic in (Statistic.JOINT, Statistic.SWAP)
        saved = np.empty((len(plan.starts), len(self.times), observe.rows))
        heights = (arena.rows, observe.rows, observe.scratch)
        cost = arena.degree * (5 * arena.cost + 300) + observe.rows

        def job(block: slice) -> Iterator[float]:
            line, ties = _new_line(arena, payoffs), _new_ties(arena)
            points, values, scratch = (np.empty((rows, gauss.shape[1] + 1)) for rows in heights)
            sums = np.zeros((4, observe.rows))
            record = path.Record(
                what, self.times, observe.handle, gauss, correlated, points, values, scratch, sums
            )
            starts, out = np.array(plan.starts[block], order="C"), saved[block]
            clock, visits = np.zeros(path.CLOCK_SIZE), np.empty(arena.rows)
            for count in slices(cost):
                path.advance(line, ties, record, starts, out, clock, visits, self.rtol, count)
                if clock[path.RUN] == len(starts):
                    return
                yield (clock[path.RUN] + clock[path.NOW] / (self.times[-1] or 1)) / len(starts)

        # Runs go one at a time and some take long, so a small ensemble is dealt out finely.
        width = int(np.clip(len(saved) // MAX_LANES, 1, 4 * MAX_LANES))
        # One tie can take the cube of its size to settle.
        plan.run_blocks(job, width, cost + min(arena.rows, MAX_TIED) ** 3)
        return saved


def _new_line(arena: Arena, payoffs: Routine) -> Line:
    rows, degree = arena.rows, arena.degree
    owner = np.concatenate([np.tile(c.populations, c.actions) for c in arena.cohorts])
    powers = np.arange(degree + 1)
    nodes = (1 - np.cos(np.pi * powers / degree)) / 2  # Chebyshev's, from exactly 0 to exactly 1
    fit = np.linalg.inv(nodes[:, None] ** powers * (1 - nodes[:, None]) ** powers[::-1])
    fit[0], fit[-1] = powers == 0, powers == degree
    return Line(
        payoffs=payoffs.handle,
        owner=owner.astype(np.int64),
        nodes=nodes,
        fit=np.ascontiguousarray(fit),
        x=np.empty(rows),
        reply=np.empty(rows),
        terms=np.empty((degree + 1, rows, 2)),
        tied=np.empty(rows, bool),
        front=np.empty((2, arena.populations), np.int64),
        point=np.empty((rows, 2)),
        sample=np.empty((rows, 2)),
        scratch=np.empty((payoffs.scratch, 2)),
    )


def _new_ties(arena: Arena) -> Ties:
    most = min(arena.rows + arena.populations, MAX_TIED)
    actions, seats, basis = np.empty((3, most), np.int64)
    return Ties(actions, seats, np.empty((most, 2 * most + 2)), basis, np.empty(most))
