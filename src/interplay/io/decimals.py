"""The plain decimals on a line of text, correctly rounded, at a few nanoseconds each."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats
from interplay.core.jit import kernel

SPACE, PLUS, MINUS, POINT, ZERO, SMALL_E, CAPITAL_E = b" +-.0eE"
# What lies beyond these is left to Python. Any 15 digits make an exact float, as does 10**22.
MOST_CHARACTERS, MOST_DIGITS, MOST_WHOLE_DIGITS, MOST_POWER = 40, 19, 9, 80
EXACT_DIGITS, EXACT_POWER = 15, 22
_POWERS = [Fraction(10) ** power for power in range(-MOST_POWER, MOST_POWER + 1)]
TENS = np.array([float(power) for power in _POWERS])
TENS_ERROR = np.array([float(power - Fraction(float(power))) for power in _POWERS])


@kernel(inline="always")
def _signed(number: np.uint64) -> int:
    return int(np.int64(number))


@kernel(inline="always")
def _product(a: float, b: float) -> tuple[float, float]:
    """The rounded product, and exactly what rounding took from it (Dekker 1971)."""
    wide_a, wide_b = (2.0**27 + 1) * a, (2.0**27 + 1) * b
    high_a, high_b = wide_a - (wide_a - a), wide_b - (wide_b - b)
    low_a, low_b = a - high_a, b - high_b
    rounded = a * b
    return rounded, high_a * high_b - rounded + high_a * low_b + low_a * high_b + low_a * low_b


@kernel
def _nearest(whole: np.uint64, power: int) -> float:
    """The float nearest to ``whole * 10**power``, or NaN if some 100 bits cannot tell which."""
    upper, lower = float(whole >> np.uint64(32)) * 2.0**32, float(whole & np.uint64(2**32 - 1))
    high = upper + lower
    low = upper - high + lower
    rounded, rest = _product(high, TENS[MOST_POWER + power])
    rest += high * TENS_ERROR[MOST_POWER + power] + low * TENS[MOST_POWER + power]
    doubt = rounded * 2.0**-95
    least, most = rounded + (rest - doubt), rounded + (rest + doubt)
    return least if least == most else np.nan


@kernel
def scan_line(
    line: bytes,
    separator: int,
    cell: int,
    ends: NDArray[np.int32],
    values: Floats,
    others: NDArray[np.int32],
) -> tuple[int, int, int]:
    """Read the cells of a line that has no quotation marks, and ends in a line feed.

    Args:
        line: ASCII text. Spaces before a cell are no part of it.
        separator: The byte between cells.
        cell: The index of the first cell.
        ends: Receives the position after each cell.
        values: Receives each cell's number, or NaN.
        others: Receives the indices of the cells that are neither blank nor read.

    Returns:
        The index after the last cell, the number of others, and a bound on a number's digits.
    """
    # Unsigned positions spare the test for an index from the end.
    at, size, one = np.uint64(0), np.uint64(len(line)), np.uint64(1)
    unread = longest = 0
    while at < size:
        while line[at] == SPACE:
            at += one
        start, negative = at, line[at] == MINUS
        at += np.uint64(negative | (line[at] == PLUS))
        first, whole, point = at, np.uint64(0), -1  # `whole` may wrap, but is then not used
        while True:
            while ZERO <= line[at] < ZERO + 10:
                whole = np.uint64(10) * whole + np.uint64(line[at] - ZERO)
                at += one
            if point >= 0 or line[at] != POINT:
                break
            point = _signed(at)
            at += one
        digits = _signed(at - first) - (point >= 0)
        plain = digits > 0
        while digits > EXACT_DIGITS and (line[first] == ZERO or line[first] == POINT):
            digits -= line[first] == ZERO
            first += one
        plain &= digits <= (MOST_DIGITS if point >= 0 else MOST_WHOLE_DIGITS)
        power = point + 1 - _signed(at) if point >= 0 else 0
        if line[at] == SMALL_E or line[at] == CAPITAL_E:
            at += one
            sign, exponent = -1 if line[at] == MINUS else 1, 0
            at += np.uint64((line[at] == MINUS) | (line[at] == PLUS))
            first = at
            while ZERO <= line[at] < ZERO + 10:
                exponent = min(10 * exponent + line[at] - ZERO, 1000)
                at += one
            plain &= bool(at > first)
            power += sign * exponent
        while line[at] != separator and at + one < size:
            plain = False
            at += one
        value = np.nan
        if plain and abs(power) <= MOST_POWER and _signed(at - start) <= MOST_CHARACTERS:
            longest = max(longest, digits)
            if digits <= EXACT_DIGITS and -EXACT_POWER <= power <= 0:
                value = _signed(whole) / TENS[MOST_POWER - power]
            else:
                value = _nearest(whole, power)
        if np.isnan(value) and at > start:
            others[unread] = cell
            unread += 1
        ends[cell], values[cell] = at, value * (1 - 2 * negative)
        cell += 1
        at += one
    return cell, unread, longest
