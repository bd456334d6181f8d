"""Linear algebra on the weighted Laplacian of a connected graph: the Hessian of ratings.

It is flat along the all-ones vector, so everything here works on vectors of mean 0.
"""

import contextlib
from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.linalg import LinearOperator, cg

from interplay.core.arrays import Floats, Ints, sum_by
from interplay.core.errors import SolverError
from interplay.ranking.pairings import totals

# Above this many nodes, conjugate gradients solve a system sooner than a factorisation.
DIRECT_NODES = 300
# The operations of one call into BLAS or LAPACK, during which Ctrl-C is not heard.
SLICE_OPERATIONS = 10**10


class Laplacian:
    """Edges from `first`, which is sorted, to `second`. Two nodes may share several."""

    def __init__(self, size: int, first: Ints, second: Ints) -> None:
        self.size, self.first, self.second = size, first, second
        self._cells = np.minimum(first, second) * size + np.maximum(first, second)

    def solve(self, weight: Floats, target: Floats) -> Floats:
        """The solution for these weights of the edges."""
        if self.size > DIRECT_NODES:
            shape = (self.size, self.size)
            row_starts = np.searchsorted(self.first, np.arange(self.size + 1))
            links = csr_array((weight, self.second, row_starts), shape=shape)
            back, degree = links.T, self._degree(weight)
            matrix = LinearOperator(
                shape, lambda x: degree * x - links @ x - back @ x, dtype=np.float64
            )
            scaling = LinearOperator(shape, lambda x: x / degree, dtype=np.float64)
            answer, unfinished = cg(
                matrix, centred(target), rtol=1e-7, maxiter=self.size, M=scaling
            )
            if not unfinished:
                return centred(answer)
        factor = _cholesky(self._dense(weight)[0], long=self.size > DIRECT_NODES)
        return centred(lapack.dpotrs(factor, target, lower=True)[0])

    def inverse(self, weight: Floats, tick: Callable[[], None]) -> Floats:
        """The pseudo-inverse for these weights. `tick` is called after each slice of the work."""
        matrix, constant = self._dense(weight)
        size = self.size
        width = size if size**3 <= SLICE_OPERATIONS else max(SLICE_OPERATIONS // size**2, 32)
        for start in range(0, size, width):
            _sweep(matrix, start, min(start + width, size))
            tick()
        along_ones = 1 / (size**2 * constant)
        for start in range(0, size, 256):  # in blocks, so that no second matrix is needed
            block, end = slice(start, start + 256), start + 256
            matrix[start:, block] = -along_ones - matrix[start:, block]
            corner = matrix[block, block]
            corner[:] = np.where(np.tri(len(corner), dtype=np.bool_), corner, corner.T)
            matrix[block, end:] = matrix[end:, block].T
        return matrix.T

    def _degree(self, weight: Floats) -> Floats:
        return totals(self.first, self.second, weight, 1.0, self.size)

    def _dense(self, weight: Floats) -> tuple[Floats, float]:
        """The lower triangle in Fortran's order, made definite by a constant in every entry."""
        size, degree = self.size, self._degree(weight)
        constant = degree.min() / size
        matrix = sum_by(self._cells, -weight, size * size)
        matrix[:: size + 1] += degree
        matrix += constant
        return matrix.reshape(size, size).T, constant


def centred(values: Floats) -> Floats:
    """The values less their mean."""
    return values - float(values.sum()) / len(values)


def _cholesky(matrix: Floats, long: bool = False) -> Floats:
    """The lower factor. NumPy makes copies, but frees the GIL, as a `long` call must for Ctrl-C."""
    with contextlib.suppress(np.linalg.LinAlgError):
        if long:
            return np.asfortranarray(np.linalg.cholesky(matrix))
        factor, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)
        if not failed:
            return np.asarray(factor)
    raise SolverError("The results are too lopsided to rate without a prior.")


def _sweep(matrix: Floats, start: int, end: int) -> None:
    """Gauss-Jordan elimination of a block of a symmetric matrix, within its lower triangle.

    Sweeping every block leaves minus the inverse (Goodnight 1979), for the work of LAPACK's own
    inversion, which cannot be interrupted.
    """
    block = slice(start, end)
    factor = _cholesky(np.asfortranarray(matrix[block, block]))
    if end - start < len(matrix):
        panel = np.array(matrix[:, block], order="F")
        panel[:start] = matrix[block, :start].T
        panel[block] = 0
        panel = blas.dtrsm(1.0, factor, panel, side=1, lower=1, trans_a=1, overwrite_b=1)
        blas.dsyrk(-1.0, panel, beta=1.0, c=matrix, lower=1, overwrite_c=1)
        panel = blas.dtrsm(1.0, factor, panel, side=1, lower=1, overwrite_b=1)
        matrix[end:, block], matrix[block, :start] = panel[end:], panel[:start].T
    np.negative(lapack.dpotri(factor, lower=True, overwrite_c=True)[0], out=matrix[block, block])
