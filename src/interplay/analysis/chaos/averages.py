"""`time_average`: the mean of play over a long orbit, and how well it has converged."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from interplay.analysis.chaos.orbits import Orbits
from interplay.core.arrays import Floats, Seed
from interplay.core.interrupts import interruptible
from interplay.core.progress import Progress
from interplay.core.results import Result, Summary
from interplay.dynamics.rule import Rule
from interplay.dynamics.simulate import simulate
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game, Names

_SAMPLES = 33


@dataclass(frozen=True, eq=False, repr=False)
class TimeAverage(Result):
    """Means over time. In the shapes below, ``...`` is ``runs`` for an ensemble.

    Attributes:
        strategies: For each population, ``(..., actions)``.
        payoffs: What each earned on average: ``(..., populations)``.
        error: How far any share's mean strayed from its last value in the second half of the time.
        time: How long was averaged.
    """

    strategies: Sequence[Floats]
    payoffs: Floats
    error: Any
    time: float
    actions: Sequence[Names] = field(repr=False)
    players: Sequence[str] = field(repr=False)

    def _summary(self) -> Summary:
        title = f"Mean play over time {self.time:,.6g}; error about {np.max(self.error):.2g}"
        rows = (
            [player, action, own[..., a].mean()]
            for player, names, own in zip(self.players, self.actions, self.strategies, strict=True)
            for a, action in enumerate(names)
        )
        notes = ["Shares are means over the runs."] * bool(np.ndim(self.error))
        return Summary(title, ["player", "action", "share"], rows, notes)


def time_average(
    game: Game | NetworkGame,
    rule: Rule | Sequence[Rule],
    start: Any = "random",
    time: float | None = None,
    *,
    transient: float = 0.0,
    runs: int | None = None,
    rtol: float | None = None,
    seed: Seed = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> TimeAverage:
    """The mean strategies and payoffs, as integrals over the whole orbit and not over samples.

    The arguments are those of `lyapunov_spectrum`. For the mean over one cycle, give the period
    that `recurrence` finds as `time`.
    """
    orbits = Orbits.checked(game, rule, start, time, transient, runs, rtol, seed, threads, progress)
    arena, spans = orbits.arena, np.linspace(orbits.time / 2, orbits.time, _SAMPLES)
    times = orbits.transient + np.append(0.0, spans)
    starts = list(arena.split(orbits.starts))
    run = simulate(game, rule, starts, times, rtol=rtol, threads=threads, progress=progress)

    def since_transient(means: Floats) -> Floats:
        totals = means * times[:, None]
        return np.asarray((totals[:, 1:] - totals[:, :1]) / spans[:, None])

    means = run.average_profiles, run.average_payoffs

    def judged() -> TimeAverage:
        shares, payoffs = map(since_transient, means)
        error = np.abs(shares - shares[:, -1:]).max(axis=(1, 2))
        strategies = arena.split(orbits.batched(shares[:, -1].clip(0, 1)))
        rest = orbits.batched(payoffs[:, -1]), orbits.batched(error)
        return TimeAverage(strategies, *rest, orbits.time, *arena.names())

    return interruptible(judged, 50 * run.profiles.size)
