"""How a pair's latent lead becomes its expected win rate."""

from typing import Literal, NamedTuple

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.exponential import split_exp
from interplay.core.jit import kernel

type Link = Literal["logit", "linear"]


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
    expected = Expected(*np.empty((3, *lead.shape)))
    doubts = np.full(lead.shape, doubt) if isinstance(doubt, float) else doubt
    _fill_logit(lead.ravel(), doubts.ravel(), *(part.ravel() for part in expected))
    return expected


@kernel
def _fill_logit(lead: Floats, doubt: Floats, rate: Floats, slope: Floats, variance: Floats) -> None:
    for k in range(len(lead)):
        flattening = 1 / np.sqrt(1 + np.pi / 8 * doubt[k])
        power, rest = split_exp(max(min(-flattening * lead[k], 25.0), -25.0))
        rate[k] = mean = 1 / (1 + (power + rest))
        variance[k] = mean * (1 - mean)
        slope[k] = flattening * mean * (1 - mean)
