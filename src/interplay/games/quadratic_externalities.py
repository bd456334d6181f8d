"""The part of each player's cost that only the other players' actions move."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.games.quadratic_matrices import (
    Entries,
    Matrix,
    compress,
    is_sparse,
    nonzero,
    read_numbers,
    read_square,
)


class Externalities(NamedTuple):
    """``½ x'M_i x + m_i'x + c_i`` for every player i, stacked without the rows that are zero.

    Attributes:
        player: Whose cost each row belongs to, in rising order.
        coordinate: Which row of that player's M and m it is.
        quadratic: ``(rows, dimension)``.
        linear: ``(rows,)``.
        constant: ``(players,)``.
    """

    player: Ints
    coordinate: Ints
    quadratic: Matrix
    linear: Floats
    constant: Floats

    def at(self, profiles: Floats) -> Floats:
        """Each player's term, ``(count, players)``, for profiles ``(count, dimension)``."""
        totals = np.tile(self.constant, (len(profiles), 1))
        if len(self.player):
            slopes = 0.5 * (self.quadratic @ profiles.T).T + self.linear
            players, firsts = np.unique(self.player, return_index=True)
            totals[:, players] += np.add.reduceat(slopes * profiles[:, self.coordinate], firsts, 1)
        return totals


def read_externalities(
    terms: Sequence[Any], owners: Ints, name: Callable[[int], str]
) -> Externalities:
    """Stack a ``(M, m, c)`` for each player, in which any part, or the whole, may be None."""
    size, count = len(owners), int(owners[-1]) + 1
    if len(terms) != count:
        raise InputError(f"Give externalities for each of the {count} players, not {len(terms)}.")
    coordinates, entries, linear, constant = [], [], [], np.zeros(count)
    stacked, any_sparse = 0, False
    for player, term in enumerate(terms):
        what = f"The externality of {name(player)}"
        M, m, constant[player] = _read_term(term, size, what)
        any_sparse |= is_sparse(M)
        rows, columns, values = nonzero(M)
        used = np.union1d(rows, np.flatnonzero(m))
        if (owners[used] == player).any() or (owners[columns] == player).any():
            raise InputError(
                f"{what} depends on that player's own action. Such terms belong in the Jacobian "
                "and the offset."
            )
        entries.append(Entries(stacked + np.searchsorted(used, rows), columns, values))
        coordinates.append(used)
        linear.append(m[used])
        stacked += len(used)
    together = Entries(*map(np.concatenate, zip(*entries, strict=True)))
    quadratic: Matrix
    if any_sparse:
        quadratic = compress(together, (stacked, size))
    else:
        quadratic = np.zeros((stacked, size))
        quadratic[together.rows, together.columns] = together.values
    whose = np.repeat(np.arange(count), [len(used) for used in coordinates])
    return Externalities(
        whose, np.concatenate(coordinates), quadratic, np.concatenate(linear), constant
    )


def _read_term(term: Any, size: int, what: str) -> tuple[Matrix, Floats, float]:
    try:
        M, m, c = (None, None, None) if term is None else term
    except TypeError, ValueError:
        raise InputError(f"{what} must be (matrix, vector, constant), or None.") from None
    matrix = np.zeros((0, 0)) if M is None else read_square(M, size, what)[0]
    vector = np.zeros(size) if m is None else read_numbers(m, what)[0]
    constant = read_numbers(0 if c is None else c, what)[0]
    if matrix.shape[0] not in (0, size) or vector.shape != (size,) or constant.ndim:
        raise InputError(f"{what} needs a {size}×{size} matrix, {size} numbers and one number.")
    return matrix, vector, float(constant)
