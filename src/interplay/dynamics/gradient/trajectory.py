"""The result of gradient play."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.results import Result, Summary, plain
from interplay.equilibria.quadratic import quadratic_equilibrium, spelt_action
from interplay.games.normal_form import Names
from interplay.games.quadratic import QuadraticGame


@dataclass(frozen=True, eq=False, repr=False)
class GradientTrajectory(Result):
    """Gradient play at the saved steps. In the shapes below, ``...`` is ``runs`` for an ensemble.

    Attributes:
        times: The saved steps.
        diverged: For each run, whether a gradient grew under steps that are unstable, or until it
            overflowed, or a disturbance that is a function drove the actions ever further.
        overflow: The step at which an action passed 1e100, or None. All runs end just before it,
            so every number is finite.
        step_sizes: Each player's step.
        alternating: Whether they moved in turn.
        game: The game that was played.
        profiles: All actions side by side: ``(..., times, dimension)``.
        average_profiles: `average` side by side.
    """

    times: Ints
    diverged: bool | Bools
    overflow: int | None
    step_sizes: Floats
    alternating: bool
    game: QuadraticGame = field(repr=False)
    profiles: Floats = field(repr=False)
    average_profiles: Floats = field(repr=False)

    @property
    def players(self) -> Names:
        """The names of the players."""
        return self.game.players

    @cached_property
    def strategies(self) -> tuple[Floats, ...]:
        """Each player's actions: ``(..., times, size)``."""
        return self.game.split(self.profiles)

    @cached_property
    def average(self) -> tuple[Floats, ...]:
        """The mean of each player's actions over all earlier steps; at step 0, the start."""
        return self.game.split(self.average_profiles)

    @property
    def final(self) -> tuple[Floats, ...]:
        """Each player's last action: ``(..., size)``."""
        return self.game.split(self.profiles[..., -1, :])

    @cached_property
    def costs(self) -> Floats:
        """What each player pays at each time: ``(..., times, players)``."""
        return self.game.costs(self.profiles)

    @cached_property
    def gradient_norms(self) -> Floats:
        """The length of each player's undisturbed gradient: ``(..., times, players)``."""
        return self._norms(self.game.gradients)

    @cached_property
    def errors(self) -> Floats:
        """Each player's distance from the nearest equilibrium: ``(..., times, players)``."""
        found = quadratic_equilibrium(self.game)

        def away(actions: Floats) -> Floats:
            gaps = actions - found.profile
            return np.asarray(gaps - gaps @ found.directions.T @ found.directions)

        return self._norms(away)

    def _norms(self, vectors: Callable[[Floats], Floats]) -> Floats:
        work = 50 * self.profiles.size
        return interruptible(lambda: self.game.norms(vectors(self.profiles)), work)

    def to_dict(self) -> dict[str, Any]:
        """The fields, the names, the actions and their means, and any costs, ready for JSON."""
        costs = None if len(self.game.without_cost) else self.costs
        more = {"players": self.players, "strategies": self.strategies, "average": self.average}
        return super().to_dict() | dict(plain(more | {"costs": costs}))

    def _summary(self) -> Summary:
        ends = self.profiles[..., -1, :].reshape(-1, self.game.dimension)
        title = (
            f"{'Alternating' if self.alternating else 'Simultaneous'} gradient play: "
            f"{counted(len(ends), 'run')} of {counted(self.times[-1], 'step')}"
        )
        columns: dict[str, Any] = {
            "player": self.players,
            "step size": self.step_sizes,
            "last action": map(spelt_action, self.game.split(ends.mean(axis=0))),
            "gradient": self.game.norms(self.game.gradients(ends)).mean(axis=0),
        }
        if not len(self.game.without_cost):
            columns["cost"] = self.game.costs(ends).mean(axis=0)
        notes = ["The numbers are means over the runs."] * (len(ends) > 1)
        if count := int(np.count_nonzero(self.diverged)):
            where = f" in {counted(count, 'run')}" * (len(ends) > 1)
            stop = f", and was stopped before it overflowed at step {self.overflow or 0:,}"
            notes.append(f"Play diverged{where}{stop * bool(self.overflow)}.")
        return Summary(title, list(columns), zip(*columns.values(), strict=True), notes)


def require_gradient_play(run: object) -> None:
    """Refuse anything but the result of `simulate` for a quadratic game."""
    if not isinstance(run, GradientTrajectory):
        raise InputError(f"Expected a run of gradient play, but got {type(run).__name__}.")
