"""Solve linear equations, dense or sparse, in whatever units they come."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
lazy from scipy import sparse
lazy from scipy.linalg import lapack
lazy from scipy.sparse.csgraph import reverse_cuthill_mckee
lazy from scipy.sparse.linalg import LinearOperator, bicgstab, gmres, splu

from interplay.core.arrays import Floats
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.equilibria.linear.units import balance
from interplay.games.quadratic_matrices import DENSE_ROWS, Matrix, dense, nonzero, times
from interplay.games.quadratic_rows import Rows, row, rows_of

_REFINEMENTS = 2
_SINGLE_ROUNDS = 8
_NULL = 1e-13
_NUDGE = 2.0**-48  # of the diagonal, past a pivot of exactly zero
# Factors are cheap with so few cycles or diagonals, or for a square grid of up to 10⁵ rows.
_NARROW, _BAND_WORK = 32, 2e10
# Single precision is kept while each round cuts the residual to this share, until it is rounding.
_WORTH_REFINING, _ROUNDED = 0.01, 4 * np.finfo(float).eps

type Solver = Callable[[Floats], Any]


class System:
    """A square matrix after `balance`, with the factors of its rows and columns."""

    def __init__(self, matrix: Matrix, thorough: bool = False) -> None:
        kept = dense(matrix) if matrix.shape[0] <= DENSE_ROWS else matrix
        self.matrix, self.left, self.right = balance(kept, thorough)
        self._factored: dict[type, Solver | None] = {}

    def solutions(
        self, wanted: Floats, rtol: float, measure: Callable[[Floats], float], goal: float
    ) -> Iterator[tuple[Floats, float]]:
        """Ever more laborious tries at ``matrix @ x = wanted``, each with its error by `measure`.

        Iterations stop at `rtol`. A try is refined a few times, or until its error meets `goal`.
        """
        for solve in self._solvers(rtol):
            error = measure(x := solve(wanted))
            best = x, error
            for _ in range(_REFINEMENTS):
                if not goal < error < np.inf:
                    break
                x = x + solve(wanted - times(self.matrix, x))
                if (error := measure(x)) < best[1]:
                    best = x, error
            yield best

    def has_null_vector(self) -> bool:
        """Whether the cheapest solver finds one, to within rounding of each row's own terms.

        That holds in any units, and spares factors that may fill in. False proves nothing.
        """
        solve, sizes = next(self._solvers(1e-3)), abs(self.matrix)
        x, before = np.random.default_rng(0).standard_normal(len(self.left)), np.inf
        while 0 < (size := np.linalg.norm(image := self.matrix @ x)) < _WORTH_REFINING * before:
            x, before = x - size * solve(image / size), size
            if (np.abs(self.matrix @ x) < _NULL * (sizes @ np.abs(x))).all():
                return True
        return False

    def _solvers(self, rtol: float) -> Iterator[Solver]:
        if not isinstance(self.matrix, np.ndarray):
            # Iterations suit a well-mixed graph, whose factors fill in. The first kind is cheaper,
            # and the second is surer. Factors suit a chain or a grid.
            yield partial(self._iterated, rtol=rtol)
            if not self._thin:
                yield lambda b: gmres(self.matrix, b, rtol=rtol, restart=40, maxiter=5)[0]
        elif len(self.left) > DENSE_ROWS:
            yield self._from_single
        if solve := self._by_factors(np.float64):
            yield solve

    def _iterated(self, wanted: Floats, rtol: float) -> Any:
        """By iterations, until they first fail on a matrix whose factors are cheap."""
        if not (solve := self._factored.get(np.float64)):
            own = self.matrix.diagonal()
            own = 1 / np.where(abs(own) > 0.1, own, 1.0)
            jacobi = LinearOperator(self.matrix.shape, partial(np.multiply, own), dtype=float)
            x, failed = bicgstab(self.matrix, wanted, rtol=rtol, maxiter=100, M=jacobi)
            if not (failed and self._thin and (solve := self._by_factors(np.float64))):
                return x
        return solve(wanted)

    @cached_property
    def _thin(self) -> bool:
        return interruptible(partial(_fills_little, self.matrix), 100 * self.matrix.size)

    def _from_single(self, wanted: Floats) -> Floats:
        """Factors in single precision take half the time, and refinement makes up the digits.

        The answer is NaN if it does not, as when the matrix is ill-conditioned.
        """
        solve: Any = self._by_factors(np.float32)
        x, gap, size = np.zeros(len(wanted)), wanted, np.abs(wanted).max()
        for _ in range(_SINGLE_ROUNDS):
            x = x + (size or 1) * solve(gap / (size or 1)).astype(float)
            gap, before = wanted - times(self.matrix, x), size
            size = np.abs(gap).max()
            if size <= _ROUNDED * np.abs(x).max() or not size < _WORTH_REFINING * before:
                break
        return x if size <= _ROUNDED * np.linalg.norm(x) else x * np.nan

    def _by_factors(self, precision: type) -> Solver | None:
        if precision not in self._factored:
            factor = partial(_factored, self.matrix, precision)
            self._factored[precision] = interruptible(factor, len(self.left) ** 3)
        return self._factored[precision]


def residual(matrix: Matrix, x: Floats, wanted: Floats) -> float:
    """The largest error of ``matrix @ x = wanted``, as a share of the terms summed for it."""
    return _residual(rows_of(matrix), x, np.ascontiguousarray(wanted), np.empty((2, len(wanted))))


def _factored(matrix: Matrix, precision: type) -> Solver | None:
    if isinstance(matrix, np.ndarray):
        kind = "s" if precision is np.float32 else "d"
        getrf, getrs = getattr(lapack, f"{kind}getrf"), getattr(lapack, f"{kind}getrs")
        # LAPACK reads by columns, so the transpose needs no reordering.
        factors, pivots, _ = getrf(matrix.T.astype(precision), overwrite_a=True)
        return lambda b: getrs(factors, pivots, b, trans=1)[0]
    # Factors of a singular matrix's neighbour solve nothing, but do lead to a null vector.
    for nudge in 0.0, _NUDGE:
        with contextlib.suppress(RuntimeError):
            return splu((matrix + nudge * sparse.eye_array(matrix.shape[0])).tocsc()).solve
    return None


def _fills_little(matrix: Any) -> bool:
    """Whether a sparse matrix's graph is nearly a tree, or has an order that makes a thin band."""
    size, graph = matrix.shape[0], abs(matrix) + abs(matrix.T)
    place, (rows, columns, _) = np.argsort(reverse_cuthill_mckee(graph, True)), nonzero(graph)
    band = int(np.abs(place[rows] - place[columns]).max(initial=0))
    cycles = np.count_nonzero(rows < columns) - size
    return min(band, cycles) <= _NARROW or band**2 <= min(_BAND_WORK / size, 4 * size)


@kernel(_nrt=False, fastmath={"reassoc"})
def _residual(rows: Rows, x: Floats, wanted: Floats, room: Floats) -> float:
    gaps, terms, largest, worst = room[0], room[1], 0.0, 0.0
    for i in range(len(wanted)):
        columns, values = row(rows, i)
        gap, gross = -wanted[i], abs(wanted[i])
        for k in range(len(values)):
            term = values[k] * x[columns[k]]
            gap, gross = gap + term, gross + abs(term)
        if not gross < np.inf:
            return np.inf
        gaps[i], terms[i], largest = abs(gap), gross, max(largest, gross)
    for i in range(len(wanted)):
        # A row whose terms should all be zero holds the rounding of the others.
        floor = 0.0 if wanted[i] else 1e-3 * largest
        worst = max(worst, gaps[i] / max(terms[i] + floor, 1e-300))
    return worst
