"""Whether one scale describes the results: shares, a test, and the strongest cycles."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc

from interplay.core.arrays import Floats, Ints, as_count, sum_by
from interplay.core.errors import InputError
from interplay.core.interrupts import stoppable
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.ranking.bradley_terry import Fit, League
from interplay.ranking.cycle_search import Cycle, strongest_cycles
from interplay.ranking.matches import Matches, require_matches
from interplay.ranking.paths import path_moments
from interplay.ranking.ratings import ELO_PER_LOGIT, Ratings, ratings

# The statistic on loops needs this many agents for its cumulants to hold, and adds no power once
# pairs meet this often.
LEAST_AGENTS_FOR_LOOPS = 10
MOST_MEETINGS_FOR_LOOPS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Cycles(Result):
    """How far results depart from one scale.

    Attributes:
        transitive_share, cyclic_share: How the variance of win rates between pairs divides into
            what the ratings explain and what they cannot, with sampling noise taken out. They
            sum to 1, and are NaN if no pair met twice or all are even.
        p_value: The chance of results this far from the ratings if one scale did describe them.
            NaN without counts, or if the pairs that met form no loop.
        strongest: Cycles of agents who each beat the next, best supported first.
    """

    transitive_share: float
    cyclic_share: float
    p_value: float
    strongest: tuple[Cycle, ...]

    def _summary(self) -> Summary:
        title = f"Cycles: cyclic share {self.cyclic_share:.3g}, p = {self.p_value:.3g}"
        rows = ((str(cycle), min(cycle.win_rates)) for cycle in self.strongest)
        return Summary(title, ["cycle", "weakest win rate"], rows)


class _Residuals(NamedTuple):
    """For each unordered pair of one group, what the ratings leave unexplained."""

    first: Ints
    second: Ints
    played: Floats
    surplus: Floats  # Σ (score - p)
    squares: Floats  # Σ (score - p)²
    variance: Floats  # of `surplus` at the true ratings
    leverage: Floats  # the share of that variance which the fit absorbs
    explained: Floats  # (p - ½)² on neutral ground
    noise: (
        float  # the share of `variance` that the scores bear out, which is less if nearly all draw
    )


def cycles(
    matches: Matches, fitted: Ratings | None = None, *, most: int = 5, progress: Progress = False
) -> Cycles:
    """Test the results against one scale, and name up to `most` cycles.

    Under Bradley-Terry ratings the residuals ``score - p`` of different matches are unrelated.
    Two statistics look for agreement among them: between repeated meetings of a pair, and around
    loops of four agents, which needs no pair to meet twice. Each is referred to a gamma law with
    its first three cumulants, and Šidák's rule joins the two. Matches must be independent.

    Args:
        matches: The results.
        fitted: Their ratings, to save fitting them again or to allow for a first-move advantage.
        progress: True for a bar, or a function of ``(done, total)``.
    """
    require_matches(matches)
    most = as_count(most, "The number of cycles", least=0)
    if fitted is not None and not isinstance(fitted, Ratings):
        raise InputError(f"fitted must be the result of ratings, not {type(fitted).__name__}.")
    if fitted and (fitted.names != matches.names or (fitted.group != matches.group).any()):
        raise InputError("The ratings were fitted to other agents than those of the matches.")
    with track(progress, "Cycles") as report:
        rated = fitted or ratings(matches)
        report(1, 3)
        share, p_value = stoppable(
            lambda: _share_and_p_value(matches, rated), len(matches.names) ** 2
        )
        report(2, 3)
        strongest = stoppable(lambda: strongest_cycles(matches, most), len(matches.first))
        report(3, 3)
    return Cycles(1 - share, share, p_value, strongest)


def _share_and_p_value(matches: Matches, fitted: Ratings) -> tuple[float, float]:
    advantage = fitted.advantage.value / ELO_PER_LOGIT if fitted.advantage else 0.0
    repeats, loops, variances = np.zeros(4), np.zeros(4), np.zeros(2)
    misfit = False
    for (agents, part), fit in zip(matches.split(), fitted.fits, strict=True):
        if len(agents) == 1:
            continue
        left = _residuals(League(part, advantage), fit)
        has_loop = len(left.played) >= len(agents)  # ratings can match any tree exactly
        if not matches.has_counts:
            variances += np.sum(left.explained), has_loop * np.sum(left.surplus**2)
            continue
        excess = has_loop * _repeat_agreement(left)
        variances += np.sum((left.played - 1) * left.explained), np.sum(excess / left.played)
        if has_loop:
            misfit |= bool(left.squares.max() > 1e-12)
            repeats += _repeat_statistic(left, excess)
            if (
                len(agents) >= LEAST_AGENTS_FOR_LOOPS
                and left.played.mean() < MOST_MEETINGS_FOR_LOOPS
            ):
                loops += _loop_statistic(left, len(agents), fit.spread)
    explained, unexplained = np.maximum(variances, 0.0)
    share = float(unexplained / (explained + unexplained)) if variances.max() > 1e-20 else np.nan
    tails = [_upper_tail(*statistic) for statistic in (repeats, loops) if statistic[2] > 1e-3]
    p_value = np.nan
    if tails:  # 1 - (1 - p)^k for k of 1 or 2, written so that a tiny p survives
        p_value = tails[0] if len(tails) == 1 else min(tails) * (2 - min(tails))
    return share, 1.0 if tails and not misfit else p_value


def _residuals(league: League, fit: Fit) -> _Residuals:
    matches, pairs = league.matches, league.matches.pairs
    win, surplus, weight = league.moments(fit.mode)
    squares = matches.squares - 2 * win * matches.score + matches.played * win**2
    absorbed = weight / fit.dispersion * league.lead_variance(fit.covariance)
    lead = fit.mode[pairs.first] - fit.mode[pairs.second]
    signed = np.where(matches.first < matches.second, surplus, -surplus)
    surplus, squares, variance, leverage = (
        sum_by(matches.pair_index, column)
        for column in (signed, squares, weight * fit.dispersion, absorbed)
    )
    explained = (np.tanh(lead / 2) / 2) ** 2
    # The fit's dispersion leans toward decisive results, and has a floor.
    spread = max(weight.sum() - np.sum(matches.score - matches.squares), squares.sum(), 0.0)
    noise = min(spread / variance.sum(), 1.0)
    return _Residuals(
        *pairs[:3], surplus, squares, variance, np.minimum(leverage, 1 - 1e-12), explained, noise
    )


def _repeat_agreement(left: _Residuals) -> Floats:
    """Σ over distinct meetings of a pair of their residuals' product, less its null mean."""
    played, leverage = np.maximum(left.played, 1.0), left.leverage
    fitted_away = left.noise * left.variance * leverage * (played - 1) / (played - leverage)
    agreement: Floats = (played > 1) * (left.surplus**2 - left.squares + fitted_away)
    return agreement


