"""Runs of gradient play as tidy tables and as arrays, for `trajectories` to write and read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import as_finite
from interplay.core.errors import InputError
from interplay.dynamics.gradient.trajectory import GradientTrajectory
from interplay.games.quadratic import QuadraticGame
from interplay.io.games.documents import document_text, read_document

GAME_KEY = "quadratic_game"


def gradient_table(run: GradientTrajectory) -> dict[str, NDArray[Any]]:
    """A row for each run, time, player and coordinate, with its value and running mean."""
    game, count = run.game, len(run.times)
    runs = run.profiles.size // (count * game.dimension)
    coordinates = np.arange(game.dimension) - game.bounds[game.owners]
    return {
        "run": np.repeat(np.arange(runs), count * game.dimension),
        "time": np.tile(np.repeat(run.times, game.dimension), runs),
        "player": np.tile(np.array(game.players, dtype=object)[game.owners], runs * count),
        "coordinate": np.tile(coordinates, runs * count),
        "value": run.profiles.ravel(),
        "average": run.average_profiles.ravel(),
    }


def gradient_arrays(run: GradientTrajectory) -> dict[str, Any]:
    """What an npz file keeps. The game is the UTF-8 bytes of its JSON document."""
    text = document_text(run.game).encode("utf-8", "backslashreplace")
    return {
        GAME_KEY: np.frombuffer(text, np.uint8),
        "rules": ["GradientPlay"],
        "times": run.times,
        "strategies": run.profiles,
        "average": run.average_profiles,
        "step_sizes": run.step_sizes,
        "alternating": run.alternating,
        "diverged": run.diverged,
        "overflow": run.overflow or 0,
    }


def read_gradient_arrays(arrays: Mapping[str, NDArray[Any]]) -> GradientTrajectory:
    """The run that `gradient_arrays` came from."""
    game = read_document(arrays[GAME_KEY].tobytes().decode("utf-8", "replace"))
    times, shape = arrays["times"], arrays["strategies"].shape
    expected = {"average": shape, "diverged": shape[:-2], "alternating": (), "overflow": ()}
    if not (
        isinstance(game, QuadraticGame)
        and shape[-2:] == (*times.shape, game.dimension)
        and times.dtype.kind == "i"
        and "step_sizes" in arrays
        and all(key in arrays and arrays[key].shape == own for key, own in expected.items())
    ):
        raise InputError("The file is damaged: its arrays do not fit its times and its game.")
    diverged = arrays["diverged"].astype(bool)
    return GradientTrajectory(
        times=times,
        diverged=diverged if diverged.ndim else bool(diverged),
        overflow=int(as_finite(arrays["overflow"], "overflow")) or None,
        step_sizes=game.step_sizes(arrays["step_sizes"]),
        alternating=bool(arrays["alternating"]),
        game=game,
        profiles=as_finite(arrays["strategies"], "The actions"),
        average_profiles=as_finite(arrays["average"], "The averages"),
    )
