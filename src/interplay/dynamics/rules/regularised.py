"""Flows that keep a score for each action: the replicator, FTRL and Boltzmann Q-learning.

Scores never underflow, so a share can fall to 1e-800 and come back, and a share of exactly zero is
a score of minus infinity, which stays.
"""

import math
import numbers
from dataclasses import dataclass

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.dynamics.flow import FlowRule
from interplay.dynamics.lanes import across_threads, filled, lanewise
from interplay.dynamics.routine import Routine, routine
from interplay.dynamics.rules.simplex import choose_softmax, choose_tsallis, highest
from interplay.dynamics.statistics import expect
from interplay.games.network import REGULARISERS


@dataclass(frozen=True)
class ScoreRule(FlowRule):
    """A flow of scores, which are the logarithms of the shares unless a subclass says otherwise."""

    # However low a score is, its absolute error is the relative error of the share on its return.
    tolerance = (1.0, 0.0)

    def initial_state(self, strategies: Floats) -> Floats:
        """See `FlowRule.initial_state`."""
        with np.errstate(divide="ignore"):
            return np.log(strategies)

    def choice(self) -> Routine:
        """See `FlowRule.choice`."""
        return Routine(choose_softmax)


@dataclass(frozen=True)
class Replicator(ScoreRule):
    """Actions grow by their lead over the mean payoff: ``dxᵢ/dt = rate · xᵢ (uᵢ − x·u)``."""

    rate: float = 1.0
    relative = True

    def __post_init__(self) -> None:
        self._require_positive("rate")

    def motion(self) -> Routine:
        """See `FlowRule.motion`."""
        return Routine(_accumulate, [self.rate])


@dataclass(frozen=True)
class FTRL(ScoreRule):
    """Follow the regularised leader: ``dy/dt = rate · u``, and x maximises ``x·y − h(x)``.

    Play starts from the scores ``y = ∇h(x)``.

    Args:
        regulariser: ``"entropy"`` is ``h = Σ x ln x``, and gives the replicator. ``"euclidean"``
            is ``½ Σ x²``, under which actions drop out and return in finite time. ``"tsallis"``
            is ``Σ (x^q − x) / (q (q − 1))``. By default it is the entropy, or each agent's own in
            a `NetworkGame` that gives them.
        rate: The learning rate.
        q: For ``"tsallis"``: above 0 and at most 2, and ½ by default. 1 is the entropy and 2 is
            Euclidean. Up to 1, an action that starts at zero stays there.
    """

    regulariser: str | None = None
    rate: float = 1.0
    q: float | None = None
    relative = True

    def __post_init__(self) -> None:
        self._require_positive("rate")
        name = "entropy" if self.regulariser is None else str(self.regulariser).lower()
        if name not in REGULARISERS:
            raise InputError(
                f"The regulariser must be one of {', '.join(REGULARISERS)}, "
                f"not {self.regulariser!r}."
            )
        vars(self)["regulariser"] = self.regulariser and name
        if self.q is not None and name != "tsallis":
            raise InputError(f'q belongs to the "tsallis" regulariser, not to "{name}".')
        if self.q is not None and not (isinstance(self.q, numbers.Real) and 0 < self.q <= 2):
            raise InputError(f"q must be above 0 and at most 2, not {self.q!r}.")

    @property
    def index(self) -> float:
        """The regulariser's q in the Tsallis family, which holds all three."""
        indices = {"entropy": 1.0, "euclidean": 2.0, "tsallis": 0.5}
        return self.q or indices[self.regulariser or "entropy"]

    @property
    def kinked(self) -> bool:
        """See `FlowRule.kinked`. Actions drop out in finite time."""
        return self.index > 1

    def initial_state(self, strategies: Floats) -> Floats:
        """See `FlowRule.initial_state`."""
        logarithms, bend = super().initial_state(strategies), self.index - 1
        with np.errstate(over="ignore"):
            return np.expm1(bend * logarithms) / bend if bend else logarithms

    def choice(self) -> Routine:
        """See `FlowRule.choice`."""
        return super().choice() if self.index == 1 else Routine(choose_tsallis, [self.index])

    def motion(self) -> Routine:
        """See `FlowRule.motion`."""
        return Routine(_accumulate, [self.rate])


