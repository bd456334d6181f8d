"""Two-player games whose payoffs are vectors."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, as_finite
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.core.results import Result, Summary
from interplay.games.exact import count_entries
from interplay.games.normal_form import Game
from interplay.no_regret.targets import MAX_NUMBERS, Target


@dataclass(frozen=True, eq=False, repr=False, init=False)
class VectorGame(Result):
    """A player's action i against an opponent's action j pays the vector ``payoffs[i, j]``.

    Args:
        payoffs: Shape ``(actions, opponent's actions, coordinates)``.

    Attributes:
        of_regrets: Whether it came from `regrets`.
    """

    payoffs: Floats
    of_regrets: bool = field(repr=False)

    def __init__(self, payoffs: ArrayLike) -> None:
        check_limit(count := count_entries(payoffs), MAX_PAYOFFS, "payoffs")
        tensor = interruptible(lambda: as_finite(payoffs, "Payoffs"), 3 * count)
        if tensor.ndim != 3 or not tensor.size:
            raise InputError(
                "Vector payoffs need the shape (actions, opponent's actions, coordinates), "
                f"but have {tensor.shape}."
            )
        tensor.setflags(write=False)
        vars(self).update(payoffs=tensor, of_regrets=False)

    @classmethod
    def regrets(cls, game: Game | ArrayLike) -> Self:
        """The row player's regrets: coordinate k of ``payoffs[i, j]`` is ``A[k, j] − A[i, j]``."""
        A = (game if isinstance(game, Game) else Game.zero_sum(game)).payoffs[0]
        if A.ndim != 2:
            raise InputError(f"Regret vectors need two players, but the game has {A.ndim}.")
        check_limit(A.size * len(A), MAX_NUMBERS, "regrets", "Use OnlineLearner.")
        if not math.isfinite(float(A.max()) - float(A.min())):
            raise InputError("The payoffs are too far apart for floats. Rescale them.")
        regrets, tensor = cls.__new__(cls), np.ascontiguousarray(A.T) - A[:, :, None]
        tensor.setflags(write=False)
        vars(regrets).update(payoffs=tensor, of_regrets=True)
        return regrets

    def _summary(self) -> Summary:
        m, n, d = self.payoffs.shape
        rows = ([f"{i}, {j}", *self.payoffs[i, j, :8]] for i, j in np.ndindex(m, n))
        header = ["actions", *map(str, range(min(d, 8)))]
        return Summary(f"Vector game: {m}×{n} actions, payoffs of length {d}", header, rows)


def checked_pair(game: VectorGame | ArrayLike, target: Target) -> VectorGame:
    """The game as a `VectorGame`, once the target is known to suit it."""
    if isinstance(game, Game):
        raise InputError("Give a VectorGame. For a Game's regrets, use VectorGame.regrets(game).")
    game = game if isinstance(game, VectorGame) else VectorGame(game)
    if not isinstance(target, Target):
        raise InputError(
            "The target must be a targets.Orthant(), Box(…), Ball(…), Polytope(…) or "
            f"Projection(function), not {target!r}."
        )
    if target.dimensions not in (None, game.payoffs.shape[2]):
        raise InputError(
            f"The target has {target.dimensions} coordinates, but payoffs have "
            f"{game.payoffs.shape[2]}."
        )
    return game
