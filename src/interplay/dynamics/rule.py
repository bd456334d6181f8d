"""What every learning rule is: frozen settings, and the name of what runs them."""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from interplay.core.errors import InputError
lazy from interplay.dynamics.plan import Plan
lazy from interplay.dynamics.trajectory import Trajectory

type Driver = Callable[[Plan], Trajectory]


@dataclass(frozen=True)
class Rule(ABC):
    """Base of learning rules. A rule holds settings and no state, so it can be reused freely."""

    @property
    @abstractmethod
    def driver(self) -> Driver:
        """The function that runs this rule. Rules can meet in one game if they share it."""

    @property
    def relative(self) -> bool:
        """Whether only differences between the payoffs of a player's actions matter.

        Such a rule is shown payoffs with their offsets removed, so that none can round them.
        """
        return False

    @property
    def takes_counts(self) -> bool:
        """Whether ``start`` may hold counts of earlier play, which need not add up to 1."""
        return False

    @property
    def jumps(self) -> bool:
        """Whether its strategies leap from one action to another, so that only means move."""
        return False

    def _require_positive(self, *settings: str) -> None:
        for name in settings:
            value = getattr(self, name)
            if not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
                raise InputError(
                    f"The {name} of {type(self).__name__} must be a positive number, not {value!r}."
                )
