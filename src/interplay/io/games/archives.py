"""Games in NumPy's npy and npz files."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.errors import InputError, name_some
from interplay.games.exact import split_exact
from interplay.games.normal_form import Game
from interplay.io.arrays import open_arrays, texts
from interplay.io.games.draft import Draft, join
from interplay.io.games.numbers import Numbers, read_numbers, spell_payoffs

_DETAILS = ("names", "players", "title", "one_population", "exact", "actions_")
_PAIRS = (["A", "B"], ["a", "b"], ["arr_0", "arr_1"])


def read_archive(path: Path) -> Draft:
    """A matrix or tensor, or the matrices `A` and `B`, with any names that come with them."""
    with open_arrays(path) as arrays:
        draft = _payoffs(arrays)
        details = {key: texts(arrays[key]) for key in arrays if _is_name(key)}
        one_population = bool(np.any(arrays.get("one_population", False)))
    sizes, names = draft.payoffs.shape[1:], details.get("names")
    if names is None or all(size == len(names) for size in sizes):
        shared = [names] * len(sizes)
    elif len(names) == sum(sizes):
        ends = np.cumsum(sizes).tolist()
        shared = [names[end - size : end] for size, end in zip(sizes, ends, strict=True)]
    else:
        raise InputError(f"There are {len(names)} names for {'×'.join(map(str, sizes))} actions.")
    return replace(
        draft,
        actions=[details.get(f"actions_{player}", own) for player, own in enumerate(shared)],
        players=details.get("players"),
        title=" ".join(details.get("title", [])),
        one_population=one_population,
    )


def _is_name(key: str) -> bool:
    return key.startswith(_DETAILS) and key not in ("exact", "one_population")


def _payoffs(arrays: Mapping[str, NDArray[Any]]) -> Draft:
    keys = [key for key in arrays if not key.startswith(_DETAILS)]
    if "payoffs" not in keys and len(keys) != 1:
        for pair in _PAIRS:
            if set(pair) <= set(keys) and "arr_2" not in keys:
                draft = join(*(array_draft(_numbers(arrays[key])) for key in pair))
                return draft.noting(f"{pair[0]} pays the row player, {pair[1]} the column player.")
        raise InputError(
            f"The archive holds {name_some(arrays) or 'nothing'}. "
            "Save the game as 'payoffs', or as 'A' and 'B'."
        )
    payoffs = _numbers(arrays["payoffs" if "payoffs" in keys else keys[0]])
    if "exact" in arrays:
        exact = read_numbers(texts(arrays["exact"]))
        floats = payoffs.astype(np.float64).ravel()
        rounding = 1e-14 * np.abs(floats).max(initial=0)
        if len(exact) != len(floats) or not np.allclose(exact.astype(float), floats, 0, rounding):
            raise InputError("The arrays 'payoffs' and 'exact' disagree. Remove the stale one.")
        payoffs = exact.reshape(payoffs.shape)
    if "players" in arrays and payoffs.shape[:-1] == np.shape(arrays["players"]) == (1,):
        return Draft(payoffs, [None])  # one player, and not a matrix of one row
    return array_draft(payoffs)


def _numbers(array: NDArray[Any]) -> Numbers:
    floats, given = (array, None) if array.dtype == np.float64 else split_exact(array)
    return floats if given is None else given


def array_draft(payoffs: Numbers) -> Draft:
    """A lone matrix, or a tensor whose first or else last axis counts the players."""
    players = payoffs.ndim - 1
    if payoffs.ndim == 2:
        return Draft(payoffs[np.newaxis], [None, None])
    if players > 1 and players in (payoffs.shape[0], payoffs.shape[-1]):
        axis, name = (0, "first") if payoffs.shape[0] == players else (-1, "last")
        note = f"The array's {name} axis is the player."
        return Draft(np.moveaxis(payoffs, axis, 0), [None] * players, notes=[note])
    raise InputError(
        f"The payoffs have shape {payoffs.shape}. Give a matrix, or shape (players, n1, …, nN)."
    )


def write_archive(game: Game, path: Path) -> None:
    """Save plain arrays, which any program can load without unpickling."""
    with path.open("wb") as stream:
        np.savez(stream, **game_arrays(game))


def game_arrays(game: Game) -> dict[str, Any]:
    """What `write_archive` saves, by name."""
    arrays: dict[str, Any] = {f"actions_{player}": own for player, own in enumerate(game.actions)}
    arrays |= {"players": game.players, "title": game.title, "one_population": game.one_population}
    if game.one_population:
        arrays["names"] = game.actions[0]
    if game.is_rounded:
        pieces = [
            np.array(some, bytes) for some in batched(spell_payoffs(game), 1 << 16, strict=False)
        ]
        arrays["exact"] = np.ascontiguousarray(np.concatenate(pieces).T).reshape(game.payoffs.shape)
    return {"payoffs": game.payoffs, **arrays}
