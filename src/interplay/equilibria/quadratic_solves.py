"""Solve linear equations, dense or sparse, in whatever units they come."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.interrupts import interruptible
from interplay.equilibria.quadratic_components import balance
from interplay.games.quadratic_matrices import DENSE_ROWS, Matrix, dense

_ROUNDS = 3  # a solve and its refinements


class System:
    """A square matrix after `balance`, with the factors of its rows and columns."""

    def __init__(self, matrix: Matrix, thorough: bool = False) -> None:
        kept = dense(matrix) if matrix.shape[0] <= DENSE_ROWS else matrix
        self.matrix, self.left, self.right = balance(kept, thorough)

    def solutions(self, wanted: Floats, rtol: float) -> Iterator[Floats]:
        """Ever more laborious tries at ``matrix @ x = wanted``. Iterations stop at `rtol`."""
        for solve in self._solvers(rtol):
            x = np.zeros(len(wanted))
            for _ in range(_ROUNDS):
                x = x + solve(wanted - self.matrix @ x)
                if not np.isfinite(x).all():
                    break
                yield x

    def _solvers(self, rtol: float) -> Iterator[Callable[[Floats], Any]]:
        if not isinstance(self.matrix, np.ndarray):
            from scipy.sparse.linalg import bicgstab, gmres

            # Iterations suit a well-mixed graph, whose factors fill in. The first kind is cheaper,
            # and the second is surer. Factors suit a chain or a grid.
            yield lambda b: bicgstab(self.matrix, b, rtol=rtol, maxiter=100)[0]
            yield lambda b: gmres(self.matrix, b, rtol=rtol, restart=40, maxiter=5)[0]
        if self._by_factors:
            yield self._by_factors

    @cached_property
    def _by_factors(self) -> Callable[[Floats], Any] | None:
        matrix, work = self.matrix, len(self.left) ** 3
        if isinstance(matrix, np.ndarray):
            from scipy.linalg import lapack

            factors, pivots, _ = interruptible(partial(lapack.dgetrf, matrix), work)
            return lambda b: lapack.dgetrs(factors, pivots, b)[0]
        from scipy.sparse.linalg import splu

        try:
            return interruptible(partial(splu, matrix.tocsc()), work).solve
        except RuntimeError:  # it is exactly singular
            return None
