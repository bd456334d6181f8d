"""The linear systems of an interior-point method over distributions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
lazy from scipy.linalg import lapack

from interplay.core.arrays import Floats
from interplay.core.interrupts import interruptible
from interplay.equilibria.linear.cholesky import Cholesky, Rows, inner_products

type Matrix = Any
"""A NumPy array or `Incentives`."""
type Partial = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From (a, b) to the (dp, dy) with ``θ dp + Gᵀ dy = a`` and ``G dp − w dy = b``."""
type Solver = Callable[[Floats, Floats, float], tuple[Floats, Floats, float]]
"""From (a, b, c) to (dp, dy, dν), where dν joins the first equation's left and ``Σ dp = c``."""
type Factorise = Callable[[Matrix, Floats, Floats], Solver]


def refined(G: Matrix, theta: Floats, w: Floats, factorise: Factorise) -> Solver:
    """The solver that `factorise` makes, with a round of iterative refinement."""
    rough, transposed = factorise(G, theta, w), G.T

    def solve(a: Floats, b: Floats, c: float) -> tuple[Floats, Floats, float]:
        dp, dy, dnu = rough(a, b, c)
        more_p, more_y, more_nu = rough(
            a - theta * dp - transposed @ dy - dnu, b - G @ dp + w * dy, c - dp.sum()
        )
        return dp + more_p, dy + more_y, dnu + more_nu

    return solve


def normalised(inner: Partial, theta: Floats, w: Floats) -> Solver:
    """Add the equation for the sum of the weights."""
    p_unit, y_unit = inner(np.ones_like(theta), np.zeros_like(w))
    total = p_unit.sum()

    def solve(a: Floats, b: Floats, c: float) -> tuple[Floats, Floats, float]:
        dp, dy = inner(a, b)
        dnu = (dp.sum() - c) / total
        return dp - dnu * p_unit, dy - dnu * y_unit, dnu

    return solve


def by_cholesky(G: Matrix, theta: Floats, w: Floats) -> Solver:
    """The normal equations are quick, but square the spread of G's entries."""
    return normalised(normal_equations(G, theta, w), theta, w)


def normal_equations(G: Matrix, theta: Floats, w: Floats) -> Partial:
    """Eliminate the larger of dp and dy."""
    by_rows, transposed = G.shape[0] < G.shape[1], G.T
    kept, gone = (w, theta) if by_rows else (theta, w)
    inverse = Cholesky(_gram(G, by_rows, gone**-0.5), kept)

    def solve(a: Floats, b: Floats) -> tuple[Floats, Floats]:
        if by_rows:
            dy = inverse(G @ (a / theta) - b)
            return (a - transposed @ dy) / theta, dy
        dp = inverse(a + transposed @ (b / w))
        return dp, (G @ dp - b) / w

    return solve


def _gram(G: Matrix, by_rows: bool, factors: Floats) -> Rows:
    """The inner products of G's rows, or else of its columns, once `factors` scale their terms."""
    if isinstance(G, np.ndarray) or G.coarse or not G.shape[0]:
        entries = G.copy() if isinstance(G, np.ndarray) else G.toarray()
        wide = entries if by_rows else entries.T
        wide *= factors
        return inner_products(wide)
    wide = (G.sparse if by_rows else G.sparse.T).tocsr(copy=True)
    wide.data *= factors[wide.indices]
    tall = wide.T.tocsr()
    return lambda low, high: (wide[low:high] @ tall).toarray()[:, :high]


def by_lu(G: Matrix, theta: Floats, w: Floats) -> Solver:
    """Factorise the whole system with pivoting, which copes with payoffs of unlike sizes."""
    cells, scaled = len(theta), dense(G) * theta**-0.5
    scale = np.append(theta, w + (scaled * scaled).max(axis=1)) ** -0.5
    scaled *= scale[cells:, None]
    system = np.diag(np.append(theta, -w) * scale**2)
    system[cells:, :cells], system[:cells, cells:] = scaled, scaled.T
    lu, swaps, singular = interruptible(
        partial(lapack.dgetrf, system.T, overwrite_a=True), len(system) ** 3
    )
    if singular:
        raise np.linalg.LinAlgError

    def solve(a: Floats, b: Floats) -> tuple[Floats, Floats]:
        both = scale * lapack.dgetrs(lu, swaps, scale * np.append(a, b))[0]
        return both[:cells], both[cells:]

    return normalised(solve, theta, w)


def dense(matrix: Matrix) -> Floats:
    """The matrix as a NumPy array."""
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())
