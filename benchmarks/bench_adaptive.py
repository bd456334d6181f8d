"""The error of α-rank from few matches: "adaptive" beside the other methods and mean payoffs.

Error is the total variation at α = 2 on win rates. Every run shuffles the agents.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.harness import Row
from interplay.core.arrays import Floats
from interplay.evaluation.runner import evaluate
from interplay.evaluation.scheduler import Scheduler
from interplay.ranking.alpharank import alpharank_log_mass
from interplay.ranking.leaderboard import Leaderboard
from interplay.ranking.nash_averaging import nash_weights
from tests.leagues import simulate_league, true_win_rates
from tests.support import DATA

ALPHA = 2
REAL = ("alphastar_sub100", "tic_tac_toe_sub100", "quoridor3_sub100")
# Games whose mass is spread wide, and the runs on each.
WIDE = {"kuhn_poker": 3, "parity_3move": 3, "blotto_5_5": 3, "blotto_10_3": 5, "blotto_10_4": 1}


def run() -> Iterator[Row]:
    yield from scheduling()
    yield from calibration()
    if not DATA.is_dir():
        return
    for game in REAL:
        yield compared(game, 0.2, 9, {"opteval": (0.8, 3), "uniform": (0.2, 3)})
        yield compared(game, 20_000, 3, {"uniform": (100_000, 3), "rg-ucb": (100_000, 3)})
    for game, runs in WIDE.items():
        for share in (0.2, 0.4):
            yield compared(game, share, runs, {"opteval": (share, runs), "uniform": (share, 1)})


def compared(game: str, budget: float, runs: int, rivals: dict[str, tuple[float, int]]) -> Row:
    """A `budget` below 1 is a share of the pairs, played exactly; otherwise it counts matches.

    Each of the `rivals` has a budget and a number of runs of its own.
    """
    start = time.perf_counter()
    own = [errors(game, "adaptive", budget, seed)[0] for seed in range(runs)]
    seconds = (time.perf_counter() - start) / runs
    checks = [f"error {np.median(own):.3f}, worst {max(own):.3f}"]
    for method, (spent, repeats) in rivals.items():
        error, by_means = np.median(
            [errors(game, method, spent, seed) for seed in range(repeats)], axis=0
        )
        checks.append(f"{method} at {_amount(spent)} {error:.3f}")
        if method == "uniform":
            checks.append(f"its mean payoffs {by_means:.3f}")
    return Row(f"adaptive, {game}, {_amount(budget)}", seconds, check="; ".join(checks))


def errors(game: str, method: str, budget: float, seed: int) -> tuple[float, float]:
    """The error of one run, and that of ranking the same matches by their mean payoffs."""
    rng = np.random.default_rng(seed)
    payoffs = np.load(DATA / "metagames" / f"{game}.npz")["payoffs"].astype(float)
    size, order = len(payoffs), rng.permutation(len(payoffs))
    lead = (payoffs - payoffs.T)[np.ix_(order, order)]
    rates, noisy = 0.5 + lead / lead.max() / 2, budget >= 1

    def play(a: Any, b: Any) -> float:
        return float(rng.random() < rates[a, b] if noisy else rates[a, b])

    count = int(budget if noisy else budget * size * (size - 1) / 2)
    board = evaluate(
        play, range(size), budget=count, noisy=noisy, method=method, alpha=ALPHA, seed=seed
    )
    truth = np.exp(alpharank_log_mass(rates, ALPHA))
    first, second = (np.abs(x - truth).sum() / 2 for x in (board.alpharank, _by_mean_payoff(board)))
    return first, second


def _by_mean_payoff(board: Leaderboard) -> Floats:
    """α-rank of the game in which each agent leads by the difference of mean scores."""
    played, score = board.matches.per_agent()
    mean = score / np.maximum(played, 1)
    return np.exp(alpharank_log_mass(np.subtract.outer(mean, mean), ALPHA))


def calibration(runs: int = 6) -> Iterator[Row]:
    """How often a run that stops at ``confidence=0.9`` is right, on simulated leagues."""
    targets: list[dict[str, Any]] = [{"target": "alpharank"}, {"target": "nash"}, {"top": 3}]
    for noisy, size, budget in ((False, 40, 779), (True, 15, 8000)):
        for target in targets:
            start = time.perf_counter()
            outcomes = [_stopped(size, noisy, budget, target, seed) for seed in range(runs)]
            spent, right = (
                np.array([each for each in outcomes if each[0] < budget]).reshape(-1, 2).T
            )
            yield Row(
                f"confidence 0.9, {size} agents, {'noisy' if noisy else 'exact'}, {target}",
                (time.perf_counter() - start) / runs,
                check=f"{len(right)} of {runs} stopped, at a median of {np.median(spent):.0f} "
                f"matches; {right.sum():.0f} were right",
            )


def _stopped(
    size: int, noisy: bool, budget: int, target: dict[str, Any], seed: int
) -> tuple[int, bool]:
    rng = np.random.default_rng(seed)
    rates = true_win_rates(rng, size, cyclic=0.4, deviation=0.4)
    scheduler = Scheduler(
        range(size), budget=budget, noisy=noisy, alpha=ALPHA, confidence=0.9, seed=seed, **target
    )
    _play_out(scheduler, rates, noisy, rng)
    board = scheduler.leaderboard()
    if "top" in target:
        best = np.argsort(-rates.sum(axis=1))[: target["top"]]
        return scheduler.spent, set(board.order(top=len(best))) == set(best)
    gap = board.alpharank - np.exp(alpharank_log_mass(rates, ALPHA))
    if target["target"] == "nash":
        gap = board.nash - nash_weights((rates - rates.T) / 2)
    return scheduler.spent, np.abs(gap).sum() / 2 <= 0.05


def _play_out(scheduler: Scheduler, rates: Floats, noisy: bool, rng: np.random.Generator) -> None:
    while asked := scheduler.ask():
        rate = rates[asked[0]]
        scheduler.tell(*asked[0], rng.random() < rate if noisy else rate)


def scheduling() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    rates = true_win_rates(rng, 100, cyclic=0.7, deviation=0.5)
    _seconds_per_match(rates, False, 200)  # compiles
    for noisy, budget in ((False, 990), (True, 20_000)):
        seconds = min(_seconds_per_match(rates, noisy, budget) for _ in range(3))
        yield Row(f"scheduling a match, 100 agents, {'noisy' if noisy else 'exact'}", seconds)
    matches = simulate_league(rng, 1000, matches=200_000, cyclic=1.0)[0]
    start = time.perf_counter()
    scheduler = Scheduler(matches.names, seed=0)
    scheduler.include(matches)
    count = len(scheduler.ask(20))
    yield Row(f"the next {count} matches, 1,000 agents", time.perf_counter() - start)


def _seconds_per_match(rates: Floats, noisy: bool, budget: int) -> float:
    rng, start = np.random.default_rng(0), time.perf_counter()
    scheduler = Scheduler(range(len(rates)), budget=budget, noisy=noisy, alpha=ALPHA, seed=0)
    _play_out(scheduler, rates, noisy, rng)
    return (time.perf_counter() - start) / budget


def _amount(budget: float) -> str:
    return f"{budget:.0%} of pairs" if budget < 1 else f"{budget:,} matches"
