"""The law of one pair's true win rate around the model's: a beta law, or else an exact tie.

Board games are full of exact ties, and at a tie α-rank is at its most sensitive. Noise would turn
each into a narrow win or loss, unless the model expects them. How common they are is fitted, and
without evidence for them they play no part.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, expit

from interplay.core.arrays import Floats

TIE_SHARES = np.array([0.0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85])
# In log-likelihood, what ties must gain before they are believed in.
TIE_EVIDENCE = 4.0
# Fewer matches than this hardly tell a tie from a close pair.
LEAST_MATCHES = 4


class PairLaw(NamedTuple):
    """With probability `tie` the win rate is ½, and otherwise it is Beta(`wins`, `losses`)."""

    tie: Floats
    wins: Floats
    losses: Floats

    def after(self, rate: Floats, played: Floats) -> PairLaw:
        """The posterior, given a mean score of `rate` in `played` decisive matches."""
        wins, losses = self.wins + played * rate, self.losses + played * (1 - rate)
        if not self.tie.any():
            return PairLaw(self.tie, wins, losses)
        tied, apart = self.log_chances(rate, played)
        return PairLaw(expit(tied - apart), wins, losses)

    def log_chances(self, rate: Floats, played: Floats) -> tuple[Floats, Floats]:
        """The log probability of those results together with a tie, and with no tie."""
        after = betaln(self.wins + played * rate, self.losses + played * (1 - rate))
        apart = np.log1p(-self.tie) + after - betaln(self.wins, self.losses)
        return np.log(self.tie + 1e-300) - played * np.log(2), apart

    def moments(self) -> tuple[Floats, Floats]:
        """The mean win rate less ½, and its variance."""
        total = self.wins + self.losses
        edge = (self.wins - self.losses) / (2 * total)
        variance = (0.25 - edge**2) / (total + 1) + self.tie * edge**2
        return (1 - self.tie) * edge, (1 - self.tie) * variance

    def draw(self, rng: np.random.Generator) -> Floats:
        """Win rates less ½."""
        edge: Floats = rng.beta(self.wins, self.losses) - 0.5
        edge[rng.random(len(edge)) < self.tie] = 0.0
        return edge


def pair_law(rate: Floats, variance: Floats, tie_share: float) -> PairLaw:
    """The law with this mean and variance, and `tie_share` of the most ties that they allow."""
    edge = np.maximum(np.minimum(rate - 0.5, 0.5 - 1e-12), 1e-12 - 0.5)
    tie = np.zeros_like(edge)
    if tie_share:
        square = variance + edge**2
        tie = tie_share * np.minimum(variance / square, 1 - 2 * np.abs(edge))
        edge = edge / (1 - tie)
        variance = np.maximum(square / (1 - tie) - edge**2, 1e-30)
    worth = np.maximum((0.25 - edge**2) / variance - 1, 0.1)
    return PairLaw(tie, worth * (0.5 + edge), worth * (0.5 - edge))


def fit_tie_share(expected: Floats, variance: Floats, rate: Floats, played: Floats) -> float:
    """The likeliest `tie_share`, given held-out predictions and their variances."""
    telling = played >= LEAST_MATCHES
    expected, variance, rate, played = (x[telling] for x in (expected, variance, rate, played))
    if np.isinf(played).any():
        most = pair_law(expected, variance, 0.5).tie.sum() * 2
        return float(min(np.count_nonzero(rate == 0.5) / (most + 1), TIE_SHARES[-1]))
    evidence = [
        np.logaddexp(*pair_law(expected, variance, share).log_chances(rate, played)).sum()
        - TIE_EVIDENCE * (share > 0)
        for share in TIE_SHARES
    ]
    return float(TIE_SHARES[np.argmax(evidence)])
