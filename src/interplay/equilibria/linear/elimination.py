"""Linear equations in Python's integers, solved without fractions (Bareiss 1968)."""

from collections.abc import Sequence

import numpy as np

from interplay.equilibria.linear.integer_tables import row_slices
from interplay.games.exact import Exact


def equaliser(A: Exact, rows: Sequence[int], support: Sequence[int]) -> Exact | None:
    """Whole weights on some columns against which as many rows earn alike, if just one mix does."""
    size, first = len(support), A[rows[0]].take(support)
    system = np.ones((size, size + 1), dtype=object)
    for i in range(1, size):
        system[i, :size], system[i, size] = A[rows[i]].take(support) - first, 0
    determinant = 1
    for k in range(size):
        if not system[k, k]:
            if not len(usable := k + np.flatnonzero(system[k:, k])):
                return None
            system[[k, usable[0]]] = system[[usable[0], k]]
        determinant = eliminate(system, k, determinant)
    x = np.zeros(A.shape[1], dtype=object)
    x[support] = system[:, size] * (1 if determinant > 0 else -1)
    return x if min(x) >= 0 else None


def eliminate(matrix: Exact, k: int, determinant: int) -> int:
    """Do step k of Gauss-Jordan elimination on the later columns; return the pivot."""
    pivot, row = matrix[k, k], matrix[k, k + 1 :].copy()
    for rows in row_slices(matrix):
        part = matrix[rows]
        part[:, k + 1 :] = (part[:, k + 1 :] * pivot - part[:, k, None] * row) // determinant
    matrix[k, k + 1 :] = row
    return int(pivot)
