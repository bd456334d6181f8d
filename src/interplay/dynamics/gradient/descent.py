"""Steps of gradient play, for one block of runs.

Blocks are flat here, ``[row * lanes + lane]``, so that loops vectorise even with a single lane.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.dynamics.routine import call, routine, window

# Past this an action has diverged. Its square, and so its cost, is still far from overflow.
LARGEST_ACTION = 1e100
# Arithmetic on anything smaller is many times slower, and play that tends to 0 would stay there.
_SMALLEST_NORMAL = float(np.finfo(float).tiny)
_u = np.uint64  # an unsigned index needs no test for wrapping round, which would stop vectorising


class Jacobian(NamedTuple):
    """J, in the first of these forms that is not empty.

    Attributes:
        products: For each turn, the handle of a routine that multiplies by its rows.
        starts: Where each row begins in `columns` and `values`.
        columns: Those of the entries that are not zero.
        values: Those entries or, if there are no `starts`, all of J column by column.
    """

    products: Ints
    starts: Ints
    columns: NDArray[np.uint32]
    values: Floats


class Block(NamedTuple):
    """The actions, their sum over the steps so far, and scratch; then what each row is given.

    `actions` is `x` as ``(rows, lanes)``, and `product` is scratch of that shape.
    """

    x: Floats
    totals: Floats
    gradient: Floats
    offset: Floats
    rates: Floats
    actions: Floats
    product: Floats


@kernel(_nrt=False, no_cfunc_wrapper=True, fastmath={"contract"})
def descend(
    jacobian: Jacobian,
    turns: Ints,
    block: Block,
    pushed: Ints,
    pushes: Floats,
    first: int,
    last: int,
    saves: Ints,
    saved: int,
    out: Floats,
) -> tuple[int, int]:
    """Go from step `first` to step `last`, or stop short of one that passes `LARGEST_ACTION`.

    Args:
        jacobian: J.
        turns: The rows from one of these to the next move together.
        block: The runs.
        pushed: The entries of the block that are disturbed.
        pushes: ``(last - first, pushed)``.
        first: How many steps have been taken.
        last: How many should have been.
        saves: The steps to keep.
        saved: How many of those are done.
        out: ``(lanes, saves, 2 * rows)``, for the actions and their sums.

    Returns:
        The last good step, and the new count of saves.
    """
    x, totals, gradient, offset, rates, actions, product = block
    lanes, rows = len(out), turns[-1]
    for step in range(first, last):
        for k in range(len(x)):
            totals[k] += x[k]
            gradient[k] = offset[k]
        for k in range(len(pushed)):
            gradient[_u(pushed[k])] += pushes[step - first, k]
        wild = 0
        for turn in range(len(turns) - 1):
            low, high = turns[turn], turns[turn + 1]
            if len(jacobian.products):
                call(jacobian.products[turn], actions, window(product, 0, high - low, 1))
                terms, base = window(product, 0, 1, high - low), _u(low * lanes)
                for entry in range(_u(terms.shape[1])):
                    gradient[base + entry] += terms[0, entry]
            elif len(jacobian.starts) == 0:
                _add_columns(jacobian.values, x, gradient, low, high)
            else:
                _add_rows(jacobian, x, gradient, low, high, lanes)
            for k in range(_u(low * lanes), _u(high * lanes)):
                moved = x[k] - rates[k] * gradient[k]
                wild += 0 if abs(moved) <= LARGEST_ACTION else 1
                x[k] = 0.0 if abs(moved) < _SMALLEST_NORMAL else moved
        if wild:
            return step, saved
        if step + 1 == saves[saved]:
            for lane in range(lanes):
                for row in range(rows):
                    out[lane, saved, row] = x[row * lanes + lane]
                    out[lane, saved, rows + row] = totals[row * lanes + lane]
            saved += 1
    return last, saved


@routine
def _add_columns(values: Floats, x: Floats, total: Floats, low: int, high: int) -> None:
    """``total[low:high] += J[low:high] @ x`` for one lane, vectorised down the columns."""
    n = len(x)
    for c in range(0, n - 3, 4):
        x0, x1, x2, x3 = x[c], x[c + 1], x[c + 2], x[c + 3]
        c0, c1, c2, c3 = _u(c * n), _u((c + 1) * n), _u((c + 2) * n), _u((c + 3) * n)
        for r in range(_u(low), _u(high)):
            half = total[r] + values[c0 + r] * x0 + values[c1 + r] * x1
            total[r] = half + values[c2 + r] * x2 + values[c3 + r] * x3
    for c in range(n - n % 4, n):
        x0, c0 = x[c], _u(c * n)
        for r in range(_u(low), _u(high)):
            total[r] += values[c0 + r] * x0


@routine
def _add_rows(
    jacobian: Jacobian, x: Floats, total: Floats, low: int, high: int, lanes: int
) -> None:
    """``total[low:high] += J[low:high] @ x``, vectorised across the lanes."""
    _, starts, columns, values = jacobian
    for row in range(low, high):
        begin, end, r = starts[row], starts[row + 1], _u(row * lanes)
        if lanes == 1:
            running = total[r]
            for k in range(_u(begin), _u(end)):
                running += values[k] * x[_u(columns[k])]
            total[r] = running
            continue
        for k in range(begin, end - 3, 4):
            v0, v1, v2, v3 = values[k], values[k + 1], values[k + 2], values[k + 3]
            c0, c1 = _u(columns[k] * lanes), _u(columns[k + 1] * lanes)
            c2, c3 = _u(columns[k + 2] * lanes), _u(columns[k + 3] * lanes)
            for lane in range(_u(lanes)):
                half = total[r + lane] + v0 * x[c0 + lane] + v1 * x[c1 + lane]
                total[r + lane] = half + v2 * x[c2 + lane] + v3 * x[c3 + lane]
        for k in range(end - (end - begin) % 4, end):
            v0, c0 = values[k], _u(columns[k] * lanes)
            for lane in range(_u(lanes)):
                total[r + lane] += v0 * x[c0 + lane]
