"""The win-rate model: log-loss on held-out matches, and the coverage of the intervals it gives."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from benchmarks.harness import Row
from interplay.core.arrays import Floats
from interplay.io.example import example_league
from interplay.io.matches import read_matches
from interplay.ranking.leaderboard import rank
from interplay.ranking.matches import Matches
from interplay.ranking.ratings import ratings
from interplay.ranking.win_rates import fit_win_rates
from tests.leagues import share_coverage, simulate_league
from tests.support import DATA

FOLDS = 10
LEAGUES = 20


class LogLoss(NamedTuple):
    """That of ratings, the model's change to it with its standard error, and the time of a fit."""

    of_ratings: float
    change: float
    error: float
    seconds: float


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    logs = {
        path.name: read_matches(path)
        for path in sorted(DATA.glob("matches/*"))
        if "golden" not in path.name
    }
    logs["the example league"] = read_matches(example_league())
    for cyclic in (0.0, 1.0):
        logs[f"simulated, cycles {cyclic:g}"] = simulate_league(
            rng, 100, matches=5000, cyclic=cyclic
        )[0]
    for name, matches in logs.items():
        if matches.has_counts:
            plain, change, error, seconds = log_loss(matches, np.random.default_rng(0))
            check = f"log-loss {plain:.4f} with ratings; change {change:+.5f} ± {error:.5f}"
            yield Row(f"win rates, {name}", seconds, check=check)
    for agents, count, cyclic in ((10, 900, 0.0), (10, 900, 1.0), (40, 2000, 0.0), (40, 8000, 1.0)):
        for alpha in (2, 100):
            start = time.perf_counter()
            held = np.hstack(
                [share_coverage(rng, agents, count, cyclic, alpha) for _ in range(LEAGUES)]
            )
            mass, weight = np.nanmean(held, axis=1)
            yield Row(
                f"intervals, {agents} agents, {count:,} matches, cycles {cyclic:g}, α = {alpha}",
                (time.perf_counter() - start) / LEAGUES,
                check=f"contenders covered: α-rank {mass:.1%}, Nash {weight:.1%}",
            )
    matches = simulate_league(rng, 5000, matches=10**6, cyclic=0.5)[0]
    start = time.perf_counter()
    model = rank(matches).models[0]
    seconds = time.perf_counter() - start
    yield Row("rank, 5,000 agents, 10⁶ matches", seconds, check=f"rank {model.rank}, truly 2")


def log_loss(matches: Matches, rng: np.random.Generator) -> LogLoss:
    """Cross-validation over single matches, scored where both agents are in the largest group."""
    plain, full, counts, seconds = [], [], [], 0.0
    for train, test in _folds(matches, rng):
        (agents, part), strength = train.split()[0], ratings(train).fits[0].strength
        start = time.perf_counter()
        edge = fit_win_rates(part, strength).edge
        seconds += (time.perf_counter() - start) / FOLDS
        place = np.full(len(matches.names), -1)
        place[agents] = np.arange(len(agents))
        kept = (place[matches.first] >= 0) & (place[matches.second] >= 0)
        a, b = place[matches.first[kept]], place[matches.second[kept]]
        plain.append(_losses(expit(strength[a] - strength[b])))
        full.append(_losses(0.5 + edge[a, b]))
        counts.append(test[:, kept])
    weight, before, after = np.hstack(counts), np.hstack(plain), np.hstack(full)
    change = np.average(after - before, weights=weight)
    error = np.sqrt(np.average((after - before - change) ** 2, weights=weight) / weight.sum())
    return LogLoss(np.average(before, weights=weight), change, error, seconds)


def _losses(rate: Floats) -> Floats:
    """For a win, a draw and a loss."""
    win, loss = -np.log(rate), -np.log1p(-rate)
    return np.array([win, (win + loss) / 2, loss])


def _folds(matches: Matches, rng: np.random.Generator) -> Iterator[tuple[Matches, Floats]]:
    """The matches to fit, and the held-out wins, draws and losses of each pairing."""
    draws = np.round(4 * (matches.score - matches.squares))
    wins = np.round(matches.score - draws / 2)
    outcomes = np.array([wins, draws, matches.played - wins - draws])
    for test in np.moveaxis(rng.multinomial(outcomes.astype(int), [1 / FOLDS] * FOLDS), -1, 0):
        won, drawn, lost = outcomes - test
        totals = won + drawn + lost, won + drawn / 2, won + drawn / 4
        yield Matches.from_totals(matches.names, matches.first, matches.second, *totals), test
