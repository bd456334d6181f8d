"""Players who each choose a vector: their names, and their places in a profile."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, as_count, as_finite, as_floats
from interplay.core.errors import InputError, counted
from interplay.core.limits import check_limit
from interplay.games.normal_form import Names, checked_names
from interplay.games.quadratic_matrices import MAX_COORDINATES


class VectorPlayers:
    """All that follows from `sizes`, the number of coordinates of each player."""

    sizes: tuple[int, ...]

    @property
    def n_players(self) -> int:
        """How many players there are."""
        return len(self.sizes)

    @cached_property
    def dimension(self) -> int:
        """How many coordinates the players have in all."""
        return sum(self.sizes)

    @cached_property
    def players(self) -> Names:
        """The names of the players."""
        return player_names(None, self.n_players)

    @cached_property
    def bounds(self) -> Ints:
        """Player p has the coordinates from ``bounds[p]`` up to ``bounds[p + 1]``."""
        return np.array((0, *self.sizes)).cumsum()

    @cached_property
    def owners(self) -> Ints:
        """The player of each coordinate."""
        return np.arange(self.n_players).repeat(self.bounds[1:] - self.bounds[:-1])

    def index(self, player: object) -> int:
        """The index of a player given by name, or by index from 0."""
        if type(player) is int and 0 <= player < self.n_players:  # millions need not be named
            return player
        return player_index(player, self._indices)

    def coordinates(self, player: object) -> slice:
        """Where a player, given by name or index, has their part of a profile."""
        index = self.index(player)
        return slice(*self.bounds[index : index + 2].tolist())

    def split(self, profile: Floats) -> tuple[Floats, ...]:
        """Each player's part of the last axis, as views."""
        if profile.ndim == 1 and self.sizes.count(self.sizes[0]) == self.n_players:
            return tuple(own for own in profile.reshape(self.n_players, -1))  # each hears Ctrl-C
        return tuple(profile[..., low:high] for low, high in pairwise(self.bounds.tolist()))

    def stack(self, profile: Any, what: str = "A profile") -> Floats:
        """A profile as one array ``(…, dimension)``.

        It is given as that, or as a list or tuple with each player's ``(…, size)`` array.
        """
        if isinstance(profile, list | tuple) and len(profile) == self.n_players:
            parts = [np.atleast_1d(as_finite(part, what)) for part in profile]
            wrong = [p for p, part in enumerate(parts) if part.shape[-1] != self.sizes[p]]
            if not wrong:
                return _side_by_side(parts, what)
            if any(part.shape[-1] != self.dimension for part in parts):
                raise InputError(
                    f"{what} needs {counted(self.sizes[wrong[0]], 'number')} for "
                    f"{self.players[wrong[0]]}, but has shape {parts[wrong[0]].shape}."
                )
        stacked = as_finite(profile, what)
        if stacked.shape[-1:] == (self.dimension,):
            return stacked
        if stacked.ndim > 1 and len(stacked) == self.n_players:
            return self.stack(list(stacked), what)
        raise InputError(
            f"{what} needs {counted(self.dimension, 'number')}, or an array for each of the "
            f"{counted(self.n_players, 'player')}, but has shape {stacked.shape}."
        )

    def step_sizes(self, step_size: ArrayLike) -> Floats:
        """Each player's step, from one positive number or one for each player."""
        steps = as_floats(step_size, "step_size")
        if steps.shape not in ((), (self.n_players,)):
            raise InputError(
                f"step_size must be one number, or one for each of the "
                f"{counted(self.n_players, 'player')}, but has shape {steps.shape}."
            )
        each = steps if steps.ndim else steps.repeat(self.n_players)
        least, most = (each.min(), each.max()) if steps.ndim else (float(steps),) * 2
        if not 0 < least <= most < np.inf:
            player = np.argmax(~(each > 0) | np.isinf(each))
            raise InputError(
                f"Steps must be positive and finite, but that of {self.players[player]} is "
                f"{each[player]:g}."
            )
        return each

    def norms(self, vectors: Floats) -> Floats:
        """The length of each player's part of ``(…, dimension)`` vectors: ``(…, players)``."""
        return np.asarray(np.hypot.reduceat(np.abs(vectors), self.bounds[:-1], axis=-1))

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.players)}


def player_names(given: Iterable[object] | None, count: int) -> Names:
    """A user's names for so many players, or numbers from 1."""
    if given is not None:
        return checked_names(given, count, "players")
    return tuple([f"player {number}" for number in range(1, count + 1)])


def player_index(player: object, indices: Mapping[str, int]) -> int:
    """The index of a player given by name or by index, where `indices` has every name."""
    if isinstance(player, str) and player in indices:
        return indices[player]
    if isinstance(player, bool):  # as an index, a mask would pick the first two players
        raise InputError(f"Give a player's name or index, not {player}.")
    if isinstance(player, int | np.integer) and 0 <= player < len(indices):
        return int(player)
    raise InputError(
        f"There is no player {player!r}. Give a name, such as {next(iter(indices))!r}, "
        f"or an index from 0 to {len(indices) - 1}."
    )


def read_sizes(sizes: Any) -> tuple[int, ...]:
    """Each player's number of coordinates."""
    sizes = sizes.tolist() if isinstance(sizes, np.ndarray) else sizes
    if not isinstance(sizes, Iterable) or not (listed := list(sizes)):
        raise InputError("sizes must list the number of coordinates of each player.")
    counts = tuple(listed)
    if set(map(type, counts)) != {int} or min(counts) < 1:
        counts = tuple(as_count(n, f"The size of player {p}") for p, n in enumerate(listed, 1))
    check_limit(sum(counts), MAX_COORDINATES, "coordinates")
    return counts


def _side_by_side(parts: list[Floats], what: str) -> Floats:
    try:
        runs = np.broadcast_shapes(*{part.shape[:-1] for part in parts})
    except ValueError:
        raise InputError(f"{what} needs the same number of runs for every player.") from None
    return np.concatenate([np.broadcast_to(part, (*runs, part.shape[-1])) for part in parts], -1)
