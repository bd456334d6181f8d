"""One call from results to a leaderboard: ratings, α-rank and Nash averaging side by side."""

from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Literal

import numpy as np

from interplay.core.arrays import Floats, Ints, Seed, as_count, as_generator
from interplay.core.errors import InputError
from interplay.core.interrupts import stoppable
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Summary, plain
from interplay.games.normal_form import Game
from interplay.ranking.alpharank import as_alpha, as_population
from interplay.ranking.caveats import caveats
from interplay.ranking.cycles import Cycles, cycles
from interplay.ranking.matches import Matches, as_matches
from interplay.ranking.names import index_of
from interplay.ranking.ratings import ELO_PER_LOGIT, Anchor, Prior, Ratings, ratings
from interplay.ranking.shares import Shares, shares
from interplay.ranking.win_rates import (
    WinRateModel,
    canonical_order,
    fit_win_rates,
    on_neutral_ground,
)

type Method = Literal["rating", "alpharank", "nash"]
INTERVALS = ("alpharank_mean", "alpharank_low", "alpharank_high", "nash_low", "nash_high")
# Groups this small often have the same results, and are then ranked only once.
TINY_GROUP = 4


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard(Ratings):
    """`Ratings`, with α-rank and Nash averaging of the win rates, all in the order of `names`.

    Each group is ranked apart: its α-rank masses sum to 1, and so do its Nash weights.

    Attributes:
        alpharank: The share of time that evolution spends on the agent.
        log_alpharank: Its natural logarithm, which still orders agents whose share underflows.
        nash: The agent's weight in the maximum-entropy equilibrium.
        nash_score: Its win rate against that equilibrium, less ½: 0 at best.
        alpharank_mean: The mass averaged over the win rates that the results allow. At large α it
            is close to the probability of being the agent who beats all others.
        alpharank_low, alpharank_high, nash_low, nash_high: 95% intervals. NaN for a complete table
            without counts, and where the shares are spread over too many agents to resample.
        alpha, population: The settings of α-rank.
        filled: The share of pairs within groups that never met, whose win rates are estimates.
        models: For each group, the model of its win rates and the error on held-out pairs.
        cycles: Whether one scale describes the results.
        matches: The results that were ranked.
        edges: For each group, the win rates that α-rank and Nash averaging saw, less ½.
    """

    alpharank: Floats
    log_alpharank: Floats
    nash: Floats
    nash_score: Floats
    alpharank_mean: Floats
    alpharank_low: Floats
    alpharank_high: Floats
    nash_low: Floats
    nash_high: Floats
    alpha: float
    population: int
    filled: float
    models: tuple[WinRateModel, ...]
    cycles: Cycles
    matches: Matches = field(repr=False)
    edges: tuple[Floats, ...] = field(repr=False)

    @property
    def caveats(self) -> tuple[str, ...]:
        """Plain sentences on what to be wary of."""
        return stoppable(lambda: caveats(self), len(self.matches.first))

    def game(self, group: int = 0) -> Game:
        """A group's empirical game: one population, whose payoffs are the filled win rates."""
        if group not in range(len(self.edges)):
            raise InputError(f"The groups are 0 to {len(self.edges) - 1}, not {group!r}.")
        names = [self.names[agent] for agent in np.flatnonzero(self.group == group)]
        rates = stoppable(lambda: 0.5 + self.edges[group], len(names) ** 2)
        return Game.symmetric(rates, names, title="Win rates")

    def win_rate(self, agent: str, rival: str) -> float:
        """The score expected of `agent`, allowing for cycles and the pair's own record.

        NaN across groups. `win_probability` goes by the ratings alone.
        """
        i, j = index_of(self.names, agent), index_of(self.names, rival)
        if self.group[i] != self.group[j]:
            return np.nan
        row, column = np.searchsorted(np.flatnonzero(self.group == self.group[i]), [i, j])
        return float(0.5 + self.edges[self.group[i]][row, column])

    def order(self, by: Method = "rating", top: int | None = None) -> Ints:
        """Indices into `names`, group by group and best first; at most `top` of each group."""
        merits = {
            "rating": [],
            "alpharank": [self.log_alpharank],
            "nash": [self.nash, self.nash_score],
        }
        if by not in merits:
            raise InputError(f"Order by one of {', '.join(merits)}, not {by!r}.")
        # Rounding lets ties fall through to the rating and then the name.
        keys = [-np.round(merit, 9) for merit in (*merits[by], self.rating)]
        order = np.lexsort((np.array(self.names), *keys[::-1], self.group))
        if top is None:
            return order
        return order[_places(self.group[order]) <= as_count(top, "top")]

    def rows(self, by: Method = "rating", top: int | None = None) -> list[dict[str, Any]]:
        """A record for each agent, sorted by `order`: ``pandas.DataFrame(board.rows())``."""
        order = self.order(by, top)
        played, score = self.matches.per_agent()
        columns = {"rank": _places(self.group[order]), "name": [self.names[i] for i in order]}
        for name in ("rating", "low", "high", "group", "best_rank", "worst_rank"):
            columns[name] = getattr(self, name)[order]
        counts = np.round(played[order]).astype(np.int64)
        columns["matches"] = counts if self.matches.has_counts else [None] * len(order)
        columns["win_rate"] = score[order] / np.where(played[order] > 0, played[order], np.nan)
        for name in ("alpharank", "log_alpharank", "nash", "nash_score", *INTERVALS):
            columns[name] = getattr(self, name)[order]
        return [
            dict(zip(columns, row, strict=True))
            for row in zip(*plain(columns).values(), strict=True)
        ]

    def to_dict(self, by: Method = "rating", top: int | None = None) -> dict[str, Any]:
        """What ``interplay rank --json`` prints, with the agents as `rows`."""
        shown = (
            "advantage",
            "prior",
            "alpha",
            "population",
            "filled",
            "models",
            "cycles",
            "caveats",
        )
        return {
            "matches": self.matches.total,
            "agents": self.rows(by, top),
            **{name: plain(getattr(self, name)) for name in shown},
            "source": list(self.matches.notes),
        }

    def _summary(self) -> Summary:
        header = ["agent", "rating", "low", "high", "group"]
        header += ["α-rank", "low", "high", "Nash", "low", "high"]
        points = np.round([self.rating, self.low, self.high], 1).T
        masses = self.alpharank, self.alpharank_low, self.alpharank_high
        held = np.round([*masses, self.nash, self.nash_low, self.nash_high], 4).T
        rows = ((self.names[i], *points[i], self.group[i], *held[i]) for i in self.order())
        return Summary("Leaderboard", header, rows, self.caveats)


