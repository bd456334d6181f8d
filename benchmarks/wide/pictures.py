"""Every picture, drawn and saved as PNG, and the report. No other tool draws these results."""

import io
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import interplay as ip
from benchmarks.wide.case import Call, Case, case
from benchmarks.wide.verbs import network, quadratic
from tests.leagues import simulate_league

Sizes = tuple[tuple[int, int, int], str]
AGENTS: Sizes = (3, 100, 316), "{:,} agents"
RUNS: Sizes = (1, 100, 1_000), "{:,} runs"
TIMES: Sizes = (100, 10_000, 100_000), "{:,} times"
SIDES: Sizes = (3, 100, 316), "{0}×{0}"
POINTS: Sizes = (10, 100_000, 1_000_000), "{:,} points"
STARTS: Sizes = (9, 4_096, 40_000), "{:,} starts"
REPLICATOR = ip.rules.Replicator()
CYCLE = [[0.5, -1, 1], [1, 0.5, -1], [-1, 1, 0.5]]


def picture(
    name: str, sizes: Sizes, make: Callable[[int], Any], whole: bool = False, needs: float = 2
) -> Case:
    """`make` gives the argument, or a tuple of them. A `whole` picture makes its own figure."""

    def build(size: int) -> Call:
        made, draw = make(size), getattr(ip.plot, name)
        arguments = made if isinstance(made, tuple) else (made,)

        def drawn() -> None:
            if whole:
                figure = draw(*arguments)
            else:
                draw(*arguments, ax=(figure := Figure(layout="constrained")).add_subplot())
            figure.savefig(io.BytesIO(), format="png")

        return Call(drawn)

    return case(f"plot.{name}", *sizes, needs=needs)(build)


@cache
def board(agents: int) -> ip.Leaderboard:
    rng = np.random.default_rng(0)
    return ip.rank(simulate_league(rng, agents, matches=3 * agents**2, cyclic=0.5)[0])


@cache
def ensemble(runs: int) -> ip.Trajectory:
    return ip.simulate(ip.Game.symmetric(CYCLE), REPLICATOR, "random", 30, runs=runs, seed=0)


@cache
def long_run(times: int) -> ip.Trajectory:
    return ip.simulate(network(4), REPLICATOR, "random", np.linspace(0, 100, times), seed=0)


@cache
def played(steps: int, noise: float = 0) -> ip.GradientTrajectory:
    rule = ip.rules.GradientPlay(0.01, disturbance={0: ip.rules.Noise(noise)})
    return ip.simulate(ip.tug_of_war(), rule, steps=steps, save=steps, seed=0)


def response(sizes: int) -> ip.NoiseResponse:
    rule, noises = ip.rules.GradientPlay(0.01), np.arange(sizes)
    return ip.noise_response(ip.tug_of_war(), rule, 0, noises, steps=20, runs=5, seed=0)


def spectrum(runs: int) -> ip.LyapunovSpectrum:
    return ip.lyapunov_spectrum(ip.Game.zero_sum(CYCLE), REPLICATOR, time=30, runs=runs, seed=0)


def crossings(runs: int) -> ip.Section:
    game, normal = ip.Game.zero_sum(CYCLE), [[-1, 1, 0]] * 2
    return ip.poincare_section(game, REPLICATOR, time=100, runs=runs, normal=normal, seed=0)


def grid(side: int) -> ip.ChaosMap:
    rng, axis = np.random.default_rng(0), tuple(range(side))
    values = rng.random((side, side))
    verdicts = rng.choice(["regular", "chaotic", "undecided"], values.shape, p=[0.5, 0.4, 0.1])
    return ip.ChaosMap({"a": axis, "b": axis}, values, values / 10, verdicts)


def basins(starts: int) -> tuple[ip.Game, ip.Outcomes]:
    game = ip.Game.symmetric(np.diag([1, 2, 3]))
    return game, ip.basins(game, runs=starts)


def approach(rounds: int) -> ip.Approach:
    return ip.approach(
        ip.VectorGame.regrets(CYCLE), ip.targets.Orthant(), "adversary", rounds=rounds
    )


PICTURES = [
    picture("leaderboard", AGENTS, board, whole=True),
    picture("intervals", AGENTS, board),
    picture("shares", AGENTS, board),
    picture("win_rates", AGENTS, board),
    picture("alpha_sweep", AGENTS, lambda agents: ip.alpha_sweep(board(agents).game())),
    picture("simulation", RUNS, ensemble, whole=True),
    picture("time_series", TIMES, long_run),
    picture("regret", RUNS, ensemble),
    picture("gaps", RUNS, ensemble),
    picture("orbits", RUNS, ensemble),
    picture("basins", STARTS, basins, needs=10),  # each start has a polygon
    picture("network", AGENTS, network),
    picture("raster", TIMES, long_run),
    picture("energy", TIMES, long_run),
    picture("analysis", TIMES, long_run, whole=True),
    picture("exponents", RUNS, spectrum),
    picture("section", RUNS, crossings),
    picture("sweep", SIDES, grid),
    picture("chaos_map", SIDES, grid),
    picture("gradient_play", TIMES, played, whole=True),
    picture("disturbed_play", TIMES, lambda steps: (played(steps), played(steps, 50)), whole=True),
    picture("noise_response", ((2, 20, 200), "{:,} sizes"), response, whole=True),
    picture("game_graph", AGENTS, lambda players: ip.decoupling(quadratic(players)), whole=True),
    picture("margins", POINTS, lambda count: np.random.default_rng(0).normal(size=count)),
    picture("approach", ((10, 1_000, 10_000), "{:,} rounds"), approach),
]


@case("plot.phase_portrait", (10, 10_000, 100_000), "{:,} rounds")
def phase_portrait(steps: int) -> Call:
    def drawn() -> None:
        ax, rule = (figure := Figure()).add_subplot(), ip.rules.FictitiousPlay()
        ip.plot.phase_portrait(ip.Game.symmetric(CYCLE), rule, steps=steps, ax=ax)
        figure.savefig(io.BytesIO(), format="png")

    return Call(drawn)


@case("report_html", *AGENTS)
def league_report(agents: int) -> Call:
    ranked = board(agents)
    return Call(lambda: ip.report_html(ranked))


@case("write_report", (2, 10, 32), "{0}×{0}")
def game_report(actions: int) -> Call:
    game = ip.Game.zero_sum(np.random.default_rng(0).normal(size=(actions, actions)))
    return Call(lambda: ip.write_report(game, "report.html"))
