"""Linear equations in Python's integers, solved without fractions (Bareiss 1968)."""

from collections.abc import Sequence

import numpy as np

from interplay.games.exact import Exact


def equaliser(A: Exact, rows: Sequence[int], support: Sequence[int]) -> Exact | None:
    """Whole weights on some columns against which as many rows earn alike, if just one mix does."""
    size, block = len(support), A.take(rows, 0).take(support, 1)
    system = np.ones((size, size + 1), dtype=object)
    system[1:, :size], system[1:, size] = block[1:] - block[0], 0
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
    matrix[:, k + 1 :] = (matrix[:, k + 1 :] * pivot - matrix[:, k, None] * row) // determinant
    matrix[k, k + 1 :] = row
    return int(pivot)
