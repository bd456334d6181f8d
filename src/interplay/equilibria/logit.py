"""Logit equilibria, in which better actions are likelier but none is certain."""

import math
from numbers import Real

import numpy as np

from interplay.core.errors import InputError, SolverError
from interplay.core.progress import Progress, track
from interplay.equilibria.assessment import assess
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.paths.logit_path import LogitPath
from interplay.equilibria.paths.multilinear import Multilinear
from interplay.equilibria.responses import population_names, require_game, split
from interplay.games.normal_form import Game


def logit_equilibrium(game: Game, temperature: float, *, progress: Progress = False) -> Equilibrium:
    """Strategies that are each ``softmax(payoffs / temperature)`` against the others.

    This is McKelvey and Palfrey's quantal response equilibrium, with ``λ = 1 / temperature``. Of
    several, it is the first met on cooling from uniform play. Its `gap` is, as always, what best
    replies would gain, which vanishes only as the temperature does.

    Args:
        game: Any game. For one population the result is one strategy.
        temperature: Positive, in payoff units.
        progress: Counts steps; their total is not known beforehand.

    Raises:
        SolverError: Rounding hides the path before it gets this cold.
    """
    require_game(game)
    if not (isinstance(temperature, Real) and float(temperature) > 0):
        raise InputError(
            f"The temperature must be a positive number, not {temperature!r}. For the limit at "
            "zero, use nash_equilibrium."
        )
    payoffs = Multilinear(game)
    unit = float(payoffs.units.max()) or 1.0
    end, reached = unit / float(temperature), 0.0
    path = LogitPath(payoffs, payoffs.units / unit, np.zeros(sum(game.sizes)))
    with track(progress, "Cooling") as report:
        for steps, point in enumerate(path.points(end), 1):
            report(steps, None)
            if point[-1] == end:
                x = np.exp(point[:-1])
                x, _, earned, _, gap = assess(game, x / payoffs.totals(x))
                return Equilibrium(split(game, x), earned, gap, *population_names(game))
            reached = max(reached, point[-1])
    raise SolverError(
        f"The logit equilibria could not be followed below a temperature of "
        f"{unit / reached if reached else math.inf:.2g}. Use a higher one, or nash_equilibrium."
    )
