"""The result of `simulate`: where play went, what it earned, and how far it is from equilibrium."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats
from interplay.core.errors import InputError, counted
from interplay.core.results import Result, Summary
from interplay.dynamics.arena import Arena
from interplay.dynamics.plan import MAX_SAVED, Plan
from interplay.dynamics.routine import in_pieces
from interplay.dynamics.statistics import History, Statistic, observer
from interplay.games.normal_form import Names


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory(Result):
    """Play at the saved times. In the shapes below, ``...`` is ``runs`` for an ensemble.

    Means and regrets cover all play since the start, and not only the saved times. Each is worked
    out when it is first read, which can take as long as the simulation did.

    Attributes:
        times: The saved times, or rounds.
        strategies: For each population, ``(..., times, actions)``.
        profiles: The same side by side, in the arena's order: ``(..., times, rows)``.
        reduced_to: The `dimension`, if a network was reduced.
    """

    times: NDArray[Any]
    strategies: Sequence[Floats]
    profiles: Floats = field(repr=False)
    arena: Arena = field(repr=False)
    history: History = field(repr=False)
    reduced_to: int | None = field(default=None, repr=False)

    @classmethod
    def of(cls, plan: Plan, times: NDArray[Any], profiles: Floats, history: History) -> Self:
        """A driver's result, from its ``(runs, times, rows)`` strategies."""
        profiles = profiles.reshape(*plan.batch, *profiles.shape[1:])
        return cls(times, plan.arena.split(profiles), profiles, plan.arena, history)

    @property
    def game(self) -> Any:
        """The game that was played."""
        return self.arena.game

    @property
    def players(self) -> Sequence[str]:
        """The names of the populations."""
        return self.arena.names()[1]

    @property
    def actions(self) -> Sequence[Names]:
        """The names of each population's actions."""
        return self.arena.names()[0]

    @property
    def jumps(self) -> bool:
        """Whether play leaps between replies, so that it is `average` that makes a path."""
        return any(cohort.rule.jumps for cohort in self.arena.cohorts)

    @property
    def dimension(self) -> int:
        """How many independent numbers were followed: one fewer than the actions of each learner.

        In a reduced network only one agent of each class counts.
        """
        return self.reduced_to or self.arena.rows - self.arena.populations

    @property
    def final(self) -> Sequence[Floats]:
        """Each population's last strategy: ``(..., actions)``."""
        return self.arena.split(self.profiles[..., -1, :])

    @cached_property
    def states(self) -> Sequence[Floats]:
        """What each population's rule holds, shaped like `strategies`.

        For the replicator it is the logarithms of the shares, which keep those that underflow.
        """
        return self.arena.split(self.state_profiles)

    @cached_property
    def state_profiles(self) -> Floats:
        """`states` side by side, like `profiles`."""
        return self._batched(self.history.states())

    @cached_property
    def average(self) -> Sequence[Floats]:
        """The running mean of each population's play: ``(..., times, actions)``."""
        return self.arena.split(self.average_profiles)

    @cached_property
    def joint(self) -> Floats:
        """The running mean of joint play: ``(..., times, n1, …, nN)``."""
        shape = [seat.actions for seat in self.arena.seats()]
        return self._mean(Statistic.JOINT).reshape(*self.profiles.shape[:-1], *shape)

    @cached_property
    def payoffs(self) -> Floats:
        """What each population's strategy earns at each time: ``(..., times, populations)``."""
        return self._in_order(observer(self.arena, Statistic.PAYOFF).map(self.profiles))

    @cached_property
    def average_payoffs(self) -> Floats:
        """The running mean of what each population earned: ``(..., times, populations)``."""
        return self._in_order(self._mean(Statistic.PAYOFF))

    @cached_property
    def regret(self) -> Floats:
        """External regret per unit of time: ``(..., times, populations)``.

        It is what the best fixed action would have earned, less what was earned, so it can be
        negative.
        """
        return in_pieces(self._best, self._mean(Statistic.GAIN))

    @property
    def swap_regret(self) -> Floats:
        """The gain per unit of time from replacing each action with the best for it in hindsight.

        The shape is ``(..., times, populations)``.
        """
        return self._swaps[0]

    @cached_property
    def nash_gap(self) -> Floats:
        """The `exploitability` of the strategies at each time: ``(..., times)``."""
        return self._exploitability(self.profiles)

    @cached_property
    def average_nash_gap(self) -> Floats:
        """The `exploitability` of the running means: ``(..., times)``."""
        return self._exploitability(self.average_profiles)

    @property
    def ce_gap(self) -> Floats:
        """The `ce_gap` of `joint`, found without forming it: ``(..., times)``."""
        return self._swaps[1]

    @property
    def cce_gap(self) -> Floats:
        """The `cce_gap` of `joint`, which is the largest regret or zero: ``(..., times)``."""
        return in_pieces(lambda regrets: regrets.max(axis=0, initial=0.0), self.regret)

    def to_dict(self) -> dict[str, Any]:
        """The times, strategies and names, ready for JSON."""
        names = {"players": list(self.players), "actions": list(map(list, self.actions))}
        return super().to_dict() | names

    @cached_property
    def average_profiles(self) -> Floats:
        """`average` side by side, like `profiles`."""
        return self._mean(Statistic.STRATEGY)

    @cached_property
    def _swaps(self) -> tuple[Floats, Floats]:
        """Swap regret and the CE gap. The table that they share is too large to keep."""

        def both(means: Floats) -> Floats:
            parts = zip(self.arena.cohorts, self._cut(means.T, Statistic.SWAP), strict=True)
            best = [
                own.reshape(-1, c.actions, c.actions, c.members).max(axis=2) for c, own in parts
            ]
            regret = self.arena.by_population([gains.sum(axis=1) for gains in best])
            gap = np.array([gains.max(axis=(1, 2)) for gains in best]).max(axis=0)
            return np.vstack([regret.T, gap])

        found = in_pieces(both, self._mean(Statistic.SWAP))
        return found[..., :-1], found[..., -1]

    def _mean(self, statistic: Statistic) -> Floats:
        return self._batched(self.history.mean(statistic))

    def _batched(self, values: Floats) -> Floats:
        return values.reshape(*self.profiles.shape[:-1], -1)

    def _cut(self, values: Floats, statistic: Statistic) -> list[Floats]:
        """Each cohort's part of a statistic."""
        heights = [statistic.height(c.actions) * c.members for c in self.arena.cohorts]
        return np.split(values, np.cumsum(heights[:-1], dtype=int), axis=-1)

    def _in_order(self, payoffs: Floats) -> Floats:
        places = np.argsort(np.concatenate([cohort.populations for cohort in self.arena.cohorts]))
        return in_pieces(lambda block: block[places], payoffs)

    def _best(self, gains: Floats) -> Floats:
        """Each population's largest, from a block to a block."""
        best = [own.max(axis=-2) for own in self.arena.by_cohort(gains.T)]
        return self.arena.by_population(best).T

    def _exploitability(self, profiles: Floats) -> Floats:
        gain = observer(self.arena, Statistic.GAIN)

        def total(x: Floats) -> Floats:
            return np.asarray(np.maximum(self._best(gain(x)), 0.0).sum(axis=0))

        return in_pieces(total, profiles, spare=gain.rows + gain.scratch)

    def _summary(self) -> Summary:
        ends = self.profiles[..., [0, -1], :].reshape(-1, 2, self.arena.rows)
        rules = " and ".join(dict.fromkeys(repr(cohort.rule) for cohort in self.arena.cohorts))
        title = f"{rules}: {counted(len(ends), 'run')}, {counted(len(self.times), 'saved time')}"
        unit = "round" if self.times.dtype.kind == "i" else "time"
        header = ["player", "action", *(f"{unit} {time:,.10g}" for time in self.times[[0, -1]])]

        def rows() -> Iterator[list[object]]:
            shares = self.arena.split(ends.mean(axis=0))
            for player, actions, own in zip(self.players, self.actions, shares, strict=True):
                for action, pair in zip(actions, own.T, strict=True):
                    yield [player, action, *pair]

        notes = ["Shares are means over the runs."] * (len(ends) > 1)
        if self.reduced_to:
            full = self.arena.rows - self.arena.populations
            notes.append(f"Reduced from dimension {full:,} to {self.reduced_to:,}.")
        return Summary(title, header, rows(), notes)


def affords_ce_gap(run: Trajectory) -> bool:
    """Whether a summary may include the CE gap, whose tallies grow as the actions squared."""
    return Statistic.SWAP.rows(run.arena) * run.profiles[..., 0].size <= MAX_SAVED // 10


def require_trajectory(run: object) -> None:
    """Refuse anything but the result of `simulate`."""
    if not isinstance(run, Trajectory):
        raise InputError(f"Expected the result of simulate, but got {type(run).__name__}.")
