"""Lemke's method for the small linear complementarity problems that ties pose."""

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import SolverError
from interplay.dynamics.routine import keep_small, routine

_TINY = 1e-11
_PIVOTS_PER_ROW = 1_000
_STUCK = "Rounding hides the replies at a tie. Move the start a little, or use rules.Logit."


@routine
def lemke(table: Floats, size: int, basis: Ints, q: Floats) -> None:
    """Replace q by a z ≥ 0 with ``w = M z + q ≥ 0`` and ``z·w = 0``.

    M is the top left of `table`, which needs ``2 size + 2`` columns. Its entries should be of
    order 1, it should be copositive-plus, and q should have its least entry last.
    """
    keep_small()
    artificial, constant = 2 * size, 2 * size + 1  # before them come the columns of z, then of w
    for i in range(size):
        for j in range(size):
            table[i, j], table[i, size + j] = -table[i, j], 1.0 if i == j else 0.0
        table[i, artificial], table[i, constant], basis[i] = -1.0, q[i], size + i
    row, entering = size - 1, artificial
    for _ in range(_PIVOTS_PER_ROW * size):
        scale = 1.0 / table[row, entering]
        for j in range(constant + 1):
            table[row, j] *= scale
        for i in range(size):
            factor = table[i, entering]
            for j in range(constant + 1 if i != row else 0):
                table[i, j] -= factor * table[row, j]
        leaving, basis[row] = basis[row], entering
        if leaving == artificial:
            for i in range(size):
                q[i] = 0.0
            for i in range(size):
                if basis[i] < size:
                    q[basis[i]] = table[i, constant]
            return
        entering, row = (leaving + size) % artificial, -1
        for i in range(size):
            if table[i, entering] <= _TINY:
                continue
            # The lexicographic ratio test, under which degenerate pivots cannot cycle.
            excess, column = -1.0 if row < 0 else 0.0, size - 1
            while abs(excess) <= _TINY and column < artificial:
                at = constant if column < size else column
                excess = table[i, at] / table[i, entering] - table[row, at] / table[row, entering]
                column += 1
            if excess < 0.0:
                row = i
        if row < 0:
            break
    raise SolverError(_STUCK)
