"""Ratings with intervals, and how well the intervals and the test for cycles are calibrated."""

from collections.abc import Iterator

import numpy as np

import interplay as ip
from benchmarks.harness import Row, timed
from tests.leagues import coverage, simulate_league

LEAGUES = {
    "10 agents, 40 matches a pair": {"agents": 10, "per_pair": 40},
    "20 agents, 2 a pair, 30% draws": {"agents": 20, "per_pair": 2, "draws": 0.3},
    "20 agents, 1 a pair": {"agents": 20, "per_pair": 1},
    "100 agents, 1,000 matches": {"agents": 100, "matches": 1000},
    "100 agents, 200 matches": {"agents": 100, "matches": 200},
    "200 agents, 600 matches, spread 520": {"agents": 200, "matches": 600, "spread": 3},
    "ladder of 20, 1,000 matches": {"agents": 20, "matches": 1000, "band": 1, "spread": 3},
    "60 agents who meet near equals, 1,000 matches": {"agents": 60, "matches": 1000, "band": 10},
    "60 agents who meet neighbours, 600 matches": {"agents": 60, "matches": 600, "band": 3},
    "a ladder of 60, 600 matches": {"agents": 60, "matches": 600, "band": 1, "spread": 3},
    "matchmaking of 60, 1,500 matches": {
        "agents": 60,
        "matches": 1500,
        "window": 0.3,
        "spread": 1.5,
    },
    "matchmaking of 4, 40 matches": {"agents": 4, "matches": 40, "window": 0.3, "spread": 1.5},
    "matchmaking of 10, 100 matches": {"agents": 10, "matches": 100, "window": 0.3, "spread": 1.5},
    "the same, spread 430": {"agents": 10, "matches": 100, "window": 0.3, "spread": 2.5},
    "12 divisions, 1,500 matches": {"agents": 72, "matches": 1500, "division": 6, "spread": 1.5},
}
RUNS = 500


def run() -> Iterator[Row]:
    rng = np.random.default_rng(11)
    matches, truth = simulate_league(rng, 5000, matches=10**6)
    seconds, result = timed(lambda: ip.ratings(matches), warm=False)
    check = f"intervals cover {coverage(result, truth).mean():.1%}"
    yield Row("ratings with intervals, 5,000 agents, 10⁶ matches", seconds, check=check)
    for name, league in LEAGUES.items():
        yield _calibration(name, [simulate_league(rng, **league) for _ in range(RUNS)])


def _calibration(name: str, leagues: list[tuple[ip.Matches, np.ndarray]]) -> Row:
    seconds, results = timed(lambda: [ip.ratings(m) for m, _ in leagues], budget=0, warm=False)
    hits, fired = [], []
    for (matches, truth), result in zip(leagues, results, strict=True):
        hits.extend(coverage(result, truth))
        fired.append(ip.cycles(matches, result, most=0).p_value < 0.05)
    check = f"intervals cover {np.mean(hits):.1%}; cycle test fires on {np.mean(fired):.1%}"
    return Row(name, seconds / RUNS, check=check)
