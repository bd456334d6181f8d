"""How a pair's latent lead becomes its expected win rate."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from interplay.core.arrays import Floats

Link: TypeAlias = Literal["logit", "linear"]


class Expected(NamedTuple):
    """A win rate p, its derivative in the lead, and the variance of one decisive match."""

    rate: Floats
    slope: Floats
    variance: Floats


def expect(link: Link, lead: Floats, doubt: Floats | float = 0.0) -> Expected:
    """The expectation for a lead that is known up to a variance of `doubt`.

    Under ``"logit"`` the lead is the log-odds: ``E expit(x) ≈ expit(E x / √(1 + π var(x) / 8))``
    (MacKay 1992). ``"linear"`` is its tangent at a tie, and may stray outside [0, 1]. Games whose
    payoffs add up over rounds or battlefields have low rank on that scale only.
    """
    if link == "linear":
        quarter = np.full_like(lead, 0.25)
        return Expected(0.5 + lead / 4, quarter, quarter)
    flattening = 1 / np.sqrt(1 + np.pi / 8 * doubt)
    rate = 1 / (1 + np.exp(np.maximum(np.minimum(-flattening * lead, 25.0), -25.0)))
    variance = rate * (1 - rate)
    return Expected(rate, flattening * variance, variance)
