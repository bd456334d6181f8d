"""The linear system from one node's disturbance to some coordinates, in plain floats."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
lazy from scipy.sparse.linalg import splu

from interplay.analysis.decoupling.play import Play
from interplay.analysis.decoupling.routes import EDGE_WORK, between
from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.equilibria.linear.components import components, decomposed
from interplay.equilibria.linear.similarity import evened
from interplay.games.quadratic_matrices import Entries, Matrix, compress, dense, pack

MAX_RESPONSE = 50_000_000
MAX_SETTLING = 1000
DENSE_PICKS = 2_000
DENSE_SHARE = 0.1

type Complexes = NDArray[np.complex128]


@dataclass(frozen=True, eq=False)
class Channel:
    """``(I - L) (x(k+1) - x(k)) = A x(k) + entry d(k)``, seen as ``watch x``.

    Only the coordinates on a walk from an input to an output are kept. L is None if it is zero.
    """

    A: Matrix
    L: Matrix | None
    entry: Floats
    watch: Matrix

    @staticmethod
    def between(play: Play, inputs: Ints, outputs: Ints, for_ever: bool = False) -> Channel:
        """From a disturbance of some coordinates to others, with a horizon unless `for_ever`."""
        kept = between(play.game.jacobian, inputs, outputs)
        if for_ever:
            what = "coordinates between the two players"
            check_limit(int(kept.sum()), MAX_SETTLING, what, "Give a horizon.")
        check_limit(int(kept.sum()) * len(inputs), MAX_RESPONSE, "numbers in one step's response")
        work = EDGE_WORK * play.game.jacobian.size
        return interruptible(partial(Channel._on, kept, play, inputs, outputs), work)

    @staticmethod
    def _on(kept: Bools, play: Play, inputs: Ints, outputs: Ints) -> Channel:
        rows, columns, _ = play.game.entries
        places, size = kept.cumsum() - 1, int(np.count_nonzero(kept))
        inside = kept[rows] & kept[columns]

        def part(own: Bools) -> Any:
            entries = Entries(places[rows[own]], places[columns[own]], play.weights[own])
            return pack(entries, size, DENSE_SHARE)

        def picks(coordinates: Ints) -> Matrix:
            found, shape = kept[coordinates].nonzero()[0], (len(coordinates), size)
            if size * len(coordinates) <= DENSE_PICKS:
                return np.asarray(coordinates[:, None] == kept.nonzero()[0], np.float64)
            return compress(Entries(found, places[coordinates[found]], np.ones(len(found))), shape)

        heard = inside & play.instant
        entry = -dense(picks(inputs)).T * play.rates[inputs]
        return Channel(part(inside), part(heard) if heard.any() else None, entry, picks(outputs))

    @property
    def size(self) -> int:
        """How many coordinates are kept."""
        return len(self.entry)

    @cached_property
    def hear(self) -> Callable[[Floats], Floats]:
        """Multiplication by ``(I - L)⁻¹``: the later players' answers within one step."""
        if self.L is None:
            return lambda moves: moves
        if isinstance(self.A, np.ndarray):
            # The transpose is upper triangular, so no pivoting mixes its rows.
            inverse = decomposed(np.linalg.inv, np.eye(self.size) - dense(self.L).T).T
            return lambda moves: inverse @ moves
        lower = sparse.csc_array(sparse.eye_array(self.size) - self.L)
        factor = partial(splu, lower, permc_spec="NATURAL", diag_pivot_thresh=0)
        return interruptible(factor, EDGE_WORK * lower.size).solve

    def impulse_response(self, horizon: int) -> Floats:
        """``(horizon, outputs, inputs)``: item k is the change of x(k + 1) per unit of d(0)."""
        shape = horizon, self.watch.shape[0], self.entry.shape[1]
        check_limit(
            horizon * shape[1] * shape[2],
            MAX_RESPONSE,
            "numbers in the response",
            "Shorten the horizon.",
        )
        response = np.empty(shape)
        with np.errstate(over="ignore", invalid="ignore"):
            for step, change in zip(range(horizon), self._changes(), strict=False):
                response[step] = self.watch @ change
        if not (finite := np.isfinite(response)).all():
            step = int(finite.all(axis=(1, 2)).argmin())
            raise InputError(
                f"Play diverges: the response passes the range of floats at step {step + 1}. "
                "Use smaller steps, or a shorter horizon."
            )
        return response

    @cached_property
    def drift(self) -> Floats:
        """``W - I``, densely."""
        return self.hear(dense(self.A))

    def require_stable(self) -> Complexes:
        """The eigenvalues of `drift`, once it is sure that every change dies away."""
        blocks = (evened(part.blocks()) for part in components(self.drift))
        spectra = [decomposed(np.linalg.eigvals, own) for own in blocks]
        poles = np.array([pole for own in spectra for pole in own.flat], np.complex128)
        # This is |1 + pole|² - 1, written so that a small step is not rounded away.
        if any(
            (2 * own.real + abs(own) ** 2 >= -1e-13 * abs(own).max(axis=1, keepdims=True)).any()
            for own in spectra
        ):
            raise InputError(
                f"Play does not settle at these steps: the spectral radius is "
                f"{np.abs(1 + poles).max():.6g}. Give a horizon, or steps that converge."
            )
        return poles

    def frequency_response(self, angle: float) -> Complexes:
        """``(outputs, inputs)``: the steady answer to the disturbance ``exp(i angle k)``."""
        s = np.expm1(1j * angle)
        identity: Any = np.eye if isinstance(self.A, np.ndarray) else sparse.eye_array
        P: Any = s * (identity(self.size) - (0 if self.L is None else self.L)) - self.A
        # Play is stable, so P is singular only if a pivot has underflowed.
        with contextlib.suppress(np.linalg.LinAlgError, RuntimeError):
            if isinstance(P, np.ndarray):
                steady = np.linalg.solve(P, self.entry)
            else:
                steady = splu(P.tocsc()).solve(self.entry.astype(np.complex128))
            if np.isfinite(steady).all():
                return np.asarray(self.watch @ steady)
        raise InputError("The gain passes the range of floats. Use other units, or a horizon.")

    def _changes(self) -> Iterator[Floats]:
        hear, work = self.hear, 2 * self.A.size * self.entry.shape[1]

        def following(change: Floats) -> Floats:
            return change + hear(self.A @ change)

        change = interruptible(partial(hear, self.entry), work)
        while True:
            yield change
            change = interruptible(partial(following, change), work)
