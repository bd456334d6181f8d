"""A checked call of `simulate`, as a driver receives it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, Seed, as_count, as_finite, as_generator
from interplay.core.errors import InputError
from interplay.core.limits import check_limit
from interplay.core.progress import Progress
from interplay.dynamics.arena import Arena
from interplay.dynamics.blocks import Job, run_blocks

MAX_SAVED = 250_000_000
# Unless told, a run saves the first of these many times that fits.
DEFAULT_SAVES = (101, 11, 2)
_COST_FOR_A_CREW = 500_000  # in the units of `Arena.cost`: a network of some thousands of agents


@dataclass(frozen=True, eq=False)
class Plan:
    """Who plays, from where and for how long. A driver calls `saved_times` or `saved_steps`.

    Attributes:
        arena: The game and its rules.
        starts: ``(runs, rows)``, possibly a read-only view.
        batch: The leading axes of results: ``()`` for a single run, else usually ``(runs,)``.

    The others are the arguments of `simulate`.
    """

    arena: Arena
    starts: Floats
    batch: tuple[int, ...]
    times: ArrayLike | None
    steps: int | None
    save: int | None
    rtol: float | None
    seed: Seed
    threads: int | None
    progress: Progress

    def saved_times(self) -> Floats:
        """The times to report, for a rule in continuous time. Play starts at time 0."""
        if self.times is None or self.steps is not None:
            raise InputError(
                f"{self._rule_name} runs in continuous time: give times=, as an end time or as "
                "the times to report" + ("." if self.steps is None else ", and not steps=.")
            )
        times = as_finite(self.times, "times")
        if times.ndim > 1 or times.size == 0:
            raise InputError(f"times must be a number or a list of them, not shape {times.shape}.")
        if times.min() < 0:
            raise InputError(f"Play starts at time 0, so times cannot include {times.min():g}.")
        if times.ndim == 0:
            count = self.save or _default_save(len(self.starts), self.arena.rows)
            self.check_saved(count, self.arena.rows)
            return np.linspace(0, float(times), count) if count > 1 else times.reshape(1)
        if self.save is not None:
            raise InputError("Give save= with an end time. A list of times says what to save.")
        if (back := np.flatnonzero(times[1:] < times[:-1])).size:
            earlier, later = times[back[0] : back[0] + 2]
            raise InputError(f"times must be in order, but {later:g} follows {earlier:g}.")
        self.check_saved(len(times), self.arena.rows)
        return times

    def saved_steps(self) -> Ints:
        """The rounds to report, for a rule played round by round: evenly spaced, from 0.

        The last is always among them. If `save` is no more than `steps` and divides it, they are
        its multiples of ``steps / save``, without 0.
        """
        if self.steps is None or self.times is not None:
            raise InputError(
                f"{self._rule_name} is played round by round: give steps=, the number of rounds"
                + ("." if self.times is None else ", and not times=.")
            )
        return spaced_steps(self.steps, self.save, len(self.starts), self.arena.rows)

    def check_saved(self, times: int, rows: int) -> None:
        """Refuse to save `rows` numbers for each run at each of so many times, if too many."""
        check_saved(len(self.starts), times, rows)

    def run_blocks(self, job: Job, width: int, cost: float, blas: bool = True) -> None:
        """`run_arena_blocks` on these runs."""
        runs = len(self.starts)
        run_arena_blocks(self.arena, job, runs, width, cost, self.threads, self.progress, blas)

    def for_replay(self) -> Plan:
        """The plan without a progress function, which need not pickle and belongs to one call."""
        return replace(self, progress=self.progress is True)

    @property
    def _rule_name(self) -> str:
        return type(self.arena.cohorts[0].rule).__name__


def run_arena_blocks(
    arena: Arena,
    job: Job,
    runs: int,
    width: int,
    cost: float,
    threads: int | None,
    progress: Progress,
    blas: bool = True,
) -> None:
    """`blocks.run_blocks` as suits an arena. With `blas` false, the job never calls BLAS."""
    # Some rules compare every pair of actions, which in a lopsided game outweighs the payoffs.
    pairs = sum(cohort.actions**2 * cohort.members for cohort in arena.cohorts)
    run_blocks(
        job,
        runs,
        width,
        threads=threads,
        progress=progress,
        blas=blas and arena.blas,
        cost=cost + pairs,
        crews=arena.cost >= _COST_FOR_A_CREW and not arena.blas,
    )


def spaced_steps(steps: int, save: int | None, runs: int, rows: int) -> Ints:
    """`Plan.saved_steps`, for so many runs that each save so many rows."""
    count = min(save or _default_save(runs, rows, steps + 1), steps + 1)
    check_saved(runs, count, rows)
    if save is not None and steps and steps % count == 0:
        return np.arange(1, count + 1) * (steps // count)
    return np.rint(np.linspace(steps, 0, count)[::-1]).astype(np.int64)


def _default_save(runs: int, rows: int, most: float = math.inf) -> int:
    """How many times to save, out of the `most` that there are."""
    return next((n for n in DEFAULT_SAVES if runs * min(n, most) * rows <= MAX_SAVED), 1)


def check_saved(runs: int, times: int, rows: int) -> None:
    """Raise `LimitError` if one array of results would pass `MAX_SAVED` numbers."""
    what = f"saved numbers ({runs:,} runs × {times:,} times × {rows:,})"
    check_limit(runs * times * rows, MAX_SAVED, what, "Save fewer times, or split the runs.")


def checked_starts(
    arena: Arena, start: object, runs: int | None, seed: Seed, saves: int = 1
) -> tuple[Floats, tuple[int, ...]]:
    """A user's `start` and `runs` as ``(runs, rows)`` profiles, and the results' leading axes.

    Nothing is drawn for runs that could not save so many times.
    """
    batch = () if runs is None else (as_count(runs, "runs"),)
    count = math.prod(batch)
    check_saved(count, saves, arena.rows)
    if isinstance(start, str):
        if start != "random":
            raise InputError(f'start must be strategies or "random", not {start!r}.')
        return arena.starts(count, as_generator(seed)), batch
    return batched_starts(arena.starts(1)[0] if start is None else arena.join(start), batch)


def batched_starts(profiles: Floats, batch: tuple[int, ...]) -> tuple[Floats, tuple[int, ...]]:
    """`checked_starts` for ``(..., rows)`` profiles, where `batch` is ``()`` or ``(runs,)``."""
    count, rows = math.prod(batch), profiles.shape[-1]
    if profiles.ndim == 1:
        return np.broadcast_to(profiles, (count, rows)), batch
    starts = profiles.reshape(-1, rows)
    if len(starts) == 0:
        raise InputError("start holds no runs.")
    if batch and len(starts) != count:
        raise InputError(f"start holds {len(starts):,} runs, but runs={count}. Leave runs= out.")
    return starts, profiles.shape[:-1]
