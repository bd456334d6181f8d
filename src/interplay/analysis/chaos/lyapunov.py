"""`lyapunov_spectrum`: how fast nearby orbits part, and whether play is chaotic."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.analysis.chaos.orbits import Orbits
from interplay.analysis.chaos.tangents import tangent_system, with_vectors
from interplay.analysis.chaos.verdict import FINDINGS, findings
from interplay.core.arrays import Floats, Seed, as_count
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Progress
from interplay.core.results import Result, Summary
from interplay.dynamics.flow import check_working
from interplay.dynamics.ode.explicit import LAYERS
from interplay.dynamics.ode.integrate import Integrator
from interplay.dynamics.plan import check_saved
from interplay.dynamics.rule import Rule
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game

SAVED = 256
# Actions times exponents squared: the work of keeping the vectors orthonormal, at every step.
MAX_FRAME_WORK = 200_000_000
_BATCHES = 8


@dataclass(frozen=True, eq=False, repr=False)
class LyapunovSpectrum(Result):
    """Rates of growth per unit of time. In the shapes below, ``...`` is ``runs`` for an ensemble.

    Attributes:
        exponents: ``(..., count)``, largest first.
        error: How far each may be from its limit: the greatest of its wandering over the second
            half of the time, the standard error of eight stretches, and 1/time. It is not a bound.
        verdict: ``"regular"``, ``"chaotic"`` or ``"undecided"``; an array for an ensemble.
        reason: A sentence on why, likewise.
        dimension: How many exponents there are in all.
        times: Evenly spaced, from the end of the transient.
        running: ``(..., times, count)``: the estimates up to each of those times.
    """

    exponents: Floats
    error: Floats
    verdict: Any
    reason: Any
    dimension: int
    times: Floats
    running: Floats

    def _summary(self) -> Summary:
        count, end = self.exponents.shape[-1], f"to time {self.times[-1]:,.6g}"
        if self.exponents.ndim == 1:
            title = f"Lyapunov exponents {end}, {count:,} of {self.dimension:,}: {self.verdict}"
            rows = zip(range(1, count + 1), self.exponents, self.error, strict=True)
            return Summary(title, ["", "exponent", "error"], rows, [self.reason])
        tally = ", ".join(f"{n:,} {word}" for word, n in Counter(self.verdict.flat).most_common())
        title = f"Lyapunov exponents of {counted(self.verdict.size, 'run')} {end}: {tally}"
        columns = self.exponents[..., 0].flat, self.error[..., 0].flat, self.verdict.flat
        each = zip(range(self.verdict.size), *columns, strict=True)
        return Summary(title, ["run", "largest", "error", "verdict"], each)


def lyapunov_spectrum(
    game: Game | NetworkGame,
    rule: Rule | Sequence[Rule],
    start: Any = "random",
    time: float | None = None,
    *,
    count: int | None = None,
    transient: float = 0.0,
    runs: int | None = None,
    rtol: float | None = None,
    seed: Seed = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> LyapunovSpectrum:
    """The Lyapunov exponents of an orbit, with a verdict on whether it is chaotic.

    They are measured in the rule's own state. For the replicator and FTRL that is the differences
    between scores, in which the flow keeps volume unless a population plays itself, so that the
    exponents sum to zero. A start on a face that the rule never leaves gets that face's exponents.

    Args:
        game: As for `simulate`.
        rule: Any differential equation, or one for each population.
        start: As for `simulate`. A leading axis makes an ensemble.
        time: How long to measure; by default some hundreds of turns, whatever the units.
        count: How many of the largest exponents to find; by default all. The cost grows with it.
        transient: How long to play first, unmeasured.
        runs: As for `simulate`.
        rtol: Likewise.
        seed: For random starts.
        threads: As for `simulate`.
        progress: Likewise.
    """
    orbits = Orbits.checked(game, rule, start, time, transient, runs, rtol, seed, threads, progress)
    rows, total = orbits.arena.rows, len(orbits.starts)
    pairs = zip(orbits.arena.cohorts, orbits.rules, strict=True)
    dimensions = orbits.alive.sum(axis=1) - sum(c.members for c, r in pairs if not r.level_matters)
    if not (dimension := int(dimensions.min())):
        raise InputError(
            "A start is a pure profile that this rule never leaves, so it has no exponents. "
            "Give a second action a positive share."
        )
    count = dimension if count is None else as_count(count, "count")
    if count > dimension:
        raise InputError(f"There are {counted(dimension, 'exponent')}, so count cannot be {count}.")
    what = f"products a step ({rows:,} actions × {count:,}² exponents)"
    check_limit(rows * count * count, MAX_FRAME_WORK, what, "Give count= for the leading few.")
    check_working(rows * (count + 2), "Ask for fewer exponents, or use a smaller game.")
    check_saved(total, SAVED, count + 1)

    times = np.linspace(0, orbits.time, SAVED + 1)[1:]
    system, recorder = tangent_system(orbits, count, times)
    integrator = Integrator(system, recorder, orbits.time, orbits.rtol)
    saved = np.empty((total, SAVED, count + 1))

    def job(block: slice, states: Floats) -> Iterator[float]:
        output = np.empty((SAVED * (count + 1), states.shape[1]))
        yield from integrator.run(with_vectors(orbits, block, states, count), output)
        saved[block] = output.T.reshape(-1, SAVED, count + 1)

    orbits.in_blocks(job, LAYERS * system.field.rows + system.field.scratch + saved[0].size)

    def judged() -> LyapunovSpectrum:
        growth, speeds = saved[..., :-1], saved[..., -1] / orbits.speed
        found = findings(growth[..., 0], speeds, orbits.speed * orbits.time, dimensions)
        verdicts, reasons = (np.array(column)[found] for column in zip(*FINDINGS, strict=True))
        growth = np.take_along_axis(growth, np.argsort(-growth[:, -1:], axis=-1), axis=-1)
        running = growth / times[:, None]
        exponents, error = running[:, -1], _error(growth, running, orbits.time)
        results = map(orbits.batched, (exponents, error, verdicts, reasons))
        return LyapunovSpectrum(*results, dimension, times, orbits.batched(running))  # type: ignore[call-arg]

    return interruptible(judged, 50 * saved.size)


def _error(growth: Floats, running: Floats, time: float) -> Floats:
    wandering = np.abs(running[:, SAVED // 2 - 1 :] - running[:, -1:]).max(axis=1)
    gains = np.diff(growth[:, SAVED // _BATCHES - 1 :: SAVED // _BATCHES], axis=1, prepend=0.0)
    # The choice of the first vectors alone is worth a factor of e or so.
    doubt = np.maximum(gains.std(axis=1, ddof=1) * _BATCHES**0.5, 1.0)
    return np.asarray(np.maximum(wandering, doubt / time))
