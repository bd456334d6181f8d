"""`outcomes`: where the runs of a trajectory went, sorted into a few kinds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.dynamics.arena import Arena
from interplay.dynamics.statistics import Statistic, observer
from interplay.dynamics.trajectory import Trajectory, require_trajectory
from interplay.equilibria.enumeration import spelt
from interplay.games.normal_form import Names

LEAST_SAVED = 9
# How far the shares of a settled run may still move. Draws make rounds noisier than flows.
FLOW_TOLERANCE = 1e-3
ROUND_TOLERANCE = 1e-2
# Ends this many tolerances apart are different outcomes.
_APART = 10
_CAREFUL_GROUPS = 200
# A gap or a swing is shrinking if its peak falls to this share when the time doubles.
_SHRINKS = 0.8
_NUMBERS_AT_ONCE = 1 << 17
_SPELT = 10  # how many populations a sentence lists

type Kind = Literal["equilibrium", "rest", "approaching", "boundary", "cycles", "moving"]
_KINDS: tuple[Kind, ...] = get_args(Kind.__value__)
_SETTLED = 2  # how many kinds, at the front, have a place
_PHRASES = {
    "equilibrium": "converges to a Nash equilibrium, at about {}",
    "rest": "settles at {}, which is not a Nash equilibrium",
    "approaching": "has drawn closer to a Nash equilibrium, but has not settled",
    "boundary": "approaches the boundary, where actions that would pay have all but died out",
    "cycles": "cycles without settling",
    "moving": "is still moving",
}


@dataclass(frozen=True, eq=False, repr=False)
class Outcome(Result):
    """What became of some runs.

    Attributes:
        kind: They settled, at an *equilibrium* or at another point of *rest*. Or they are
            *approaching* an equilibrium, head for the *boundary*, go round in *cycles*, or are
            *moving* with no pattern yet.
        share: Of all the runs.
        strategies: For each population, the mean of where they settled; None if they did not.
        actions: The names of each population's actions.
    """

    kind: Kind
    share: float
    strategies: tuple[Floats, ...] | None
    actions: tuple[Names, ...]

    @property
    def place(self) -> str:
        """Where they settled, to three decimals: ``(hawk: 0.5, dove: 0.5)``. It may be empty."""
        if self.strategies is None:
            return ""
        rounded = [own.round(3).tolist() for own in self.strategies[:_SPELT]]
        more = ["…"] * (len(self.strategies) > _SPELT)
        return f"({'; '.join([*map(spelt, rounded, self.actions, strict=False), *more])})"

    @property
    def phrase(self) -> str:
        """What play does, as the rest of a sentence."""
        return _PHRASES[self.kind].format(self.place)

    def to_dict(self) -> dict[str, Any]:
        """The fields and the `phrase`, ready for JSON."""
        return super().to_dict() | {"phrase": self.phrase}

    def _summary(self) -> Summary:
        return Summary(f"In {self.share:.1%} of runs, play {self.phrase}.")


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes(Result):
    """The runs of a trajectory, grouped by what became of them.

    Attributes:
        outcomes: The most common first.
        labels: The position in `outcomes` of each run's.
        starts: Each population's first saved strategies: ``(..., actions)``.
    """

    outcomes: tuple[Outcome, ...]
    labels: Ints
    starts: Sequence[Floats]

    def _summary(self) -> Summary:
        rows = ([each.phrase, f"{each.share:.1%}"] for each in self.outcomes)
        return Summary(f"Outcomes of {counted(self.labels.size, 'run')}", ["play", "runs"], rows)


def outcomes(
    run: Trajectory,
    *,
    average: bool = False,
    tolerance: float | None = None,
    progress: Progress = False,
) -> Outcomes:
    """Say where each run went, judging by the saved times. It is evidence, and not a proof.

    Args:
        run: With at least 9 saved times, best evenly spaced.
        average: Judge the running means, and not the strategies.
        tolerance: A run has settled if no share moves more than this in the last quarter of the
            saved times. By default 0.001 in continuous time, and 0.01 for rounds or means. It is
            at an equilibrium if no played action lags by more than so small a move can explain.
        progress: True for a bar, or a function of ``(done, total)``.
    """
    require_trajectory(run)
    count, arena = len(run.times), run.arena
    if count < LEAST_SAVED:
        raise InputError(f"Telling where play went takes {LEAST_SAVED} saved times, not {count}.")
    usual = ROUND_TOLERANCE if run.times.dtype.kind == "i" else FLOW_TOLERANCE
    if tolerance is not None and not (isinstance(tolerance, float) and 0 < tolerance < 1):
        raise InputError(f"The tolerance must be between 0 and 1, not {tolerance!r}.")
    paths = run.profiles.reshape(-1, count, arena.rows)
    total = len(paths) * (2 if average else 1)
    with track(progress, "Sorting runs") as report:
        kinds = _all_kinds(arena, paths, tolerance or usual, lambda done: report(done, total))
        ends = paths[:, -1]
        if average:  # the mean of play that settles has the same limit, however slowly it comes
            means, unsettled = run.average_profiles.reshape(paths.shape), kinds >= _SETTLED
            usual = ROUND_TOLERANCE if unsettled.any() else usual
            of_means = _all_kinds(
                arena,
                means,
                tolerance or usual,
                lambda done: report(len(paths) + done, total),
                means=True,
            )
            kinds = np.where(unsettled, of_means, kinds)
            ends = np.where(unsettled[:, None], means[:, -1], ends)
    groups = _groups(kinds, ends, _APART * (tolerance or usual))
    order = np.argsort(-np.bincount(groups), kind="stable")
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    found = []
    for own in (members[group] for group in order):
        kind = _KINDS[kinds[own[0]]]
        place = tuple(arena.split(ends[own].mean(axis=0))) if kind in _KINDS[:_SETTLED] else None
        found.append(Outcome(kind, len(own) / len(paths), place, tuple(run.actions)))
    labels = np.argsort(order)[groups].reshape(run.profiles.shape[:-2])
    return Outcomes(tuple(found), labels, arena.split(run.profiles[..., 0, :]))


def _all_kinds(
    arena: Arena, paths: Floats, tolerance: float, pulse: Callable[[int], None], means: bool = False
) -> Ints:
    """The position in `Kind` of each of ``(runs, times, rows)`` strategies, or running `means`."""
    gain, stakes = observer(arena, Statistic.GAIN), _stakes(arena)
    leapers = [cohort.rows for cohort in arena.cohorts if cohort.rule.jumps and not means]
    kinds, width = np.empty(len(paths), np.int64), max(1, _NUMBERS_AT_ONCE // paths[0].size)

    def gains_at(shares: Floats) -> Floats:
        gains = gain.map(shares.reshape(arena.rows, -1).T) / stakes
        return gains.T.reshape(shares.shape)

    for first in range(0, len(paths), width):
        some = paths[first : first + width]
        # With the runs last, every reduction is over long rows, which is many times quicker.
        tail = np.ascontiguousarray(some[:, -(some.shape[1] // 4) - 1 :].T)
        settled, nash = _at_rest(tail, gains_at(tail[:, -1]), tolerance, leapers)
        found = np.select([settled & nash, settled], [0, 1], _KINDS.index("cycles"))
        if not leapers and (rest := np.flatnonzero(found)).size:  # only these need the whole path
            shares = np.ascontiguousarray((some if len(rest) == len(some) else some[rest]).T)
            sort = partial(_kinds, shares, gains_at(shares), settled[rest], tolerance, means)
            found[rest] = interruptible(sort, 50 * shares.size)
        kinds[first : first + width] = found
        pulse(first + len(some))
    return kinds


def _at_rest(
    tail: Floats, gains: Floats, tolerance: float, leapers: list[slice]
) -> tuple[Bools, Bools]:
    """Whether each run has settled, and whether it ends at a Nash equilibrium.

    `tail` is the last quarter of the shares, ``(rows, times, runs)``, and `gains` are at its end.
    The rows of `leapers` move in jumps.
    """
    last = tail[:, -1]
    # Play is Nash if nothing pays more than the mean, and nothing that is played pays much less.
    level = np.where(last > tolerance, np.abs(gains), gains) <= 2 * tolerance
    settled = np.ptp(tail, axis=1).max(axis=0) <= tolerance
    # Play only looks settled while a rare action is on its way back, or a leap is overdue.
    settled &= ~((gains > 0) & (last > 2 * tail[:, 0])).any(axis=0)
    for rows in leapers:
        settled &= level[rows].all(axis=0)
    return settled, np.asarray(level.all(axis=0))


def _kinds(paths: Floats, gains: Floats, settled: Bools, tolerance: float, means: bool) -> Ints:
    """For runs not at rest at an equilibrium, from shares and gains: ``(rows, times, runs)``."""
    count, gaps = paths.shape[1], gains.max(axis=0)
    early, late = slice(count // 4, count // 2), slice(count // 2, None)
    swings = [np.ptp(paths[:, part], axis=1).max(axis=0) for part in (early, late)]
    peak = gaps[late].max(axis=0)
    approaching = (peak < _SHRINKS * gaps[early].max(axis=0)) & (swings[1] < swings[0])
    approaching &= peak < gaps.max(axis=0) / 2

    # A share that rises and falls more than once covers over three times its span.
    path = paths[:, 1:]
    covered, spanned = np.abs(np.diff(path, axis=1)).sum(axis=1), np.ptp(path, axis=1)
    turning = ((covered > 3 * spanned) & (spanned > tolerance)).any(axis=0)

    # An action that started out played, would pay, and gets ever rarer between its returns.
    paying = ((gains[:, late] > 2 * tolerance) & (paths[:, late] < tolerance / 10)).any(axis=1)
    sinking = paths[:, late].min(axis=1) <= paths[:, : late.start].min(axis=1) / 10
    boundary = (paying & sinking & (paths[:, 0] > 0)).any(axis=0) & (turning | settled)

    resting = settled & ~boundary & ~(approaching & means)
    tests = [resting, approaching & ~boundary, boundary, turning]
    return np.select(tests, range(1, 1 + len(tests)), 1 + len(tests))


def _stakes(arena: Arena) -> Floats:
    """For each row of a profile, its population's range of payoffs, without any huge outlier."""
    sizes = np.empty(arena.rows)
    for cohort in arena.cohorts:
        stakes = arena.stakes(cohort)
        sizes[cohort.rows] = min(stakes.width, 8 * stakes.typical) or 1.0
    return sizes


def _groups(kinds: Ints, ends: Floats, apart: float) -> Ints:
    """Number the groups of runs: one for each kind, and for settled runs one for each place."""
    groups, count = np.empty(len(kinds), np.int64), 0
    for kind in np.unique(kinds):
        waiting = np.flatnonzero(kinds == kind)
        while waiting.size and (count < _CAREFUL_GROUPS or kind >= _SETTLED):
            near = (np.abs(ends[waiting] - ends[waiting[0]]).max(axis=-1) <= apart) | (
                kind >= _SETTLED
            )
            groups[waiting[near]], waiting, count = count, waiting[~near], count + 1
        if waiting.size:  # ends that are strewn over a continuum are grouped by a grid
            cells = np.unique(ends[waiting] // apart, axis=0, return_inverse=True)[1].ravel()
            groups[waiting], count = count + cells, count + int(cells.max()) + 1
    return groups
