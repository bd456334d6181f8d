"""The decimals and fractions that floats were rounded from.

Equilibria turn on ties, and rounding destroys ties: ``0.1 + 0.2`` is not ``0.3``, and ``A / 3``
loses the linear dependences of A. So floats are read as the numbers that they were rounded from,
whenever a reading is too neat to be chance. No reading moves a payoff by more than rounding.
"""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints

ULPS = 4
LARGEST_WHOLE = 2.0**53
# From here to LARGEST_WHOLE a few ulps are a visible part of 1, so they are taken to be meant.
COARSE = 2.0**43
# Up to this many, plain Python is quicker than NumPy.
FEW_PAYOFFS = 100
_AT_ONCE = 1 << 14  # values that stay in the cache


class Standard(NamedTuple):
    """How neat a reading must be: a decimal's digits, and the odds of a fraction by chance."""

    digits: int
    chance: float


# A reading that explains all of a player's payoffs needs less proof than one that explains some.
TOGETHER = Standard(digits=13, chance=1e-3)
ALONE = Standard(digits=8, chance=1e-7)
# Single precision has fewer digits to tell neatness from chance by.
SINGLE, SINGLE_ULPS = Standard(digits=4, chance=1e-2), 2


def read_together(values: list[float]) -> Sequence[Fraction | float] | None:
    """Distinct floats, in rising order, if one reading explains them all. The first is taken.

    1. All are short decimals, as in ``A * 1e-9`` and ``A * 0.1 + 1e9``.
    2. All are short decimals or simple fractions, as in ``A / 3``.
    3. All lie on one coarse grid, as in ``A * π + 1``.
    """
    if all(map(_is_whole, values)):
        return values
    return _read_all(values, _short_decimal) or _read_all(values, _neatest) or _on_grid(values)


def read_alone(value: float) -> Fraction | float:
    """The very short decimal or very simple fraction that a float is, or else the float."""
    return _neatest(value, ALONE) or value


def read_decimals(values: Floats) -> tuple[Ints, int] | None:
    """Numerators over a power of ten, if one power makes short decimals of all the values."""
    largest = float(np.abs(values).max())
    if not 1e-9 < largest < COARSE:  # a smaller one needs a power that no float holds
        return None
    power = 10 ** (TOGETHER.digits - 1 - math.floor(math.log10(largest)))
    for part in (values[:FEW_PAYOFFS], values):  # most that fail do so early
        numerators = np.rint(part * float(power))
        rounded = numerators / float(power)
        off = rounded != part
        slack = ULPS * np.spacing(np.abs(part[off]))
        if not rounded[off].all() or (np.abs(rounded[off] - part[off]) > slack).any():
            return None
    return numerators.astype(np.int64), power


def perhaps_neat(values: Floats) -> Ints:
    """The places of all values that `read_alone` would change, and of very few others."""
    parts = (values[start : start + _AT_ONCE] for start in range(0, len(values), _AT_ONCE))
    return np.flatnonzero(np.concatenate(list(map(_near_neat, parts))))


def _near_neat(values: Floats) -> Bools:
    with np.errstate(all="ignore"):  # at the ends of the range of floats, NaN keeps a value in
        sizes = np.abs(values)
        digits = sizes / 10 ** (np.floor(np.log10(sizes)) + 1 - ALONE.digits)
        near: Bools = ~(np.abs(digits - np.rint(digits)) > 1e-13 * digits) | (sizes < 1e-290)
        # A fraction that is near enough has the denominator of a convergent.
        slack = 2 * ULPS * np.spacing(sizes)
        largest, rest = np.sqrt(4 * ALONE.chance / slack), values
        q, last_q, going = np.ones(len(values)), np.zeros(len(values)), ~near
        while going.any():
            multiple = q * values
            near |= going & (np.abs(multiple - np.rint(multiple)) <= slack * np.abs(q))
            rest = 1 / (rest - np.rint(rest))
            q, last_q = np.rint(rest) * q + last_q, q
            going &= np.abs(q) <= largest
    return near


def read_singles(floats: Floats) -> Floats:
    """Floats that were in single precision, made good in double if every one is neat."""
    if not np.isfinite(floats).all() or None in map(_neat_single, floats.flat[:FEW_PAYOFFS]):
        return floats
    distinct, places = np.unique(floats, return_inverse=True)
    readings = list(takewhile(lambda u: u is not None, map(_neat_single, distinct.tolist())))
    if len(readings) < len(distinct):
        return floats
    return np.array(readings, np.float64)[places].reshape(floats.shape)


