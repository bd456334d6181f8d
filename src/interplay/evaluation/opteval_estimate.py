"""From the results of OptEval's matches to a full matrix of payoffs."""

from dataclasses import replace

import numpy as np

from interplay.core.arrays import Floats
from interplay.evaluation.tally import Tally
from interplay.ranking.completion.complete import (
    ROUNDING,
    Completion,
    Method,
    fit_completion,
    mirrors_add_up,
)

# Most games are constant-sum, and few entries can look like anything. So a general fit needs this
# many entries, and must cut the held-out error to this share.
LEAST_GENERAL_ENTRIES = 100
CLEARLY_BETTER = 0.7
TIE = 1e-7
SIGNIFICANT = 4.0  # standard deviations


def estimate(
    tally: Tally, rank: int | None, method: Method, noisy: bool, pair_sum: float | None
) -> Completion:
    """Complete the mean results, as an antisymmetric matrix unless they speak against it.

    Pairs that were played in both orders settle that. Without them, held-out entries decide between
    a general matrix and one whose mirrored entries add to `pair_sum`, unless that is None.
    """
    played = tally.played
    means = np.divide(tally.score, played, out=np.zeros(played.shape), where=played > 0)
    weight = played if noisy else np.sign(played)

    def fitted(antisymmetric: bool, centre: float | None = None) -> Completion:
        rng = np.random.default_rng(0)  # the same results always give the same ranking
        fit = fit_completion(means, weight, rank, method, antisymmetric, rng, centre=centre)
        return _denoised(fit, tally) if noisy else fit

    verdict = _noisy_mirrors_add_up(tally, means) if noisy else mirrors_add_up(means, played > 0)
    if verdict is not None:
        return fitted(verdict)
    if pair_sum is None and not (played * played.T).any():
        return fitted(False)
    mirrored = fitted(True, None if pair_sum is None else pair_sum / 2)
    if mirrored.exact or np.count_nonzero(played) < LEAST_GENERAL_ENTRIES:
        return mirrored
    general = fitted(False)
    better = general.exact or general.held_out_error < CLEARLY_BETTER * mirrored.held_out_error
    return general if better else mirrored


def leads(fit: Completion) -> Floats:
    """``(M - M') / 2``, with the ties restored that a fit's rounding would break at large α."""
    lead = fit.matrix / 2 - fit.matrix.T / 2
    rounded = (np.abs(lead) < TIE * np.abs(lead).max()) & ~(fit.observed & fit.observed.T)
    return np.where(rounded, 0.0, lead)


def _noisy_mirrors_add_up(tally: Tally, means: Floats) -> bool | None:
    """A χ² test that mirrored means add to one constant; None until most entries have a mirror."""
    both = np.triu(tally.played * tally.played.T > 0)
    if 4 * both.sum() < np.count_nonzero(tally.played) or tally.played.max() < 2:
        return None
    precision = 1 / (1 / tally.played[both] + 1 / tally.played.T[both])
    sums = (means + means.T)[both]
    scatter = np.mean(precision * (sums - np.average(sums, weights=precision)) ** 2)
    chance = _match_variance(tally) * (1 + SIGNIFICANT * np.sqrt(2 / len(sums)))
    return bool(scatter <= chance + ROUNDING**2)


def _denoised(fit: Completion, tally: Tally) -> Completion:
    """Move each observed mean towards the fit by as much as its noise warrants.

    What the fit misses beyond the noise is real, and a well-played entry keeps it. So the payoffs
    converge as matches are added even if the game is not of low rank.
    """
    played = tally.played + tally.played.T if fit.antisymmetric else tally.played
    seen = played > 0
    noise: Floats = _match_variance(tally) / played[seen]
    # The held-out error is weighted by matches, so its share of noise is too.
    unexplained = fit.held_out_error**2 - np.average(noise, weights=played[seen])
    trust = np.ones(len(noise))
    if np.isfinite(unexplained) and noise.any():
        trust = max(unexplained, 0) / (max(unexplained, 0) + noise)
    matrix = fit.low_rank.copy()
    matrix[seen] += trust * (fit.matrix - fit.low_rank)[seen]
    return replace(fit, matrix=matrix)


def _match_variance(tally: Tally) -> float:
    """The variance of one result about its entry's mean; that of all results if none repeats."""
    seen = tally.played > 0
    played, score, squares = tally.played[seen], tally.score[seen], tally.squares[seen]
    if repeats := np.sum(played - 1):
        return max(float(np.sum(squares - score**2 / played) / repeats), 0.0)
    return float(score.var())
