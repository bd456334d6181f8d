"""Compiled steps of the parametric self-dual simplex method on a matrix game.

The column player's programme, for an m×n matrix A with rescaled rows and columns, is

    minimise v  subject to  s = v·r − A y ≥ 0,  t = c·y = 1,  y ≥ 0,

or ``(s, t) = −K (y, v)`` with the *bordered* matrix ``K = [[A, −r], [−c, 0]]``. The value v is
free, so no constant is added to the payoffs, which would round the small ones away. Variables are
labelled s: 0…m−1, t: m, y: m+1…m+n, v: m+n+1.

A *tableau* T, of shape (m+2, n+2), says ``basic = −T · nonbasic``. Row m is always v and column n
is always t, so ``−T[:m, n]`` holds the basic variables and ``−T[m, :n]`` the reduced costs, among
them the row player's strategy. The last column and row perturb those two: at a large enough
multiple μ of the perturbation any basis is optimal, and pivots keep it so while μ falls to zero
(Dantzig's self-dual method). So any basis will do as a start, and ties cannot cause cycling.
From a feasible basis far from the optimum, greedy steepest-edge pivots get there in fewer steps.
"""

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel

GOLDEN = 0.6180339887498949  # its multiples are spread evenly modulo one, and never tie
STABLE_PIVOT = 1e-3
GREEDY_MU = 1e-9


@kernel
def border(A: Floats, shift: float, K: Floats) -> tuple[int, int, bool]:
    """Fill K from ``A − shift``, with rows and then columns scaled to a largest entry of one.

    Returns a row and a column to start from, and whether the row is a best reply to the column.
    It is, unless its border entry is too small to pivot on.
    """
    m, n = A.shape
    for j in range(n + 1):
        K[m, j] = 0.0
    top_row, least_row = 0, np.inf
    for i in range(m):
        size = 0.0
        for j in range(n):
            entry = abs(A[i, j] - shift)
            size = entry if entry > size else size
        K[i, n] = size
        if 0.0 < size < least_row:
            top_row, least_row = i, size
        size = size if size > 0.0 else 1.0
        for j in range(n):
            entry = (A[i, j] - shift) / size
            K[i, j] = entry
            K[m, j] = abs(entry) if abs(entry) > K[m, j] else K[m, j]
    top_column, least_column = 0, 1.0
    for j in range(n):
        K[m, j] = K[m, j] if K[m, j] > 0.0 else 1.0
        if K[m, j] < least_column:
            top_column, least_column = j, K[m, j]
    reply = 0
    for i in range(m):
        reply = i if A[i, top_column] > A[reply, top_column] else reply
        for j in range(n):
            K[i, j] /= K[m, j]
        K[i, n] = -least_row / K[i, n] if K[i, n] > 0.0 else -1.0
    for j in range(n):
        K[m, j] = -least_column / K[m, j]
    stable = K[reply, n] < -STABLE_PIVOT
    return reply if stable else top_row, top_column, stable


@kernel
def start_pure(K: Floats, row: int, column: int, T: Floats, labels: Ints) -> None:
    """Fill the tableau of the basis in which both players use one action.

    `labels` gets the variable of each of the first m rows, then of each of the first n columns.
    """
    m, n = K.shape[0] - 1, K.shape[1] - 1
    r, c = K[row, n], K[m, column]
    for i in range(m + 1):
        # Row m is v = (s + A y)[row] / r, and the others lose their multiple of it.
        own, share = (1.0, K[i, n] / r) if i < m else (0.0, -1.0 / r)
        lead = own * K[i, column] - share * K[row, column]
        if i == row:
            own, share, lead = 0.0, 0.0, -1.0
        lead /= c
        for j in range(n):
            T[i, j] = own * K[i, j] - share * K[row, j] - lead * K[m, j]
        T[i, column] = -share
        T[i, n] = -lead
        T[i, n + 1] = -1.0 - (i * GOLDEN - int(i * GOLDEN))
    for j in range(n + 2):
        T[m + 1, j] = -1.0 - ((m + j) * GOLDEN - int((m + j) * GOLDEN))
    for k in range(m + n):
        labels[k] = k if k < m else k + 1
    labels[row], labels[m + column] = m + 1 + column, row


