"""The default prior of ratings, whose spread σ is fitted to the results. See `bradley_terry`."""

import numpy as np
from scipy.special import expit

from interplay.core.arrays import Floats
from interplay.core.errors import SolverError
from interplay.ranking.bradley_terry import MAX_STEPS, TYPICAL_SPREAD, Fit, League

# Above this many agents, inverting the Hessian is the main cost, and is done as seldom as possible.
MANY_AGENTS = 300
LOG_SPREAD_RANGE = (-6.0, 4.0)
# Missing ln σ by this much moves a rating by about a hundredth of its error, or less.
CLOSE_SPREAD = 0.01
# Where single matches have this much leverage, as in a knockout, Laplace's slope stays positive at
# every σ. Across this range it gives way to the held-out slope, which is the cruder one elsewhere.
THIN_LEVERAGE = (0.35, 0.55)


def fit_with_best_spread(league: League, earlier: Fit | None = None) -> Fit:
    """The posterior for the σ under which the results are likeliest (empirical Bayes).

    The slope of the log evidence in ln σ is brought to zero by a scoring step and then by
    secants kept inside a bracket, until what is left is small beside σ's own uncertainty.
    """
    low, high = LOG_SPREAD_RANGE
    log_spread, start, last = 0.0, None, None
    if earlier:
        log_spread, start = np.log(earlier.spread), earlier.strength
    elif league.size > MANY_AGENTS:
        log_spread, start = _rough_spread(league)
    for _ in range(MAX_STEPS):
        fit = league.fit(float(np.exp(log_spread)), start)
        slope, information, sensitivity = _evidence_slope(league, fit)
        low, high = (log_spread, high) if slope > 0 else (low, log_spread)
        near = league.size > MANY_AGENTS and abs(slope) < CLOSE_SPREAD * information
        if near or abs(slope) < 0.05 * np.sqrt(information) or high - low < 1e-3:
            return fit.with_drift(sensitivity / np.sqrt(information))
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


def _rough_spread(league: League) -> tuple[float, Floats]:
    """A start for ln σ and θ, with each agent's error taken from its own matches alone."""
    spread, strength = 1.0, np.zeros(league.size)
    for _ in range(3):
        dispersion = league.dispersion(strength)
        pull = league.pull(dispersion, spread)
        strength = league.mode(pull, strength, tolerance=0.1)
        stiffness = league.credit(league.moments(strength)[2] + pull, 1.0)
        determined = league.size - np.sum(league.credit(pull, 1.0) / stiffness)
        spread = float(np.sqrt((league.bond @ league.lead(strength) ** 2 + 1) / (determined + 1)))
    return float(np.clip(np.log(spread), *LOG_SPREAD_RANGE)), strength


def _evidence_slope(league: League, fit: Fit) -> tuple[float, float, Floats]:
    """In ln σ: the slope of the log evidence, its Fisher information, and θ's derivative.

    The slope is ``Σ ω E(θi - θj)² / σ² - (agents - 1)`` plus that of the hyperprior. A pairing's
    leverage is its share of ``agents - 1``, and is 1 if nothing else links its two sides.
    """
    matches, precision = league.matches, league.pull(1.0, fit.spread)
    variance = league.lead_variance(fit.covariance)
    widened = variance * (fit.widening[matches.first] ** 2 + fit.widening[matches.second] ** 2) / 2
    win, _, weight = league.moments(fit.strength)
    determined = weight * variance / fit.dispersion
    leverage, free = determined + precision * variance, league.size - 1
    slope = precision @ (league.lead(fit.strength + fit.skew) ** 2 + widened) - free
    per_match = leverage / np.maximum(matches.played, 1)
    if thin := np.interp(leverage @ per_match / free, THIN_LEVERAGE, (0, 1)):
        slope += thin * (_held_out_slope(league, fit, win, variance) - slope)
    slope -= np.log(fit.spread / TYPICAL_SPREAD)
    # A match that alone links two sides is even odds at any σ, and so says nothing of it.
    telling = np.clip(5 * (1 - per_match), 0, 1)
    information = 2 * float(telling @ determined) ** 2 / max(float(telling @ leverage), 1) + 1
    force = league.credit(precision * league.lead(fit.strength))
    return float(slope), information, 2 * np.einsum("ij,j", fit.covariance, force)


def _held_out_slope(league: League, fit: Fit, win: Floats, variance: Floats) -> float:
    """The slope from how well each match is foretold by all the others (Seeger 2005).

    Without it, a match's lead is N(m, v), and its chance is about ``expit(κ m)`` with
    ``κ = 1 / √(1 + π v / 8)``. Scaling every θ changes ``κ m`` at the rate ``κ³ m``.
    """
    played, score = league.matches.played, league.matches.score
    one, lead = np.minimum(played / fit.dispersion, 1), league.lead(fit.strength)
    variance = variance / (1 - one * win * (1 - win) * variance)
    flattening, slope = 1 / np.sqrt(1 + np.pi * variance / 8), 0.0
    for outcome, count in ((1, score), (0, played - score)):
        mean = lead - variance * one * (outcome - win)
        surprise = outcome - expit(flattening * (mean + league.offset))
        slope += float(count @ (flattening**3 * mean * surprise))
    return slope / fit.dispersion
