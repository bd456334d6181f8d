"""Games in which each player chooses a vector, and minimises a quadratic cost."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, as_count, as_finite, as_floats
from interplay.core.errors import InputError, counted
from interplay.core.limits import check_limit
from interplay.core.results import Result, Summary, plain
from interplay.games.normal_form import Names, checked_names
from interplay.games.quadratic_externalities import Externalities, read_externalities
from interplay.games.quadratic_matrices import (
    MAX_COORDINATES,
    Entries,
    Matrix,
    as_fractions,
    asymmetric_rows,
    compress,
    is_sparse,
    nonzero,
    read_numbers,
    read_square,
)

# Costs are found for as many profiles at a time as keep the temporaries to this many numbers.
COST_BATCH = 1 << 20


@dataclass(frozen=True, eq=False, repr=False, init=False)
class QuadraticGame(Result):
    """Player i chooses a vector ``x_i`` to minimise ``½ x_i'J_ii x_i + x_i'(Σ J_ij x_j + r_i)``.

    The sum is over the other players. Stacked, the gradients of the players' costs in their own
    actions are ``J x + r``.

    Args:
        jacobian: J, as an array, a SciPy sparse matrix, or a sparse mapping from
            ``(row, column)`` to a number. Fractions and strings such as ``"1/3"`` are also kept
            exactly. A block ``J_ii`` that is not symmetric is the gradient of no cost: such a game
            can be played and tested for decoupling, but has no costs or equilibrium.
        offset: r; by default zero.
        sizes: How many coordinates each player chooses; by default one.
        externalities: For each player None, or ``(M, m, c)``, which adds ``½ x'Mx + m'x + c`` to
            their cost. M and m span the whole profile, and are zero on that player's coordinates.
        players: A name for each player.
        title: What the game is called.

    Attributes:
        jacobian: A read-only array, or a ``scipy.sparse.csr_array``.
    """

    jacobian: Matrix
    offset: Floats
    sizes: tuple[int, ...]
    externalities: Externalities | None
    title: str

    def __init__(
        self,
        jacobian: Any,
        offset: ArrayLike | None = None,
        sizes: Iterable[int] | None = None,
        *,
        externalities: Externalities | Sequence[Any] | None = None,
        players: Iterable[object] | None = None,
        title: str = "",
    ) -> None:
        counts = None if sizes is None else read_sizes(sizes)
        vector, given_offset = (
            (None, None) if offset is None else read_numbers(offset, "The offset")
        )
        stated = sum(counts) if counts else None if vector is None else vector.size
        matrix, given = read_square(jacobian, stated, "The Jacobian")
        size = matrix.shape[0]
        if counts and sum(counts) != size:
            raise InputError(
                f"The sizes add up to {sum(counts)}, but the Jacobian has {size} rows."
            )
        vector = np.zeros(size) if vector is None else vector
        if vector.shape != (size,):
            raise InputError(
                f"The offset needs one number for each of the Jacobian's {size} rows, "
                f"but has shape {vector.shape}."
            )
        for array in (vector, matrix if isinstance(matrix, np.ndarray) else matrix.data):
            array.setflags(write=False)
        fields = vars(self)  # the dataclass is frozen to everyone else
        fields.update(jacobian=matrix, offset=vector, sizes=counts or (1,) * size, title=title)
        fields.update(_given=given, _given_offset=given_offset)
        if players is not None:
            fields["players"] = player_names(players, self.n_players)
        if not (externalities is None or isinstance(externalities, Externalities)):
            externalities = read_externalities(externalities, self.owners, self.players.__getitem__)
        fields["externalities"] = externalities

    @staticmethod
    def from_blocks(
        own: Sequence[Any],
        couplings: Mapping[tuple[Any, Any], Any] | None = None,
        offsets: Sequence[Any] | None = None,
        **options: Any,
    ) -> "QuadraticGame":
        """The game with costs ``½ x_i'P_i x_i + x_i'(Σ P_ij x_j + r_i)``.

        Args:
            own: The symmetric matrix ``P_i`` of each player, or a number for a scalar player.
            couplings: ``P_ij`` under the key ``(i, j)``, of names or of indices from 0. Those
                left out are zero.
            offsets: The vector ``r_i`` of each player; by default zero.
            options: `externalities`, `players` and `title`, as for the class.
        """
        from interplay.games.quadratic_blocks import from_blocks

        return from_blocks(own, couplings or {}, offsets, **options)

    @property
    def n_players(self) -> int:
        """How many players there are."""
        return len(self.sizes)

    @property
    def dimension(self) -> int:
        """How many coordinates the players have in all."""
        return len(self.offset)

    @cached_property
    def players(self) -> Names:
        """The names of the players."""
        return player_names(None, self.n_players)

    @cached_property
    def bounds(self) -> Ints:
        """Player p has the coordinates from ``bounds[p]`` up to ``bounds[p + 1]``."""
        return np.cumsum([0, *self.sizes])

    @cached_property
    def owners(self) -> Ints:
        """The player of each coordinate."""
        return np.repeat(np.arange(self.n_players), self.sizes)

    @property
    def is_sparse(self) -> bool:
        """Whether `jacobian` is a sparse matrix."""
        return is_sparse(self.jacobian)

    @property
    def is_rounded(self) -> bool:
        """Whether it was given numbers, such as fractions, that `jacobian` may not determine."""
        return vars(self)["_given"] is not None

    @cached_property
    def entries(self) -> Entries:
        """The rows, columns and values of the Jacobian's non-zero entries, row by row."""
        return nonzero(self.jacobian)

    @property
    def given_entries(self) -> Entries:
        """`entries` with the values as they were given: integers, fractions or floats."""
        given = vars(self)["_given"]
        return self.entries if given is None else self.entries._replace(values=given)

    @property
    def given_offset(self) -> list[Any]:
        """`offset` as it was given: integers, fractions or floats."""
        given = vars(self)["_given_offset"]
        return list((self.offset if given is None else given).tolist())

    @cached_property
    def exact_entries(self) -> Entries:
        """`entries` as fractions. A float within rounding of 0.1 or 1/3 means that fraction."""
        return self.entries._replace(values=as_fractions(self.given_entries.values))

    @cached_property
    def own_blocks(self) -> Matrix:
        """The Jacobian with every block ``J_ij`` between two players set to zero."""
        if isinstance(self.jacobian, np.ndarray):
            return np.where(self.owners[:, None] == self.owners, self.jacobian, 0.0)
        own = self.owners[self.entries.rows] == self.owners[self.entries.columns]
        return compress(Entries(*(part[own] for part in self.entries)), self.jacobian.shape)

    @cached_property
    def without_cost(self) -> Ints:
        """The players whose own block is not symmetric, and so is the Hessian of no cost."""
        return np.unique(self.owners[asymmetric_rows(self.own_blocks)])

    @cached_property
    def is_potential(self) -> bool:
        """Whether all gradients are those of one function, ``½ x'Jx + r'x``: J is symmetric."""
        return not len(asymmetric_rows(self.jacobian))

    def index(self, player: object) -> int:
        """The index of a player given by name, or by index from 0."""
        return player_index(player, self._indices)

    def coordinates(self, player: object) -> slice:
        """Where a player, given by name or index, has their part of a profile."""
        index = self.index(player)
        return slice(*self.bounds[index : index + 2].tolist())

    def split(self, profile: Floats) -> tuple[Floats, ...]:
        """Each player's part of the last axis, as views."""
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
        each = np.full(self.n_players, steps)
        for player in np.flatnonzero(~(each > 0) | np.isinf(each))[:1]:
            raise InputError(
                f"Steps must be positive and finite, but that of {self.players[player]} is "
                f"{each[player]:g}."
            )
        return each

    def gradients(self, profile: Any) -> Floats:
        """``J x + r``, shaped ``(…, dimension)``, at a profile as `stack` takes it."""
        x = self.stack(profile)
        products = self.jacobian @ x.reshape(-1, self.dimension).T
        return np.asarray(products.T + self.offset).reshape(x.shape)

    def costs(self, profile: Any) -> Floats:
        """Each player's cost, shaped ``(…, players)``, at a profile as `stack` takes it."""
        self.require_costs()
        stacked = self.stack(profile)
        profiles = stacked.reshape(-1, self.dimension)
        costs = np.empty((len(profiles), self.n_players))
        extra = self.externalities
        batch = 1 + COST_BATCH // (self.dimension + (len(extra.player) if extra else 0))
        for first in range(0, len(profiles), batch):
            costs[first : first + batch] = self._costs(profiles[first : first + batch])
        return costs.reshape(*stacked.shape[:-1], self.n_players)

    def require_costs(self) -> None:
        """Raise `InputError` if any player is `without_cost`."""
        for player in self.without_cost[:1]:
            raise InputError(
                f"The own block of {self.players[player]} is not symmetric, so it is the gradient "
                "of no cost. A cost x'Sx has the block S + S'."
            )

    def norms(self, vectors: Floats) -> Floats:
        """The length of each player's part of ``(…, dimension)`` vectors: ``(…, players)``."""
        return np.asarray(np.hypot.reduceat(np.abs(vectors), self.bounds[:-1], axis=-1))

    def to_dict(self) -> dict[str, Any]:
        """The names, sizes, Jacobian and offset, ready for JSON."""
        names = {"title": self.title, "players": self.players, "sizes": self.sizes}
        jacobian = self.entries if self.is_sparse else self.jacobian
        return dict(plain(names | {"jacobian": jacobian, "offset": self.offset}))

    def _costs(self, profiles: Floats) -> Floats:
        slopes = (self._cost_matrix @ profiles.T).T + self.offset
        own: Floats = np.add.reduceat(profiles * slopes, self.bounds[:-1], axis=1)
        return own + self.externalities.at(profiles) if self.externalities else own

    @cached_property
    def _cost_matrix(self) -> Matrix:
        return self.jacobian - 0.5 * self.own_blocks

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.players)}

    def _summary(self) -> Summary:
        title = (
            f"{self.title or 'Quadratic game'}: {counted(self.n_players, 'player')}, "
            f"{counted(self.dimension, 'coordinate')}"
        )
        notes = ["It is a potential game."] * self.is_potential
        rows = zip(self.players, self.sizes, strict=True)
        return Summary(title, ["player", "coordinates"], rows, notes)


def require_quadratic(game: object) -> None:
    """Refuse anything but a quadratic game."""
    if not isinstance(game, QuadraticGame):
        raise InputError(f"Expected a QuadraticGame, but got {type(game).__name__}.")


def player_names(given: Iterable[object] | None, count: int) -> Names:
    """A user's names for so many players, or numbers from 1."""
    if given is not None:
        return checked_names(given, count, "players")
    return tuple(f"player {number}" for number in range(1, count + 1))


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
    if not isinstance(sizes, Iterable) or not (listed := list(sizes)):
        raise InputError("sizes must list the number of coordinates of each player.")
    counts = tuple(as_count(size, f"The size of player {p}") for p, size in enumerate(listed, 1))
    check_limit(sum(counts), MAX_COORDINATES, "coordinates")
    return counts


def _side_by_side(parts: list[Floats], what: str) -> Floats:
    try:
        runs = np.broadcast_shapes(*{part.shape[:-1] for part in parts})
    except ValueError:
        raise InputError(f"{what} needs the same number of runs for every player.") from None
    return np.concatenate([np.broadcast_to(part, (*runs, part.shape[-1])) for part in parts], -1)
