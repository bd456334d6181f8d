"""What every study of long orbits shares: checked arguments, and a way to run them in blocks."""

import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from interplay.analysis.basins import usual_speed
from interplay.core.arrays import Bools, Floats, Seed, as_count
from interplay.core.errors import InputError
from interplay.core.progress import Progress
from interplay.dynamics.arena import Arena
from interplay.dynamics.blocks import block_width
from interplay.dynamics.flow import Flow, FlowRule, check_working
from interplay.dynamics.ode.explicit import LAYERS
from interplay.dynamics.ode.integrate import checked_rtol
from interplay.dynamics.ode.tableau import SLOPES
from interplay.dynamics.plan import checked_starts, run_arena_blocks
from interplay.dynamics.rule import Rule
from interplay.dynamics.simulate import arena_of

# By default an orbit is followed while its state travels this far: some hundreds of turns.
USUAL_TRAVEL = 3_000


@dataclass(frozen=True, eq=False)
class Orbits:
    """The runs of a flow, which are studied for `time` after a `transient`.

    Attributes:
        starts: ``(runs, rows)`` profiles.
        batch: The leading axes of results: ``()`` for a single run.
        given_time: The user's `time`, if any.
    """

    arena: Arena
    flow: Flow
    starts: Floats
    batch: tuple[int, ...]
    given_time: float | None
    transient: float
    rtol: float
    threads: int | None
    progress: Progress

    @classmethod
    def checked(
        cls,
        game: Any,
        rule: Rule | Sequence[Rule],
        start: object,
        time: float | None,
        transient: float,
        runs: int | None,
        rtol: float | None,
        seed: Seed,
        threads: int | None,
        progress: Progress,
    ) -> Self:
        """From a user's arguments."""
        arena = arena_of(game, rule)
        if not is_flow(arena):
            raise InputError(
                f"{type(arena.cohorts[0].rule).__name__} is not a differential equation with a "
                "continuous velocity. Use a rule such as Replicator, FTRL, BoltzmannQ or Logit."
            )
        check_working(arena.rows, "Use a smaller game.")
        starts, batch = checked_starts(arena, start, runs, seed)
        if not (time is None or (isinstance(time, numbers.Real) and 0 < time < math.inf)):
            raise InputError(f"time must be a positive number, not {time!r}.")
        if not (isinstance(transient, numbers.Real) and 0 <= transient < math.inf):
            raise InputError(f"transient must be a number from 0 up, not {transient!r}.")
        lengths = time and float(time), float(transient)
        threads = None if threads is None else as_count(threads, "threads")
        rtol = checked_rtol(rtol)
        return cls(arena, Flow(arena), starts, batch, *lengths, rtol, threads, progress)

    @cached_property
    def speed(self) -> float:
        """The `usual_speed`, which takes the units out of a time."""
        return usual_speed(self.arena, self.flow)

    @property
    def time(self) -> float:
        """How long the runs are studied."""
        return self.given_time or float(f"{USUAL_TRAVEL / self.speed:.1g}")

    @property
    def rules(self) -> list[FlowRule]:
        """Each cohort's rule."""
        return [cast(FlowRule, cohort.rule) for cohort in self.arena.cohorts]

    @cached_property
    def alive(self) -> Bools:
        """``(runs, rows)``: false for an action that starts extinct and can never return."""
        return np.isfinite(self.flow.initial_state(self.starts.T)).T

    def centred(self, changes: Floats, alive: Bools) -> Floats:
        """The part of ``(..., rows)`` changes of state that can ever affect play."""
        kept = np.where(alive, changes, 0.0)
        blocks = self.arena.by_cohort(kept), self.arena.by_cohort(np.asarray(alive, np.float64))
        for rule, own, live in zip(self.rules, *blocks, strict=True):
            if not rule.level_matters:
                own -= live * own.sum(axis=-2, keepdims=True) / live.sum(axis=-2, keepdims=True)
        return kept

    def settled(self, runs: slice) -> Iterator[Floats]:
        """Yield now and then during the transient. The last value is the block of states."""
        start = self.flow.begin(self.starts, runs)
        end = np.array(start.T, order="C")
        if self.transient:
            solve = self.flow.solver(self.flow.system, np.array([self.transient]), self.rtol)
            yield from (start for _ in solve(start, end))
        yield np.ascontiguousarray(end.T)

    def in_blocks(self, job: Callable[[slice, Floats], Iterator[float]], numbers: int) -> None:
        """Call ``job(runs, states after the transient)``, which holds so many numbers a run."""
        numbers += LAYERS * self.arena.rows + self.flow.system.field.scratch

        def whole_job(runs: slice) -> Iterator[float]:
            for states in self.settled(runs):  # noqa: B007 - the last is used
                yield 0.0
            yield from job(runs, states)

        runs, width = len(self.starts), block_width(numbers)
        cost = SLOPES * self.flow.system.cost * numbers / (LAYERS * self.arena.rows)
        run_arena_blocks(self.arena, whole_job, runs, width, cost, self.threads, self.progress)

    def batched(self, values: Any) -> Any:
        """Turn a leading axis of runs into `batch`. A single run's number becomes Python's."""
        shaped = values.reshape((*self.batch, *values.shape[1:]))
        return shaped if shaped.ndim else shaped.item()


def is_flow(arena: Arena) -> bool:
    """Whether everyone's rule is a differential equation."""
    return all(isinstance(cohort.rule, FlowRule) for cohort in arena.cohorts)
