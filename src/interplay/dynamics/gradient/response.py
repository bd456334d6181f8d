"""How far noise in one player's gradient moves everyone's action and cost."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Seed, as_finite
from interplay.core.errors import InputError, SolverError
from interplay.core.interrupts import interruptible
from interplay.core.progress import Progress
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
    seed: Seed = 0,
    threads: int | None = None,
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
        threads: As for `simulate`.
        progress: Likewise.

    Raises:
        SolverError: Play diverges.
    """
    require_quadratic(game)
    if not isinstance(rule, GradientPlay) or rule.disturbance is not None:
        raise InputError("Give one rules.GradientPlay without a disturbance: noise is added to it.")
    source, levels = game.index(player), np.atleast_1d(as_finite(sizes, "sizes"))
    if levels.ndim > 1 or not levels.size:
        raise InputError(f"sizes must be a list of numbers, but has shape {levels.shape}.")
    loudest = max((Noise(size, law) for size in levels), key=lambda noise: noise.size)
    calm = simulate(game, rule, steps=steps, save=1)
    disturbed = replace(rule, step_size=calm.step_sizes, disturbance={source: loudest})
    run = simulate(
        game,
        disturbed,
        steps=steps,
        save=1,
        runs=runs,
        seed=seed,
        threads=threads,
        progress=progress,
    )
    if calm.diverged or np.any(run.diverged):
        raise SolverError("Play diverges at these steps. See converging_steps.")

    def compared() -> NoiseResponse:
        # Play is linear, so weaker noise moves every action in proportion.
        shares, gaps = levels / (loudest.size or 1), run.profiles[:, -1] - calm.profiles[-1]
        errors = np.outer(shares, np.sqrt((game.norms(gaps) ** 2).mean(axis=0)))
        costs, spread = np.empty((2, len(levels), game.n_players))
        for k, share in enumerate(shares):
            paid = game.costs(calm.profiles[-1] + share * gaps)
            costs[k], spread[k] = paid.mean(axis=0), paid.std(axis=0)
        name = game.players[source]
        return NoiseResponse(name, levels, errors, costs, spread, calm.costs[-1], game.players)

    return interruptible(compared, 50 * len(levels) * run.profiles.size)
