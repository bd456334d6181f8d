"""Run any learning rule on any game."""

from collections.abc import Sequence
from operator import length_hint
from typing import Literal, overload

from numpy.typing import ArrayLike

from interplay.core.arrays import Seed, as_count
from interplay.core.errors import InputError
from interplay.core.progress import Progress
from interplay.dynamics.arena import Arena
from interplay.dynamics.normal_form import NormalFormArena
from interplay.dynamics.plan import Plan, checked_starts
from interplay.dynamics.rule import Rule
from interplay.equilibria.responses import require_game
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game
from interplay.games.quadratic import QuadraticGame
lazy from interplay.dynamics.gradient.driver import run_gradient_play
lazy from interplay.dynamics.gradient.trajectory import GradientTrajectory
lazy from interplay.dynamics.network.arena import NetworkArena
lazy from interplay.dynamics.network.reduction import run_reduced
lazy from interplay.dynamics.symplectic import KICKS, run_symplectic
lazy from interplay.dynamics.trajectory import Trajectory

type Start = ArrayLike | Sequence[ArrayLike] | Literal["random"] | None


@overload
def simulate(
    game: Game | NetworkGame,
    rule: Rule | Sequence[Rule],
    start: Start = None,
    times: ArrayLike | None = None,
    *,
    steps: int | None = None,
    save: int | None = None,
    runs: int | None = None,
    rtol: float | None = None,
    method: Literal["leapfrog", "yoshida"] | None = None,
    step: float | None = None,
    reduce: bool | None = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Trajectory: ...
@overload
def simulate(
    game: QuadraticGame,
    rule: Rule | Sequence[Rule],
    start: Start = None,
    *,
    steps: int,
    save: int | None = None,
    runs: int | None = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: Progress = False,
) -> GradientTrajectory: ...
def simulate(
    game: Game | NetworkGame | QuadraticGame,
    rule: Rule | Sequence[Rule],
    start: Start = None,
    times: ArrayLike | None = None,
    *,
    steps: int | None = None,
    save: int | None = None,
    runs: int | None = None,
    rtol: float | None = None,
    method: Literal["leapfrog", "yoshida"] | None = None,
    step: float | None = None,
    reduce: bool | None = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Trajectory | GradientTrajectory:
    """Let the players of a game learn, in one run or in many at once.

    Args:
        game: One population (`Game.symmetric`), or one for each player or agent. A
            `QuadraticGame` takes `rules.GradientPlay`, and gives a `GradientTrajectory`.
        rule: One of `rules` for everyone, or a list with one for each population.
        start: One strategy per population, or for one population just the strategy. A leading
            axis makes an ensemble. By default all actions are equally likely; ``"random"`` draws
            each run's start uniformly. In a quadratic game these are zero and standard normal.
        times: For a rule in continuous time, the times to report, or just the last. Play starts
            at time 0.
        steps: For a rule played round by round, how many rounds.
        save: How many evenly spaced times or steps to keep, the last among them. By default
            101, or 11 or fewer where that would pass the limit on saved numbers.
        runs: Make an ensemble of this many runs from one start, or from random ones.
        rtol: The error allowed in one step of the integrator; 1e-10 by default.
        method: Take fixed symplectic steps, of order 2 or 4, under which the energy of FTRL never
            drifts. It needs two populations or a bipartite network.
        step: The longest of those steps.
        reduce: Whether FTRL on a network follows only one of the agents who see the same signal up
            to scale. The result is the same, and by default it is done where it saves time.
        seed: For random starts and random rules.
        threads: How many threads share an ensemble, or one run of a large network or sparse
            quadratic game; one per core by default. Results do not depend on it.
        progress: True for a bar, or a function of ``(runs done, runs)``.

    Raises:
        LimitError: The result would hold more than 250 million numbers.
        SolverError: The integrator could not keep to `rtol`.
    """
    if isinstance(game, QuadraticGame):
        unused = {"times": times, "rtol": rtol, "method": method, "step": step, "reduce": reduce}
        if given := [name for name, value in unused.items() if value is not None]:
            raise InputError(
                f"Gradient play takes no {given[0]}=. Give steps=, the number of steps, and give "
                "the rule its step_size."
            )
        return run_gradient_play(game, rule, start, steps, save, runs, seed, threads, progress)
    arena = arena_of(game, rule)
    first, *others = (cohort.rule for cohort in arena.cohorts)
    for other in others:
        if other.driver != first.driver:
            raise InputError(
                f"{type(first).__name__} and {type(other).__name__} advance time in different "
                "ways, so they cannot meet in one game. Give every player a rule of one kind."
            )
    steps = None if steps is None else as_count(steps, "steps")
    save = None if save is None else as_count(save, "save")
    saves = min(save or 1, steps + 1) if steps else save or length_hint(times, 1)
    starts, batch = checked_starts(arena, start, runs, seed, saves)
    plan = Plan(
        arena=arena,
        starts=starts,
        batch=batch,
        times=times,
        steps=steps,
        save=save,
        rtol=rtol,
        seed=seed,
        threads=None if threads is None else as_count(threads, "threads"),
        progress=progress,
    )
    if method is not None:
        if method not in KICKS:
            raise InputError(f"method must be one of {', '.join(KICKS)}, or None, not {method!r}.")
        if reduce:
            raise InputError("Symplectic steps follow every agent. Leave reduce= out.")
        return run_symplectic(plan, method, step)
    if step is not None:
        raise InputError('step= goes with method="leapfrog". For a count of rounds, give steps=.')
    tried = isinstance(game, NetworkGame) if reduce is None else reduce
    reduced = run_reduced(plan, insist=bool(reduce)) if tried else None
    return reduced or first.driver(plan)


def arena_of(game: Game | NetworkGame, rule: Rule | Sequence[Rule]) -> Arena:
    """Check a game and its rules, and choose the arena for that kind of game."""
    if isinstance(game, NetworkGame):
        return NetworkArena(game, rule)
    require_game(game)
    return NormalFormArena(game, rule)
