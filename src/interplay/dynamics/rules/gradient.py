"""Gradient play, and the noise that can disturb it."""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from numpy.typing import ArrayLike

from interplay.core.arrays import Floats
from interplay.core.errors import InputError, name_some
from interplay.dynamics.rule import Driver, Rule

LAWS = ("normal", "uniform", "sphere")


@dataclass(frozen=True)
class Noise:
    """A disturbance that is drawn afresh for each step and run, from the seed of `simulate`.

    Args:
        size: How large it is.
        law: ``"normal"``: each coordinate has the standard deviation `size`. ``"uniform"``: each
            is within ±`size`. ``"sphere"``: each player's has the norm `size`, in any direction.
    """

    size: float
    law: str = "normal"

    def __post_init__(self) -> None:
        if not (isinstance(self.size, numbers.Real) and 0 <= float(self.size) < math.inf):
            raise InputError(f"The size of noise must be a number from 0 up, not {self.size!r}.")
        if self.law not in LAWS:
            raise InputError(f"The law of noise is one of {name_some(LAWS)}, not {self.law!r}.")


type Disturbance = ArrayLike | Callable[[int, Floats], ArrayLike] | Noise


@dataclass(frozen=True)
class GradientPlay(Rule):
    """In a quadratic game, each player steps down the gradient of their own cost.

    ``x_i(k+1) = x_i(k) - γ_i (J x + r + d(k))_i``, for steps k from 0.

    Args:
        step_size: γ, as one positive number or one for each player. By default it is the equal
            step that converges fastest.
        alternating: Whether players move in turn, each seeing the moves made before their own.
        disturbance: d, for all coordinates, or as a mapping from players' names or indices to each
            one's own. It is a number or vector, which is constant; an array with a row for each of
            the first steps, and zero after them; `Noise`; or a function of k and the profile x(k).
    """

    step_size: float | Sequence[float] | Floats | None = None
    _: KW_ONLY
    alternating: bool = False
    disturbance: Disturbance | Mapping[Any, Disturbance] | None = None

    @property
    def driver(self) -> Driver:
        """Never available: a driver's games are those of mixed strategies."""
        raise InputError(
            "Gradient play needs a quadratic game. For mixed strategies, its counterpart is "
            'FTRL("euclidean").'
        )
