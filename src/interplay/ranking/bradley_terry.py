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

import numpy as np
from scipy.special import expit

from interplay.core.arrays import Floats, sum_by
from interplay.core.errors import SolverError
from interplay.ranking.laplacian import Laplacian, centred
from interplay.ranking.matches import Matches

# Above this many agents, inverting the Hessian is the main cost, and is done as seldom as possible.
MANY_AGENTS = 300
MAX_STEPS = 200
# ln σ has the hyperprior N(ln 2, 1): 350 Elo points, give or take a factor of e. Without it, a
# small log would drive σ to 0 (everyone equal, and certainly so) or to infinity.
TYPICAL_SPREAD = 2.0
LOG_SPREAD_RANGE = (-6.0, 4.0)
# Missing ln σ by this much moves a rating by about a hundredth of its error, or less.
CLOSE_SPREAD = 0.01
LEAST_DISPERSION = 0.02


@dataclass(frozen=True)
class Fit:
    """A posterior mode and the curvature there.

    Attributes:
        strength: θ, with mean 0.
        covariance: Of θ in Laplace's approximation, given σ; its rows sum to 0.
        widening: The factor by which each agent's true error exceeds that approximation.
        skew: The posterior's mean less its mode.
        dispersion: φ.
        spread: σ, infinite for plain maximum likelihood.
        drifts: Shape ``(k, agents)``. Further errors, each of which moves all of θ at once, by
            one standard deviation: from a fitted prior or a fitted advantage.
    """

    strength: Floats
    covariance: Floats
    widening: Floats
    skew: Floats
    dispersion: float
    spread: float
    drifts: Floats

    def with_drift(self, drift: Floats) -> "Fit":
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
        self.offset = advantage * matches.sided
        # ω. The entries of a pair that met on several grounds share it.
        share = matches.played / sum_by(matches.pair_index, matches.played)[matches.pair_index]
        opponents = self.credit(share, 1.0)
        self.bond = share * (1 / opponents[matches.first] + 1 / opponents[matches.second]) / 2

    def lead(self, strength: Floats) -> Floats:
        """``θ[first] - θ[second]`` for each pairing."""
        return strength[self.matches.first] - strength[self.matches.second]

    def credit(self, values: Floats, sign: float = -1.0) -> Floats:
        """Add each pairing's value to its first agent, and `sign` times it to its second."""
        first = sum_by(self.matches.first, values, self.size)
        return first + sign * sum_by(self.matches.second, values, self.size)

    def moments(self, strength: Floats) -> tuple[Floats, Floats, Floats]:
        """For each pairing: p, the score less its expectation, and the weight ``n p (1 - p)``."""
        log_odds = self.lead(strength) + self.offset
        win, loss = expit(log_odds), expit(-log_odds)
        played, score = self.matches.played, self.matches.score
        return win, score * loss - (played - score) * win, played * win * loss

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
        if spread == np.inf:
            strength = self._mode(np.zeros_like(self.bond), strength)
        elif start is None:
            strength = self._mode(self.pull(self._dispersion(strength), spread), strength)
        dispersion = self._dispersion(strength)
        pull = self.pull(dispersion, spread)
        if spread < np.inf:
            strength = self._mode(pull, strength)
        covariance = self.hessian.inverse(self.moments(strength)[2] + pull, self.tick)
        covariance *= dispersion
        widening, skew, drifts = np.ones(self.size), np.zeros(self.size), np.empty((0, self.size))
        fit = Fit(strength, covariance, widening, skew, dispersion, spread, drifts)
        return self._beyond_laplace(fit) if spread < np.inf else fit

    def fit_with_best_spread(self, earlier: Fit | None = None) -> Fit:
        """The posterior for the σ under which the results are likeliest (empirical Bayes).

        The slope of the log evidence in ln σ is brought to zero by a scoring step and then by
        secants kept inside a bracket, until what is left is small beside σ's own uncertainty.
        """
        low, high = LOG_SPREAD_RANGE
        log_spread, start, last = 0.0, None, None
        if earlier:
            log_spread, start = np.log(earlier.spread), earlier.strength
        elif self.size > MANY_AGENTS:
            log_spread, start = self._rough_spread()
        for _ in range(MAX_STEPS):
            fit = self.fit(float(np.exp(log_spread)), start)
            slope, information, sensitivity = self._evidence_slope(fit)
            low, high = (log_spread, high) if slope > 0 else (low, log_spread)
            near = self.size > MANY_AGENTS and abs(slope) < CLOSE_SPREAD * information
            if near or abs(slope) < 0.05 * np.sqrt(information) or high - low < 1e-3:
                fit = fit.with_drift(sensitivity / np.sqrt(information))
                return fit.with_drift(self._compression(fit, sensitivity / 2))
            step = np.log(max(1 + 2 * slope / information, 0.05)) / 2  # exact for normal data
            if last is not None:
                fall = (last[1] - slope) / (log_spread - last[0])
                step = slope / fall if fall > 0 else np.sign(slope)
            last, start = (log_spread, slope), fit.strength
            del fit  # its covariance makes room for the next
            log_spread += np.clip(step, -1.5, 1.5)
            if not low < log_spread < high:
                log_spread = (low + high) / 2
        raise SolverError("The prior of the ratings did not settle. Give prior= a number.")

    def _rough_spread(self) -> tuple[float, Floats]:
        """A start for ln σ and θ, with each agent's error taken from its own matches alone."""
        spread, strength = 1.0, np.zeros(self.size)
        for _ in range(3):
            dispersion = self._dispersion(strength)
            pull = self.pull(dispersion, spread)
            strength = self._mode(pull, strength, tolerance=0.1)
            stiffness = self.credit(self.moments(strength)[2] + pull, 1.0)
            determined = self.size - np.sum(self.credit(pull, 1.0) / stiffness)
            spread = float(np.sqrt((self.bond @ self.lead(strength) ** 2 + 1) / (determined + 1)))
        return float(np.clip(np.log(spread), *LOG_SPREAD_RANGE)), strength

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

    def _evidence_slope(self, fit: Fit) -> tuple[float, float, Floats]:
        """In ln σ: the slope of the log evidence, its Fisher information, and θ's derivative.

        The slope is ``Σ ω E(θi - θj)² / σ² - (agents - 1)`` plus that of the hyperprior.
        """
        precision, free = self.pull(1.0, fit.spread), self.size - 1
        first, second = self.matches.first, self.matches.second
        variance = self.lead_variance(fit.covariance)
        widened = variance * (fit.widening[first] ** 2 + fit.widening[second] ** 2) / 2
        slope = np.sum(precision * (self.lead(fit.strength + fit.skew) ** 2 + widened)) - free
        slope -= np.log(fit.spread / TYPICAL_SPREAD)
        determined = free - np.sum(precision * variance)
        force = self.credit(precision * self.lead(fit.strength))
        return slope, 2 * determined**2 / free + 1, 2 * np.einsum("ij,j", fit.covariance, force)

    def _compression(self, fit: Fit, moved: Floats) -> Floats:
        """How far the prior shifted whole regions of the league, given its first-order effect.

        Where agents meet only near equals, its pulls add up along the scale. The posterior does
        not foresee that, so it counts as error. The shift is what survives averaging with one's
        opponents (little, in a well-mixed league), with three more terms of its series.
        """
        total, precision = 2 * self.credit(self.bond, 1.0), self.pull(1.0, fit.spread)
        for _ in range(6):
            moved = moved - self.credit(self.bond * self.lead(moved)) / total
        term = moved
        for _ in range(3):
            term = np.einsum("ij,j", fit.covariance, self.credit(precision * self.lead(term)))
            moved = moved + term
        return centred(moved)

    def _dispersion(self, strength: Floats) -> float:
        """φ, from ``E s(1-s) = (1-φ) p(1-p)``. The added 1 stands for four decisive matches."""
        closeness = np.sum(self.matches.score - self.matches.squares)
        dispersion = 1 - closeness / (self.moments(strength)[2].sum() + 1)
        return float(max(dispersion, LEAST_DISPERSION))

    def _mode(self, pull: Floats, strength: Floats, tolerance: float = 1e-7) -> Floats:
        """Newton's method, which by default converges to rounding."""
        for _ in range(MAX_STEPS):
            _, surplus, weight = self.moments(strength)
            gradient = self.credit(surplus - pull * self.lead(strength))
            step = self.hessian.solve(weight + pull, gradient)
            self.tick()
            # A step that moves no log-odds by more than 1 is sure to descend (Bach 2010).
            if (reach := np.abs(self.lead(step)).max()) > 1:
                loss = self._loss(pull, strength)
                while reach > 1 and not self._loss(pull, strength + step) < loss:
                    step, reach = step / 2, reach / 2
            strength = strength + step
            if reach < tolerance:  # the next step would be of the order of its square
                return centred(strength)
        raise SolverError(f"The ratings did not converge in {MAX_STEPS} Newton steps.")

    def _loss(self, pull: Floats, strength: Floats) -> float:
        log_odds = self.lead(strength) + self.offset
        loss = self.matches.played * np.logaddexp(0, log_odds) - self.matches.score * log_odds
        return float(np.sum(loss + pull * self.lead(strength) ** 2 / 2))
