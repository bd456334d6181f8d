"""The exact numbers that payoffs stand for.

Equilibria turn on ties, and rounding destroys ties: ``0.1 + 0.2`` is not ``0.3``, and ``A / 3``
loses the linear dependences of A. So floats are read as the numbers that they were rounded from,
whenever a reading is too neat to be chance. No reading moves a payoff by more than rounding.
"""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise, takewhile
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.core.arrays import Floats, Ints, as_floats, has_masked_entries
from interplay.core.errors import InputError

Exact: TypeAlias = NDArray[np.object_]
"""An array of Python integers or fractions, whose arithmetic neither rounds nor overflows."""

ULPS = 4
LARGEST_WHOLE = 2.0**53
# From here to LARGEST_WHOLE a few ulps are a visible part of 1, so they are taken to be meant.
COARSE = 2.0**43
# Up to this many, plain Python is quicker than NumPy.
FEW_PAYOFFS = 100


class Standard(NamedTuple):
    """How neat a reading must be: a decimal's digits, and the odds of a fraction by chance."""

    digits: int
    chance: float


# A reading that explains all of a player's payoffs needs less proof than one that explains some.
TOGETHER = Standard(digits=13, chance=1e-3)
ALONE = Standard(digits=8, chance=1e-7)
# Single precision has fewer digits to tell neatness from chance by.
SINGLE, SINGLE_ULPS = Standard(digits=4, chance=1e-2), 2


class IntegerPayoffs(NamedTuple):
    """One player's payoffs as ``offset + unit * integers``.

    The integers start at 0 and share no factor, so they are the same in any units.
    """

    integers: Exact
    unit: Fraction
    offset: Fraction


def split_exact(values: ArrayLike) -> tuple[Floats, Exact | None]:
    """Payoffs as new floats and, unless floats hold them all, as the numbers that were given."""
    if has_masked_entries(values):
        return as_floats(values, "Payoffs"), None
    try:
        given = np.asarray(values)
    except ValueError:
        return as_floats(values, "Payoffs"), None  # which words the error
    if given.dtype.kind not in "OU":
        floats = as_floats(given, "Payoffs")
        if given.dtype == np.float32:
            return _read_singles(floats), None
        only_floats = given.dtype.kind == "f" and given is values
        if only_floats or not floats.size or not np.abs(floats).max() >= LARGEST_WHOLE:
            return floats, None
    entries = np.array(values, dtype=object)
    numbers = np.array([exact_number(entry, "Payoffs") for entry in entries.flat], dtype=object)
    numbers = numbers.reshape(entries.shape)
    return as_floats(numbers, "Payoffs"), numbers


def _read_singles(floats: Floats) -> Floats:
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


def exact_number(entry: Any, what: str) -> int | Fraction | float:
    """An integer, fraction or string exactly, and a float as it is; `what` words an error."""
    if isinstance(entry, int | np.integer):
        return int(entry)
    if isinstance(entry, Fraction):
        return entry
    try:
        if not isinstance(entry, str | Decimal):
            return float(entry)
        # Spelling out an exponent far past the range of floats could take hours.
        if "/" in str(entry) or 0 < abs(rounded := float(entry)) < math.inf:
            return Fraction(entry)
        if rounded or not float(str(entry).lower().partition("e")[0].replace(".", "")):
            return rounded
    except (TypeError, ValueError, ZeroDivisionError):
        raise InputError(
            f"{what} must be a rectangular array of real numbers, such as 2, 0.5 or '1/3', "
            f"but one is {entry!r}."
        ) from None
    raise InputError(f"{what} must be within the range of floats, but {entry} would become 0.")


def integer_payoffs(payoffs: Floats | Exact) -> IntegerPayoffs:
    """One player's finite payoffs exactly, with floats read as `read_floats` reads them."""
    places: Ints | slice = slice(None)
    numbers: list[Any]
    if payoffs.dtype == object or payoffs.size <= FEW_PAYOFFS:
        numbers = payoffs.ravel().tolist()
        floats = sorted({number for number in numbers if isinstance(number, float)})
        meant = dict(zip(floats, _readings(floats), strict=True))
        numbers = [meant[u] if isinstance(u, float) else u for u in numbers]
    else:
        distinct, places = np.unique(payoffs.ravel(), return_inverse=True)
        numbers = list(_readings(distinct.tolist()))
    ratios = [number.as_integer_ratio() for number in numbers]
    denominator = math.lcm(*{below for _, below in ratios})
    numbers = [above * (denominator // below) for above, below in ratios]
    least = min(numbers)
    numbers = [number - least for number in numbers]
    step = math.gcd(*numbers) or 1
    integers = np.array([number // step for number in numbers], dtype=object)[places]
    integers.setflags(write=False)
    return IntegerPayoffs(
        integers.reshape(payoffs.shape), Fraction(step, denominator), Fraction(least, denominator)
    )


def read_floats(values: list[float]) -> list[Fraction]:
    """What distinct floats, in rising order, stand for. The first reading that fits is taken.

    1. All are short decimals, as in ``A * 1e-9`` and ``A * 0.1 + 1e9``.
    2. All are short decimals or simple fractions, as in ``A / 3``.
    3. All lie on one coarse grid, as in ``A * π + 1``.
    4. Any that is a very short decimal or very simple fraction is that; the rest are themselves.
    """
    return [Fraction(reading) for reading in _readings(values)]


def _readings(values: list[float]) -> Sequence[Fraction | float]:
    """`read_floats`, with those that stand for themselves left as they are."""
    if all(map(_is_whole, values)):
        return values
    if together := (
        _read_all(values, _short_decimal) or _read_all(values, _neatest) or _on_grid(values)
    ):
        return together
    readings: list[Fraction | float] = list(values)
    many = len(values) > FEW_PAYOFFS
    for place in _perhaps_neat(np.array(values)).tolist() if many else range(len(values)):
        readings[place] = _neatest(values[place], ALONE) or values[place]
    return readings


def _perhaps_neat(values: Floats) -> Ints:
    """The places of all values that `_neatest` could read `ALONE`, and of very few others."""
    with np.errstate(all="ignore"):  # at the ends of the range of floats, NaN keeps a value in
        sizes = np.abs(values)
        digits = sizes / 10 ** (np.floor(np.log10(sizes)) + 1 - ALONE.digits)
        near = ~(np.abs(digits - np.rint(digits)) > 1e-13 * digits) | (sizes < 1e-290)
        # A fraction that is near enough has the denominator of a convergent.
        places = np.flatnonzero(~near)
        rest, q, last_q = values[places], np.ones(len(places)), np.zeros(len(places))
        while len(places):
            multiple, slack = q * values[places], ULPS * np.spacing(sizes[places])
            near[places] |= np.abs(multiple - np.rint(multiple)) <= 2 * slack * np.abs(q)
            rest = 1 / (rest - np.rint(rest))
            q, last_q = np.rint(rest) * q + last_q, q
            going = q * q * slack <= 2 * ALONE.chance
            places, rest, q, last_q = places[going], rest[going], q[going], last_q[going]
    return np.flatnonzero(near)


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
    positions = [(value - values[0]) / spread for value in values]
    steps = 1
    for position in positions:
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