def rank(
    source: Matches | Game,
    *,
    prior: Prior = "auto",
    advantage: bool = False,
    anchor: Anchor = None,
    alpha: float = 100,
    population: int = 50,
    seed: Seed = 0,
    progress: Progress = False,
) -> Leaderboard:
    """Rank agents by rating, α-rank and Nash averaging, and test whether one scale fits.

    Args:
        source: Match results, or a symmetric game whose actions are the agents. Its payoffs
            become win rates as in `Matches.from_payoffs`, so their units do not matter.
        prior, advantage, anchor: As for `ratings`.
        alpha, population: As for `alpharank`; α applies to win rates.
        seed: For the draws behind the intervals of α-rank and Nash weights, and nothing else.
        progress: True for a bar, or a function of ``(done, total)``.
    """
    rng, population = as_generator(seed), as_population(population)
    as_alpha(alpha)
    matches = as_matches(source)
    with track(progress, "Ranking") as report:
        rated = ratings(matches, prior, advantage=advantage, anchor=anchor)
        work = partial(_board, matches, rated, alpha, population, rng, report)
        return stoppable(work, len(matches.names) ** 2)


def _board(
    matches: Matches,
    rated: Ratings,
    alpha: float,
    population: int,
    rng: np.random.Generator,
    report: Report,
) -> Leaderboard:
    size = len(matches.names)
    report(1, 3)
    log_mass, weight, score, mean_mass = np.empty((4, size))
    low, high = np.empty((2, 2, size))
    first_move = rated.advantage.value / ELO_PER_LOGIT if rated.advantage else 0.0
    edges, models = [], []
    known: dict[object, tuple[Floats, WinRateModel, Shares]] = {}
    for group, (members, part) in enumerate(matches.split()):
        strength = rated.fits[group].strength
        order = canonical_order(part, strength)
        part = on_neutral_ground(part, strength, first_move, order)
        key = np.array(part.pairs).tobytes() if len(order) <= TINY_GROUP else group
        if key not in known:
            rates = fit_win_rates(part, strength[order])
            ranked = shares(rates, alpha, population, rng, len(order) / size)
            known[key] = rates.edge, rates.model, ranked
        edge, model, ranked = known[key]
        agents, place = members[order], np.argsort(order)
        for whole, own in zip((log_mass, weight, score, mean_mass, low, high), ranked, strict=True):
            whole[..., agents] = own
        edges.append(edge[np.ix_(place, place)])
        models.append(model)
    report(2, 3)
    departure = cycles(matches, rated)
    report(3, 3)
    sizes = np.bincount(rated.group)
    return Leaderboard(
        **{each.name: getattr(rated, each.name) for each in fields(rated)},
        alpharank=np.exp(log_mass),
        log_alpharank=log_mass,
        nash=weight,
        nash_score=score,
        alpharank_mean=mean_mass,
        alpharank_low=low[0],
        alpharank_high=high[0],
        nash_low=low[1],
        nash_high=high[1],
        alpha=alpha,
        population=population,
        filled=float(1 - 2 * len(matches.pairs.first) / np.sum(sizes * (sizes - 1))),
        models=tuple(models),
        cycles=departure,
        matches=matches,
        edges=tuple(edges),
    )


def _places(sorted_groups: Ints) -> Ints:
    """1, 2, 3, … within each run of equal groups."""
    return np.arange(1, len(sorted_groups) + 1) - np.searchsorted(sorted_groups, sorted_groups)
