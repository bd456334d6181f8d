"""The exact numbers that payoffs stand for: as they were given, or as `readings` takes floats."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.core.arrays import Floats, as_floats, has_masked_entries
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.games import readings
from interplay.games.readings import FEW_PAYOFFS, LARGEST_WHOLE

type Exact = NDArray[np.object_]
"""An array of Python integers or fractions, whose arithmetic neither rounds nor overflows."""

_AT_ONCE = 1 << 16  # operations on Python's integers, between which Ctrl-C is heard
_REMEMBERED = 1 << 20  # a larger dictionary takes too long to grow


class IntegerPayoffs(NamedTuple):
    """One player's payoffs as ``offset + unit * integers``.

    The integers start at 0 and share no factor, so they are the same in any units.
    """

    integers: Exact
    unit: Fraction
    offset: Fraction

    def each(self, convert: Callable[[Fraction], object] = lambda payoff: payoff) -> Exact:
        """The payoffs as fractions, or as what `convert` makes of each distinct one."""
        (a, b), (c, d) = self.unit.as_integer_ratio(), self.offset.as_integer_ratio()
        made: dict[int, object] = {}

        def converted(integers: Exact) -> Exact:
            entries = integers.tolist()
            if len(made) > _REMEMBERED:
                made.clear()
            for n in set(entries).difference(made):
                made[n] = convert(Fraction(n * a * d + c * b, b * d))
            return np.fromiter(map(made.get, entries), object)

        return _by_parts(converted, self.integers.ravel()).reshape(self.integers.shape)


def count_entries(values: Any) -> int:
    """The size of an array, or of a list of like arrays, without making one. Otherwise 0."""
    if type(values) in (list, tuple) and values:
        return len(values) * count_entries(values[0])
    return values.size if isinstance(values, np.ndarray) else 0


def split_exact(values: ArrayLike) -> tuple[Floats, Exact | None]:
    """Payoffs as new floats and, unless floats hold them all, as the numbers that were given."""
    check_limit(count := count_entries(values), MAX_PAYOFFS, "payoffs")
    return interruptible(lambda: _split_exact(values), 3 * count)


def _split_exact(values: ArrayLike) -> tuple[Floats, Exact | None]:
    if has_masked_entries(values):
        return as_floats(values, "Payoffs"), None
    try:
        given = np.asarray(values)
    except ValueError:
        return as_floats(values, "Payoffs"), None  # which words the error
    if (kind := given.dtype.kind) not in "OU":
        is_new = isinstance(values, list) and kind in "if"
        floats = given.astype(np.float64, copy=False) if is_new else as_floats(given, "Payoffs")
        if kind == "f" and given.itemsize == 4:
            return readings.read_singles(floats), None
        if (kind == "f" and _in_floats(values)) or np.vdot(floats, floats) < LARGEST_WHOLE**2:
            return floats, None
        if not np.abs(floats).max() >= LARGEST_WHOLE:
            return floats, None
    entries = np.array(values, dtype=object)
    numbers = np.array([exact_number(entry, "Payoffs") for entry in entries.flat], dtype=object)
    numbers = numbers.reshape(entries.shape)
    return as_floats(numbers, "Payoffs"), numbers


def _in_floats(values: Any) -> bool:
    """Whether it is an array of floats or a list of them, and so hides no large whole number."""
    if type(values) in (list, tuple):
        return all(map(_in_floats, values))
    return isinstance(values, np.ndarray) and values.dtype.kind == "f"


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
    except TypeError, ValueError, ZeroDivisionError:
        raise InputError(
            f"{what} must be a rectangular array of real numbers, such as 2, 0.5 or '1/3', "
            f"but one is {entry!r}."
        ) from None
    raise InputError(f"{what} must be within the range of floats, but {entry} would become 0.")


def read_floats(values: list[float]) -> list[Fraction]:
    """What distinct floats, in rising order, stand for: together if they can, or else alone."""
    return [Fraction(reading) for reading in _readings(values)]


def integer_payoffs(payoffs: Floats | Exact) -> IntegerPayoffs:
    """One player's finite payoffs exactly, with floats read as `read_floats` reads them."""
    values: Any = payoffs.ravel()
    if payoffs.dtype == object or payoffs.size <= FEW_PAYOFFS:
        numbers = values.tolist()
        floats = sorted({number for number in numbers if isinstance(number, float)})
        meant = dict(zip(floats, _readings(floats), strict=True))
        above, below = _numerators([meant[u] if isinstance(u, float) else u for u in numbers])
        least, step = _least_and_step(above)
        integers = np.array([(number - least) // step for number in above], dtype=object)
    elif decimals := interruptible(lambda: readings.read_decimals(values), 10 * len(values)):
        raised, below = decimals[0] - (least := int(decimals[0].min())), decimals[1]
        step = int(interruptible(lambda: np.gcd.reduce(raised), 30 * len(raised)))
        step = step or math.gcd(least, below)
        integers = _by_parts(lambda part: part // step, raised)
    elif together := readings.read_together((distinct := _distinct(values)).tolist()):
        above, below = _numerators(together)
        least, step = _least_and_step(above)
        each = np.array([(number - least) // step for number in above], dtype=object)
        integers = _by_parts(lambda part: each[np.searchsorted(distinct, part)], values)
    else:
        numerators, below = _numerators_alone(values)
        least, step = _least_and_step(numerators)
        integers = _by_parts(lambda u: (u - least) // step if step > 1 else u - least, numerators)
    integers.setflags(write=False)
    return IntegerPayoffs(
        integers.reshape(payoffs.shape), Fraction(step, below), Fraction(least, below)
    )


def _by_parts(convert: Callable[..., Any], *arrays: NDArray[Any]) -> Exact:
    """Python's numbers for all entries, made a few at a time."""
    made = np.empty(len(arrays[0]), object)
    for start in range(0, len(made), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        made[part] = convert(*(array[part] for array in arrays))
    return made


def _distinct(values: Floats) -> Floats:
    return interruptible(lambda: np.unique(values), 30 * len(values))


def _readings(values: list[float]) -> Sequence[Fraction | float]:
    return readings.read_together(values) or list(map(readings.read_alone, values))


def _numerators(numbers: Sequence[Fraction | float]) -> tuple[list[int], int]:
    """The numbers over their least common denominator."""
    ratios = [number.as_integer_ratio() for number in numbers]
    denominator = math.lcm(*{below for _, below in ratios})
    return [above * (denominator // below) for above, below in ratios], denominator


def _numerators_alone(values: Floats) -> tuple[Exact, int]:
    """Floats over a common denominator, when most stand for themselves: an odd number × 2ᵏ."""
    places = readings.perhaps_neat(values)
    candidates, which = np.unique(values[places], return_inverse=True)
    neat, neat_below = _numerators(list(map(readings.read_alone, candidates.tolist())))
    mantissas, exponents = np.frexp(values)
    whole = np.ldexp(mantissas, 53).astype(np.int64)
    zeros = np.frexp((whole & -whole) | (whole == 0))[1] - 1
    odd, exponents = whole >> zeros, np.where(whole == 0, 0, exponents - 53 + zeros)
    lowest = min(int(exponents.min()), 0)
    denominator = math.lcm(1 << -lowest, neat_below)
    factors = [denominator >> -lowest << k for k in range(exponents.max() - lowest + 1)]
    scales = np.array(factors, dtype=object)
    numerators = _by_parts(lambda m, k: m.astype(object) * scales[k - lowest], odd, exponents)
    numerators[places] = (np.array(neat, dtype=object) * (denominator // neat_below))[which]
    return numerators, denominator


def _least_and_step(numbers: Sequence[int] | Exact) -> tuple[int, int]:
    """The least number, and the largest step that leads from it to all the others."""
    starts = range(0, len(numbers), _AT_ONCE)
    least, step = min(min(numbers[start : start + _AT_ONCE]) for start in starts), 0
    for number in numbers:
        if (step := math.gcd(step, number - least)) == 1:
            break
    return least, step or 1
