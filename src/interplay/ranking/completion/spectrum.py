"""How nearly low-rank a game is."""

import bisect
import itertools
import math
import sys
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, as_finite
from interplay.core.errors import InputError
from interplay.core.interrupts import stoppable
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.core.results import Result, Summary
from interplay.games.normal_form import Game
from interplay.ranking.tables import as_table, shape_of

MAX_SIDE = 5_000
# A matrix with a shorter side of at least this is first tried for a rank under this share of it.
LEAST_SKETCHED, SKETCH_SHARE = 128, 1 / 8


@dataclass(frozen=True, eq=False, repr=False)
class GameRank(Result):
    """The rank of a payoff matrix.

    Attributes:
        rank: The number of singular values above rounding error.
        effective_rank: k, the fewest singular values whose sum reaches `share` of the total.
        share: That share.
        singular_values: Largest first. Those past `rank` are rounding error, or 0.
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
    shape = shape_of(game)
    check_limit(min(shape, default=0), MAX_SIDE, "actions for each player")
    check_limit(entries := math.prod(shape), MAX_PAYOFFS, "payoffs")
    return stoppable(lambda: _rank_of(game, share), entries * (1 + min(shape, default=0) // 50))


def _rank_of(game: Game | ArrayLike, share: float) -> GameRank:
    matrix = game.payoffs[0] if isinstance(game, Game) else as_table(game, "Payoffs")
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"Expected a matrix or a two-player game, but got shape {matrix.shape}.")
    if not (isinstance(share, float | Real) and 0 < float(share) <= 1):
        raise InputError(f"share must be above 0 and at most 1, not {share!r}.")
    check_limit(min(matrix.shape), MAX_SIDE, "actions for each player")
    rounding = max(matrix.shape) * sys.float_info.epsilon
    unit = (
        float(np.maximum.reduce(np.abs(matrix), None)) or 1.0
    )  # or the largest value might overflow
    if not math.isfinite(unit):
        as_finite(matrix, "Payoffs")
    values = _singular_values(matrix / unit, rounding).tolist()
    sums = [0.0, *itertools.accumulate(v for v in values if v > rounding * values[0])]
    effective = bisect.bisect_left(sums, share * sums[-1] * (1 - rounding))
    return GameRank(len(sums) - 1, effective, share, np.array([unit * v for v in values]))


def _singular_values(matrix: Floats, rounding: float) -> Floats:
    """If some random mixtures of the columns span them all, only that span needs decomposing.

    What lies outside it bounds the error of every value (Halko, Martinsson and Tropp 2011).
    """
    width = int(SKETCH_SHARE * (side := min(matrix.shape)))
    # A corner of full rank is a cheap sign that mixtures would be wasted.
    if side >= LEAST_SKETCHED and _is_dependent(matrix[:width, -width:], rounding):
        mixtures = matrix @ np.random.default_rng(0).uniform(-1, 1, (matrix.shape[1], width))
        if _is_dependent(mixtures, rounding):
            basis = np.linalg.qr(mixtures)[0]
            within = basis.T @ matrix
            values = np.linalg.svdvals(within)
            if np.linalg.norm(matrix - basis @ within) <= rounding * values[0] / 2:
                return np.append(values, np.zeros(side - width))
    return np.asarray(np.linalg.svd(matrix, compute_uv=False), np.float64)


def _is_dependent(columns: Floats, rounding: float) -> bool:
    """Whether some column adds only rounding to those before it."""
    novelty = np.abs(np.diagonal(np.linalg.qr(columns, "r")))
    return bool(novelty.min() <= rounding * novelty.max())
