"""The Bradley-Terry fit of one connected group, in natural-log units.

Agent i beats agent j with probability ``p = 1 / (1 + exp(θj - θi))``. A score has mean p and
variance ``φ p (1 - p)``, where the dispersion φ is 1 for wins and losses and smaller with draws.

The prior draws each agent toward its opponents: its log density is ``-Σ ω (θi - θj)² / 2σ²`` over
the pairs that met, with ``ω = (1/di + 1/dj) / 2`` for agents with d opponents. In a well-mixed
league this is close to ``θ ~ N(0, σ²)``. Unlike that prior, it does not flatten a ladder in which
agents meet only their neighbours. The posterior is summarised at its mode (Laplace's method).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from interplay.core.arrays import Floats, sum_by
from interplay.core.errors import SolverError
from interplay.ranking.laplacian import Laplacian, centred
from interplay.ranking.matches import Matches
from interplay.ranking.pairings import leads, moments, totals

MAX_STEPS = 200
# ln σ has the hyperprior N(ln 2, 1): 350 Elo points, give or take a factor of e. Without it, a
# small log would drive σ to 0 (everyone equal, and certainly so) or to infinity.
TYPICAL_SPREAD = 2.0
LEAST_DISPERSION = 0.02


@dataclass(frozen=True)
class Fit:
    """A posterior mode and the curvature there.

    Attributes:
        strength: θ, with mean 0.
        mode: Where the curvature was taken. Only `matchmaking` moves `strength` away from it.
        covariance: Of θ in Laplace's approximation, given σ; its rows sum to 0.
        widening: The factor by which each agent's true error exceeds that approximation.
        skew: The posterior's mean less its mode.
        dispersion: φ.
        spread: σ, infinite for plain maximum likelihood.
        drifts: Shape ``(k, agents)``. Further errors, each of which moves all of θ at once, by
            one standard deviation: from a fitted prior or a fitted advantage.
    """

    strength: Floats
    mode: Floats
    covariance: Floats
    widening: Floats
    skew: Floats
    dispersion: float
    spread: float
    drifts: Floats

    def with_drift(self, drift: Floats) -> Fit:
        """A copy that allows for one more source of error."""
        return replace(self, drifts=np.vstack([self.drifts, drift]))

    def errors(self, anchor: int | None = None) -> Floats:
        """The root mean square error of each θ, or of its lead over the `anchor`."""
        if anchor is None:
            variance = self.widening**2 * self.covariance.diagonal() + np.sum(
                self.drifts**2, axis=0
            )
            skew = self.skew
        else:
            variance = self._lead_variances(slice(anchor, anchor + 1))[0]
            skew = self.skew - self.skew[anchor]
        errors: Floats = np.sqrt(variance + skew**2)
        return errors

    def leads_in_errors(self, rows: slice) -> Floats:
        """The mean of ``θ[row] - θ[column]`` in standard deviations, for these rows.

        Skew moves the mean and is no doubt about the order: after many wins and no loss, a lead
        may be far larger than the mode's, but hardly negative.
        """
        mean = self.strength + self.skew
        error = np.sqrt(self._lead_variances(rows)) + 1e-100  # an agent against itself is 0 / 0
        leads: Floats = (mean[rows, None] - mean) / error
        return leads

    def _lead_variances(self, rows: slice) -> Floats:
        own = self.widening**2 * self.covariance.diagonal()
        shared = 2 * self.widening[rows, None] * self.covariance[rows] * self.widening
        variance: Floats = own[rows, None] + own - shared
        for drift in self.drifts:
            variance += (drift[rows, None] - drift) ** 2
        return np.maximum(variance, 0.0)


class League:
    """The likelihood of a connected group's matches, with `advantage` for whoever moved first.

    `tick` is called after each step of a fit.
    """

    def __init__(
        self, matches: Matches, advantage: float = 0.0, tick: Callable[[], None] = lambda: None
    ) -> None:
        self.matches, self.tick = matches, tick
        self.size = len(matches.names)
        self.hessian = Laplacian(self.size, matches.first, matches.second)
        self.offset = np.where(matches.sided, advantage, 0.0)

    @cached_property
    def bond(self) -> Floats:
        """ω. The entries of a pair that met on several grounds share it."""
        matches = self.matches
        share = matches.played / sum_by(matches.pair_index, matches.played)[matches.pair_index]
        opponents = self.credit(share, 1.0)
        return share * (1 / opponents[matches.first] + 1 / opponents[matches.second]) / 2

    def lead(self, strength: Floats) -> Floats:
        """``θ[first] - θ[second]`` for each pairing."""
        return leads(self.matches.first, self.matches.second, strength)

    def credit(self, values: Floats, sign: float = -1.0) -> Floats:
        """Add each pairing's value to its first agent, and `sign` times it to its second."""
        return totals(self.matches.first, self.matches.second, values, sign, self.size)

    def moments(self, strength: Floats) -> tuple[Floats, Floats, Floats]:
        """For each pairing: p, the score less its expectation, and the weight ``n p (1 - p)``."""
        return self._moments_at(self.lead(strength) + self.offset)

    def _moments_at(self, log_odds: Floats) -> tuple[Floats, Floats, Floats]:
        return moments(log_odds, self.matches.played, self.matches.score)

    def lead_variance(self, covariance: Floats) -> Floats:
        """The variance of `lead`."""
        first, second, own = self.matches.first, self.matches.second, covariance.diagonal()
        variance: Floats = own[first] + own[second] - 2 * covariance[first, second]
        return variance

    def pull(self, dispersion: float, spread: float) -> Floats:
        """The prior's precision on each `lead`, in the units of the weights."""
        return self.bond * (dispersion / spread**2)

    def fit(self, spread: float, start: Floats | None = None) -> Fit:
        """The posterior for a given σ, starting from earlier strengths if there are any."""
        strength = np.zeros(self.size) if start is None else start
        pull = np.zeros(len(self.matches.first))
        if spread == np.inf:
            strength = self.mode(pull, strength)
        elif start is None:
            strength = self.mode(self.pull(self.dispersion(strength), spread), strength)
        dispersion = self.dispersion(strength)
        if spread < np.inf:
            pull = self.pull(dispersion, spread)
            strength = self.mode(pull, strength)
        covariance = self.hessian.inverse(self.moments(strength)[2] + pull, self.tick)
        covariance *= dispersion
        widening, skew, drifts = np.ones(self.size), np.zeros(self.size), np.empty((0, self.size))
        fit = Fit(strength, strength, covariance, widening, skew, dispersion, spread, drifts)
        return self._beyond_laplace(fit) if spread < np.inf else fit

    def _beyond_laplace(self, fit: Fit) -> Fit:
        """Allow for a skewed posterior, without which agents with few matches look too certain.

        The mean lies off the mode by a second-order term (Tierney and Kadane 1986).
        Each agent's variance is rescaled to the curvature averaged over the
        posterior, using ``E expit(x) ≈ expit(E x / √(1 + π var(x) / 8))`` (MacKay 1992).
        """
        win, _, weight = self.moments(fit.strength)
        variance = self.lead_variance(fit.covariance)
        flattening = 1 / np.sqrt(1 + np.pi * variance / 8)
        # Undamped, the term runs away when variances are large. The power was set by simulation.
        tilt = self.credit(weight * (2 * win - 1) * variance * flattening**0.4)
        skew = np.einsum("ij,j", fit.covariance, tilt) / (2 * fit.dispersion)
        log_odds = flattening * (self.lead(fit.strength + skew) + self.offset)
        averaged = self.matches.played * flattening * expit(log_odds) * expit(-log_odds)
        pull = self.pull(fit.dispersion, fit.spread)
        widening = np.sqrt(self.credit(weight + pull, 1.0) / self.credit(averaged + pull, 1.0))
        return replace(fit, widening=widening, skew=skew)

    def dispersion(self, strength: Floats) -> float:
        """φ, from ``E s(1-s) = (1-φ) p(1-p)``. The added 1 stands for four decisive matches."""
        closeness = np.sum(self.matches.score - self.matches.squares)
        dispersion = 1 - closeness / (self.moments(strength)[2].sum() + 1)
        return float(max(dispersion, LEAST_DISPERSION))

    def mode(self, pull: Floats, strength: Floats, tolerance: float = 1e-7) -> Floats:
        """Newton's method, which by default converges to rounding."""
        lead = self.lead(strength)
        for _ in range(MAX_STEPS):
            log_odds = lead + self.offset
            _, surplus, weight = self._moments_at(log_odds)
            step = self.hessian.solve(weight + pull, self.credit(surplus - pull * lead))
            self.tick()
            # A step is sure to descend if it moves no log-odds by more than 1 (Bach 2010), or
            # starts from even odds, where the curvature is greatest.
            change = self.lead(step)
            if (reach := np.abs(change).max()) > 1 and log_odds.any():
                loss = self._loss(pull, lead)
                while reach > 1 and not self._loss(pull, lead + change) < loss:
                    step, change, reach = step / 2, change / 2, reach / 2
            strength, lead = strength + step, lead + change
            if reach < tolerance:  # the next step would be of the order of its square
                return centred(strength)
        raise SolverError(f"The ratings did not converge in {MAX_STEPS} Newton steps.")

    def _loss(self, pull: Floats, lead: Floats) -> float:
        log_odds = lead + self.offset
        loss = self.matches.played * np.logaddexp(0, log_odds) - self.matches.score * log_odds
        return float(np.sum(loss + pull * lead**2 / 2))
