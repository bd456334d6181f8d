"""The eight verbs as whole processes, on generated files."""

from pathlib import Path

import numpy as np

import interplay as ip
from benchmarks.wide.case import Verb, case

ROWS = (200, 100_000, 1_000_000)
PENNIES = [[1, -1], [-1, 1]]


def log_file(rows: int) -> str:
    """Wins and losses among agents of fixed strength: 5 of them in 200 rows, 333 in a million."""
    rng, agents = np.random.default_rng(0), round(rows**0.5 / 3)
    strength, first = rng.standard_normal(agents), rng.integers(agents, size=rows)
    second = (first + rng.integers(1, agents, size=rows)) % agents
    won = rng.logistic(size=rows) < strength[first] - strength[second]
    pairs = zip(np.where(won, first, second), np.where(won, second, first), strict=True)
    Path("log.csv").write_text("winner,loser\n" + "".join(f"bot{a},bot{b}\n" for a, b in pairs))
    return "log.csv"


def matrix_file(actions: int) -> str:
    np.savetxt("game.csv", np.random.default_rng(0).normal(size=(actions, actions)), "%.4f", ",")
    return "game.csv"


def network(agents: int) -> ip.NetworkGame:
    """Matching pennies on a random tree."""
    children = np.arange(1, agents)
    edges = np.column_stack([np.random.default_rng(0).integers(children), children])
    return ip.NetworkGame.zero_sum(edges, PENNIES)


def quadratic(players: int) -> ip.QuadraticGame:
    """Each player has one coordinate, and is moved by about three others."""
    rng, shape = np.random.default_rng(0), (players, players)
    couplings = rng.normal(size=shape).round(2) * (rng.random(shape) < 3 / players)
    return ip.QuadraticGame(couplings + 8 * np.eye(players), np.ones(players), sizes=[1] * players)


def json_file(game: ip.NetworkGame | ip.QuadraticGame) -> str:
    ip.write_game(game, "game.json")
    return "game.json"


@case("interplay rank", ROWS, "{:,} rows")
def rank(rows: int) -> Verb:
    return Verb(["rank", log_file(rows)])


@case("interplay next", ROWS, "{:,} rows")
def next_matches(rows: int) -> Verb:
    return Verb(["next", log_file(rows)])


@case("interplay evaluate", (10, 100, 1_000), "{:,} matches")
def evaluate(budget: int) -> Verb:
    Path("agents.txt").write_text("\n".join(map(str, range(round(budget**0.5)))))
    play = "sh -c 'echo $(( ($0 * 7 + $1 * 3 + $$) % 2 ))' {a} {b}"
    return Verb(["evaluate", "agents.txt", "--budget", budget, "--seed", 0, "--play", play])


@case("interplay solve", (3, 200, 632), "{0}×{0}", needs=32)
def solve(actions: int) -> Verb:
    return Verb(["solve", matrix_file(actions), "--zero-sum"])


@case("interplay simulate", (1, 300, 3_000), "{:,} runs")
def simulate(runs: int) -> Verb:
    return Verb(["simulate", matrix_file(3), "--zero-sum", "--time", 100, "--runs", runs])


@case("interplay design", (3, 100, 316), "{0}×{0}", needs=32)
def design(actions: int) -> Verb:
    weights = np.random.default_rng(0).integers(1, 10, (2, actions))
    strategies = [",".join(f"{weight}/{own.sum()}" for weight in own) for own in weights]
    return Verb(["design", *strategies, "--out", "game.npz"])


@case("interplay decouple", (3, 100, 316), "{:,} players", needs=32)
def decouple(players: int) -> Verb:
    return Verb(["decouple", json_file(quadratic(players))])


@case("interplay report", ROWS, "{:,} rows")
def report(rows: int) -> Verb:
    return Verb(["report", log_file(rows)])


@case("interplay report, a network", (3, 50, 500), "{:,} agents")
def network_report(agents: int) -> Verb:
    return Verb(["report", json_file(network(agents))])
