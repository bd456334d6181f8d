"""The linear systems of an interior-point method over distributions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.interrupts import interruptible
from interplay.equilibria.lapack import cholesky

type Matrix = Any
"""A NumPy array or a SciPy CSR array."""
type Solver = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From (a, b) to the (dp, dy) with ``θ dp + Gᵀ dy = a`` and ``G dp − w dy = b``."""
type Factorise = Callable[[Matrix, Floats, Floats], Solver]


def saddle_solver(
    G: Matrix, theta: Floats, w: Floats, factorise: Factorise
) -> Callable[[Floats, Floats, float], tuple[Floats, Floats, float]]:
    """Solves ``θ dp + Gᵀ dy + dν = a``, ``G dp − w dy = b``, ``Σ dp = c`` for any (a, b, c)."""
    unnormalised, transposed = factorise(G, theta, w), G.T
    p_unit, y_unit = unnormalised(np.ones_like(theta), np.zeros_like(w))

    def solve(a: Floats, b: Floats, c: float) -> tuple[Floats, Floats, float]:
        dp, dy = np.zeros_like(theta), np.zeros_like(w)
        dnu: Any = 0  # an integer adds to floats and to decimals alike
        for _ in range(2):  # the second round is iterative refinement
            more_p, more_y = unnormalised(
                a - theta * dp - transposed @ dy - dnu, b - G @ dp + w * dy
            )
            more_nu = (dp.sum() + more_p.sum() - c) / p_unit.sum()
            dp, dy = dp + more_p - more_nu * p_unit, dy + more_y - more_nu * y_unit
            dnu += more_nu
        return dp, dy, dnu

    return solve


def by_cholesky(G: Matrix, theta: Floats, w: Floats) -> Solver:
    """Eliminate the larger of dp and dy. This is quick, but squares the spread of G's entries."""
    from scipy.linalg import lapack

    by_rows, transposed = G.shape[0] < G.shape[1], G.T
    wide, kept, gone = (G, w, theta) if by_rows else (transposed, theta, w)
    normal = dense(scale_columns(wide, 1 / gone) @ (transposed if by_rows else G))
    normal = normal if normal.flags.f_contiguous else normal.T  # which is the same matrix
    diagonal = normal.diagonal() + kept
    for boost in (1e-15, 1e-13, 1e-11, 1e-8):
        np.fill_diagonal(normal, diagonal * (1 + boost))
        if cholesky(factor := normal.copy("F")):
            break
    else:
        raise np.linalg.LinAlgError

    def solve(a: Floats, b: Floats) -> tuple[Floats, Floats]:
        if by_rows:
            dy = lapack.dpotrs(factor, G @ (a / theta) - b)[0] if len(b) else b
            return (a - transposed @ dy) / theta, dy
        dp = lapack.dpotrs(factor, a + transposed @ (b / w))[0]
        return dp, (G @ dp - b) / w

    return solve


def by_lu(G: Matrix, theta: Floats, w: Floats) -> Solver:
    """Factorise the whole system with pivoting, which copes with payoffs of unlike sizes."""
    from scipy.linalg import lapack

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

    return solve


def scale_columns(matrix: Matrix, factors: Floats) -> Matrix:
    """A scaled copy. SciPy's own product would change a sparse format, at ten times the cost."""
    if isinstance(matrix, np.ndarray):
        return matrix * factors
    by_rows = matrix.format == "csr"
    each = factors[matrix.indices] if by_rows else factors.repeat(np.diff(matrix.indptr))
    return type(matrix)((matrix.data * each, matrix.indices, matrix.indptr), matrix.shape)


def dense(matrix: Matrix) -> Floats:
    """The matrix as a NumPy array."""
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())
