"""Cholesky's factorisation a few rows at a time, which halves its memory and lets Ctrl-C in.

All of it is SciPy's BLAS, since NumPy's threads would contend with SciPy's.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
lazy from scipy.linalg import blas, lapack

from interplay.core.arrays import Floats

PANEL = 256
# The shares by which the diagonal is raised, until rounding leaves no pivot negative.
BOOSTS = (1e-15, 1e-13, 1e-11, 1e-8)


class Cholesky:
    """The factor L of ``M + diag(diagonal) = L Lᵀ``, for a positive semidefinite M.

    Args:
        rows: From (low, high) to ``M[low:high, :high]``, which may be overwritten.
        diagonal: Positive numbers.
        terms: The size of what was summed to find M's diagonal, if that has cancelled.

    Raises:
        numpy.linalg.LinAlgError: Rounding has made M indefinite.
    """

    def __init__(
        self, rows: Callable[[int, int], Floats], diagonal: Floats, terms: Floats | None = None
    ) -> None:
        # Each panel is its span of rows, its part left of the diagonal, and its triangle.
        self._panels: list[tuple[slice, Floats, Floats]] = []
        boosts = list(BOOSTS)
        for low, high in pairwise([*range(0, len(diagonal), PANEL), len(diagonal)]):
            span, panel = slice(low, high), np.asfortranarray(rows(low, high))
            left, corner = panel[:, :low], panel[:, low:]
            sizes = diagonal[span] + (corner.diagonal() if terms is None else terms[span])
            for done, beside, triangle in self._panels:
                part = panel[:, done]
                if done.start:
                    part = part - blas.dgemm(1, panel[:, : done.start], beside, trans_b=1)
                panel[:, done] = blas.dtrsm(1, triangle, part, side=1, lower=1, trans_a=1)
            if low:
                corner -= blas.dsyrk(1, left, lower=1)
            pivots = corner.diagonal() + diagonal[span]
            while boosts:
                np.fill_diagonal(corner, pivots + boosts[0] * sizes)
                triangle, failed = lapack.dpotrf(corner, lower=1)
                if not failed:
                    break
                del boosts[0]
            else:
                raise np.linalg.LinAlgError
            corner[:] = triangle
            self._panels.append((span, left, corner))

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

    def forward(self, sides: Floats) -> Floats:
        """``L⁻¹ sides``, for a matrix."""
        x = sides.copy()
        for span, left, triangle in self._panels:
            part = x[span] - blas.dgemm(1, left, x[: span.start]) if span.start else x[span]
            x[span] = blas.dtrsm(1, triangle, part, lower=1)
        return x


def inner_products(matrix: Floats) -> Callable[[int, int], Floats]:
    """The `rows` of ``matrix @ matrix.T``."""
    columns = np.ascontiguousarray(matrix).T
    return lambda low, high: blas.dgemm(1, columns[:, low:high], columns[:, :high], trans_a=1)
