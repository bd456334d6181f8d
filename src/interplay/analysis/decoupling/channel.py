"""The linear system from one node's disturbance to some coordinates, in plain floats."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from interplay.analysis.decoupling.play import Play
from interplay.analysis.decoupling.routes import UNREACHED, Graph
from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.core.limits import check_limit
from interplay.games.quadratic_matrices import Matrix, dense

MAX_RESPONSE = 50_000_000
DENSE_BELOW = 100
DENSE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Channel:
    """``(I - L) (x(k+1) - x(k)) = A x(k) + entry d(k)``, watched at the `outputs`.

    Only the coordinates on a walk from an input to an output are kept, besides those themselves.
    """

    A: sparse.csr_array
    L: sparse.csr_array
    entry: Floats
    outputs: Ints

    @staticmethod
    def between(play: Play, inputs: Ints, outputs: Ints) -> "Channel":
        """From a disturbance of some coordinates to others."""
        rows, columns, _ = play.game.entries
        graph = Graph.of(columns, rows, play.instant, play.game.dimension)
        on_walk = graph.distances(inputs) != UNREACHED
        on_walk &= graph.reversed().distances(outputs) != UNREACHED
        kept = np.union1d(np.flatnonzero(on_walk), np.union1d(inputs, outputs))
        used = on_walk[rows] & on_walk[columns]
        A, L = (play.matrix(part)[kept][:, kept] for part in (used, used & play.instant))
        entry = np.zeros((len(kept), len(inputs)))
        entry[np.searchsorted(kept, inputs), np.arange(len(inputs))] = -play.rates[inputs]
        return Channel(A, L, entry, np.searchsorted(kept, outputs))

    @property
    def size(self) -> int:
        """How many coordinates are kept."""
        return len(self.entry)

    @cached_property
    def _is_dense(self) -> bool:
        return self.size < DENSE_BELOW or self.A.nnz > DENSE_SHARE * self.size**2

    @cached_property
    def hear(self) -> Callable[[Floats], Floats]:
        """Multiplication by ``(I - L)⁻¹``: the later players' answers within one step."""
        if not self.L.nnz:
            return lambda moves: moves
        if self._is_dense:
            from scipy.linalg import solve_triangular

            identity = np.eye(self.size)
            inverse = solve_triangular(identity - dense(self.L), identity, lower=True)
            return lambda moves: inverse @ moves
        from scipy.sparse.linalg import splu

        lower = sparse.csc_array(sparse.eye_array(self.size) - self.L)
        return splu(lower, permc_spec="NATURAL", diag_pivot_thresh=0).solve

    def impulse_response(self, horizon: int) -> Floats:
        """``(horizon, outputs, inputs)``: item k is the change of x(k + 1) per unit of d(0)."""
        shape = horizon, len(self.outputs), self.entry.shape[1]
        check_limit(
            horizon * shape[1] * shape[2],
            MAX_RESPONSE,
            "numbers in the response",
            "Shorten the horizon.",
        )
        response = np.empty(shape)
        with np.errstate(over="ignore", invalid="ignore"):
            for step, change in zip(range(horizon), self._changes(), strict=False):
                response[step] = change[self.outputs]
        for step in np.flatnonzero(~np.isfinite(response).all(axis=(1, 2)))[:1]:
            raise InputError(
                f"Play diverges: the response passes the range of floats at step {step + 1}. "
                "Use smaller steps, or a shorter horizon."
            )
        return response

    def _changes(self) -> Iterator[Floats]:
        A: Matrix = dense(self.A) if self._is_dense else self.A
        change = self.hear(self.entry)
        while True:
            yield change
            change = change + self.hear(A @ change)
