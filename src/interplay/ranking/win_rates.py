"""A full table of win rates for one group, from the pairs that met. See `model.factors`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.ranking.bradley_terry import League
from interplay.ranking.low_rank.graph import PairGraph
from interplay.ranking.matches import Matches, Pairs
from interplay.ranking.model.blend import blend
from interplay.ranking.model.factors import Evidence, Factors
from interplay.ranking.model.posterior import Posterior, strength_root
from interplay.ranking.model.selection import Search

# The search for a rank stops after this many multiplications, which take about half a minute.
MOST_WORK = 8e11
# Exact results with at most this many distinct sizes are taken to allow no others.
MOST_LEVELS = 50
# A prediction is surely one of them if within this share of their spacing, doubt included.
LEVEL_MARGIN = 0.25


class WinRateModel(NamedTuple):
    """The model that was chosen for a group, and how well it predicts.

    Attributes:
        link: ``"logit"`` or ``"linear"``; None where a complete, exact table needed no model.
        rank: Of the cyclic term; 0 for ratings alone.
        deviation: The standard deviation of an even pair's true win rate around the model's.
        error: The root mean square gap between a pair's mean score and what the model predicts
            with that pair held out. It includes the luck of the matches.
        ratings_error: The same for ratings alone.
        completion_share, completion_rank: The weight and the rank of a plain low-rank completion
            that was mixed in, which is done only for exact results. `error` is that of the mix.
    """

    link: str | None = None
    rank: int = 0
    deviation: float = np.nan
    error: float = np.nan
    ratings_error: float = np.nan
    completion_share: float = 0.0
    completion_rank: int = 0


@dataclass(frozen=True)
class WinRates:
    """A group's win rates.

    Attributes:
        edge: Each row's win rate against each column, less ½; exactly antisymmetric.
        evidence, factors: The results and the fit, which is None if nothing is left in doubt.
        unblended: If a completion was mixed in, the fit's own `edge`, and the factor by which the
            doubt about each entry has shrunk.
    """

    edge: Floats
    model: WinRateModel
    evidence: Evidence
    factors: Factors | None
    unblended: tuple[Floats, Floats] | None = None

    def draws(self, agents: Ints, count: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Tables of edges among `agents` that might be the true one."""
        assert self.factors is not None
        tables = Posterior(self.factors, self.evidence, agents).draws(count, rng, self._root)
        if self.unblended is None:
            return tables
        edge, own, shrink = (each[np.ix_(agents, agents)] for each in (self.edge, *self.unblended))
        return (np.clip(edge + shrink * (table - own), -0.5, 0.5) for table in tables)

    @cached_property
    def _root(self) -> Floats:
        assert self.factors is not None
        return strength_root(self.factors, self.evidence.graph)


def as_evidence(size: int, pairs: Pairs, exact: bool) -> Evidence:
    """The totals of sorted pairs, in the form that the model reads."""
    played = np.full_like(pairs.played, np.inf) if exact else pairs.played
    graph = PairGraph(size, pairs.first, pairs.second)
    return Evidence(graph, pairs.score / pairs.played, played, pairs.score - pairs.squares)


def fit_win_rates(matches: Matches, strength: Floats) -> WinRates:
    """Predict every pair's win rate. Results without counts are exact, and are kept as they are.

    Args:
        matches: One connected group.
        strength: Its ratings in log-odds, to start from and to fall back on.
    """
    size, pairs = len(matches.names), matches.pairs
    evidence = as_evidence(size, pairs, not matches.has_counts)
    if size == 1 or (evidence.exact and 2 * len(pairs.first) == size * (size - 1)):
        edge = np.zeros((size, size))
        edge[pairs.first, pairs.second] = evidence.rate - 0.5
        return WinRates(edge - edge.T, WinRateModel(), evidence, None)
    search = Search(evidence, MOST_WORK)
    best, plain = search.from_scratch(strength)
    fallback = None if best.planes or evidence.exact else strength
    edge, variance = Posterior(best, evidence, np.arange(size)).moments(fallback)
    model = WinRateModel(
        best.link,
        2 * best.planes,
        float(np.sqrt(best.deviation) / 2),
        search.error(best),
        search.error(plain),
    )
    if not evidence.exact:
        return WinRates(edge, model, evidence, best)
    if (mixed := blend(edge, evidence, model.error, model.ratings_error)) is None:
        settled = _round_to_levels(edge, variance, evidence).all()
        return WinRates(edge, model, evidence, None if settled else best)
    shrink = min(mixed.error / model.error, 1.0)
    model = model._replace(
        error=mixed.error, completion_share=mixed.share, completion_rank=mixed.rank
    )
    sure = _round_to_levels(mixed.edge, shrink**2 * variance, evidence)
    unblended = edge, np.where(sure, 0.0, shrink)
    return WinRates(mixed.edge, model, evidence, None if sure.all() else best, unblended)


def _round_to_levels(edge: Floats, variance: Floats, evidence: Evidence) -> Bools:
    """Where results take only a few values, give a prediction the one that it surely is.

    Ties then come out as ties, on which α-rank at large α and the Nash weights depend. Returns
    which entries were settled so.
    """
    sizes = np.abs(evidence.rate - 0.5)
    levels = sizes[np.unique(sizes.round(12), return_index=True)[1]]
    if not 1 < len(levels) <= min(MOST_LEVELS, len(sizes) / 10):
        return np.zeros(edge.shape, np.bool_)
    nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, np.abs(edge))]
    reach = np.abs(np.abs(edge) - nearest) + 3 * np.sqrt(variance)
    sure: Bools = reach < LEVEL_MARGIN * np.diff(levels).min()
    np.copyto(edge, np.sign(edge) * nearest, where=sure & (variance > 0))
    return sure


def canonical_order(matches: Matches, strength: Floats) -> Ints:
    """An order of the agents that goes by their results, and by name only among equals.

    Working in it makes random draws, too, independent of how a table or log was ordered.
    """
    return np.lexsort((np.array(matches.names), matches.per_agent()[0], strength.round(6)))


def on_neutral_ground(matches: Matches, strength: Floats, advantage: float, order: Ints) -> Matches:
    """The results with the agents in `order`, less what moving first was worth to them."""
    score = matches.score
    if advantage and matches.has_counts:
        sided, neutral = (League(matches, a).moments(strength)[0] for a in (advantage, 0.0))
        score = score - matches.played * (sided - neutral)
    place = np.argsort(order)
    names = [matches.names[agent] for agent in order]
    ends = place[matches.first], place[matches.second]
    squares = matches.squares + (score - matches.score)
    moved = Matches.from_totals(names, *ends, matches.played, score, squares)
    first, second, played, score, squares = moved.pairs
    kept = np.clip(score, 0, played)
    sided_out = np.zeros(len(first), np.bool_)
    totals = played, kept, squares + (kept - score)
    return Matches(moved.names, first, second, sided_out, *totals, matches.has_counts)
