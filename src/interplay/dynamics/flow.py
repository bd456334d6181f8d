"""The driver of rules that are differential equations, and the base class of those rules."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, cast

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.limits import check_limit
from interplay.dynamics.arena import Arena
from interplay.dynamics.blocks import MAX_LANES, block_width, queue_length
from interplay.dynamics.ode.explicit import LAYERS
from interplay.dynamics.ode.integrate import Integrator
from interplay.dynamics.ode.system import System, recorder_at
from interplay.dynamics.ode.tableau import SLOPES
from interplay.dynamics.plan import MAX_SAVED, Plan
from interplay.dynamics.routine import Routine, call, routine, window
from interplay.dynamics.rule import Driver, Rule
from interplay.dynamics.statistics import Statistic, observer
from interplay.dynamics.trajectory import Trajectory

RULE_SCRATCH = 4
"""The rows of scratch space that a rule's routines get."""
_READ_AT_ONCE = 1 << 18  # numbers, so that a large network is not held several times over

type Solver = Callable[[Floats, Floats], Iterator[float]]
"""Works like `Integrator.run`, with the recorder of `recorder_at`."""


@dataclass(frozen=True)
class FlowRule(Rule):
    """A rule in continuous time. Its state has a number for each action.

    Attributes:
        tolerance: The absolute and relative error allowed in the state, in units of ``rtol``.
    """

    tolerance: ClassVar[tuple[float, float]]

    @property
    def driver(self) -> Driver:
        """See `Rule.driver`."""
        return run_flow

    @property
    def level_matters(self) -> bool:
        """Whether a population's state has a freedom for every action, and not one fewer."""
        return False

    @property
    def kinked(self) -> bool:
        """Whether its velocity may have corners, which call for more careful steps."""
        return False

    @abstractmethod
    def initial_state(self, strategies: Floats) -> Floats:
        """The state that plays each share, entry by entry."""

    @abstractmethod
    def choice(self) -> Routine:
        """The routine ``(state, strategy, scratch)``. Any state must give a valid strategy."""

    @abstractmethod
    def motion(self) -> Routine:
        """The routine ``(state, strategy, payoffs, velocity, scratch)``."""


class Flow:
    """The differential equation that an arena's rules make together.

    Attributes:
        choice: The routine ``(state, strategies, scratch)`` for whole profiles.
    """

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._rules = [cast(FlowRule, cohort.rule) for cohort in arena.cohorts]
        spare = RULE_SCRATCH * max(cohort.members for cohort in arena.cohorts)
        parts, rows = [rule.choice() for rule in self._rules], arena.rows
        self.choice = Routine(_choose, (), arena.layout, parts=parts, rows=rows, scratch=spare)

    @cached_property
    def system(self) -> System:
        """For the integrator. Its field leaves the strategies at the top of its scratch."""
        arena, rows, payoffs = self._arena, self._arena.rows, self._arena.payoffs()
        parts = [self.choice, payoffs, *(rule.motion() for rule in self._rules)]
        scratch = 2 * rows + max(self.choice.scratch, payoffs.scratch)
        field = Routine(_learn, (), arena.layout, parts=parts, rows=rows, scratch=scratch)
        heights = [cohort.actions * cohort.members for cohort in arena.cohorts]
        absolute, relative = np.repeat([rule.tolerance for rule in self._rules], heights, axis=0).T
        return System(field, absolute, relative, arena.cost + 20 * rows, kinked=self.kinked)

    @property
    def kinked(self) -> bool:
        """Whether any rule is."""
        return any(rule.kinked for rule in self._rules)

    def initial_state(self, strategies: Floats) -> Floats:
        """The block of states that play a block of profiles."""
        pairs = zip(self._rules, self._arena.cohorts, strict=True)
        return np.concatenate([rule.initial_state(strategies[c.rows]) for rule, c in pairs])

    def begin(self, starts: Floats, runs: slice) -> Floats:
        """The block of the system's states in which some of the ``(runs, rows)`` starts begin."""
        return self.initial_state(starts[runs].T)

    def rule_states(self, states: Floats) -> Floats:
        """What the rules hold in some of the system's states: ``(..., rows)``."""
        return states

    def solver(self, system: System, times: Floats, rtol: float | None) -> Solver:
        """What takes `system`, or one that wraps it, through these times."""
        return Integrator(system, recorder_at(times), float(times[-1]), rtol, relay=True).run

    def with_totals(self, observe: Routine) -> System:
        """The system with the integral of a statistic in further rows. Its steps are the same."""
        field = self.system.field
        scratch = max(field.scratch, self._arena.rows + observe.scratch)
        rows = field.rows + observe.rows
        heights = [field.rows, self._arena.rows]
        both = Routine(_total, (), heights, parts=[field, observe], rows=rows, scratch=scratch)
        cost = 2 * self.system.cost + rows
        return dataclasses.replace(self.system, field=both, cost=cost, steering=field)


