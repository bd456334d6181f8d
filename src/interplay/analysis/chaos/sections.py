"""`poincare_section`: where orbits cross a plane in the space of strategies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from interplay.analysis.chaos.crossings import find_crossings
from interplay.analysis.chaos.orbits import Orbits
from interplay.core.arrays import Floats, Ints, Seed, as_finite
from interplay.core.errors import InputError, counted
from interplay.core.progress import Progress
from interplay.core.results import Result, Summary
from interplay.dynamics.arena import Arena
from interplay.dynamics.rule import Rule
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game, Names

DIRECTIONS = {"rising": 1, "falling": -1, "both": 0}


@dataclass(frozen=True, eq=False, repr=False)
class Section(Result):
    """Crossings of a plane, run after run and in order of time.

    Attributes:
        run: ``(crossings,)``: which run each belongs to.
        times: ``(crossings,)``, from the end of the transient.
        strategies: For each population, ``(crossings, actions)``.
        runs: How many runs there were, with crossings or without.
    """

    run: Ints
    times: Floats
    strategies: Sequence[Floats]
    runs: int
    actions: Sequence[Names] = field(repr=False)
    players: Sequence[str] = field(repr=False)

    def __len__(self) -> int:
        return len(self.times)

    def _summary(self) -> Summary:
        title = f"Poincaré section: {counted(len(self), 'crossing')} of {counted(self.runs, 'run')}"
        shown = self.players[:3]
        rows = (
            [run, time, *(np.array2string(own[k], precision=4) for own in self.strategies[:3])]
            for k, (run, time) in enumerate(zip(self.run, self.times, strict=True))
        )
        return Summary(title, ["run", "time", *shown] * bool(len(self)), rows)


def poincare_section(
    game: Game | NetworkGame,
    rule: Rule | Sequence[Rule],
    start: Any = "random",
    time: float | None = None,
    *,
    normal: Any,
    level: float = 0.0,
    direction: str = "rising",
    transient: float = 0.0,
    runs: int | None = None,
    rtol: float | None = None,
    seed: Seed = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> Section:
    """Every point at which ``Σ normal[p] · x[p]`` passes `level`, to the accuracy of the orbit.

    Regular orbits leave points or curves in a section, and chaotic ones fill areas.

    Args:
        game: As for `lyapunov_spectrum`, like all but the next three.
        normal: A weight for each action, as one list per population. A dict gives some populations
            by number or name: ``{0: [1, 0]}`` is the share of the first one's first action.
        level: What the weighted sum equals on the plane.
        direction: Keep the crossings at which it is ``"rising"``, ``"falling"``, or ``"both"``.
        rule: Any differential equation.
        start: A leading axis makes an ensemble. A start on the plane is not a crossing.
        time: How long to look.
        transient: How long to play first.
        runs: How many runs.
        rtol: The accuracy of a step.
        seed: For random starts.
        threads: How many share an ensemble.
        progress: True for a bar.
    """
    orbits = Orbits.checked(game, rule, start, time, transient, runs, rtol, seed, threads, progress)
    if not isinstance(direction, str) or direction not in DIRECTIONS:
        raise InputError(f"direction must be one of {', '.join(DIRECTIONS)}, not {direction!r}.")
    if (height := as_finite(level, "level")).ndim:
        raise InputError(f"level must be one number, not shape {height.shape}.")
    arena, choice = orbits.arena, orbits.flow.choice
    weights = _weights(arena, normal)
    size = np.abs(weights).max()
    plane = weights[:, None] / size, height / size
    found = find_crossings(orbits, choice, lambda *_: plane, DIRECTIONS[direction])
    strategies = arena.split(choice.map(found.states))
    return Section(found.runs, found.times, strategies, len(orbits.starts), *arena.names())


def _weights(arena: Arena, normal: Any) -> Floats:
    """A user's `normal`, laid out like a profile."""
    players = arena.names()[1]
    if not isinstance(normal, Mapping):
        given = list(normal) if np.iterable(normal) else []
        given = [given] if len(players) == 1 and not any(map(np.ndim, given)) else given
        if len(given) != len(players):
            raise InputError(
                f"normal needs a list of weights for each of {len(players):,} players."
            )
        normal = dict(enumerate(given))
    weights, places = np.zeros(arena.rows), arena.split(np.arange(arena.rows, dtype=np.float64))
    for key, own in normal.items():
        player = players.index(key) if isinstance(key, str) and key in players else key
        if player not in range(len(players)):
            raise InputError(f"normal has weights for {key!r}, who is not a player.")
        what, rows = f"The normal of {players[player]!r}", places[player].astype(np.int64)
        if (values := as_finite(own, what)).shape != rows.shape:
            raise InputError(f"{what} needs the shape {rows.shape}, but has {values.shape}.")
        weights[rows] = values
    if not any(np.ptp(own, axis=0).any() for own in arena.by_cohort(weights)):
        raise InputError(
            "Shares add up to 1, so normal must weigh some player's actions unequally."
        )
    return weights
