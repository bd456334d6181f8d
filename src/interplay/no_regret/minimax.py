"""The public solver of zero-sum games, which chooses between pivoting and self-play."""

from typing import Any, Literal

from numpy.typing import ArrayLike
lazy from scipy.sparse import sparray, spmatrix
lazy from scipy.sparse.linalg import LinearOperator

from interplay.core.errors import InputError
from interplay.core.limits import check_limit
from interplay.core.progress import Progress
from interplay.core.results import Result
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.matrix.simplex import MAX_TABLEAU
from interplay.equilibria.zero_sum import solve_by_pivoting
from interplay.games.normal_form import Game
lazy from interplay.no_regret.self_play import solve_by_self_play

type MatrixGame = Game | ArrayLike | sparray[Any, Any] | spmatrix[Any] | LinearOperator[Any]


def solve_zero_sum(
    game: MatrixGame,
    *,
    method: Literal["exact", "self-play", "exponential-weights"] = "exact",
    tol: float | None = None,
    max_rounds: int | None = None,
    progress: Progress = False,
) -> Equilibrium:
    """Optimal strategies and the value of a two-player zero-sum game.

    The answer is checked against every deviation, and does not depend on the units of the payoffs.

    Args:
        game: A game whose two payoffs always add up to the same number, as win rates do, or a
            matrix of what the row player wins: dense, ``scipy.sparse`` or, for self-play, a
            ``LinearOperator`` with ``matvec`` and ``rmatvec``. A data frame's labels name actions.
        method: ``"exact"`` pivots to rounding error, and gives unplayed actions exactly 0.
            ``"self-play"`` averages restarted primal-dual steps, and suits large games.
            ``"exponential-weights"`` is the textbook's self-play, which needs about ``1 / tol²``
            rounds.
        tol: The gap at which self-play stops, as a share of the payoff range. The default is 1e-4.
        max_rounds: When self-play gives up. The default is a million or, for exponential weights,
            the horizon that guarantees `tol`.
        progress: Counts pivots or, in self-play, the digits of the gap that have been won.

    Returns:
        The row and column strategies, or the one strategy of a `Game.symmetric`.
        ``payoffs[0]`` is the value, and `gap` is ``max(A y) − min(xᵀA)`` in payoff units; for one
        population, ``max(A y)`` less the value.

    Raises:
        InputError: The game does not have two players, or is not constant-sum.
        SolverError: No answer could be certified.
    """
    if isinstance(game, Result) and not isinstance(game, Game):
        raise InputError(
            f"solve_zero_sum takes a Game or a matrix, not a {type(game).__name__}. "
            "For a network or a quadratic game, use nash_equilibrium."
        )
    if method != "exact":
        return solve_by_self_play(game, method, tol, max_rounds, progress)
    if tol is not None or max_rounds is not None:
        raise InputError('tol and max_rounds are for self-play. Add method="self-play".')
    given: Any = game
    if hasattr(given, "rmatvec"):
        raise InputError(
            'The exact method needs a matrix. For an operator, use method="self-play".'
        )
    if hasattr(given, "tocsr"):
        cells = int(given.shape[0]) * int(given.shape[-1])
        check_limit(cells, MAX_TABLEAU, "payoffs", 'Use method="self-play".')
        given = given.toarray()
    return solve_by_pivoting(given, progress)
