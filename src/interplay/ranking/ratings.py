"""Bradley-Terry ratings on the Elo scale, with their uncertainty."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError, name_some
from interplay.core.interrupts import stoppable
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Result, Summary
from interplay.ranking.bradley_terry import Fit, League
from interplay.ranking.components import components
from interplay.ranking.fitted_prior import fit_with_best_spread
from interplay.ranking.matches import Matches, require_matches
from interplay.ranking.matchmaking import joined, loosened
from interplay.ranking.names import index_of

ELO_PER_LOGIT = 400 / np.log(10)
MEAN_RATING = 1000.0
Z_95 = 1.959963984540054
# A table without counts cannot show that a win is certain, which would take an infinite rating.
SUREST_RATE = 0.999

type Prior = Literal["auto"] | float | None
type Anchor = str | tuple[str, float] | None


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, repr=False)
class Ratings(Result):
    """Ratings and their uncertainty. Every array is in the order of `names`.

    Attributes:
        rating: A lead of d points wins with probability ``1 / (1 + 10^(-d/400))``.
        low, high: The 95% interval, relative to the group's mean or to the anchor. NaN where
            the source has no counts, and for an agent who met nobody.
        group: Agents in different groups never met, and their ratings cannot be compared.
        best_rank, worst_rank: The places that the agent may hold within its group, given those
            who are above or below it with 95% confidence.
        advantage: What moving first is worth in rating points, if it was asked for.
        prior: For each group, the standard deviation of its prior in rating points.
        fits: For each group, the posterior in natural-log units.
    """

    names: tuple[str, ...]
    rating: Floats
    low: Floats
    high: Floats
    group: Ints
    best_rank: Ints
    worst_rank: Ints
    advantage: Estimate | None
    prior: Floats
    fits: tuple[Fit, ...] = field(repr=False)

    def superiority(self, agent: str, rival: str) -> float:
        """The probability that `agent` truly has the higher rating.

        NaN if they are in different groups, or if the source has no counts.
        """
        i, j = index_of(self.names, agent), index_of(self.names, rival)
        if self.group[i] != self.group[j] or np.isnan(self.low[i]):
            return np.nan
        row, column = np.searchsorted(np.flatnonzero(self.group == self.group[i]), [i, j])
        return float(ndtr(self.fits[self.group[i]].leads_in_errors(slice(row, row + 1)))[0, column])

    def superiority_table(self) -> Floats:
        """`superiority` of each row over each column, shape ``(agents, agents)``."""
        table = np.empty((len(self.names),) * 2)
        for group, fit in enumerate(self.fits):
            agents = np.flatnonzero(self.group == group)
            for rows in _blocks(len(agents)):
                table[agents[rows]] = np.nan
                if not np.isnan(self.low[agents[0]]):
                    table[np.ix_(agents[rows], agents)] = ndtr(fit.leads_in_errors(rows))
        return table

    def win_probability(self, agent: str, rival: str) -> float:
        """The score that the ratings expect of `agent`, on neutral ground; NaN across groups."""
        i, j = index_of(self.names, agent), index_of(self.names, rival)
        lead = (self.rating[i] - self.rating[j]) / ELO_PER_LOGIT
        return float(expit(lead)) if self.group[i] == self.group[j] else np.nan

    def _summary(self) -> Summary:
        rows = (
            (
                self.names[i],
                *np.round([self.rating[i], self.low[i], self.high[i]], 1),
                self.group[i],
            )
            for i in np.lexsort((-self.rating, self.group))
        )
        return Summary("Ratings", ["agent", "rating", "low", "high", "group"], rows)


def ratings(
    matches: Matches,
    prior: Prior = "auto",
    *,
    advantage: bool = False,
    anchor: Anchor = None,
    progress: Progress = False,
) -> Ratings:
    """Fit Bradley-Terry ratings. A draw is half a win, and each group averages 1000.

    Args:
        matches: The results, from `read_matches` for instance.
        prior: ``"auto"`` fits a normal prior to each group, so that every rating is finite. A
            number is the prior's standard deviation in rating points. None is plain maximum
            likelihood.
        advantage: Also fit what moving first, or playing at home, is worth.
        anchor: An agent to hold at 1000, or ``(agent, rating)``. Its group's intervals are then
            for the difference from it.
        progress: True for a bar, or a function of ``(done, total)``.

    Raises:
        InputError: `prior` is None and some agents have no finite rating.
    """
    require_matches(matches)
    spread = _prior_spread(prior)
    anchored, anchor_rating = _anchor(anchor, matches.names)
    if advantage and not matches.sided.any():
        raise InputError("No first-move advantage can be fitted: the source has no sides.")
    with track(progress, "Rating") as report:
        work = partial(_rated, matches, spread, advantage, anchored, anchor_rating, report)
        return stoppable(work, len(matches.names) ** 2)


def _rated(
    matches: Matches,
    spread: float | None,
    advantage: bool,
    anchored: int,
    anchor_rating: float,
    report: Report,
) -> Ratings:
    if spread == np.inf:
        _require_finite_optimum(matches)
    elif spread is None and not matches.has_counts:
        rates = np.clip(matches.score, 1 - SUREST_RATE, SUREST_RATE)
        matches, spread = replace(matches, score=rates, squares=rates), np.inf
    members, parts = zip(*matches.split(), strict=True)
    steps = itertools.count(1)
    leagues = [League(part, tick=lambda: report(next(steps), None)) for part in parts]
    fits, first_move = _fit_all(leagues, [spread] * len(leagues), advantage)
    if spread is None:
        wide = [loosened(league, fit) for league, fit in zip(leagues, fits, strict=True)]
        if any(wide):
            narrow = [fit.strength for fit in fits]
            del fits  # their covariances make room for the next
            leagues = [plan[0] if plan else one for plan, one in zip(wide, leagues, strict=True)]
            spreads = [plan[1] if plan else None for plan in wide]
            fits, first_move = _fit_all(leagues, spreads, advantage)
            fits = [
                joined(leagues[k], fit, narrow[k]) if wide[k] else fit for k, fit in enumerate(fits)
            ]
    report(last := next(steps), last)

    size = len(matches.names)
    rating, margin = np.empty(size), np.full(size, np.nan)
    best, worst = np.empty(size, np.int64), np.empty(size, np.int64)
    for agents, fit in zip(members, fits, strict=True):
        strength, error, level = fit.strength, fit.errors(), MEAN_RATING
        for row in np.flatnonzero(agents == anchored):
            strength, level = strength - strength[row], anchor_rating
            error = fit.errors(int(row))
            error[row] = 0.0
        rating[agents] = level + ELO_PER_LOGIT * strength
        if matches.has_counts and len(agents) > 1:
            margin[agents] = Z_95 * ELO_PER_LOGIT * error
        best[agents], worst[agents] = _rank_ranges(fit, matches.has_counts)
    priors = ELO_PER_LOGIT * np.array([fit.spread for fit in fits])
    low, high = rating - margin, rating + margin
    return Ratings(
        matches.names, rating, low, high, matches.group, best, worst, first_move, priors, (*fits,)
    )


def _fit(league: League, spread: float | None, earlier: Fit | None = None) -> Fit:
    if league.size == 1:
        zero = np.zeros(1)
        return Fit(zero, zero, np.zeros((1, 1)), np.ones(1), zero, 1.0, np.nan, np.empty((0, 1)))
    if spread is None:
        return fit_with_best_spread(league, earlier)
    return league.fit(spread, earlier.strength if earlier else None)


def _fit_all(
    leagues: Sequence[League], spreads: Sequence[float | None], with_advantage: bool
) -> tuple[list[Fit], Estimate | None]:
    """Fit each group. An advantage is shared by all, and is set on the leagues.

    It is found by Newton's method, with the ratings profiled out. Unless the fit is plain maximum
    likelihood, it has the prior N(0, 1) in log-odds.
    """
    if not with_advantage:
        return list(map(_fit, leagues, spreads, strict=True)), None
    precision = 0.0 if np.inf in spreads else 1.0
    advantage, fits = 0.0, list[Fit]()
    for _ in range(50):
        for league in leagues:
            league.offset = np.where(league.matches.sided, advantage, 0.0)
        fits = [_fit(one, spreads[k], fits[k] if fits else None) for k, one in enumerate(leagues)]
        slope, curvature, information = -precision * advantage, precision, precision
        confounded = []
        for league, fit in zip(leagues, fits, strict=True):
            _, surplus, weight = league.moments(fit.strength)
            weight *= league.matches.sided / fit.dispersion
            coupling = league.credit(weight)
            confounded.append(fit.covariance @ coupling)
            own_information = float(weight.sum() - coupling @ confounded[-1])
            information += own_information
            # Dispersion sets the error alone; the optimum is that of the plain likelihood.
            curvature += own_information * fit.dispersion
            slope += surplus[league.matches.sided].sum()
        if curvature < 1e-7:
            break
        step = slope / curvature
        if abs(step) < 1e-10:
            fits = [
                fit.with_drift(shift / np.sqrt(information))
                for fit, shift in zip(fits, confounded, strict=True)
            ]
            value, margin = advantage * ELO_PER_LOGIT, Z_95 * ELO_PER_LOGIT / np.sqrt(information)
            return fits, Estimate(float(value), float(value - margin), float(value + margin))
        advantage += np.clip(step, -1.0, 1.0)
    raise InputError(
        "These results give no finite first-move advantage: one side always wins, or the agents "
        "never change sides. Keep the default prior, or leave the advantage out."
    )


def _rank_ranges(fit: Fit, has_counts: bool) -> tuple[Ints, Ints]:
    size = len(fit.strength)
    if not has_counts:  # only equal ratings share places
        ordered = np.sort(fit.strength)
        return (
            size + 1 - np.searchsorted(ordered, fit.strength + 1e-9),
            size - np.searchsorted(ordered, fit.strength - 1e-9),
        )
    above, below = np.empty(size, np.int64), np.empty(size, np.int64)
    for rows in _blocks(size):
        leads = fit.leads_in_errors(rows)
        above[rows], below[rows] = (leads < -Z_95).sum(axis=1), (leads > Z_95).sum(axis=1)
    return 1 + above, size - below


def _blocks(size: int) -> list[slice]:
    """Runs of rows that stay in cache."""
    return [slice(start, start + 64) for start in range(0, size, 64)]


def _prior_spread(prior: Prior) -> float | None:
    """σ in natural-log units: infinite for no prior, and None when it is to be fitted."""
    if prior is None:
        return np.inf
    if isinstance(prior, str) and prior == "auto":
        return None
    if isinstance(prior, str | bool) or not (isinstance(prior, Real) and 0 < prior < np.inf):
        raise InputError(f'prior must be "auto", None or a positive number, not {prior!r}.')
    return float(prior / ELO_PER_LOGIT)


def _anchor(anchor: Anchor, names: tuple[str, ...]) -> tuple[int, float]:
    """The anchored agent's index, or -1, and its rating."""
    if anchor is None:
        return -1, MEAN_RATING
    name, rating = (
        anchor if isinstance(anchor, tuple) and len(anchor) == 2 else (anchor, MEAN_RATING)
    )
    if not (isinstance(rating, Real) and np.isfinite(rating)):
        raise InputError(f"The anchor's rating must be finite, not {rating!r}.")
    return index_of(names, name), float(rating)


def _require_finite_optimum(matches: Matches) -> None:
    """The likelihood has a maximum iff "scored against" links a group strongly (Ford 1957)."""
    won, lost = matches.score > 0, matches.score < matches.played
    scorer = np.concatenate([matches.first[won], matches.second[lost]])
    victim = np.concatenate([matches.second[won], matches.first[lost]])
    circle = components(scorer, victim, len(matches.names), strong=True)
    crossing = circle[scorer] != circle[victim]
    if not crossing.any():
        return
    has_won = np.isin(circle, circle[scorer[crossing]])
    has_lost = np.isin(circle, circle[victim[crossing]])
    names = np.array(matches.names, dtype=object)
    raise InputError(
        "Without a prior, no finite ratings exist: "
        f"{name_some(names[has_won & ~has_lost], 8)} never dropped a point to the others, and "
        f"{name_some(names[has_lost & ~has_won], 8)} never took one from the others. "
        "Keep the default prior, which rates everyone."
    )