@dataclass(frozen=True)
class BoltzmannQ(ScoreRule):
    """The mean motion of Q-learning with softmax choice, ``x ∝ exp(Q / temperature)``.

    ``dxᵢ/dt = rate · xᵢ [(uᵢ − x·u) / temperature − ln xᵢ + Σ xⱼ ln xⱼ]``. Its interior rest points
    are logit equilibria, and with ``rate = temperature → 0`` it is the replicator.

    Args:
        rate: The learning rate α.
        temperature: In payoff units.
        frequency_adjusted: If false, a value moves only as often as its action is played:
            ``dQᵢ/dt = rate · xᵢ (uᵢ + discount · max Q − Qᵢ)`` from ``Q = temperature · ln x``.
            The level of the payoffs then matters.
        discount: From 0 to below 1. It cancels when the rule is frequency-adjusted.
    """

    rate: float = 1.0
    temperature: float = 1.0
    frequency_adjusted: bool = True
    discount: float = 0.0

    def __post_init__(self) -> None:
        self._require_positive("rate", "temperature")
        if not (isinstance(self.discount, numbers.Real) and 0 <= self.discount < 1):
            raise InputError(f"The discount must be from 0 to below 1, not {self.discount!r}.")

    @property
    def relative(self) -> bool:
        """See `Rule.relative`."""
        return self.frequency_adjusted

    @property
    def level_matters(self) -> bool:
        """See `FlowRule.level_matters`."""
        return not self.frequency_adjusted

    @property
    def kinked(self) -> bool:
        """See `FlowRule.kinked`."""
        return self.discount > 0 and not self.frequency_adjusted

    def motion(self) -> Routine:
        """See `FlowRule.motion`."""
        update = _update_all if self.frequency_adjusted else _update_played
        return Routine(update, [self.rate, 1 / self.temperature, self.discount])


@routine
def _accumulate(
    y: Floats, x: Floats, u: Floats, dy: Floats, mean: Floats, settings: Floats, _: Ints
) -> None:
    # Taking off the mean changes no strategy. It keeps the leading scores near zero, where floats
    # are finest, and it lets the integrator see the strategy move even if the payoffs do not.
    across_threads(_lead_over_mean, x.shape[1], x, u, settings[0], dy)


@lanewise
def _lead_over_mean(lanes: slice, x: Floats, u: Floats, rate: float, out: Floats) -> None:
    mean = filled(lanes, 0.0)
    for a in range(len(x)):
        mean += x[a, lanes] * u[a, lanes]
    for a in range(len(x)):
        out[a, lanes] = rate * (u[a, lanes] - mean)


@routine
def _update_all(
    y: Floats, x: Floats, u: Floats, dy: Floats, mean: Floats, settings: Floats, _: Ints
) -> None:
    rate, sharpness = settings[0], settings[1]
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            pull = rate * (sharpness * u[a, lane] - y[a, lane])
            dy[a, lane] = 0.0 if y[a, lane] == -math.inf else pull
    expect(x, dy, mean)
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            dy[a, lane] -= mean[0, lane]


@routine
def _update_played(
    y: Floats, x: Floats, u: Floats, dy: Floats, top: Floats, settings: Floats, _: Ints
) -> None:
    rate, sharpness, discount = settings[0], settings[1], settings[2]
    highest(y, top)
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            pull = rate * (sharpness * u[a, lane] + discount * top[0, lane] - y[a, lane])
            dy[a, lane] = 0.0 if x[a, lane] == 0.0 else x[a, lane] * pull
