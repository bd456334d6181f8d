"""The incentive constraints of a large game, as a matrix whose entries are never stored.

Row ``(player, i, k)`` holds what the player gains by playing k, at each profile that recommends i.
A coarse row ``(player, k)`` is the sum of those over i. The rows of one player and recommendation
make a *block*, and a player's blocks share no profile.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
lazy from scipy.sparse import csr_array

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import VECTORISE, kernel
from interplay.equilibria.responses import by_action

SIGNED, ABSOLUTE, SQUARED = range(3)


class Seat(NamedTuple):
    """One player's payoffs and the profiles' numbers, both as actions × situations."""

    payoffs: Floats
    profiles: Ints
    first_row: int
    end_row: int


class Block(NamedTuple):
    """The `entries` at some `rows` and `columns`. Those columns are the seat's `situations`."""

    action: int
    rows: slice
    columns: Ints
    situations: Ints
    entries: Floats


@dataclass(frozen=True, eq=False)
class Incentives:
    """Chosen rows and profiles of the matrix, with each row scaled.

    Products take the difference of two payoffs before they sum, as a stored matrix would, so a
    huge payoff that two actions share rounds nothing away.
    """

    seats: tuple[Seat, ...]
    coarse: bool
    rows: Ints
    cells: Ints
    scale: Floats
    form: int = SIGNED

    @classmethod
    def of(cls, tables: Sequence[Floats], coarse: bool) -> Self:
        """All the constraints, from each player's payoffs in the shape of the game."""
        cells, seats, end = np.arange(tables[0].size), [], 0
        for player, table in enumerate(tables):
            own, told = (by_action(t, player).copy() for t in (table, cells.reshape(table.shape)))
            seats.append(Seat(own, told, end, end := end + len(own) ** (1 if coarse else 2)))
        return cls(tuple(seats), coarse, np.arange(end), cells, np.ones(end))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.rows), len(self.cells)

    @property
    def T(self) -> Transposed:
        """For products from the left."""
        return Transposed(self)

    def __getitem__(self, index: Any) -> Self:
        """``G[rows]`` or ``G[:, columns]``. Rows must stay in order."""
        if isinstance(index, tuple):
            return replace(self, cells=self.cells[index[1]])
        return replace(self, rows=self.rows[index], scale=self.scale[index])

    def __abs__(self) -> Self:
        return replace(self, form=ABSOLUTE)

    def __pow__(self, two: int) -> Self:
        return replace(self, form=SQUARED, scale=self.scale**two)

    def __truediv__(self, column: Floats) -> Self:
        return replace(self, scale=self.scale / column[:, 0])

    def __matmul__(self, p: Floats) -> Floats:
        joint, sums = np.zeros(self.seats[0].profiles.size), np.empty(len(self.rows))
        joint[self.cells] = p
        for seat, span, own in self.by_seat:
            _sum_rows(seat.payoffs, joint[seat.profiles], own, self.coarse, self.form, sums[span])
        return sums * self.scale

    @cached_property
    def by_seat(self) -> list[tuple[Seat, slice, Ints]]:
        """Each player who has rows here, where those are, and their numbers within the seat."""
        spans = (slice(*self.rows.searchsorted([s.first_row, s.end_row])) for s in self.seats)
        return [
            (seat, span, self.rows[span] - seat.first_row)
            for seat, span in zip(self.seats, spans, strict=True)
            if span.stop > span.start
        ]

    def extremes(self) -> Floats:
        """For each row of the whole matrix: its greatest entry, greatest size and least size."""
        found = np.zeros((3, self.seats[-1].end_row))
        found[2] = np.inf
        for seat in self.seats:
            _survey_rows(seat.payoffs, self.coarse, seat.first_row, found)
        return found

    def blocks(self) -> Iterator[Block]:
        """The blocks that have rows and columns, in order. The constraints must not be coarse."""
        column = np.full(self.seats[0].profiles.size, -1)
        column[self.cells] = np.arange(len(self.cells))
        for (payoffs, profiles, *_), span, own in self.by_seat:
            size = len(payoffs)
            edges = own.searchsorted(np.arange(size + 1) * size).tolist()
            for action in np.flatnonzero(np.diff(edges)).tolist():
                low, high = edges[action : action + 2]
                rows = slice(span.start + low, span.start + high)
                situations = np.flatnonzero((columns := column[profiles[action]]) >= 0)
                gains = payoffs[own[low:high] - action * size] - payoffs[action]
                entries = gains.take(situations, axis=1) * self.scale[rows, None]
                yield Block(action, rows, columns[situations], situations, entries)

    def toarray(self) -> Floats:
        """The entries, zeros included."""
        entries = np.zeros(self.shape)
        for seat, span, own in self.by_seat:
            size, width = seat.payoffs.shape
            place = np.empty(size * width, np.int64)
            place[seat.profiles.ravel()] = np.arange(size * width)
            actions, situations = np.divmod(place[self.cells], width)
            _fill_rows(seat.payoffs, actions, situations, own, self.coarse, entries[span])
        entries *= self.scale[:, None]
        return entries

    @cached_property
    def sparse(self) -> Any:
        """The entries as a SciPy CSR array. There must be rows, and they must not be coarse."""
        blocks = list(self.blocks())
        entries = np.concatenate([block.entries for block in blocks], axis=None)
        columns = [np.tile(block.columns, len(block.entries)) for block in blocks]
        lengths = np.concatenate([np.full(*block.entries.shape) for block in blocks])
        starts = np.append(0, lengths.cumsum())
        return csr_array((entries, np.concatenate(columns), starts), self.shape)


