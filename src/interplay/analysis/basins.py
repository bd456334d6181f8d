"""`basins`: which starts lead where."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from interplay.analysis.outcomes import Outcomes, outcomes
from interplay.core.arrays import Floats, Seed, as_count, as_generator
from interplay.core.progress import Progress
from interplay.dynamics.arena import Arena, setting_up
from interplay.dynamics.flow import Flow, FlowRule
from interplay.dynamics.plan import check_saved
from interplay.dynamics.rule import Rule
from interplay.dynamics.rules.regularised import Replicator
from interplay.dynamics.simulate import arena_of, simulate
from interplay.dynamics.switching.driver import SwitchingRule
from interplay.dynamics.trajectory import Trajectory
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game

DEFAULT_STEPS = 10_000
_SAVED = 41
_PROBES = 8
_EXTENSIONS = 3
# Enough to tell basins apart, and a hundred times quicker where switches accumulate.
COARSE_RTOL = 1e-4
# Accurate enough for a flow where only a verdict and a digit or two are wanted.
SURVEY_RTOL = 1e-8


def basins(
    game: Game,
    rule: Rule | Sequence[Rule] | None = None,
    *,
    runs: int = 4_096,
    time: float | None = None,
    steps: int | None = None,
    average: bool = False,
    seed: Seed = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> Outcomes:
    """Learn from starts all over the simplices, and group them by where they lead.

    The `Outcome.share` of each outcome estimates the volume of its basin.

    Args:
        game: Any game.
        rule: The replicator by default.
        runs: How many starts. On the triangle and the unit square they form an even grid, of
            about this size. Elsewhere they are drawn uniformly.
        time: For how long to play in continuous time; by default, until play has a pattern: up to
            three times over, it is played again for five times as long.
        steps: How many rounds to play otherwise; 10,000 by default.
        average: Judge the running means, as suits fictitious play.
        seed: For random starts and random rules.
        threads: As for `simulate`.
        progress: Likewise.
    """
    rule, runs = Replicator() if rule is None else rule, as_count(runs, "runs")
    arena = arena_of(game, rule)
    check_saved(runs, _SAVED, arena.rows)
    even = grid(game, math.isqrt(runs))
    starts = even or list(arena.split(arena.starts(runs, as_generator(seed))))
    flows = {"rtol": SURVEY_RTOL} if isinstance(arena.cohorts[0].rule, FlowRule) else {}
    settings = flows | coarsely(arena) | {"save": _SAVED, "seed": seed, "threads": threads}
    run = play_out(game, rule, starts, time, steps, **settings, progress=progress)
    return dataclasses.replace(outcomes(run, average=average), starts=starts)


def play_out(
    game: Game | NetworkGame,
    rule: Rule | Sequence[Rule],
    start: Any,
    time: float | None,
    steps: int | None,
    **settings: Any,
) -> Trajectory:
    """`simulate` up to the `horizon`. Unless one is given, a flow that is under way gets longer."""
    length = horizon(game, rule, time, steps)
    run = simulate(game, rule, start, **length, **settings)
    for _ in range(
        _EXTENSIONS * (time is None and isinstance(run.arena.cohorts[0].rule, FlowRule))
    ):
        found = outcomes(run).outcomes
        if sum(each.share for each in found if each.kind in ("approaching", "moving")) < 0.01:
            break
        length["times"] *= 5
        run = simulate(game, rule, start, **length, **settings)
    return run


def coarsely(arena: Arena) -> dict[str, Any]:
    """Settings of `simulate` that are exact enough for a picture or a verdict, and quicker."""
    return {"rtol": COARSE_RTOL} if isinstance(arena.cohorts[0].rule, SwitchingRule) else {}


def horizon(
    game: Game | NetworkGame, rule: Rule | Sequence[Rule], time: float | None, steps: int | None
) -> dict[str, Any]:
    """``times=`` or ``steps=`` for `simulate`: those given, or else long enough for most games.

    That is 10,000 rounds, or the time that the slowest population would take to cross the simplex
    about a hundred times, so that it follows the units of the payoffs and the rates of the rules.
    """
    if time is not None or steps is not None:
        return {"times": time, "steps": steps}
    arena = arena_of(game, rule)
    rules = [cohort.rule for cohort in arena.cohorts]
    if isinstance(rules[0], SwitchingRule):
        return {"times": rules[0].usual_time}
    if not all(isinstance(each, FlowRule) for each in rules):
        return {"steps": DEFAULT_STEPS}
    return {"times": float(f"{100 / usual_speed(arena, Flow(arena)):.1g}")}


@setting_up
def usual_speed(arena: Arena, flow: Flow) -> float:
    """How fast the slowest cohort's state typically moves. It follows the unit of time."""
    probes = arena.starts(_PROBES, np.random.default_rng(0))
    speeds = np.abs(flow.system.field(flow.initial_state(probes.T)))
    moving = [own[own > 0] for own in (speeds[cohort.rows] for cohort in arena.cohorts)]
    return float(min((np.median(own) for own in moving if own.size), default=1.0))


def grid(game: Game, side: int) -> list[Floats] | None:
    """The centres of ``side²`` equal cells of the triangle or the square; None for other games."""
    i, j = np.indices((side, side)).reshape(2, -1)
    if game.sizes == (2, 2):
        return [np.column_stack([own + 0.5, side - own - 0.5]) / side for own in (i, j)]
    if game.one_population and game.sizes == (3,):
        upright = i + j < side  # the others fold back into the gaps between these
        a, b = (np.where(upright, own + 1 / 3, side - own - 1 / 3) for own in (i, j))
        return [np.column_stack([a, b, side - a - b]) / side]
    return None
