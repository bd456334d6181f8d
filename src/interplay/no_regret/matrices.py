"""Check a dense, sparse or matrix-free game, and turn it into its two products."""

from typing import Any

import numpy as np

from interplay.core.arrays import Floats, as_finite
from interplay.core.errors import InputError, SolverError
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.equilibria.matrix.products import Product, Products
from interplay.equilibria.zero_sum import Seats, matrix_game

MAX_ACTIONS = 10**7
PROBES = 4
# How far an operator's two products may disagree, as a share of its largest payoff.
TRANSPOSE_ERROR = 1e-6
# Shares of it too: the least rounding to allow for in a product, and the most in a long one.
LEAST_ROUNDING, MOST_ROUNDING = 8 * float(np.finfo(np.float64).eps), 1e-12


def as_products(matrix: Any, tol: float) -> tuple[Products, Seats]:
    """The products of what the row player wins, fine enough to certify a gap of `tol`."""
    if not (hasattr(matrix, "tocsr") or hasattr(matrix, "rmatvec")):
        A, seats = matrix_game(matrix)
        return interruptible(lambda: Products.dense(A), 3 * A.size), seats
    shape = tuple(map(int, matrix.shape))
    if len(shape) != 2 or 0 in shape:
        raise InputError(f"Expected a matrix of payoffs, but got shape {shape}.")
    check_limit(sum(shape), MAX_ACTIONS, "actions")
    if hasattr(matrix, "tocsr"):
        return interruptible(lambda: _sparse(matrix), 30 * matrix.size), Seats()
    return _operator(matrix, tol), Seats()


def _sparse(matrix: Any) -> Products:
    if matrix.dtype.kind == "c":
        raise InputError("Payoffs must be real numbers, but they are complex.")
    A = matrix.tocsr().astype(np.float64, copy=True)
    A.sum_duplicates()
    if not np.isfinite(A.data).all():
        cells, first = A.tocoo(), np.isfinite(A.data).argmin()
        at = [int(cells.row[first]), int(cells.col[first])]
        raise InputError(f"Payoffs must be finite, but entry {at} is {A.data[first]}.")
    if A.nnz == A.shape[0] * A.shape[1]:  # then zero is no payoff
        return Products.dense(A.toarray())
    width = float(A.data.max(initial=0.0)) - float(A.data.min(initial=0.0))
    return Products.of(A.shape, width, A.dot, A.T.dot)


def _operator(operator: Any, tol: float) -> Products:
    """The range is that of the payoffs met on a chain of best replies.

    It cannot exceed the true range, so a tolerance is met in terms of that too.
    """
    right, left = _checked(operator, "matvec"), _checked(operator, "rmatvec")
    (m, n), rng = map(int, operator.shape), np.random.default_rng(0)
    x, y = rng.dirichlet(np.ones(m)), rng.dirichlet(np.ones(n))
    extremes, mismatch = [], 0.0
    for _ in range(1 + PROBES):
        earned, conceded = right(y), left(x)
        extremes.append([earned.min(), earned.max(), conceded.min(), conceded.max()])
        mismatch = max(mismatch, abs(float(x @ earned - conceded @ y)))
        x, y = np.eye(1, m, int(earned.argmax()))[0], np.eye(1, n, int(conceded.argmin()))[0]
    low, high = float(np.min(extremes)), float(np.max(extremes))
    width, size = high - low, max(high, -low)
    if mismatch > TRANSPOSE_ERROR * size:
        raise InputError(
            "The operator's rmatvec is not the transpose of its matvec: x·matvec(y) and "
            f"rmatvec(x)·y differ by {mismatch:.3g}. Both must give the row player's payoffs."
        )
    if width <= MOST_ROUNDING * size and np.ptp(extremes[1:]) == 0:
        width = size  # a constant game: only the mixed probe varied, by rounding
    elif tol * width < LEAST_ROUNDING * size:
        # A matrix is shifted before it is multiplied, but an operator has rounded already.
        raise SolverError(
            f"The operator's payoffs reach {size:.3g} but differ by only {width:.3g}, so rounding "
            f"would hide a gap of tol={tol:g}. Subtract a constant from the payoffs, or raise tol."
        )
    return Products.of((m, n), width, right, left)


def _checked(operator: Any, name: str) -> Product:
    def product(vector: Floats) -> Floats:
        try:
            result = getattr(operator, name)(vector.copy())
        except NotImplementedError:
            raise InputError("The operator needs matvec for A @ y and rmatvec for x @ A.") from None
        return as_finite(result, f"What the operator's {name} returns").ravel()

    return product
