"""Trajectories as tidy tables, and as npz files that can be read back."""

import csv
import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, as_floats
from interplay.core.errors import InputError, quote
from interplay.core.limits import check_limit
from interplay.dynamics.arena import Arena
from interplay.dynamics.gradient.trajectory import GradientTrajectory
from interplay.dynamics.network.arena import NetworkArena
from interplay.dynamics.normal_form import NormalFormArena
from interplay.dynamics.rule import Driver, Rule
from interplay.dynamics.statistics import Statistic
from interplay.dynamics.trajectory import Trajectory, require_trajectory
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game
from interplay.io.arrays import open_arrays, texts
from interplay.io.games.archives import game_arrays
from interplay.io.games.documents import document_text, read_document
from interplay.io.games.reading import read_game
from interplay.io.gradient_trajectories import (
    GAME_KEY,
    gradient_arrays,
    gradient_table,
    read_gradient_arrays,
)
from interplay.io.output import as_cell_text, whole_file

FORMATS = (".csv", ".npz")
FORMAT_VERSION = 1
NETWORK_KEY = "network_game"
# Joint play and swap regret can dwarf the strategies. Past this many numbers they are left out.
LARGE_STATISTIC = 10_000_000
MAX_TABLE_ROWS = 100_000_000
_ROWS_AT_ONCE = 20_000
_KEYS = {
    Statistic.STRATEGY: "average",
    Statistic.PAYOFF: "average_payoffs",
    Statistic.GAIN: "gains",
    Statistic.SWAP: "swap_gains",
    Statistic.JOINT: "joint",
}


def trajectory_table(run: Trajectory | GradientTrajectory) -> dict[str, NDArray[Any]]:
    """A tidy table, as columns that ``pandas.DataFrame`` or ``polars.DataFrame`` takes.

    It has a row for each ``run``, ``time``, ``player`` and ``action``, with the action's ``share``
    and the running mean of that, its ``average``. Gradient play has a ``coordinate`` and its
    ``value`` in place of the action and its share.
    """
    if not isinstance(run, GradientTrajectory):
        require_trajectory(run)
    remedy = "Write the run as npz, or save fewer times."
    check_limit(run.profiles.size, MAX_TABLE_ROWS, "rows of a table", remedy)
    if isinstance(run, GradientTrajectory):
        return gradient_table(run)
    count, sizes = len(run.times), [len(own) for own in run.actions]
    runs, rows = run.profiles.size // (count * sum(sizes)), sum(sizes)
    actions = np.array([name for own in run.actions for name in own], dtype=object)
    return {
        "run": np.repeat(np.arange(runs), count * rows),
        "time": np.tile(np.repeat(run.times, rows), runs),
        "player": np.tile(np.repeat(np.array(run.players, dtype=object), sizes), runs * count),
        "action": np.tile(actions, runs * count),
        "share": np.concatenate(list(run.strategies), axis=-1).ravel(),
        "average": np.concatenate(list(run.average), axis=-1).ravel(),
    }


def write_trajectory(run: Trajectory | GradientTrajectory, path: str | os.PathLike[str]) -> None:
    """Write `trajectory_table` as .csv, or everything as .npz for `read_trajectory`.

    The file appears whole or not at all. An npz holds the game and every statistic, so writing it
    takes as long as reading them all would.
    """
    if not isinstance(run, GradientTrajectory):
        require_trajectory(run)
    suffix = check_format(Path(path))
    with whole_file(path) as scratch:
        if suffix == ".csv":
            _write_table(run, scratch)
        else:
            with scratch.open("wb") as stream:
                np.savez(stream, **_arrays(run))


def check_format(path: Path) -> str:
    """The suffix of a path that `write_trajectory` can write."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot write {path}: end its name with {' or '.join(FORMATS)}.")
    return path.suffix.lower()


def read_trajectory(path: str | os.PathLike[str]) -> Trajectory | GradientTrajectory:
    """Read an npz file of `write_trajectory`. Nothing is simulated again, or unpickled."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path} is not an npz file. Only those can be read as trajectories.")
    with open_arrays(path) as archive:
        if not {"trajectory_format", "rules", "times", "strategies"} <= set(archive):
            raise InputError(f"{path} holds no trajectory. Save one with write_trajectory.")
        if (version := texts(archive["trajectory_format"])) != [str(FORMAT_VERSION)]:
            raise InputError(
                f"{path} has trajectory format {', '.join(version)}, and this release reads "
                f"format {FORMAT_VERSION}. Upgrade Interplay."
            )
        if GAME_KEY in archive:
            return read_gradient_arrays(archive)
        jumps, times = bool(np.any(archive.get("jumps", False))), archive["times"]
        rules = [SavedRule(text, jumps, c) for c, text in enumerate(texts(archive["rules"]))]
        keys = [key for key in ("strategies", "states", *_KEYS.values()) if key in archive]
        arrays = {key: as_floats(archive[key], f"The array {quote(key)}") for key in keys}
        arena = _network_arena(archive, rules) if NETWORK_KEY in archive else None
    arena = arena or NormalFormArena(cast(Game, read_game(path)), rules)
    profiles = arrays["strategies"]
    widths = {key: statistic.rows(arena) for statistic, key in _statistics(arena)}
    for key, array in arrays.items():
        shape = (*profiles.shape[:-2], times.size, widths.get(key, arena.rows))
        if (
            array.shape != shape
            or not array.size
            or times.ndim != 1
            or times.dtype.kind not in "if"
        ):
            raise InputError(
                f"{path} is damaged: {quote(key)} does not fit its times and its game."
            )
    return Trajectory(times, arena.split(profiles), profiles, arena, _Saved(arrays))