@kernel(fastmath={"contract"})
def pivot(
    T: Floats, labels: Ints, primal_slop: float, dual_slop: float, greedy: bool, most: int
) -> int:
    """Pivot until no variable or reduced cost is below minus its slop; return the pivots made.

    It also stops after `most` pivots, and when rounding has left it no entry to pivot on.
    If `greedy`, the basis must be feasible. It is kept so at a tiny fixed μ, which may leave a few
    pivots to a second call that is not greedy.
    """
    m, n = T.shape[0] - 2, T.shape[1] - 2
    scratch = np.empty(n + 2)
    for done in range(most):
        mu, row, column = 0.0, -1, -1
        if greedy:  # perturb each cost by its edge's length, and the steepest edge is picked
            for j in range(n):
                scratch[j] = 1.0
            for i in range(m):
                for j in range(n):
                    scratch[j] += T[i, j] * T[i, j]
            for j in range(n):
                T[m + 1, j] = -np.sqrt(scratch[j])
        else:
            for i in range(m):
                if T[i, n] > primal_slop and T[i, n + 1] < 0.0 and T[i, n] > -mu * T[i, n + 1]:
                    mu, row = -T[i, n] / T[i, n + 1], i
        for j in range(n):
            if T[m, j] > dual_slop and T[m + 1, j] < 0.0 and T[m, j] > -mu * T[m + 1, j]:
                mu, column = -T[m, j] / T[m + 1, j], j
        mu = GREEDY_MU if greedy else mu
        # The ratio tests. Adding the slop makes a large pivot win among near ties.
        steepest = 0.0
        if column >= 0:
            for i in range(m):
                room = -T[i, n] - mu * T[i, n + 1]
                room = primal_slop + (room if room > 0.0 else 0.0)
                if T[i, column] > steepest * room:
                    steepest, row = T[i, column] / room, i
        elif row >= 0:
            for j in range(n):
                room = -T[m, j] - mu * T[m + 1, j]
                room = dual_slop + (room if room > 0.0 else 0.0)
                if -T[row, j] > steepest * room:
                    steepest, column = -T[row, j] / room, j
        if steepest == 0.0:
            return done

        inverse = 1.0 / T[row, column]
        for j in range(n + 2):
            scratch[j] = T[row, j] * inverse
            T[row, j] = 0.0
        T[row, column] = -1.0  # so that the loop below writes the pivot row back too
        for i in range(m + 2):
            factor = T[i, column]
            if factor != 0.0:
                for j in range(n + 2):
                    T[i, j] -= factor * scratch[j]
                T[i, column] = -factor * inverse
        labels[row], labels[m + column] = labels[m + column], labels[row]
    return most


@kernel
def read_strategies(K: Floats, T: Floats, labels: Ints, noise: float, both: Floats) -> float:
    """Write the row strategy and then the column strategy; weights up to `noise` become zero.

    Returns the least weight kept, in the tableau's units.
    """
    m, n = K.shape[0] - 1, K.shape[1] - 1
    for k in range(m + n):
        both[k] = 0.0
    x_total, y_total, least = 0.0, 0.0, np.inf
    for k in range(m + n):
        label = labels[k]
        weight = -T[k, n] if k < m else -T[m, k - m]
        if weight > noise and (k < m) == (label > m):
            least = weight if weight < least else least
            if k < m:
                both[label - 1] = -weight * K[m, label - m - 1]
                y_total += both[label - 1]
            else:
                both[label] = -weight * K[label, n]
                x_total += both[label]
    for k in range(m + n):
        both[k] /= x_total if k < m else y_total
    return least
