"""The parts of a report on a quadratic game."""

import math
from collections.abc import Iterator

from interplay.analysis.decoupling.verdicts import DEFAULT_STEP, decoupling
from interplay.core.limits import check_limit
from interplay.dynamics.rules.gradient import GradientPlay
from interplay.dynamics.simulate import simulate
from interplay.equilibria.quadratic_steps import converging_steps, spectral_radius
from interplay.games.quadratic import QuadraticGame
from interplay.plot.decoupling import game_graph
from interplay.plot.play import gradient_play
from interplay.report.blocks import Block, Bullets, Finding, Part, summary, table
from interplay.report.pictures import picture
from interplay.report.wording.quadratic import VERDICT_HEADER, Solution, verdict_rows

MOST_COORDINATES = 2_000
MOST_EXPLAINED_PLAYERS = 8
LEAST_STEPS, MOST_STEPS = 20, 1_000


def parts(game: QuadraticGame, seed: int) -> list[Part]:
    """The equilibrium, how gradient play finds it, and who is shielded from whom."""
    return [
        ("Equilibrium", _equilibrium(game)),
        ("Gradient play", _play(game, seed)),
        ("Who can disturb whom", _decoupling(game)),
    ]


def _equilibrium(game: QuadraticGame) -> Iterator[Block]:
    yield "Each player chooses numbers to lower a quadratic cost, which others' choices affect."
    solution = Solution(game)
    if solution.equilibrium:
        count = "exactly one equilibrium" if solution.equilibrium.unique else "many equilibria"
        yield Finding(f"The game has {count}.")
        yield from summary(solution.equilibrium)
    yield Finding(" ".join(solution.sentences()))


def _play(game: QuadraticGame, seed: int) -> Iterator[Block]:
    check_limit(
        game.dimension, MOST_COORDINATES, "coordinates in a report", "Use interplay simulate."
    )
    fastest = converging_steps(game).fastest
    # The fastest step can lie at the very edge of those that converge.
    step = float(f"{fastest / 2:.2g}") if fastest else DEFAULT_STEP
    # Play for as long as the error takes to shrink, or grow, a millionfold.
    pace = abs(math.log(max(spectral_radius(game, step), 1e-3)))
    steps = max(LEAST_STEPS, round(math.log(1e6) / max(pace, math.log(1e6) / MOST_STEPS)))
    run = simulate(game, GradientPlay(step), "random", steps=steps, save=steps + 1, seed=seed)
    yield f"From a random start, all players move down their gradients at once, with step {step:g}."
    yield from summary(run)[1:]
    yield picture(gradient_play(run), "Gradient play", "Actions, gradients and costs at each step.")


def _decoupling(game: QuadraticGame) -> Iterator[Block]:
    check_limit(
        game.dimension, MOST_COORDINATES, "coordinates in a report", "Use interplay decouple."
    )
    result = decoupling(game)
    title, *rest = summary(result)
    yield Finding(f"{title} In such a pair, no disturbance of one player ever moves the other.")
    yield f"Players move at once, each with step {DEFAULT_STEP}. Unequal steps can change verdicts."
    if 1 < game.n_players <= MOST_EXPLAINED_PLAYERS:
        yield from table(VERDICT_HEADER, verdict_rows(result))
        yield Bullets(result.notes)
    else:
        yield from rest
    yield picture(game_graph(result), "The game graph", "Who moves whom, and the verdicts.")