def _neat_single(value: float) -> float | None:
    slack = SINGLE_ULPS * float(np.spacing(np.float32(abs(value))))
    if value.is_integer():
        return value
    if slack > SINGLE.chance:  # here a few ulps are a visible part of 1
        return None
    decimal = float(f"{value:.{SINGLE.digits}g}")
    if abs(decimal - value) <= slack:
        return decimal
    fraction = _simple_fraction(float(value), slack, SINGLE.chance)
    return None if fraction is None else float(fraction)


def _read_all(
    values: list[float], read: Callable[[float, Standard], Fraction | None]
) -> list[Fraction] | None:
    readings = []
    for value in values:
        reading = Fraction(value) if _is_whole(value) else read(value, TOGETHER)
        if reading is None:
            return None
        readings.append(reading)
    return readings


def _is_whole(value: float) -> bool:
    return value.is_integer() and abs(value) <= LARGEST_WHOLE


def _slack(value: float) -> float:
    """How far rounding may have moved a value."""
    return 0.0 if COARSE <= abs(value) <= LARGEST_WHOLE else ULPS * math.ulp(value)


def _short_decimal(value: float, standard: Standard) -> Fraction | None:
    text = f"{value:.{standard.digits}g}"
    return Fraction(Decimal(text)) if abs(float(text) - value) <= _slack(value) else None


def _neatest(value: float, standard: Standard) -> Fraction | None:
    """The short decimal or simple fraction near a value; of two, that of smaller denominator."""
    decimal = _short_decimal(value, standard)
    slack = _slack(value)
    fraction = _simple_fraction(value, slack, standard.chance) if slack else None
    if decimal is None or (fraction is not None and fraction.denominator < decimal.denominator):
        return fraction
    return decimal


def _simple_fraction(value: float, slack: float, chance: float) -> Fraction | None:
    """The first convergent of the continued fraction that is within `slack` of the value.

    About ``q² slack`` of all numbers are that near a fraction with a denominator up to q, so q
    may only be as large as `chance` allows.
    """
    largest = math.sqrt(chance) / math.sqrt(slack)
    p, q, last_p, last_q, rest = 1, 0, 0, 1, value
    while True:
        whole = round(rest)  # the nearest integer takes fewer steps than the floor
        p, q, last_p, last_q = whole * p + last_p, whole * q + last_q, p, q
        if abs(q) > largest:
            return None
        if abs(p / q - value) <= slack:
            return Fraction(p, q)
        if abs(rest - whole) * largest < 0.5:
            return None
        rest = 1 / (rest - whole)


def _on_grid(values: list[float]) -> list[Fraction] | None:
    """The values as evenly spaced marks between the least and the greatest, if few marks do."""
    if len(values) < 3 or not math.isfinite(spread := values[-1] - values[0]):
        return None
    rounding = ULPS * math.ulp(max(-values[0], values[-1]))
    slack = 2 * rounding / spread
    positions, steps = [], 1
    for value in values:
        positions.append(position := (value - values[0]) / spread)
        finer = _simple_fraction(position * steps, slack * steps, 1.0)
        if finer is None:
            return None
        steps *= finer.denominator
    marks = [round(position * steps) for position in positions]
    # The first inner mark could choose the grid; each further one has to hit it.
    hits = max(len(set(marks)) - 3, 0)
    if steps * slack > 0.01 or steps**2 * slack * (2 * steps * slack) ** hits > TOGETHER.chance:
        return None
    for (low, mark), (high, next_mark) in pairwise(zip(values, marks, strict=True)):
        if mark == next_mark and not _differ_by_rounding(low, high, rounding):
            return None
    if 0.0 in values:
        zero = marks[values.index(0.0)]
        unit = Fraction(max(-values[0], values[-1])) / max(zero, steps - zero)
        return [(mark - zero) * unit for mark in marks]
    least, greatest = Fraction(values[0]), Fraction(values[-1])
    return [least + (greatest - least) * mark / steps for mark in marks]


def _differ_by_rounding(low: float, high: float, rounding: float) -> bool:
    """Whether two values are a few ulps apart, or as far as ``0.1 + 0.2 - 0.3`` is from 0.

    What cancellation leaves has few bits, which tells it from a payoff that is really tiny.
    """
    difference = high - low
    few_bits = (16 * math.frexp(difference)[0]).is_integer()
    cancelled = few_bits and rounding / 256 <= difference < ULPS * math.ulp(COARSE) / 8
    return cancelled or difference <= _slack(low) + _slack(high)
