"""Rules that see only what their own action earned: Cross, Erev-Roth, Arthur and Q-learning.

Each takes the settings of `ChoosingRule` too. Below, action a has just earned u.
"""

import math
import numbers
from dataclasses import dataclass

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.dynamics.rounds.learner import Feedback, Learner, Seat, start_at_strategy
from interplay.dynamics.routine import Routine, routine, window
from interplay.dynamics.rules.choices import ChoosingRule
from interplay.dynamics.rules.simplex import highest

_CROSS_STEP = 0.01
# Values stop here on their way to zero: subnormal numbers are slow, and their sum has no inverse.
_TINY = 1e-300


def _require_rewards(rule: str, seat: Seat) -> None:
    if (low := seat.stakes.low) < 0:
        raise InputError(
            f"{rule} needs payoffs of at least 0, but {seat.name} can get {low:.6g}. Add "
            f"{-low!r} or more to that player's payoffs, which changes no equilibrium."
        )


@dataclass(frozen=True)
class Cross(ChoosingRule):
    """Move the probabilities towards the action played: ``p ← p + rate · u · (eₐ − p)``.

    The mean step is `rate` times the replicator's velocity (Börgers and Sarin 1997). ``rate · u``
    must stay between 0 and 1. For `choice`, `epsilon` and `temperature`, see `ChoosingRule`.

    Args:
        rate: By default, 0.01 over the player's highest payoff.
    """

    rate: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_positive_if_given("rate")

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        _require_rewards("Cross", seat)
        high = seat.stakes.high
        rate = self.rate or _CROSS_STEP / (high or 1.0)
        if rate * high > 1:
            raise InputError(
                f"Cross needs rate × payoff to be at most 1, but rate is {rate:.6g} and "
                f"{seat.name} can get {high:.6g}. Lower rate to {1 / high!r} or less, or divide "
                f"the payoffs by {rate * high!r} or more."
            )
        update = Routine(_cross, [rate])
        return Learner(start_at_strategy, update, self._chooser(1.0), 1, feedback=Feedback.PLAYED)


@dataclass(frozen=True)
class _Propensities(ChoosingRule):
    strength: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_positive_if_given("strength")

    def _learner(self, seat: Seat, normalised: bool) -> Learner:
        stakes = seat.stakes
        strength = self.strength or seat.actions * (max(stakes.high, -stakes.low) or 1.0)

        def start(state: Floats, x: Floats, _: Floats) -> None:
            state[: len(x)] = strength * x

        update = Routine(_arthur, [strength]) if normalised else Routine(_reinforce)
        choice = self._chooser(stakes.width)
        return Learner(start, update, choice, 2 * normalised, feedback=Feedback.PLAYED)


@dataclass(frozen=True)
class ErevRoth(_Propensities):
    """Add each payoff to the propensity of its action: ``θ ← θ + u eₐ`` (Erev and Roth 1998).

    Proportional choice needs payoffs of at least 0. For other choices, see `ChoosingRule`.

    Args:
        strength: θ starts at this times the starting strategy. By default it is the number of
            actions times the player's largest payoff in size.
    """

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        if self.choice == "proportional":
            _require_rewards("ErevRoth with proportional choice", seat)
        return self._learner(seat, normalised=False)


@dataclass(frozen=True)
class Arthur(_Propensities):
    """Erev-Roth at a set pace: in round t, ``θ ← (θ + u eₐ) · C (t + 1) / (C t + u)``.

    It is due to Arthur (1993), and needs payoffs of at least 0. For `choice`, `epsilon` and
    `temperature`, see `ChoosingRule`.

    Args:
        strength: C, the sum of θ at the start. Its default is that of `ErevRoth`.
    """

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        _require_rewards("Arthur", seat)
        return self._learner(seat, normalised=True)


