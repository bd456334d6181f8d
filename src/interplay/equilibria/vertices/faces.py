"""A face of a polytope ``{z ≥ 0 : M z ≤ 1}``, as a tableau of integers that never rounds.

Row r says ``basic[r] = (T[r, 0] − Σ T[r, c] nonbasic[c]) / determinant``, over columns c ≥ 1.
Fraction-free pivoting (Edmonds 1967) keeps every entry a minor of M. Beside each integer lies its
quotient by the determinant as a float, whose sign is exact. All that is concluded about the face
follows from exact signs, or from sums of floats that exceed their bound on rounding.

A face is three arrays. `numbers` holds a long integer for each cell, the determinant first and
then column after column. `values` holds the floats. `index` holds the counts named below, then
the variable of each row and of each column.
"""

import math

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.equilibria.vertices.long_integers import (
    Words,
    bare_kernel,
    bit_length,
    inner_kernel,
    invert,
    leading,
    multiply,
    negate,
    shift_down,
    sum_products,
    trailing_zeros,
)

# STRIDE is the number of rows at the start. Every integer fills LENGTH words, and has at most
# GROWTH bits more than the determinant. CAPPED says that some float has only its sign right.
ROWS, COLUMNS, STRIDE, LENGTH, GROWTH, CAPPED, HEADER = range(7)
SCRATCH_NUMBERS = 5
# Each float is within 2⁻⁴⁹ of its quotient, relatively; this bounds the error of three in a term.
ROUNDING = 2.0**-44
CAP_WORDS = 4
# Greedy pivots can cycle, so after this many the least-index rule (Bland 1977) takes over.
GREEDY_PIVOTS = 30


@inner_kernel
def _nowhere() -> int:
    """−1. Starting from the literal would make Numba compile a second `pivot` just for it."""
    return np.int64(-1)  # type: ignore[return-value]


@inner_kernel
def cell(index: Ints, row: int, column: int) -> int:
    """Where an entry lies in `numbers` and `values`."""
    return int(1 + column * index[STRIDE] + row)


@inner_kernel
def column_slot(index: Ints, column: int) -> int:
    """Where `index` names a column's variable. That of a row is at ``HEADER + row``."""
    return int(HEADER + index[STRIDE] + column)


@bare_kernel
def approximate(numbers: Words, values: Floats, index: Ints) -> None:
    """Bring the floats, and the bound on the integers, up to date."""
    below, below_words = leading(numbers[0], index[LENGTH])
    scale, largest, most_words = 1 / below, abs(below), below_words
    index[CAPPED] = 0
    for column in range(index[COLUMNS]):
        for at in range(cell(index, 0, column), cell(index, index[ROWS], column)):
            value, words = leading(numbers[at], index[LENGTH])
            if words > most_words or (words == most_words and abs(value) > largest):
                largest, most_words = abs(value), words
            # Capped, so that no quotient underflows to a false zero.
            if value != 0 and abs(words - below_words) > CAP_WORDS:
                index[CAPPED] = 1
            for _ in range(min(abs(words - below_words), CAP_WORDS)):
                value *= 2.0**64 if words > below_words else 2.0**-64
            values[at] = value * scale
    index[GROWTH] = bit_length(largest, most_words) - bit_length(below, below_words) + 3


@inner_kernel
def _growth_in_pivot(values: Floats, index: Ints, row: int, column: int) -> int:
    """How many more bits than the present determinant any integer can have after a pivot."""
    if index[CAPPED]:
        return int(2 * index[GROWTH])
    centre, largest = abs(values[cell(index, row, column)]), 1.0
    for other in range(index[COLUMNS]):
        cross = abs(values[cell(index, row, other)])
        for i in range(index[ROWS]):
            beside = abs(values[cell(index, i, column)])
            if other != column and i != row:
                largest = max(largest, abs(values[cell(index, i, other)]) * centre + beside * cross)
            largest = max(largest, beside, cross)
    return math.frexp(largest)[1] + 1


@inner_kernel
def pivot(
    numbers: Words, values: Floats, index: Ints, scratch: Words, row: int, column: int
) -> None:
    """Exchange the variables of a row and a column whose entry is not zero."""
    rows, columns, old = index[ROWS], index[COLUMNS], index[LENGTH]
    below, below_words = leading(numbers[0], old)
    bits = bit_length(below, below_words) + _growth_in_pivot(values, index, row, column)
    twos = trailing_zeros(numbers[0])
    # Dividing by a power of two shifts bits out, so as many more are computed.
    length, wide = (bits >> 6) + 1, ((bits + twos) >> 6) + 1
    for k in range(old, wide + (twos >> 6) + 1):
        numbers[0, k] = numbers[0, old - 1] >> 63
    for k in range(old, wide):
        for other in range(columns):
            for at in range(cell(index, 0, other), cell(index, rows, other)):
                numbers[at, k] = numbers[at, old - 1] >> 63

    odd, inverse, own, cross, total = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    shift_down(odd, numbers[0], twos, wide)
    invert(inverse, odd, total, wide)
    centre, first = cell(index, row, column), cell(index, 0, column)
    multiply(own, numbers[centre], inverse, wide)
    negate(own, wide)
    # T[i, j] becomes (T[i, j] T[row, column] − T[i, column] T[row, j]) / determinant.
    for other in range(columns):
        if other == column:
            continue
        start = cell(index, 0, other)
        multiply(cross, numbers[start + row], inverse, wide)
        for i in range(rows):
            if i != row:
                sum_products(total, numbers[start + i], own, numbers[first + i], cross, wide)
                total[wide] = total[wide - 1] >> 63
                shift_down(numbers[start + i], total, twos, length)
    for i in range(rows):
        if i != row:
            negate(numbers[first + i], length)
    for k in range(length):
        numbers[0, k], numbers[centre, k] = numbers[centre, k], numbers[0, k]
    slot = column_slot(index, column)
    index[HEADER + row], index[slot] = index[slot], index[HEADER + row]
    index[LENGTH] = length
    approximate(numbers, values, index)


