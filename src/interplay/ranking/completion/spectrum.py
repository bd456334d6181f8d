"""How nearly low-rank a game is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, as_finite
from interplay.core.errors import InputError
from interplay.core.limits import check_limit
from interplay.core.results import Result, Summary
from interplay.games.normal_form import Game

MAX_SIDE = 5_000


@dataclass(frozen=True, eq=False, repr=False)
class GameRank(Result):
    """The rank of a payoff matrix.

    Attributes:
        rank: The number of singular values above rounding error.
        effective_rank: k, the fewest singular values whose sum reaches `share` of the total.
        share: That share.
        singular_values: Largest first.
    """

    rank: int
    effective_rank: int
    share: float
    singular_values: Floats

    @property
    def k(self) -> int:
        """The usual name of `effective_rank`."""
        return self.effective_rank

    def _summary(self) -> Summary:
        return Summary(
            f"Rank {self.rank} of at most {len(self.singular_values)}; "
            f"k = {self.k} singular values make up {self.share:.0%} of their sum"
        )


def game_rank(game: Game | ArrayLike, share: float = 0.8) -> GameRank:
    """The rank and effective rank of a matrix, or of the first player's payoffs in a game.

    Payoffs are taken as they are: subtract ½ from win rates, or the constant may add 1 to the rank.
    """
    matrix = game.payoffs[0] if isinstance(game, Game) else as_finite(game, "Payoffs")
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"Expected a matrix or a two-player game, but got shape {matrix.shape}.")
    if not 0 < share <= 1:
        raise InputError(f"share must be above 0 and at most 1, not {share!r}.")
    check_limit(min(matrix.shape), MAX_SIDE, "actions for each player")
    values = np.asarray(np.linalg.svdvals(matrix), np.float64)
    rounding = max(matrix.shape) * np.finfo(float).eps
    rank = int(np.sum(values > rounding * values[0]))
    sums = np.cumsum([0.0, *values[:rank]])
    return GameRank(rank, int(np.sum(sums < share * sums[-1] * (1 - rounding))), share, values)
