"""Solve a zero-sum game by letting two learners play it, until the gap is certified."""

import math
import numbers
from collections.abc import Iterator
from typing import Any

from interplay.core.arrays import as_count
from interplay.core.errors import InputError, SolverError
from interplay.core.progress import Progress, Report, track
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.matrix.primal_dual import primal_dual_steps
from interplay.equilibria.matrix.products import Position, Products
from interplay.no_regret.matrices import as_products
lazy from interplay.dynamics.rules.no_regret import ExponentialWeights
lazy from interplay.no_regret.online import Player

DEFAULT_TOL, FINEST_TOL = 1e-4, 1e-12
DEFAULT_ROUNDS = 10**6


def solve_by_self_play(
    game: Any, method: str, tol: float | None, max_rounds: int | None, progress: Progress
) -> Equilibrium:
    """See `solve_zero_sum`."""
    if method not in ("self-play", "exponential-weights"):
        raise InputError(
            f'method must be "exact", "self-play" or "exponential-weights", not {method!r}.'
        )
    tol = DEFAULT_TOL if tol is None else tol
    if not (isinstance(tol, numbers.Real) and FINEST_TOL <= tol < 1):
        raise InputError(
            f"tol is a share of the payoff range, from {FINEST_TOL:g} to below 1, not {tol!r}."
        )
    rounds = None if max_rounds is None else as_count(max_rounds, "max_rounds")
    products, seats = as_products(game, float(tol))
    if method == "self-play":
        rounds, play = rounds or DEFAULT_ROUNDS, primal_dual_steps(products)
    else:
        # Each regret is at most √(T ln n / 2), and their sum over T is the gap.
        enough = math.ceil((sum(math.sqrt(math.log(n) / 2) for n in products.shape) / tol) ** 2)
        rounds = max(1, min(rounds or enough, enough))
        play = _exponential_weights(products, rounds)
    with track(progress, "Playing") as report:
        x, y, earned, _ = found = _first_certified(products, play, float(tol), rounds, report)

    gap = float(earned.max()) if len(seats.players) == 1 else found.gap
    value = products.offset + products.width * float(x @ earned)
    return seats.result(x, y, value, max(0.0, gap) * products.width)


def _first_certified(
    game: Products, play: Iterator[Position], tol: float, rounds: int, report: Report
) -> Position:
    """Follow play until the gap, measured afresh in double precision, is within `tol`.

    The gap is the sum of a term for each player, so each keeps the best strategy of any round.
    """
    rows = columns = next(play)
    floor, ceiling = rows.conceded.min(), columns.earned.max()
    for played in range(rounds + 1):
        if played:
            position = next(play)
            if (guaranteed := position.conceded.min()) > floor:
                rows, floor = position, guaranteed
            if (guaranteed := position.earned.max()) < ceiling:
                columns, ceiling = position, guaranteed
        if ceiling - floor <= tol:
            rows = columns = game.at(rows.x, columns.y)
            floor, ceiling = rows.conceded.min(), columns.earned.max()
            if ceiling - floor <= tol:
                return rows
        report(max(0.0, -math.log10(ceiling - floor)), -math.log10(tol))
    raise SolverError(
        f"After {rounds:,} rounds the gap is {ceiling - floor:.2g} of the payoff range, and tol is "
        f'{tol:.2g}. Raise tol or max_rounds, or use method="exact".'
    )


def _exponential_weights(game: Products, horizon: int) -> Iterator[Position]:
    """Yield the even start, and then each round's plain average of simultaneous play."""
    row, column = (Player(ExponentialWeights(), n, 1.0, horizon) for n in game.shape)
    mean = game.at_even_play()
    yield mean
    for played in range(1, horizon + 1):
        now = game.at(row.strategy, column.strategy)
        row.learn(now.earned)
        column.learn(-now.conceded)
        mean = Position(*(a + (b - a) / played for a, b in zip(mean, now, strict=True)))
        yield mean
