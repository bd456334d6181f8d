"""Flows in which players revise their actions, so that an unused action can appear.

See Sandholm, *Population Games and Evolutionary Dynamics*.
"""

from dataclasses import dataclass

from interplay.core.arrays import Floats, Ints
from interplay.dynamics.flow import FlowRule
from interplay.dynamics.routine import Routine, routine
from interplay.dynamics.rules.simplex import choose_shares, softmax
from interplay.dynamics.statistics import expect


@dataclass(frozen=True)
class ShareRule(FlowRule):
    """A flow whose state is the shares themselves."""

    tolerance = (0.01, 1.0)

    def initial_state(self, strategies: Floats) -> Floats:
        """See `FlowRule.initial_state`."""
        return strategies

    def choice(self) -> Routine:
        """See `FlowRule.choice`."""
        return Routine(choose_shares)


@dataclass(frozen=True)
class Logit(ShareRule):
    """Move towards a noisy best reply: ``dx/dt = rate · (softmax(u / temperature) − x)``."""

    temperature: float = 1.0
    rate: float = 1.0
    relative = True

    def __post_init__(self) -> None:
        self._require_positive("temperature", "rate")

    def motion(self) -> Routine:
        """See `FlowRule.motion`."""
        return Routine(_logit, [self.rate, 1 / self.temperature])


@dataclass(frozen=True)
class Smith(ShareRule):
    """Switch to a better action at the rate of its lead. The rest points are the Nash equilibria.

    ``dxᵢ/dt = rate · (Σⱼ xⱼ [uᵢ − uⱼ]₊ − xᵢ Σⱼ [uⱼ − uᵢ]₊)``.
    """

    rate: float = 1.0
    relative = True
    kinked = True

    def __post_init__(self) -> None:
        self._require_positive("rate")

    def motion(self) -> Routine:
        """See `FlowRule.motion`."""
        return Routine(_smith, [self.rate])


@dataclass(frozen=True)
class BrownVonNeumannNash(ShareRule):
    """Switch to actions that beat the mean. The rest points are the Nash equilibria.

    ``dxᵢ/dt = rate · (eᵢ − xᵢ Σⱼ eⱼ)``, with the excess ``eᵢ = [uᵢ − x·u]₊``.
    """

    rate: float = 1.0
    relative = True
    kinked = True

    def __post_init__(self) -> None:
        self._require_positive("rate")

    def motion(self) -> Routine:
        """See `FlowRule.motion`."""
        return Routine(_excess, [self.rate])


# Outflows are taken from the state and not from the clipped strategy, so that a share which a step
# has left just below zero is drawn back smoothly.


@routine
def _logit(
    state: Floats, x: Floats, u: Floats, dx: Floats, scratch: Floats, settings: Floats, _: Ints
) -> None:
    rate = settings[0]
    softmax(u, settings[1], dx)
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            dx[a, lane] = rate * (dx[a, lane] - state[a, lane])


@routine
def _smith(
    state: Floats, x: Floats, u: Floats, dx: Floats, scratch: Floats, settings: Floats, _: Ints
) -> None:
    rate = settings[0]
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            dx[a, lane] = 0.0
        for b in range(len(x)):
            for lane in range(x.shape[1]):
                lead, own, other = u[a, lane] - u[b, lane], state[a, lane], state[b, lane]
                dx[a, lane] += rate * lead * (other if lead > 0.0 else own)


@routine
def _excess(
    state: Floats, x: Floats, u: Floats, dx: Floats, scratch: Floats, settings: Floats, _: Ints
) -> None:
    mean, total, rate = 0, 1, settings[0]
    expect(x, u, scratch)
    for lane in range(x.shape[1]):
        scratch[total, lane] = 0.0
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            lead = u[a, lane] - scratch[mean, lane]
            dx[a, lane] = rate * lead if lead > 0.0 else 0.0
            scratch[total, lane] += dx[a, lane]
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            dx[a, lane] -= state[a, lane] * scratch[total, lane]
