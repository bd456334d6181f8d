"""ResponseGraphUCB: play until it is known which way each edge of the response graph points.

Rowland et al., "Multiagent Evaluation under Incomplete Information" (2019).
"""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, Seed, as_count, as_floats, as_generator
from interplay.core.errors import InputError, counted
from interplay.core.executors import match_call, results
from interplay.core.interrupts import stoppable
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary, plain
from interplay.evaluation.edge_sampler import DEFAULT_CONFIDENCE, EdgeSampler, Layout, Plan, Sampler
from interplay.evaluation.intervals import Interval, checked_bounds
from interplay.evaluation.pair_sampler import PairSampler
from interplay.evaluation.policy import Policy, Settings, check_play
from interplay.evaluation.tally import Tally
from interplay.evaluation.uniform import Uniform
from interplay.games.normal_form import Game
from interplay.ranking.alpharank import AlphaRank, alpharank
from interplay.ranking.leaderboard import Leaderboard
from interplay.ranking.response_graph import ResponseGraph, response_graph

MAX_EDGES = 10_000_000
MAX_PLAYERS = 24
# Hoeffding's interval then settles a win rate of about 0.6 against 0.4.
MATCHES_PER_CELL = 1000


@dataclass(frozen=True, eq=False, repr=False)
class SampledLeaderboard(Leaderboard):
    """A `Leaderboard` that says which comparisons ResponseGraphUCB left open.

    Attributes:
        open_edges: Shape ``(k, 2)``: indices into `names` of the pairs whose winner is not known.
    """

    open_edges: Ints

    @property
    def caveats(self) -> tuple[str, ...]:
        """Plain sentences on what to be wary of."""
        pairs = counted(math.comb(len(self.names), 2), "pair")
        note = f"The winner is still open in {len(self.open_edges):,} of {pairs}."
        return (*super().caveats, *[note] * bool(len(self.open_edges)))

    def to_dict(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """As for `Leaderboard`, with the open edges by name."""
        named = np.array(self.names)[self.open_edges]
        return super().to_dict(*args, **kwargs) | {"open_edges": plain(named)}


class ResponseGraphUCB(Policy):
    """The method ``"rg-ucb"`` of `evaluate`. Its options are those of `response_graph_ucb`."""

    honours = frozenset({"confidence"})

    def __init__(
        self,
        settings: Settings,
        *,
        sampler: Sampler = "count-weighted",
        interval: Interval = "hoeffding",
    ) -> None:
        super().__init__(settings)
        self._plan = Plan(sampler, interval, settings.confidence or DEFAULT_CONFIDENCE)
        self._pairs: PairSampler | None = None
        self._round_robin = Uniform(settings)

    def choose(self, tally: Tally, count: int) -> Ints:
        """Matches on open edges. One exact result settles an edge, or shows a tie."""
        if not self.settings.noisy:
            return self._round_robin.choose(tally, count)
        return self._sampler(tally).choose(tally, count)

    def default_budget(self, size: int) -> int:
        """A bound is needed, since a tie never settles."""
        return math.comb(size, 2) * (MATCHES_PER_CELL if self.settings.noisy else 1)

    def leaderboard(self, tally: Tally) -> SampledLeaderboard:
        """The ranking so far, with the edges that are still open."""
        board = super().leaderboard(tally)
        shared = {each.name: getattr(board, each.name) for each in fields(board)}
        if self.settings.noisy:
            return SampledLeaderboard(**shared, open_edges=self._sampler(tally).open_pairs(tally))
        played, score = tally.both_ways()
        return SampledLeaderboard(**shared, open_edges=np.argwhere(np.triu(2 * score == played, 1)))

    def _sampler(self, tally: Tally) -> PairSampler:
        if self._pairs is None or self._pairs.size != tally.size:
            pairs = np.column_stack(np.triu_indices(tally.size, 1))
            self._pairs = PairSampler(tally, pairs, self._plan, self.settings.rng)
        return self._pairs


@dataclass(frozen=True, eq=False, repr=False)
class SampledGraph(Result):
    """What `response_graph_ucb` found.

    Attributes:
        game: The mean payoffs.
        graph: Their response graph. With probability `confidence`, every edge of it that is not
            among `open_edges` points the right way.
        open_edges: Shape ``(k, 2)``: pairs of profiles, numbered as in `graph`, still unsettled.
        alpharank: α-rank of the mean payoffs.
        played: The matches of each profile, shaped like the space of profiles.
        matches: Their sum.
        confidence: As given.
    """

    game: Game
    graph: ResponseGraph
    open_edges: Ints
    alpharank: AlphaRank
    played: Ints
    matches: int
    confidence: float

    def _summary(self) -> Summary:
        edges = self.played.size * sum(size - 1 for size in self.played.shape) // 2
        title = (
            f"Response graph from {counted(self.matches, 'match', 'matches')}: "
            f"{len(self.open_edges):,} of {counted(edges, 'edge')} open at {self.confidence:.4g}"
            " confidence"
        )
        names, mass = self.graph.names, self.alpharank.mass
        rows = ([names[i], mass.flat[i], self.played.flat[i]] for i in self.alpharank.order)
        return Summary(title, ["profile", "α-rank", "matches"], rows)


def response_graph_ucb(
    play: Callable[..., ArrayLike],
    shape: Sequence[int | Sequence[object]],
    *,
    budget: int | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    sampler: Sampler = "count-weighted",
    interval: Interval = "hoeffding",
    bounds: tuple[float, float] = (0, 1),
    alpha: float = 100,
    population: int = 50,
    seed: Seed = 0,
    executor: Executor | Any = None,
    progress: Progress = False,
) -> SampledGraph:
    """Find the response graph of a noisy game of any number of players, and its α-rank.

    Every profile is played once, and then those on open edges. An edge is settled when the
    mover's confidence intervals at its two ends are disjoint.

    Args:
        play: Takes an action of each player as arguments, and returns a payoff for each.
        shape: For each player, the number of actions or a list of them.
        budget: The most calls of `play`; by default 1,000 for each profile. A tie never settles.
        confidence: The probability, 1 - δ, that all settled edges are right.
        sampler: ``"count-weighted"`` plays the least played profile on an open edge; ``"uniform"``
            a random end of a random one; ``"uniform-exhaustive"`` finishes one edge at a time;
            ``"valence-weighted"`` draws a profile by the square of its number of open edges.
        interval: ``"hoeffding"``, or ``"clopper-pearson"``, which is narrower for wins and losses.
        bounds: The least and the greatest payoff that one match can give.
        alpha, population: As for `alpharank`.
        seed: For the sampler.
        executor: A `concurrent.futures.Executor` or a Dask client, to play several at once.
        progress: True for a bar, or a function of ``(done, total)``.
    """
    check_play(play)
    plan, (least, most) = Plan(sampler, interval, confidence), checked_bounds(bounds)
    actions = _checked_actions(shape)
    sizes = tuple(map(len, actions))
    profiles = math.prod(sizes)
    budget = as_count(profiles * MATCHES_PER_CELL if budget is None else budget, "budget")
    if budget < profiles:
        raise InputError(f"The budget must cover each of the {profiles:,} profiles once.")
    # Refuse bad settings and repeated names now, and not after the matches.
    Settings(alpha=alpha, population=population)
    Game(np.zeros((len(sizes), *sizes)), actions)
    count, total, squares = np.zeros((3, profiles, len(sizes)))
    cells, rng = np.arange(profiles), as_generator(seed)
    edges = stoppable(
        lambda: EdgeSampler(Layout.of_profiles(sizes), plan, np.zeros(profiles), rng),
        profiles * sum(sizes),
    )
    actions_at, handed_out = list(itertools.product(*actions)), 0

    def next_match() -> tuple[int, partial[Any]] | None:
        nonlocal handed_out
        if handed_out >= budget or (cell := edges.choose()) is None:
            return None
        handed_out += 1
        return cell, match_call(play, *actions_at[cell])

    with track(progress, "Playing") as report, closing(results(next_match, executor)) as played:
        for done, (cell, returned) in enumerate(played, 1):
            score = _scores(returned, actions_at[cell], least, most)
            row = slice(cell, cell + 1)
            own_count, own_total, own_squares = count[row], total[row], squares[row]
            own_count += 1.0
            own_total += score
            own_squares += score * score
            edges.update(cells[row], own_count, own_total, own_squares)
            report(done, budget)
    game = Game((least + (most - least) * total / count).T.reshape(-1, *sizes), actions)
    return SampledGraph(
        game=game,
        graph=response_graph(game),
        open_edges=edges.layout.nodes[edges.direction == 0],
        alpharank=alpharank(game, alpha, population),
        played=count[:, 0].astype(np.int64).reshape(sizes),
        matches=int(count[:, 0].sum()),
        confidence=confidence,
    )


def _checked_actions(shape: Sequence[Any]) -> list[Sequence[object]]:
    if not isinstance(shape, Collection) or any(isinstance(own, str) for own in shape):
        raise InputError("shape needs a number of actions, or a list of them, for each player.")
    check_limit(len(shape), MAX_PLAYERS, "players")
    what = "A number of actions"
    actions = [_listed(own if np.iterable(own) else range(as_count(own, what))) for own in shape]
    edges = math.prod(map(len, actions)) * sum(len(own) - 1 for own in actions) // 2
    if edges == 0:
        raise InputError("Every player needs an action, and at least one needs a choice of two.")
    check_limit(edges, MAX_EDGES, "edges", "If all players draw on the same agents, use evaluate.")
    return actions


def _listed(actions: Iterable[object]) -> Sequence[object]:
    """More than this many would be past `MAX_EDGES` on their own, so the rest go unread."""
    most = 2 * math.isqrt(MAX_EDGES)
    return actions if isinstance(actions, range) else list(itertools.islice(actions, most))


def _scores(returned: ArrayLike, profile: tuple[object, ...], least: float, most: float) -> Floats:
    """The payoffs of one match, mapped into [0, 1]."""
    payoffs = as_floats(returned, "What play returns")
    if payoffs.shape != (len(profile),) or not all(least <= u <= most for u in payoffs.tolist()):
        raise InputError(
            f"play{profile} returned {returned!r}. It must return {len(profile)} payoffs, "
            f"one for each player, from {least:g} to {most:g}. Set bounds= for another range."
        )
    return (payoffs - least) / (most - least)