@dataclass(frozen=True)
class SavedRule(Rule):
    """What a file keeps of a rule: how it was written."""

    text: str
    jumps: bool = False
    cohort: int = 0  # it keeps apart the cohorts of a network that have the same rule

    @property
    def driver(self) -> Driver:
        """Never available."""
        raise InputError(f"A saved trajectory keeps only the name of its rule, {self.text}.")

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class _Saved:
    """The `History` of a trajectory that was read from a file."""

    arrays: Mapping[str, Floats]

    def mean(self, statistic: Statistic) -> Floats:
        return self._array(_KEYS[statistic])

    def states(self) -> Floats:
        return self._array("states")

    def _array(self, key: str) -> Floats:
        if key not in self.arrays:
            raise InputError(f"The file has no {quote(key)}, which was too large. Simulate again.")
        return self.arrays[key].reshape(-1, *self.arrays[key].shape[-2:])


def _arrays(run: Trajectory | GradientTrajectory) -> dict[str, Any]:
    if isinstance(run, GradientTrajectory):
        return gradient_arrays(run) | {"trajectory_format": FORMAT_VERSION}
    arena, leading = run.arena, run.profiles.shape[:-1]
    about = _network_arrays(arena) if isinstance(arena, NetworkArena) else game_arrays(run.game)
    arrays = about | {
        "trajectory_format": FORMAT_VERSION,
        "rules": [repr(cohort.rule) for cohort in arena.cohorts],
        "jumps": run.jumps,
        "times": run.times,
        "strategies": run.profiles,
        "states": run.history.states().reshape(run.profiles.shape),
    }
    for statistic, key in _statistics(arena):
        size = statistic.rows(arena) * run.profiles.size // arena.rows
        if size <= max(LARGE_STATISTIC, run.profiles.size):
            arrays[key] = run.history.mean(statistic).reshape(*leading, -1)
    return arrays


def _statistics(arena: Arena) -> list[tuple[Statistic, str]]:
    """Those that a kind of game has, with their keys."""
    joint = not isinstance(arena, NetworkArena)
    return [(each, key) for each, key in _KEYS.items() if joint or each is not Statistic.JOINT]


def _network_arrays(arena: NetworkArena) -> dict[str, Any]:
    """The UTF-8 bytes of the game's JSON document, and each agent's cohort."""
    text = document_text(arena.game).encode("utf-8", "backslashreplace")
    cohorts = arena.by_population([np.full(c.members, k) for k, c in enumerate(arena.cohorts)])
    return {NETWORK_KEY: np.frombuffer(text, np.uint8), "cohorts": cohorts.astype(np.int64)}


def _network_arena(archive: Mapping[str, NDArray[Any]], rules: list[SavedRule]) -> Arena:
    game = read_document(archive[NETWORK_KEY].tobytes().decode("utf-8", "replace"))
    cohorts = np.ravel(archive.get("cohorts", -1))
    if not isinstance(game, NetworkGame) or not np.isin(cohorts, range(len(rules))).all():
        raise InputError("The file is damaged: its agents' rules do not fit its network.")
    return NetworkArena(game, [rules[int(cohort)] for cohort in cohorts])


def _write_table(run: Trajectory | GradientTrajectory, path: Path) -> None:
    table = trajectory_table(run)
    width = run.profiles.shape[-1]  # the rows of one time, which hold every name
    named = [key for key, own in table.items() if own.dtype == object]
    cells = {name: _quoted(name) for key in named for name in set(table[key][:width])}
    # Without the byte order mark, Excel misreads letters outside ASCII.
    encoding = "utf-8" if all(map(str.isascii, cells)) else "utf-8-sig"
    with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as stream:
        stream.write(",".join(table) + "\n")
        for first in range(0, len(table["run"]), _ROWS_AT_ONCE):
            part = [_spelt(own[first : first + _ROWS_AT_ONCE], cells) for own in table.values()]
            stream.write("\n".join(map(",".join, zip(*part, strict=True))) + "\n")


def _spelt(column: NDArray[Any], cells: Mapping[str, str]) -> list[str]:
    """A column's cells. Printing a float takes most of the time, so none is printed twice."""
    if column.dtype == object:
        return list(map(cells.__getitem__, column.tolist()))
    distinct, places = np.unique(column, return_inverse=True)
    return list(np.array(list(map(repr, distinct.tolist())), object)[places].tolist())


def _quoted(name: str) -> str:
    csv.writer(cell := io.StringIO()).writerow([as_cell_text(name)])
    return cell.getvalue().removesuffix("\r\n")
