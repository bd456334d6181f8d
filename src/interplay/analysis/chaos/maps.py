"""`chaos_map`: the largest Lyapunov exponent and the verdict, over a grid of starts or settings."""

import inspect
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from interplay.analysis.basins import SURVEY_RTOL
from interplay.analysis.chaos.lyapunov import lyapunov_spectrum
from interplay.analysis.chaos.verdict import Verdict
from interplay.core.arrays import Floats, Seed, as_generator
from interplay.core.errors import InputError, name_some
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Summary, plain
from interplay.dynamics.blocks import MAX_LANES
from interplay.dynamics.plan import checked_starts
from interplay.dynamics.simulate import arena_of
from interplay.dynamics.sweep import Point, Sweep, checked_axis, spelt_point, sweep

MAX_MAP_POINTS = 1_000_000
VERDICTS: tuple[Verdict, ...] = get_args(Verdict.__value__)
# Starts go out in tasks of this many: enough for several threads, and small enough to share.
_TASK_RUNS = 4 * MAX_LANES


@dataclass(frozen=True, eq=False, repr=False)
class ChaosMap(Sweep):
    """A `Sweep` whose values are the largest exponents. A point with no start has NaN.

    Attributes:
        error: As in `LyapunovSpectrum`, shaped like `values`.
        verdict: Likewise. A point with no start has an empty string.
    """

    error: Floats
    verdict: NDArray[np.str_]

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        return super().to_dict() | {"error": plain(self.error), "verdict": plain(self.verdict)}

    def _summary(self) -> Summary:
        counts = Counter(filter(None, self.verdict.flat)).most_common()
        tally = ", ".join(f"{count:,} {verdict}" for verdict, count in counts)
        points = itertools.product(*self.parameters.values())
        cells = zip(points, self.values.flat, self.verdict.flat, strict=True)
        rows = ([*point, exponent, verdict] for point, exponent, verdict in cells)
        title = f"Chaos map of {'×'.join(map(str, self.values.shape))}: {tally}"
        return Summary(title, [*self.parameters, "exponent", "verdict"], rows)


@dataclass(frozen=True, eq=False)
class _Task:
    """Runs that share a game and a rule, and so are the lanes of one integration."""

    point: Point
    game: Any
    rule: Any
    starts: list[Floats]
    cells: list[int]

    def __str__(self) -> str:
        return f"({spelt_point(self.point)})"