@inner_kernel
def _move(numbers: Words, values: Floats, length: int, target: int, source: int) -> None:
    values[target] = values[source]
    for k in range(length):
        numbers[target, k] = numbers[source, k]


@inner_kernel
def drop_column(numbers: Words, values: Floats, index: Ints, column: int) -> None:
    """Hold a nonbasic variable at zero. The last column takes its place."""
    index[COLUMNS] -= 1
    last = index[COLUMNS]
    index[column_slot(index, column)] = index[column_slot(index, last)]
    for row in range(index[ROWS]):
        _move(numbers, values, index[LENGTH], cell(index, row, column), cell(index, row, last))


@inner_kernel
def drop_row(numbers: Words, values: Floats, index: Ints, row: int) -> None:
    """Forget a constraint that the others imply. The last row takes its place."""
    index[ROWS] -= 1
    last = index[ROWS]
    index[HEADER + row] = index[HEADER + last]
    for column in range(index[COLUMNS]):
        _move(numbers, values, index[LENGTH], cell(index, row, column), cell(index, last, column))


@inner_kernel
def directions(values: Floats, index: Ints, row: int) -> tuple[bool, bool]:
    """Whether any nonbasic variable raises a row's variable, and whether any lowers it."""
    raised = lowered = False
    for column in range(1, index[COLUMNS]):
        raised |= values[cell(index, row, column)] < 0
        lowered |= values[cell(index, row, column)] > 0
    return raised, lowered


@inner_kernel
def entering_column(values: Floats, index: Ints, row: int, greedy: bool) -> int:
    """A column that can bring a row's variable to zero, or 0 if none can.

    The greedy choice leaves the least infeasibility; the other is the least variable.
    """
    best, least = 0, np.inf
    value = values[cell(index, row, 0)]
    for column in range(1, index[COLUMNS]):
        rate = values[cell(index, row, column)]
        if rate == 0 or (value != 0 and (rate > 0) != (value > 0)):
            continue
        cost = float(index[column_slot(index, column)])
        if greedy:
            cost, step = 0.0, value / rate
            for i in range(index[ROWS]):
                cost += max(step * values[cell(index, i, column)] - values[cell(index, i, 0)], 0.0)
        if cost < least:
            best, least = column, cost
    return best


@inner_kernel
def foresees_empty(values: Floats, index: Ints, row: int, column: int, held: bool) -> bool:
    """Whether a pivot would surely leave a negative row that nothing raises, so can be spared.

    If `held`, the variable that leaves the basis is to stay at zero.
    """
    if index[CAPPED]:
        return False
    for i in range(index[ROWS]):
        factor = values[cell(index, i, column)] / values[cell(index, row, column)]
        hopeless = i != row and (held or factor <= 0)
        for other in range(index[COLUMNS]):
            if not hopeless:
                break
            if other != column:
                entry, taken = (
                    values[cell(index, i, other)],
                    factor * values[cell(index, row, other)],
                )
                after, error = entry - taken, ROUNDING * (abs(entry) + abs(taken))
                hopeless = after >= error if other else after < -error
        if hopeless:
            return True
    return False


@inner_kernel
def make_feasible(numbers: Words, values: Floats, index: Ints, scratch: Words) -> bool:
    """Pivot to a vertex of the face; False if it is empty."""
    pivots = 0
    while True:
        greedy = pivots < GREEDY_PIVOTS
        leaving, least = _nowhere(), np.inf
        for row in range(index[ROWS]):
            value = values[cell(index, row, 0)]
            if value < 0:
                rise = 0.0
                for column in range(1, index[COLUMNS]):
                    rise -= min(values[cell(index, row, column)], 0.0)
                if rise == 0:
                    return False
                cost = value / rise if greedy else float(index[HEADER + row])
                if cost < least:
                    leaving, least = row, cost
        if leaving < 0:
            return True
        column = entering_column(values, index, leaving, greedy)
        if foresees_empty(values, index, leaving, column, False):
            return False
        pivot(numbers, values, index, scratch, leaving, column)
        pivots += 1


@inner_kernel
def can_rise(numbers: Words, values: Floats, index: Ints, scratch: Words, variable: int) -> bool:
    """False if a variable of the face is zero all over it. The tableau stays at its vertex.

    This is the simplex method with the least-index rule, stopped before its first real step.
    """
    while True:
        own_row = entering = leaving = _nowhere()
        for row in range(index[ROWS]):
            if index[HEADER + row] == variable:
                own_row = row
        if own_row >= 0 and values[cell(index, own_row, 0)] > 0:
            return True
        for column in range(1, index[COLUMNS]):
            rising = index[column_slot(index, column)]
            if rising == variable or (own_row >= 0 and values[cell(index, own_row, column)] < 0):
                blocking = _blocking_row(values, index, column)
                if blocking < 0:
                    return True
                if entering < 0 or rising < index[column_slot(index, entering)]:
                    entering, leaving = column, blocking
        if entering < 0:
            return bool(own_row < 0)
        pivot(numbers, values, index, scratch, leaving, entering)


@inner_kernel
def _blocking_row(values: Floats, index: Ints, column: int) -> int:
    """The row of the least variable that is zero and would fall as a column's rises, or −1."""
    best = -1
    for row in range(index[ROWS]):
        blocks = values[cell(index, row, 0)] == 0 and values[cell(index, row, column)] > 0
        if blocks and (best < 0 or index[HEADER + row] < index[HEADER + best]):
            best = row
    return best
