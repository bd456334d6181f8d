"""Gradient play as a linear system, from a disturbance to the change in the actions.

With the steps Γ, let ``A = -ΓJ``. Let L be the part of A by which a player hears those who have
already moved in the same step: the blocks below the diagonal if play alternates, and otherwise
nothing. A disturbance d changes the actions by x, where

    (I - L) (x(k+1) - x(k)) = A x(k) - Γ d(k).

Everything is written in A, because ``W = I + A`` rounds a small step away.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError
from interplay.core.jit import kernel
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_rows import Rows, entry, row


@dataclass(frozen=True, eq=False)
class Play:
    """A game and the way it is played. `steps` has one entry for each player."""

    game: QuadraticGame
    steps: Floats
    alternating: bool

    @staticmethod
    def checked(game: QuadraticGame, step_size: ArrayLike, alternating: bool) -> Play:
        """From a user's arguments."""
        if not isinstance(game, QuadraticGame):
            raise InputError(f"Decoupling needs a QuadraticGame, not a {type(game).__name__}.")
        return Play(game, game.step_sizes(step_size), bool(alternating))

    @property
    def tolerance(self) -> float:
        """A sum is a leak if it takes a larger relative change of the entries to explain it.

        A change of one entry among n² moves a sum n times less than a change of all does, so the
        tolerance shrinks with n, for as long as it stays well above rounding.
        """
        return min(max(1e-10 / self.game.dimension, 1e-13), 1e-12)

    @cached_property
    def rates(self) -> Floats:
        """The step of each coordinate: the diagonal of Γ."""
        return self.steps[self.game.owners]

    @cached_property
    def instant(self) -> Bools:
        """Which of the game's `entries` belong to L."""
        rows, columns, _ = self.game.entries
        owners = self.game.owners
        return owners[rows] > owners[columns] if self.alternating else np.zeros(len(rows), bool)

    @cached_property
    def weights(self) -> Floats:
        """The game's `entries` as entries of A."""
        with np.errstate(over="ignore"):
            weights: Floats = -self.rates[self.game.entries.rows] * self.game.entries.values
        return weights

    def pair(self, source: object, target: object) -> tuple[int, int]:
        """The indices of two different players, given by name or index."""
        i, j = self.game.index(source), self.game.index(target)
        if i == j:
            raise InputError(f"The source and the target are both {self.game.players[i]}.")
        return i, j

    def coordinates(self, player: int) -> Ints:
        """The coordinates of a player."""
        return np.arange(*self.game.bounds[player : player + 2], dtype=np.int64)


@kernel(_nrt=False)
def pace(rows: Rows, rates: Floats) -> float:
    """The largest weight per step of a loop of one or two edges, which is the same in any units.

    The weights are the rows times their `rates`.
    """
    top = 0.0
    for i in range(len(rows.starts) - 1):
        columns, values = row(rows, i)
        for k in range(len(values)):
            weight = abs(values[k]) * rates[i]
            if weight > top:  # a loop that beats it has such an edge
                j: Any = np.int64(columns[k])
                top = max(top, np.sqrt(weight) * np.sqrt(abs(entry(rows, j, i)) * rates[j]))
    return top
