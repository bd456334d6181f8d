"""Slow, plain and exact answers for small games."""

from fractions import Fraction
from itertools import combinations

import numpy as np


def solve(rows, rhs):
    """The one solution of a square system, or None."""
    table = [[Fraction(v) for v in (*row, b)] for row, b in zip(rows, rhs, strict=True)]
    for k in range(len(table)):
        table[k:] = sorted(table[k:], key=lambda row: row[k] == 0)
        if table[k][k] == 0:
            return None
        top = [v / table[k][k] for v in table[k]]
        table = [[v - row[k] * t for v, t in zip(row, top, strict=True)] for row in table]
        table[k] = top
    return [row[-1] for row in table]


def corners(M):
    """Each vertex x of {(x, v): x a strategy, M x ≤ v}, with its support and best replies."""
    M = np.array(M, dtype=object)
    found = {}
    for size in range(1, min(M.shape) + 1):
        for support in combinations(range(M.shape[1]), size):
            for tight in combinations(range(M.shape[0]), size):
                rows = [[*M[i, list(support)], -1] for i in tight] + [[1] * size + [0]]
                if (solution := solve(rows, [0] * size + [1])) is None:
                    continue
                x = np.zeros(M.shape[1], dtype=object)
                x[list(support)] = solution[:-1]
                if min(x) >= 0 and max(M @ x) == solution[-1]:
                    best = np.flatnonzero(M @ x == solution[-1])
                    found[tuple(x)] = set(np.flatnonzero(x)), set(best)
    return found


def extreme_equilibria(A, B):
    rows, columns = corners(np.transpose(B)), corners(A)
    return {
        (x, y)
        for x, (x_support, best_columns) in rows.items()
        for y, (y_support, best_rows) in columns.items()
        if x_support <= best_rows and y_support <= best_columns
    }


def symmetric_equilibria(A):
    return {x for x, (support, best) in corners(A).items() if support <= best}


def stable_strategies(A):
    """x is stable if it alone maximises (y − x)ᵀA(y − x) over mixtures y of its best replies."""
    A, stable = np.array(A, dtype=object), set()
    for x in symmetric_equilibria(A):
        best = np.flatnonzero(A @ x == max(A @ x))
        moves = np.eye(len(A), dtype=int).astype(object)[best] - np.array(x)
        form = moves @ (A + A.T) @ moves.T
        rivals = [np.array(y) for y in corners(form) if y != tuple(np.array(x)[best])]
        if all(y @ form @ y < 0 for y in rivals):
            stable.add(x)
    return stable
