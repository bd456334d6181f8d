"""Confidence intervals for the mean of scores in [0, 1]."""

import math
from numbers import Real
from typing import Literal

import numpy as np
lazy from scipy.special import betaincinv

from interplay.core.arrays import Floats, as_finite
from interplay.core.errors import InputError

type Interval = Literal["hoeffding", "clopper-pearson"]

# The share of Clopper-Pearson's risk that is set aside in case a score is neither 0 nor 1.
RISK_FOR_DRAWS = 0.1


def check_fraction(value: object, what: str) -> None:
    """Refuse anything but a number strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"{what} must lie between 0 and 1, not {value!r}.")


def checked_bounds(bounds: tuple[float, float]) -> tuple[float, float]:
    """The least and the greatest payoff of a match, which map its payoffs to scores."""
    given = as_finite(bounds, "bounds")
    if given.shape != (2,) or not given[0] < given[1]:
        raise InputError(f"bounds must be the least and then the greatest payoff, not {bounds!r}.")
    return float(given[0]), float(given[1])


def hoeffding(total: Floats, count: Floats, risk: Floats) -> tuple[Floats, Floats]:
    """``mean ± √(ln(2 / risk) / (2 count))``, which misses with probability at most `risk`."""
    mean, radius = total / count, np.sqrt(np.log(2 / risk) / (2 * count))
    return mean - radius, mean + radius


def clopper_pearson(wins: Floats, count: Floats, risk: Floats) -> tuple[Floats, Floats]:
    """The exact binomial interval, for scores that are all 0 or 1."""
    losses = count - wins
    low = np.where(wins > 0, betaincinv(wins, losses + 1, risk / 2), 0.0)
    return low, np.where(losses > 0, 1 - betaincinv(losses, wins + 1, risk / 2), 1.0)


def anytime(
    interval: Interval, total: Floats, squares: Floats, count: Floats, risk: float
) -> tuple[Floats, Floats]:
    """Intervals that miss with probability at most `risk` over all counts together.

    The count N gets ``6 risk / (π N)²``, which adds up to `risk`, so one may look after every
    match and stop at will. Where a score was neither 0 nor 1, the interval is Hoeffding's.
    """
    share = 6 * risk / math.pi**2 / (count * count)
    if interval == "hoeffding":
        return hoeffding(total, count, share)
    low, high = clopper_pearson(total, count, share * (1 - RISK_FOR_DRAWS))
    if (fractional := squares != total).any():
        low, high = np.where(
            fractional, hoeffding(total, count, share * RISK_FOR_DRAWS), [low, high]
        )
    return low, high