@dataclass(frozen=True)
class QLearning(ChoosingRule):
    """Stateless Q-learning: ``Qₐ ← Qₐ + rate · (u + discount · max Q − Qₐ)``.

    Choice is softmax unless you say otherwise (see `ChoosingRule`). Proportional choice needs
    payoffs of at least 0.

    Args:
        rate: Above 0 and at most 1.
        discount: From 0 to below 1.
        frequency_adjusted: Divide the rate by the chance of the action, up to a step of 1, so that
            all values move equally fast (Kaisers and Tuyls 2010). The mean motion is `BoltzmannQ`.
        initial: The level of the first values. By default it is what the highest payoff is worth,
            ``highest / (1 − discount)``, so that every action gets tried and a shift of the payoffs
            changes nothing; for proportional choice, just the highest payoff. From a start x the
            values are ``initial + temperature · ln x``,
            ``initial + (x − max x) × the payoffs' range`` if ε-greedy, or ``initial · x / max x``.
    """

    rate: float = 0.1
    discount: float = 0.0
    frequency_adjusted: bool = False
    initial: float | None = None
    usual_choice = "softmax"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.rate, numbers.Real) and 0 < self.rate <= 1):
            raise InputError(f"The rate must be above 0 and at most 1, not {self.rate!r}.")
        if not (isinstance(self.discount, numbers.Real) and 0 <= self.discount < 1):
            raise InputError(f"The discount must be from 0 to below 1, not {self.discount!r}.")
        initial = self.initial
        if self.choice == "proportional":
            self._require_positive_if_given("initial")
        elif not (
            initial is None or (isinstance(initial, numbers.Real) and math.isfinite(initial))
        ):
            raise InputError(f"initial must be a number, not {initial!r}.")

    def learner(self, seat: Seat) -> Learner:
        """See `RoundRule.learner`."""
        stakes, proportional = seat.stakes, self.choice == "proportional"
        if proportional:
            _require_rewards("QLearning with proportional choice", seat)
        usual = (stakes.high or 1.0) if proportional else stakes.high / (1 - self.discount)
        level = usual if self.initial is None else self.initial

        def start(state: Floats, x: Floats, _: Floats) -> None:
            if proportional:
                state[:-1] = level * x / x.max(axis=0)
            elif self.choice == "softmax":
                with np.errstate(divide="ignore"):
                    state[:-1] = level + self._temperature(stakes.width) * np.log(x)
            else:
                state[:-1] = level + stakes.width * (x - x.max(axis=0))

        floor = _TINY if proportional else -math.inf
        update = Routine(_q_learn, [self.rate, self.discount, self.frequency_adjusted, floor])
        return Learner(start, update, self._chooser(stakes.width), 1, feedback=Feedback.PLAYED)


@routine
def _cross(p: Floats, x: Floats, action: Floats, u: Floats, settings: Floats, _: Ints) -> None:
    (actions, lanes), rate = u.shape, settings[0]
    step = window(p, actions, 1, 1)
    for lane in range(lanes):
        step[0, lane] = rate * u[np.uint64(int(action[0, lane])), lane]
    for a in range(actions):
        for lane in range(lanes):
            target = 1.0 if action[0, lane] == a else 0.0
            moved = p[a, lane] + step[0, lane] * (target - p[a, lane])
            p[a, lane] = moved if moved > _TINY else 0.0


@routine
def _reinforce(theta: Floats, x: Floats, action: Floats, u: Floats, _: Floats, __: Ints) -> None:
    for lane in range(u.shape[1]):
        a = np.uint64(int(action[0, lane]))
        theta[a, lane] += u[a, lane]


@routine
def _arthur(theta: Floats, x: Floats, action: Floats, u: Floats, settings: Floats, _: Ints) -> None:
    (actions, lanes), strength = u.shape, settings[0]
    rounds, factor = window(theta, actions, 1, 1), window(theta, actions + 1, 1, 1)
    for lane in range(lanes):
        played = np.uint64(int(action[0, lane]))
        theta[played, lane] += u[played, lane]
        factor[0, lane] = u[played, lane]
    for lane in range(lanes):
        t = rounds[0, lane] = rounds[0, lane] + 1.0
        factor[0, lane] = strength * (t + 1.0) / (strength * t + factor[0, lane])
    for a in range(actions):
        for lane in range(lanes):
            theta[a, lane] *= factor[0, lane]


@routine
def _q_learn(q: Floats, x: Floats, action: Floats, u: Floats, settings: Floats, _: Ints) -> None:
    rate, discount, adjusted, floor = settings[0], settings[1], settings[2], settings[3]
    top = window(q, len(u), 1, 1)
    if discount:
        highest(window(q, 0, len(u), 1), top)
    for lane in range(u.shape[1]):
        a = np.uint64(int(action[0, lane]))
        step = rate / x[a, lane] if adjusted else rate
        step = step if step < 1.0 else 1.0
        value = q[a, lane] + step * (u[a, lane] + discount * top[0, lane] - q[a, lane])
        q[a, lane] = floor if value < floor else value