class Transposed(NamedTuple):
    """``G.T``, which only multiplies."""

    G: Incentives

    def __matmul__(self, y: Floats) -> Floats:
        G = self.G
        joint, y = np.zeros(G.seats[0].profiles.size), y * G.scale
        for seat, span, own in G.by_seat:
            sums = np.zeros_like(seat.payoffs)
            _sum_columns(seat.payoffs, y[span], own, G.coarse, G.form, sums)
            joint[seat.profiles] += sums
        return joint[G.cells]


@kernel(fastmath=VECTORISE)
def _sum_rows(
    payoffs: Floats, told: Floats, rows: Ints, coarse: bool, form: int, sums: Floats
) -> None:
    size, width = payoffs.shape
    used = np.zeros(size, np.bool_)
    for i in range(size):
        for s in range(width):
            used[i] |= told[i, s] != 0.0
    for r in range(len(rows)):
        first, k = divmod(rows[r], size)
        total = 0.0
        for i in range(first, size if coarse else first + 1):
            for s in range(width if used[i] else 0):
                gain = payoffs[k, s] - payoffs[i, s]
                gain = gain if form == SIGNED else abs(gain) if form == ABSOLUTE else gain * gain
                total += gain * told[i, s]
        sums[r] = total


@kernel(fastmath=VECTORISE)
def _sum_columns(
    payoffs: Floats, y: Floats, rows: Ints, coarse: bool, form: int, sums: Floats
) -> None:
    size, width = payoffs.shape
    for r in range(len(rows)):
        weight = y[r]
        if weight != 0.0:
            first, k = divmod(rows[r], size)
            for i in range(first, size if coarse else first + 1):
                for s in range(width):
                    gain = payoffs[k, s] - payoffs[i, s]
                    sums[i, s] += weight * (gain if form == SIGNED else abs(gain))


@kernel
def _survey_rows(payoffs: Floats, coarse: bool, first_row: int, found: Floats) -> None:
    size, width = payoffs.shape
    for i in range(size):
        for k in range(size):
            r = first_row + (k if coarse else i * size + k)
            top, largest, least = found[0, r], found[1, r], found[2, r]
            for s in range(width):
                gain = payoffs[k, s] - payoffs[i, s]
                top, largest = max(top, gain), max(largest, abs(gain))
                least = min(least, abs(gain)) if gain != 0.0 else least
            found[0, r], found[1, r], found[2, r] = top, largest, least


@kernel
def _fill_rows(
    payoffs: Floats, actions: Ints, situations: Ints, rows: Ints, coarse: bool, entries: Floats
) -> None:
    for r in range(len(rows)):
        told, k = divmod(rows[r], len(payoffs))
        for c in range(len(actions)):
            if coarse or actions[c] == told:
                entries[r, c] = payoffs[k, situations[c]] - payoffs[actions[c], situations[c]]