def run_flow(plan: Plan, make_flow: Callable[[], Flow] | None = None) -> Trajectory:
    """The driver of every `FlowRule`. `make_flow`, which must pickle, may give a subclass."""
    times = plan.saved_times()
    if make_flow is None:
        check_working(plan.arena.rows, "Use a smaller game.")
        make_flow = partial(Flow, plan.arena)
    flow = make_flow()
    strategies = _integrate(plan, times, flow, flow.system, read=flow.choice)
    return Trajectory.of(
        plan, times, strategies, _Replay(plan.for_replay(), times.copy(), make_flow)
    )


def check_working(states: int, remedy: str) -> None:
    """Refuse to integrate so many numbers at once, if too many."""
    check_limit(states * LAYERS, MAX_SAVED, "working numbers", remedy)


@dataclass(frozen=True, eq=False)
class _Replay:
    """The `History` of a flow: it takes the same steps again, and records something else."""

    plan: Plan
    times: Floats
    make_flow: Callable[[], Flow]

    def states(self) -> Floats:
        flow = self.make_flow()
        return flow.rule_states(_integrate(self.plan, self.times, flow, flow.system))

    def mean(self, statistic: Statistic) -> Floats:
        plan, times = self.plan, self.times
        plan.check_saved(len(times), statistic.rows(plan.arena))
        flow, observe = self.make_flow(), observer(plan.arena, statistic)
        means = _integrate(
            plan, times, flow, flow.with_totals(observe), skip=flow.system.field.rows
        )
        at_start = int(np.searchsorted(times, 0.0, "right"))
        means[:, :at_start] = observe.map(plan.starts)[:, None]
        means[:, at_start:] /= times[at_start:, None]
        if statistic in (Statistic.STRATEGY, Statistic.JOINT):
            np.clip(means, 0.0, 1.0, out=means)
        return means


def _integrate(
    plan: Plan,
    times: Floats,
    flow: Flow,
    system: System,
    read: Routine | None = None,
    skip: int = 0,
) -> Floats:
    """``(runs, times, rows)``: the states without their first `skip` rows, or `read` of them."""
    arena, runs, rows = plan.arena, len(plan.starts), system.field.rows
    # The width ignores any totals: BLAS may round differently at another, and a replay must not.
    # Without BLAS no run depends on its company, and many may wait for a lane.
    most = MAX_LANES if arena.blas else queue_length(runs, plan.threads)
    width = block_width(arena.rows * (LAYERS + len(times)) + flow.system.field.scratch, most)
    remedy = "Use fewer runs." if min(width, runs) > 1 else "Use a smaller game."
    check_working(min(width, runs) * rows, remedy)
    solve = flow.solver(system, times, plan.rtol)
    saved = np.empty((runs, len(times), read.rows if read else rows - skip))

    def job(block: slice) -> Iterator[float]:
        lanes = block.stop - block.start
        start, out = np.zeros((rows, lanes)), saved[block].reshape(-1, saved.shape[-1])
        # Where they fit, states are saved in place, so that a large result is not held twice.
        states = out if out.shape[1] == rows else np.empty((len(out), rows))
        start[: flow.system.field.rows] = flow.begin(plan.starts, block)
        yield from solve(start, states)
        at_once = max(1, _READ_AT_ONCE // saved.shape[-1])
        for first in range(0, len(out), at_once):
            some = states[first : first + at_once, skip:]
            out[first : first + at_once] = some if read is None else read.map(some)

    plan.run_blocks(job, width, cost=SLOPES * system.cost)
    return saved


@routine
def _choose(state: Floats, x: Floats, scratch: Floats, _: Floats, indices: Ints) -> None:
    cohorts = len(indices) // 4
    for c in range(cohorts):
        at = cohorts + 3 * c
        first, actions, members = indices[at], indices[at + 1], indices[at + 2]
        call(
            indices[c],
            window(state, first, actions, members),
            window(x, first, actions, members),
            window(scratch, 0, RULE_SCRATCH, members),
        )


@routine
def _learn(state: Floats, velocity: Floats, scratch: Floats, _: Floats, indices: Ints) -> None:
    rows, cohorts = len(state), (len(indices) - 2) // 4
    x, payoffs = window(scratch, 0, rows, 1), window(scratch, rows, rows, 1)
    rest = window(scratch, 2 * rows, len(scratch) - 2 * rows, 1)
    call(indices[0], state, x, rest)
    call(indices[1], x, payoffs, rest)
    for c in range(cohorts):
        at = 2 + cohorts + 3 * c
        first, actions, members = indices[at], indices[at + 1], indices[at + 2]
        call(
            indices[2 + c],
            window(state, first, actions, members),
            window(x, first, actions, members),
            window(payoffs, first, actions, members),
            window(velocity, first, actions, members),
            window(rest, 0, RULE_SCRATCH, members),
        )


@routine
def _total(state: Floats, velocity: Floats, scratch: Floats, _: Floats, indices: Ints) -> None:
    rows, shares = indices[2], indices[3]
    call(indices[0], window(state, 0, rows, 1), window(velocity, 0, rows, 1), scratch)
    values = window(velocity, rows, len(velocity) - rows, 1)
    rest = window(scratch, shares, len(scratch) - shares, 1)
    call(indices[1], window(scratch, 0, shares, 1), values, rest)