def _repeat_statistic(left: _Residuals, agreement: Floats) -> Floats:
    """The statistic and its three cumulants. A pair with little information gets little weight."""
    size = left.variance / (left.variance + 1)
    repeated, free = np.maximum(1 - 1 / left.played, 0.0), 1 - left.leverage
    second = 2 * np.sum(size**2 * repeated * free)
    # No quadratic form is more skewed than one χ². Past that bound, which is reached where the fit
    # leaves the repeated pairs almost no freedom, the gamma law would find any value surprising.
    third = min(8 * np.sum(size**3 * repeated**2 * free), np.sqrt(8 * second**3))
    return np.array([np.sum(agreement / (left.variance + 1)), 0.0, second, third])


def _loop_statistic(left: _Residuals, agents: int, spread: float) -> Floats:
    """Σ over loops a-b-c-d-a of the product of four scaled residuals, and its three cumulants.

    With ``paths = X X'``, a loop is two different two-step paths between the same ends. The mean
    is not zero, because fitting b's rating correlates the residuals of a-b and b-c.
    """
    scale = 1 / np.sqrt(left.variance + 1)
    ends = np.concatenate([left.second, left.first])
    reach = np.sqrt(1 / (np.bincount(ends, np.tile(left.variance, 2)) + spread**-2))
    residual, pull = left.surplus * scale, left.variance * scale
    noise = residual**2  # the variance given the residuals' sizes
    outward = np.array([residual, pull * reach[left.second], noise])
    backward = np.array([-residual, pull * reach[left.first], noise])
    moments = path_moments(agents, left.first, left.second, outward, backward)
    retraced = [
        np.sum(np.bincount(ends, squares) ** 2) - squares @ squares
        for squares in np.hstack([outward, backward]) ** 2
    ]
    observed, fitted, second = (moments[:, 0] - retraced) / 8
    paths_squared, paths_cubed = moments[2]
    # Skewness comes from three different paths between the same ends.
    different = 8 * second / max(paths_squared, 1e-300)
    third = paths_cubed / 2 * different * max(2 * different - 1, 0.1)
    return np.array([observed, 2 * fitted, second, third])


def _upper_tail(observed: float, mean: float, variance: float, third: float) -> float:
    """P(statistic ≥ observed) under the shifted gamma law with these cumulants."""
    scale = third / (2 * variance)
    shape = variance / scale**2
    return float(gammaincc(shape, max(shape + (observed - mean) / scale, 0.0)))
