"""Optimal play in two-player zero-sum and constant-sum games."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.core.progress import Progress, track
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.matrix.simplex import solve_matrix
from interplay.equilibria.matrix.tableau import EPSILON
from interplay.equilibria.responses import population_names
from interplay.games.exact import count_entries
from interplay.games.normal_form import Game, Names, numbered_actions

# Win rates kept in single precision add up to one only this closely.
SINGLE_ROUNDING = 4 * float(np.finfo(np.float32).eps)


class Seats(NamedTuple):
    """What a matrix game's solution needs besides its strategies to become a result.

    Attributes:
        total: What the two payoffs add up to.
        actions: Each population's names, or None for numbers.
    """

    total: float = 0.0
    actions: tuple[Names, ...] | None = None
    players: Names = ("player 1", "player 2")

    def result(self, x: Floats, y: Floats, value: float, gap: float) -> Equilibrium:
        """One population plays y."""
        total, actions, players = self
        actions = actions or (numbered_actions(len(x)), numbered_actions(len(y)))
        if len(players) == 1:
            return Equilibrium((y,), np.array([total / 2]), gap, actions, players)
        return Equilibrium((x, y), np.array([value, total - value]), gap, actions, players)


UNNAMED = Seats()


def solve_by_pivoting(game: Game | ArrayLike, progress: Progress) -> Equilibrium:
    """The exact method of `interplay.solve_zero_sum`, which documents it."""
    A, seats = matrix_game(game)
    if progress:
        with track(progress, "Solving") as report:
            x, y, value, gap, _, _ = solve_matrix(A, report)
    else:  # entering `track` would be a tenth of the time that a small game takes
        x, y, value, gap, _, _ = solve_matrix(A)
    if len(seats.players) == 1:
        gap = max(0.0, float((A @ y).max()))
    return seats.result(x, y, value, gap)


def matrix_game(game: Any) -> tuple[Floats, Seats]:
    """The finite, C-ordered matrix to solve. A data frame's labels, if distinct, name actions."""
    payoffs = game.payoffs if isinstance(game, Game) else game
    return interruptible(partial(_matrix_game, game), 5 * count_entries(payoffs))


def _matrix_game(game: Any) -> tuple[Floats, Seats]:
    plain = type(game) is np.ndarray and game.dtype.char in "dlib?" and game.ndim == 2
    if plain and 0 < game.size == np.count_nonzero(np.isfinite(game)):
        return np.ascontiguousarray(game, np.float64), UNNAMED  # a `Game` would copy it twice over
    if not isinstance(game, Game):
        game = Game.zero_sum(game, _labels(game))
    total, A = _constant_sum(game), game.payoffs[0]
    if game.one_population:
        A = A / 2 - game.payoffs[1] / 2  # exactly antisymmetric, so one strategy serves both
    return A, Seats(total, *population_names(game))


def _labels(frame: Any) -> list[list[str]] | None:
    if not hasattr(frame, "columns"):
        return None
    rows = getattr(frame, "index", range(len(frame)))
    labels = [list(map(str, rows)), list(map(str, frame.columns))]
    return labels if all(len(set(own)) == len(own) for own in labels) else None


def _constant_sum(game: Game) -> float:
    """What the two payoffs add up to in every cell, rounding aside."""
    if len(game.payoffs) != 2:
        raise InputError(f"solve_zero_sum needs two players, but the game has {game.n_players}.")
    total, deviation, largest = _survey_sums(game.payoffs)
    if deviation <= 8 * EPSILON * largest:
        return total
    A, B = game.payoffs
    # Single precision excuses a deviation only if it is small beside both the cell's own payoffs
    # and the differences between cells: a large offset or one huge payoff must hide nothing.
    allowed = SINGLE_ROUNDING * np.minimum(np.abs(A) + np.abs(B), 16 * np.ptp(A))
    excess = np.abs(A + B - total) - allowed
    if excess.max() <= 8 * EPSILON * largest:
        return total
    low, high = (np.unravel_index(pick(A + B), A.shape) for pick in (np.argmin, np.argmax))
    at_low, at_high = (
        f"{A[cell] + B[cell]:.15g} at ({', '.join(game.profile_names(map(int, cell)))})"
        for cell in (low, high)
    )
    raise InputError(
        f"The game is not zero-sum or constant-sum: the payoffs add up to {at_low} but to "
        f"{at_high}. For what the row player can guarantee, pass game.payoffs[0] alone."
    )


@kernel
def _survey_sums(payoffs: Floats) -> tuple[float, float, float]:
    """The cell sum that is rounded least, how far others stray from it, and the largest payoff."""
    total, low, high, smallest, largest = 0.0, np.inf, -np.inf, np.inf, 0.0
    for i in range(payoffs.shape[1]):
        for j in range(payoffs.shape[2]):
            a, b = payoffs[0, i, j], payoffs[1, i, j]
            size = max(abs(a), abs(b))
            low, high, largest = min(low, a + b), max(high, a + b), max(largest, size)
            if size < smallest:
                total, smallest = a + b, size
    return total, max(high - total, total - low), largest