def chaos_map(
    game: Any,
    rule: Any,
    start: Any,
    parameters: Mapping[str, Iterable[Any]],
    *,
    time: float | None = None,
    transient: float = 0.0,
    rtol: float | None = SURVEY_RTOL,
    seed: Seed = 0,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> ChaosMap:
    """Find the largest exponent, and a verdict, at every point of a grid.

    Each of `game`, `rule` and `start` is as for `lyapunov_spectrum`, or is a function that takes
    some of the parameters by name and returns one. Points that differ only in their start are
    integrated together, which is many times faster. `start` may return None to skip a point.

    Args:
        game: A game, or a function that makes one.
        rule: A rule or a list of them, or a function.
        start: One start, or a function.
        parameters: The values of each parameter, as for `sweep`.
        time: As for `lyapunov_spectrum`.
        transient: Likewise.
        rtol: Likewise, but looser by default.
        seed: For a random start, which is the same at every point.
        executor: As for `sweep`. The three functions are called here, so they need not pickle.
        threads: How many share the starts of one game and rule. By default one for each core, or
            just one under an `executor`.
        progress: How many points are done.
    """
    if not isinstance(parameters, Mapping) or not parameters:
        raise InputError('Give the values of each parameter, as in {"tie": [0, 0.25, 0.5]}.')
    axes = {name: checked_axis(name, values) for name, values in parameters.items()}
    shape = tuple(map(len, axes.values()))
    check_limit(total := math.prod(shape), MAX_MAP_POINTS, "points", "Use a coarser grid.")
    tasks = list(_tasks(game, rule, start, axes, int(as_generator(seed).integers(1 << 62))))
    if not tasks:
        raise InputError("start returned None at every point, so there is nothing to map.")
    threads = 1 if threads is None and executor else threads
    settings = {"time": time, "transient": transient, "rtol": rtol, "threads": threads}
    measure = partial(_measure, width=max(len(task.cells) for task in tasks), settings=settings)
    with track(progress, "Mapping") as report:
        done = sweep(
            measure,
            {"point": tasks},
            executor=executor,
            progress=lambda count, _: report(count * total / len(tasks), total),
        )
    cells = np.full((total, 3), [np.nan, np.nan, len(VERDICTS)])
    for task, values in zip(tasks, done.values, strict=True):
        cells[task.cells] = values[: len(task.cells)]
    exponents, errors, codes = cells.T.reshape(3, *shape)
    return ChaosMap(axes, exponents, errors, np.array([*VERDICTS, ""])[codes.astype(np.int64)])


def _tasks(
    game: Any, rule: Any, start: Any, axes: dict[str, tuple[Any, ...]], seed: int
) -> Iterator[_Task]:
    makers = {"game": game, "rule": rule, "start": start}
    taken = {role: _taken(role, maker, axes) for role, maker in makers.items()}
    if unused := [name for name in axes if not any(name in own for own in taken.values())]:
        raise InputError(
            f"Nothing takes the parameter {name_some(unused)}. Give game, rule or start as a "
            "function with an argument of that name."
        )

    def made(role: str, point: Point) -> Any:
        maker = makers[role]
        return maker(**{name: point[name] for name in taken[role]}) if callable(maker) else maker

    outer = [name for name in axes if name in taken["game"] or name in taken["rule"]]
    groups: dict[tuple[int, ...], list[tuple[int, Point]]] = {}
    for cell, index in enumerate(np.ndindex(*map(len, axes.values()))):
        places = dict(zip(axes, index, strict=True))
        point = {name: axes[name][place] for name, place in places.items()}
        groups.setdefault(tuple(places[name] for name in outer), []).append((cell, point))
    for members in groups.values():
        point, profiles = members[0][1], {}
        try:
            own_game, own_rule = made("game", point), made("rule", point)
            arena = arena_of(own_game, own_rule)
            for cell, point in members:
                if (given := made("start", point)) is not None or not callable(start):
                    starts, batch = checked_starts(arena, given, None, seed)
                    if batch:
                        raise InputError("Give one start for each point, and not an ensemble.")
                    profiles[cell] = starts[0]
        except Exception as error:
            error.add_note(f"The map was at {spelt_point(point)}.")
            raise
        cells, shared = list(profiles), {name: point[name] for name in outer}
        for first in range(0, len(cells), _TASK_RUNS):
            some = cells[first : first + _TASK_RUNS]
            strategies = list(arena.split(np.array([profiles[cell] for cell in some])))
            yield _Task(shared, own_game, own_rule, strategies, some)


def _taken(role: str, maker: Any, names: Iterable[str]) -> list[str]:
    """The parameters that a function has arguments for."""
    if not callable(maker):
        return []
    signature = inspect.signature(maker)
    anything = any(own.kind is own.VAR_KEYWORD for own in signature.parameters.values())
    taken = [name for name in names if anything or name in signature.parameters]
    try:
        signature.bind(**dict.fromkeys(taken))
    except TypeError as error:
        raise InputError(f"The parameters do not suit the function for {role}: {error}.") from None
    return taken


def _measure(point: _Task, width: int, settings: dict[str, Any]) -> Floats:
    """Each run's exponent, error and verdict, padded to the one shape that a sweep needs."""
    found = lyapunov_spectrum(point.game, point.rule, point.starts, count=1, **settings)
    codes = [VERDICTS.index(verdict) for verdict in found.verdict]
    rows = np.column_stack([found.exponents, found.error, codes])
    return np.pad(rows, [(0, width - len(rows)), (0, 0)])
