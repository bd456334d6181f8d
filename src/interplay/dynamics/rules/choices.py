"""How a learner's values become the chances of its actions."""

import numbers
from dataclasses import dataclass, field
from typing import ClassVar

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.dynamics.rounds.learner import RoundRule
from interplay.dynamics.routine import Routine, routine
from interplay.dynamics.rules.simplex import choose_shares, highest, softmax
from interplay.equilibria.responses import TIE_TOLERANCE

CHOICES = ("proportional", "epsilon-greedy", "softmax")
EPSILON = 0.1
TEMPERATURE = 0.1
"""The default temperature, as a share of the range of what it divides."""


@dataclass(frozen=True)
class ChoosingRule(RoundRule):
    """A rule that keeps a value for each action, and can choose by them in any of three ways.

    Args:
        choice: ``"proportional"`` to the values; ``"epsilon-greedy"``, which shares ``1 − epsilon``
            among the best and `epsilon` among all; or ``"softmax"``, which is
            ``x ∝ exp(values / temperature)``. Giving `epsilon` or `temperature` is enough.
        epsilon: From 0 to 1, and 0.1 by default.
        temperature: In the units of the values. By default a tenth of the range of the payoffs,
            or 0.1 where the values are probabilities.
    """

    choice: str | None = field(default=None, kw_only=True)
    epsilon: float | None = field(default=None, kw_only=True)
    temperature: float | None = field(default=None, kw_only=True)
    usual_choice: ClassVar[str] = "proportional"

    def __post_init__(self) -> None:
        owners = {"epsilon": "epsilon-greedy", "temperature": "softmax"}
        given = {name: owner for name, owner in owners.items() if getattr(self, name) is not None}
        implied = next(iter(given.values()), self.usual_choice)
        choice = implied if self.choice is None else str(self.choice).lower().replace("_", "-")
        if choice not in CHOICES:
            raise InputError(f"choice must be one of {', '.join(CHOICES)}, not {self.choice!r}.")
        for name, owner in given.items():
            if owner != choice:
                raise InputError(f'{name} belongs to the "{owner}" choice, not to "{choice}".')
        vars(self)["choice"] = choice
        self._require_positive_if_given("temperature")
        epsilon = self.epsilon
        if epsilon is not None and not (isinstance(epsilon, numbers.Real) and 0 <= epsilon <= 1):
            raise InputError(f"epsilon must be from 0 to 1, not {epsilon!r}.")

    def _temperature(self, scale: float) -> float:
        return self.temperature or TEMPERATURE * scale

    def _chooser(self, scale: float) -> Routine:
        """The `Learner.choice` for values that move on this scale."""
        if self.choice == "softmax":
            return Routine(choose_boltzmann, [1 / self._temperature(scale)])
        if self.choice == "epsilon-greedy":
            epsilon = EPSILON if self.epsilon is None else self.epsilon
            return Routine(_choose_greedily, [epsilon, TIE_TOLERANCE])
        return Routine(choose_shares)


@routine
def choose_boltzmann(values: Floats, x: Floats, scratch: Floats, sharp: Floats, _: Ints) -> None:
    """``x ∝ exp(sharp[0] × values)``."""
    softmax(values, sharp[0], x)


@routine
def _choose_greedily(values: Floats, x: Floats, scratch: Floats, settings: Floats, _: Ints) -> None:
    (actions, lanes), epsilon, tolerance = x.shape, settings[0], settings[1]
    enough, tied = 0, 1
    highest(values, scratch)
    for lane in range(lanes):
        scratch[enough, lane] -= tolerance * abs(scratch[enough, lane])
        scratch[tied, lane] = 0.0
    for a in range(actions):
        for lane in range(lanes):
            x[a, lane] = 1.0 if values[a, lane] >= scratch[enough, lane] else 0.0
            scratch[tied, lane] += x[a, lane]
    for lane in range(lanes):
        scratch[tied, lane] = (1.0 - epsilon) / scratch[tied, lane]
    for a in range(actions):
        for lane in range(lanes):
            x[a, lane] = x[a, lane] * scratch[tied, lane] + epsilon / actions
