"""Cholesky's factorisation a few rows at a time, which halves its memory and lets Ctrl-C in.

All of it is SciPy's BLAS, since NumPy's threads would contend with SciPy's.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
lazy from scipy.linalg import blas, lapack

from interplay.core.arrays import Floats

type Rows = Callable[[int, int], Floats]
"""From (low, high) to a new array with ``M[low:high, :high]``."""

PANEL = 256
# The shares by which the diagonal is raised, until rounding leaves no pivot negative.
BOOSTS = (1e-15, 1e-13, 1e-11, 1e-8)


class Cholesky:
    """The factor L of ``M + diag(diagonal) = L Lᵀ``, for a positive semidefinite M.

    Args:
        rows: M, a few rows at a time.
        diagonal: Positive numbers.
        terms: The size of what was summed to find M's diagonal, if that has cancelled.

    Raises:
        numpy.linalg.LinAlgError: Rounding has made M indefinite.
    """

    def __init__(self, rows: Rows, diagonal: Floats, terms: Floats | None = None) -> None:
        # Each panel is its span of rows, its part left of the diagonal, and its triangle.
        self._panels: list[tuple[slice, Floats, Floats]] = []
        # A failure may stem from any pivot before it, so each boost starts from the top.
        if not any(self._factorise(rows, diagonal, terms, boost) for boost in BOOSTS):
            raise np.linalg.LinAlgError

    def _factorise(self, rows: Rows, diagonal: Floats, terms: Floats | None, boost: float) -> bool:
        self._panels.clear()
        for low, high in pairwise([*range(0, len(diagonal), PANEL), len(diagonal)]):
            span, panel = slice(low, high), np.asfortranarray(rows(low, high))
            left, corner = panel[:, :low], panel[:, low:]
            pivots = corner.diagonal() + diagonal[span]
            np.fill_diagonal(corner, pivots + boost * (pivots if terms is None else terms[span]))
            for done, beside, triangle in self._panels:
                if done.start:
                    panel[:, done] -= blas.dgemm(1, panel[:, : done.start], beside, trans_b=1)
                panel[:, done] = blas.dtrsm(1, triangle, panel[:, done], side=1, lower=1, trans_a=1)
            if low:
                corner -= blas.dsyrk(1, left, lower=1)
            corner[:], failed = lapack.dpotrf(corner, lower=1)
            if failed:
                return False
            self._panels.append((span, left, corner))
        return True

    def __call__(self, sides: Floats) -> Floats:
        """The solution for one right-hand side."""
        x = sides.copy()
        for span, left, triangle in self._panels:
            part = x[span] - blas.dgemv(1, left, x) if span.start else x[span]
            x[span] = blas.dtrsv(triangle, part, lower=1)
        for span, left, triangle in reversed(self._panels):
            x[span] = blas.dtrsv(triangle, x[span], lower=1, trans=1)
            if span.start:
                x[: span.start] -= blas.dgemv(1, left, x[span], trans=1)
        return x


def inner_products(matrix: Floats) -> Rows:
    """The rows of ``matrix @ matrix.T``."""
    columns = np.ascontiguousarray(matrix).T
    return lambda low, high: blas.dgemm(1, columns[:, low:high], columns[:, :high], trans_a=1)
