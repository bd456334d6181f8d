"""Games in which each player chooses a vector, and minimises a quadratic cost."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.results import Result, Summary, plain
from interplay.games.quadratic_externalities import Externalities, read_externalities
from interplay.games.quadratic_matrices import (
    DENSE_ROWS,
    DENSE_SHARE,
    Entries,
    Matrix,
    as_fractions,
    dense,
    is_sparse,
    nonzero,
    read_numbers,
    read_square,
    times,
)
from interplay.games.quadratic_players import VectorPlayers, player_names, read_sizes
from interplay.games.quadratic_rows import asymmetric_blocks, diagonal_blocks
lazy from interplay.games.quadratic_blocks import from_blocks

# Costs are found for as many profiles at a time as keep the temporaries to this many numbers.
COST_BATCH = 1 << 20


@dataclass(frozen=True, eq=False, repr=False, init=False)
class QuadraticGame(VectorPlayers, Result):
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
    ) -> QuadraticGame:
        """The game with costs ``½ x_i'P_i x_i + x_i'(Σ P_ij x_j + r_i)``.

        Args:
            own: The symmetric matrix ``P_i`` of each player, or a number for a scalar player.
            couplings: ``P_ij`` under the key ``(i, j)``, of names or of indices from 0. Those
                left out are zero.
            offsets: The vector ``r_i`` of each player; by default zero.
            options: `externalities`, `players` and `title`, as for the class.
        """
        return from_blocks(own, couplings or {}, offsets, **options)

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
        return interruptible(lambda: nonzero(self.jacobian), 10 * self.jacobian.size)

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
        size, widest = self.dimension, max(self.sizes)
        if size <= DENSE_ROWS or (not self.is_sparse and widest >= DENSE_SHARE * size):
            return np.where(self.owners[:, None] == self.owners, dense(self.jacobian), 0.0)
        return diagonal_blocks(self.jacobian, self.bounds)

    @cached_property
    def without_cost(self) -> Ints:
        """The players whose own block is not symmetric, and so is the Hessian of no cost."""
        return asymmetric_blocks(self.jacobian, self.bounds)

    @cached_property
    def is_potential(self) -> bool:
        """Whether all gradients are those of one function, ``½ x'Jx + r'x``: J is symmetric."""
        return not len(asymmetric_blocks(self.jacobian))

    def gradients(self, profile: Any) -> Floats:
        """``J x + r``, shaped ``(…, dimension)``, at a profile as `stack` takes it."""
        x = self.stack(profile)
        columns = x.reshape(-1, self.dimension).T
        work = self.jacobian.size * columns.shape[1]
        products = interruptible(lambda: self.jacobian @ columns, work)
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

    def to_dict(self) -> dict[str, Any]:
        """The names, sizes, Jacobian and offset, ready for JSON."""
        names = {"title": self.title, "players": self.players, "sizes": self.sizes}
        jacobian = self.entries if self.is_sparse else self.jacobian
        return dict(plain(names | {"jacobian": jacobian, "offset": self.offset}))

    def _costs(self, profiles: Floats) -> Floats:
        x = profiles.T
        slopes = (times(self.jacobian, x) - times(self.own_blocks, x) / 2).T + self.offset
        own: Floats = np.add.reduceat(profiles * slopes, self.bounds[:-1], axis=1)
        return own + self.externalities.at(profiles) if self.externalities else own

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
