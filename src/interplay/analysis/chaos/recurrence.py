"""`recurrence`: when an orbit comes back near its start, and its period if it closes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.analysis.chaos.crossings import find_crossings
from interplay.analysis.chaos.orbits import Orbits
from interplay.core.arrays import Floats, Ints, Seed
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.progress import Progress
from interplay.core.results import Result, Summary
from interplay.dynamics.rule import Rule
from interplay.dynamics.statistics import Statistic, observer
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game

# An orbit closes if its state is back to within this many rtol, and to this share of its size.
_CLOSED = 1e4
_CLOSED_SHARE = 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class Recurrence(Result):
    """Returns to the start, run after run and in order of time.

    Attributes:
        period: The time after which the orbit closes, or NaN; one for each run of an ensemble.
        mean_time: The mean time between returns, or NaN if there were none; likewise.
        run: ``(returns,)``: which run each return belongs to.
        times: ``(returns,)``, from the end of the transient.
        distances: ``(returns,)``: the largest difference of a share from the start's.
    """

    period: Any
    mean_time: Any
    run: Ints
    times: Floats
    distances: Floats

    def _summary(self) -> Summary:
        returns = counted(len(self.times), "return")
        if np.ndim(self.period):
            columns = range(self.period.size), self.period.flat, self.mean_time.flat
            title = f"{returns} of {counted(self.period.size, 'run')}"
            return Summary(title, ["run", "period", "mean time"], zip(*columns, strict=True))
        closing = "no period" if np.isnan(self.period) else f"period {self.period:.7g}"
        rows = zip(self.times, self.distances, strict=True)
        return Summary(f"{returns}; {closing}", ["time", "distance"] * bool(self.times.size), rows)


def recurrence(
    game: Game | NetworkGame,
    rule: Rule | Sequence[Rule],
    start: Any = "random",
    time: float | None = None,
    *,
    radius: float = 0.05,
    transient: float = 0.0,
    runs: int | None = None,
    rtol: float | None = None,
    seed: Seed = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> Recurrence:
    """The times at which play passes its start again, and the period of a closed orbit.

    A return is a crossing of the plane through the start that is square to the motion there, in the
    direction of that motion, with no share further than `radius` from where it began. Closing is
    judged by the rule's state, since two orbits near a face have almost the same shares.

    The other arguments are those of `lyapunov_spectrum`. After a `transient`, the start is where
    play has got to, so a long one gives the period of a limit cycle.
    """
    orbits = Orbits.checked(game, rule, start, time, transient, runs, rtol, seed, threads, progress)
    if not (isinstance(radius, int | float | np.floating) and radius > 0):
        raise InputError(f"radius must be a positive number, not {radius!r}.")
    flow, alive, total = orbits.flow, orbits.alive, len(orbits.starts)
    origins, sizes = np.empty(orbits.starts.shape), np.empty(total)

    def planes(block: slice, states: Floats) -> tuple[Floats, Floats]:
        origins[block] = np.where(alive[block], states.T, 0.0)
        motion = orbits.centred(flow.system.field(states).T, alive[block])
        speeds = np.abs(motion).max(axis=1, keepdims=True)
        sizes[block] = speeds[:, 0] / orbits.speed
        normals = motion / np.where(speeds > 0, speeds, 1.0)
        return normals.T, (normals * origins[block]).sum(axis=1)

    same = observer(orbits.arena, Statistic.STRATEGY)  # a copy: these planes cut the state itself
    run, times, states = find_crossings(orbits, same, planes, direction=1)

    def judged() -> Recurrence:
        shares = flow.choice.map(np.where(alive, origins, -np.inf))
        distances = np.abs(flow.choice.map(states) - shares[run]).max(axis=1)
        misses = np.abs(orbits.centred(states - origins[run], alive[run])).max(axis=1)
        allowed = np.minimum(_CLOSED * orbits.rtol, _CLOSED_SHARE * np.minimum(sizes, 1.0))
        periods, closed = np.full(total, np.nan), misses <= allowed[run]
        np.fmin.at(periods, run[closed], times[closed])

        near, means = distances <= radius, np.full(total, np.nan)
        np.fmax.at(means, run[near], times[near])
        means /= np.bincount(run[near], minlength=total).clip(1)
        per_run = orbits.batched(periods), orbits.batched(means)
        return Recurrence(*per_run, run[near], times[near], distances[near])

    return interruptible(judged, 50 * states.size)
