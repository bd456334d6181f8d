"""Steps of gradient play, for one block of runs.

Blocks are flat here, ``[row * lanes + lane]``, so that loops vectorise even with a single lane.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.dynamics.crew import share
from interplay.dynamics.routine import UNCOUNTED, call, routine, window
from interplay.games.quadratic_matrices import Entries

# Past this an action has diverged. Its square, and so its cost, is still far from overflow.
LARGEST_ACTION = 1e100
# Arithmetic on anything smaller is many times slower, and play that tends to 0 would stay there.
_SMALLEST_NORMAL = float(np.finfo(float).tiny)
TERMS_FOR_A_THREAD = 50_000  # of a sparse product; fewer are done before a helper has woken
_SORTED_ROWS = 2048  # few enough that their products stay in the nearest cache
_u = np.uint64  # an unsigned index needs no test for wrapping round, which would stop vectorising


class Jacobian(NamedTuple):
    """J, in the first of these forms that is not empty.

    Attributes:
        products: For each turn, the handle of a routine that multiplies by its rows.
        order: The rows, as they are stored. Each stays within its turn.
        starts: Where each of those begins in `columns` and `values`.
        columns: Those of the entries that are not zero.
        values: Those entries or, if there are no `starts`, all of J column by column.
    """

    products: Ints
    order: Ints
    starts: Ints
    columns: NDArray[np.uint32]
    values: Floats


def by_rows(entries: Entries, turns: Ints) -> Jacobian:
    """The sparse form. Rows of one length come together, so the processor foresees their ends."""
    rows = np.arange(turns[-1])
    lengths = np.bincount(entries.rows, minlength=len(rows))
    order = np.lexsort((lengths, rows // _SORTED_ROWS, np.searchsorted(turns, rows, "right")))
    starts = np.append(0, lengths[order].cumsum())
    places = np.arange(starts[-1]) + (lengths.cumsum()[order] - starts[1:]).repeat(lengths[order])
    columns = entries.columns[places].astype(np.uint32)
    return Jacobian(np.empty(0, np.int64), order, starts, columns, entries.values[places])


class Block(NamedTuple):
    """What the steps work on.

    Attributes:
        x: The actions: ``(rows, lanes)``.
        product: Zeros of that shape, in which a turn forms ``J x``.
        totals: The sum of the actions over the steps so far. It and the rest are flat.
        offset: r, with the constant disturbances.
        forcing: A copy of it, to which each step's pushes are added.
        rates: The step sizes.
    """

    x: Floats
    product: Floats
    totals: Floats
    offset: Floats
    forcing: Floats
    rates: Floats


@kernel(fastmath={"contract"}, **UNCOUNTED)
def descend(
    jacobian: Jacobian,
    turns: Ints,
    block: Block,
    spans: Ints,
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
        spans: The stretches of the block that are disturbed: ``(count, 2)``. They may overlap.
        pushes: A row for each step, with those stretches side by side.
        first: How many steps have been taken.
        last: How many should have been.
        saves: The steps to keep.
        saved: How many of those are done.
        out: ``(lanes, saves, 2 * rows)``, for the actions and their sums.

    Returns:
        The last good step, and the new count of saves.
    """
    actions, products, totals, offset, forcing, rates = block
    lanes, rows = len(out), turns[-1]
    x, product = window(actions, 0, 1, rows)[0], window(products, 0, 1, rows)[0]
    for step in range(first, last):
        if len(spans):
            _push(offset, spans, pushes[step - first], forcing)
        wild = 0
        for turn in range(len(turns) - 1):
            low, high = turns[turn], turns[turn + 1]
            if len(jacobian.products):
                call(jacobian.products[turn], actions, window(products, low, high - low, 1))
            elif len(jacobian.starts) == 0:
                _by_columns(jacobian.values, x, product, low, high)
            else:
                terms = (jacobian.starts[high] - jacobian.starts[low]) * lanes
                parts = terms // TERMS_FOR_A_THREAD
                share(_by_rows, high - low, parts, low, jacobian, x, product, lanes)
            for k in range(_u(low * lanes), _u(high * lanes)):
                now = x[k]
                moved = now - rates[k] * (product[k] + forcing[k])
                totals[k], product[k] = totals[k] + now, 0.0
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
def _push(offset: Floats, spans: Ints, pushes: Floats, forcing: Floats) -> None:
    for span in range(len(spans)):
        for k in range(_u(spans[span, 0]), _u(spans[span, 1])):
            forcing[k] = offset[k]
    used = _u(0)
    for span in range(len(spans)):
        low, count = _u(spans[span, 0]), _u(spans[span, 1] - spans[span, 0])
        for k in range(count):
            forcing[low + k] += pushes[used + k]
        used += count


@routine
def _by_columns(values: Floats, x: Floats, total: Floats, low: int, high: int) -> None:
    """``total[low:high] = J[low:high] @ x``, from zero, for one lane: down the columns."""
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
def _by_rows(
    first: int, last: int, turn: int, jacobian: Jacobian, x: Floats, total: Floats, lanes: int
) -> None:
    """``total = J @ x``, from zero, for some of the stored rows after `turn`, across the lanes."""
    _, order, starts, columns, values = jacobian
    low, high = turn + first, turn + last
    if lanes == 1:
        for place in range(_u(low), _u(high)):
            running = 0.0
            for k in range(_u(starts[place]), _u(starts[place + _u(1)])):
                running += values[k] * x[_u(columns[k])]
            total[_u(order[place])] = running
        return
    for place in range(low, high):
        begin, end, r = starts[place], starts[place + 1], _u(order[place] * lanes)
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
