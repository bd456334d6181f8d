"""Tournaments, the published methods of ranking from few matches, and low rank."""

import random
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

import interplay as ip
from benchmarks.bench_published import low_rank_game
from benchmarks.wide.case import Call, Rival, case
from interplay.ranking.win_rates import fit_win_rates
from tests.leagues import simulate_league, true_win_rates

AGENTS = "{:,} agents"
MATCHES = "{:,} matches"
SQUARE = "{0:,}×{0:,}"


def win_rates(size: int) -> list[list[float]]:
    return true_win_rates(np.random.default_rng(size), size, cyclic=0.7, deviation=0.3).tolist()


def wins_and_losses(rates: list[list[float]]) -> Callable[[int, int], bool]:
    rng = random.Random(0)
    return lambda a, b: rng.random() < rates[a][b]


def league(size: int) -> tuple[ip.Matches, np.ndarray]:
    """Fifty matches for each agent."""
    return simulate_league(np.random.default_rng(size), size, matches=50 * size, cyclic=0.7)


def tournament(budget: int, **options: Any) -> Call:
    rates = win_rates(3 if budget < 100 else 12)
    agents = range(len(rates))
    return Call(lambda: ip.evaluate(wins_and_losses(rates), agents, budget, seed=0, **options))


@case("evaluate", (30, 3000, 30_000), MATCHES, covers=["Standings"])
def adaptive(budget: int) -> Call:
    return tournament(budget)


@case("evaluate, on four threads", (30, 500, 5000), MATCHES)
def on_threads(budget: int) -> Call:
    return tournament(budget, method="uniform", workers=4)


@case("evaluate, rg-ucb", (30, 3000, 30_000), MATCHES)
def by_response_graph(budget: int) -> Call:
    return tournament(budget, method="rg-ucb")


@case("evaluate, exact", (3, 20, 63), AGENTS)
def exact(size: int) -> Call:
    rates = win_rates(size)
    return Call(partial(ip.evaluate, lambda a, b: rates[a][b], range(size), noisy=False, seed=0))


@case("Scheduler, the next 20 matches", (3, 250, 790), AGENTS)
def next_matches(size: int) -> Call:
    matches = league(size)[0]

    def ask() -> list[tuple[str, str]]:
        scheduler = ip.Scheduler(matches.names, seed=0)
        scheduler.include(matches)
        return scheduler.ask(20)

    return Call(ask)


@case("WinRateModel", (3, 600, 1900), AGENTS)
def win_rate_model(size: int) -> Call:
    return Call(partial(fit_win_rates, *league(size)))


@case("opteval", (3, 50, 400), AGENTS, needs=12, covers=["CompletedRanking"])
def opteval(size: int) -> Call:
    payoffs = low_rank_game(size, 3, size).tolist()
    return Call(partial(ip.opteval, lambda a, b: payoffs[a][b], range(size), rank=3))


@case("response_graph_ucb", (90, 2000, 20_000), MATCHES, covers=["SampledGraph"])
def response_graph_ucb(budget: int) -> Call:
    from open_spiel.python.algorithms.response_graph_ucb import ResponseGraphUCB

    shape = (3, 3) if budget < 100 else (3, 3, 2)
    means = np.random.default_rng(budget).random((*shape, len(shape)))

    def noisy_game() -> Callable[..., np.ndarray]:
        rng = np.random.default_rng(0)
        return lambda *profile: 1.0 * (rng.random(len(shape)) < means[profile])

    def open_spiel() -> Any:
        play = noisy_game()
        game = SimpleNamespace(
            n_players=len(shape), strategy_spaces=shape, observe_result=lambda own: play(*own)
        )
        # These settings give the same guarantee as ours.
        sampler = ResponseGraphUCB(
            game,
            "count-weighted",
            delta=0.1,
            per_payoff_confidence=False,
            time_dependent_delta=True,
        )
        sampler.run(verbose=False, max_total_iterations=budget)
        return sampler

    def agrees(ours: ip.SampledGraph, theirs: Any) -> bool:
        """As many matches, and mean payoffs within five standard errors of each other."""
        error = np.sqrt(0.25 / ours.played + 0.25 / np.array(theirs.count))
        close = np.all(np.abs(ours.game.payoffs - theirs.mu) < 5 * error)
        return bool(close and ours.matches == theirs.total_interactions)

    return Call(
        lambda: ip.response_graph_ucb(noisy_game(), shape, budget=budget),
        [Rival("OpenSpiel", open_spiel, agrees)],
    )


@case("complete", (3, 150, 474), SQUARE, covers=["Completion"])
def complete(size: int) -> Call:
    known = np.random.default_rng(size).random((size, size)) < 0.3
    known[0] = known[:, 0] = True
    return Call(partial(ip.complete, np.where(known, low_rank_game(size, 5, size), np.nan)))


def against_svd(matrix: np.ndarray) -> Call:
    rival = Rival(
        "NumPy", partial(np.linalg.matrix_rank, matrix), lambda ours, rank: ours.rank == rank
    )
    return Call(partial(ip.game_rank, matrix), [rival])


@case("game_rank, low rank", (3, 700, 2214), SQUARE, needs=32, covers=["GameRank"])
def low_rank(size: int) -> Call:
    return against_svd(low_rank_game(size, size // 20 + 1, size))


@case("game_rank, full rank", (3, 500, 1581), SQUARE, needs=32)
def full_rank(size: int) -> Call:
    return against_svd(low_rank_game(size, size, size))
