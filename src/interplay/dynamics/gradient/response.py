"""How far noise in one player's gradient moves everyone's action and cost."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Seed, as_finite, as_generator
from interplay.core.errors import InputError, SolverError
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.dynamics.rules.gradient import GradientPlay, Noise
from interplay.dynamics.simulate import simulate
from interplay.games.normal_form import Names
from interplay.games.quadratic import QuadraticGame, require_quadratic


@dataclass(frozen=True, eq=False, repr=False)
class NoiseResponse(Result):
    """The end of gradient play, for each size of the noise on one player.

    Attributes:
        source: The name of the player who is disturbed.
        sizes: Those of the noise.
        errors: ``(sizes, players)``: the root mean square distance of each player's action from
            where it is without noise.
        costs: ``(sizes, players)``: the mean cost.
        cost_spread: Its standard deviation over the runs.
        calm_costs: Each player's cost without noise.
        players: Their names.
    """

    source: str
    sizes: Floats
    errors: Floats
    costs: Floats
    cost_spread: Floats
    calm_costs: Floats
    players: Names

    def _summary(self) -> Summary:
        top = int(self.sizes.argmax())
        columns = (self.errors[top], self.calm_costs, self.costs[top], self.cost_spread[top])
        return Summary(
            f"Noise of size {self.sizes[top]:g} on {self.source}",
            ["player", "action error", "cost without", "cost with", "spread"],
            zip(self.players, *columns, strict=True),
        )


def noise_response(
    game: QuadraticGame,
    rule: GradientPlay,
    player: int | str,
    sizes: ArrayLike,
    *,
    steps: int = 1000,
    runs: int = 200,
    law: str = "sphere",
    seed: Seed = None,
    progress: Progress = False,
) -> NoiseResponse:
    """Play from zero with `Noise` of each size on one player, and compare with calm play.

    Every size scales the same draws, so differences between sizes are not chance.

    Args:
        game: A quadratic game.
        rule: Gradient play with no disturbance of its own.
        player: Who is disturbed, by name or index.
        sizes: The sizes of the noise.
        steps: After how many steps to compare.
        runs: How many runs to make for each size.
        law: That of `Noise`; by default its size is its norm.
        seed: For the noise.
        progress: Counts the sizes.

    Raises:
        SolverError: Play diverges.
    """
    require_quadratic(game)
    if not isinstance(rule, GradientPlay) or rule.disturbance is not None:
        raise InputError("Give one rules.GradientPlay without a disturbance: noise is added to it.")
    source, levels = game.index(player), np.atleast_1d(as_finite(sizes, "sizes"))
    if levels.ndim > 1 or not levels.size:
        raise InputError(f"sizes must be a list of numbers, but has shape {levels.shape}.")
    noises, root = [Noise(size, law) for size in levels], int(as_generator(seed).integers(2**63))
    calm = simulate(game, rule, steps=steps, save=1)
    errors, costs, spread = np.empty((3, len(levels), game.n_players))
    with track(progress, "Simulating") as report:
        for k, noise in enumerate(noises):
            disturbed = replace(rule, step_size=calm.step_sizes, disturbance={source: noise})
            run = simulate(game, disturbed, steps=steps, save=1, runs=runs, seed=root)
            if calm.diverged or np.any(run.diverged):
                raise SolverError("Play diverges at these steps. See converging_steps.")
            gaps = game.norms(run.profiles[:, -1] - calm.profiles[-1])
            errors[k] = np.sqrt((gaps**2).mean(axis=0))
            costs[k], spread[k] = run.costs[:, -1].mean(axis=0), run.costs[:, -1].std(axis=0)
            report(k + 1, len(levels))
    name = game.players[source]
    return NoiseResponse(name, levels, errors, costs, spread, calm.costs[-1], game.players)
