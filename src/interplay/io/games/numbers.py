"""Payoffs as text and back, without losing a tie.

A typed number means exactly what it says. The 17 digits that a program prints for a float mean
that float, so that `Game` still takes ``0.30000000000000004`` for 0.3.
"""

import contextlib
import itertools
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats
from interplay.core.errors import InputError, quote
from interplay.core.interrupts import interruptible
from interplay.games.normal_form import Game
from interplay.games.readings import TOGETHER, read_decimals
from interplay.io.rows import Cells, fill_numbers, most_digits, scanned, words_of

type Numbers = NDArray[Any]
"""Floats where those lose nothing, and otherwise objects: fractions, and perhaps floats."""

NUMBER = re.compile(r"[+-]?(?:\d+/\d+|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)", re.ASCII)
MAX_CHARACTERS = 4000  # Python converts no longer integers
SHORT = TOGETHER.digits  # from its float, `Game` recovers a decimal of this many digits
PRINTED_DIGITS = range(16, 20)  # from repr to NumPy's savetxt
SMALLEST_FULL_FLOAT = 1e-307
AT_ONCE = 1 << 16  # texts, between which Ctrl-C is heard
_DECIMAL_CHARACTERS = b"0123456789eE+.-"
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"0" * 9)
_SPELT_AT_ONCE = 1 << 16  # profiles
# With more distinct payoffs a game was computed and not typed, and fractions are not looked for.
_MOST_TYPED_VALUES = 10_000
# Beside this many printed floats, others that look like them are not printed again to be sure.
_MOST_CHECKED_FLOATS = 1000


class NumberError(InputError):
    """A text that is no payoff. The caller knows where it stands."""

    def __init__(self, text: str, fault: str) -> None:
        super().__init__(f"{quoted(text)} {fault}.")
        self.text = text


def quoted(text: str) -> str:
    """The start of a user's text, for a message."""
    return quote(text if len(text) <= 40 else text[:39] + "…")


def all_match(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    """Whether every text fits a pattern that takes any digit where it takes one.

    A million numbers have only a few dozen forms, once their digits are made alike.
    """
    if texts and not pattern.fullmatch(texts[0]):
        return False
    forms = "\n".join(texts).encode("ascii", "replace").translate(_DIGITS_ALIKE).split(b"\n")
    return len(forms) == len(texts) and all(pattern.fullmatch(own.decode()) for own in set(forms))


def read_numbers(*rows: Cells) -> Numbers:
    """The values of texts such as ``-3``, ``0.1``, ``2e-9`` and ``1/3``, as one vector."""
    parts = [scanned(part) for row in rows for part in _batches(row)]
    floats, start = np.empty(sum(map(len, parts))), 0
    with contextlib.suppress(ValueError):
        for part in parts:
            fill_numbers(floats[start : (start := start + len(part))], part, _full_floats)
        long = [part for part in parts if most_digits(part) > SHORT]
        if not np.isnan(floats).any() and _mean_floats(long):
            return floats
    texts = list(itertools.chain.from_iterable(rows))
    values = {text: _read_one(text) for text in dict.fromkeys(texts)}
    return np.array([values[text] for text in texts], dtype=object)


def _batches(row: Cells) -> Iterable[Cells]:
    starts = range(0, len(row), AT_ONCE)
    return [row] if len(starts) == 1 else (row[start : start + AT_ONCE] for start in starts)


def _full_floats(texts: Cells) -> Floats:
    """The floats of decimals. Any other text, or one beyond their range, is a `ValueError`."""
    joined = "".join(texts).encode("ascii")
    if joined.translate(None, _DECIMAL_CHARACTERS):
        raise ValueError
    floats = np.fromiter(map(float, texts), np.float64, len(texts))
    if b"e" in joined or b"E" in joined or len(joined) > sys.float_info.max_10_exp:
        extreme = np.flatnonzero(np.isinf(floats) | (np.abs(floats) < SMALLEST_FULL_FLOAT))
        if any(map(_digits, {texts[index] for index in extreme.tolist()})):
            raise ValueError
    return floats


def _mean_floats(rows: list[Cells]) -> bool:
    """Whether the long ones among these decimals are floats that a program printed."""
    printed, typed, exact = 0, False, False
    for text in itertools.chain.from_iterable(rows):
        if len(text) <= SHORT or (digits := _digits(text)) <= SHORT:
            continue
        if _is_printed_float(text, float(text), digits):
            if (printed := printed + 1) == _MOST_CHECKED_FLOATS:
                most = PRINTED_DIGITS.stop  # characters, with the point
                words = itertools.chain.from_iterable(map(words_of, rows))
                rest = (t for t in words if "." not in t or len(t.lstrip("+-0.")) > most)
                return all(_digits(t) <= (most - 1 if "." in t else SHORT) for t in rest)
        elif digits < PRINTED_DIGITS.start and "." in text:
            typed = True  # unless it is one of many floats, and happened to print shorter
        else:
            exact = True  # the count goes on, so that the order of the cells does not matter
    return not exact and (bool(printed) or not typed)


def _read_one(text: str) -> Fraction | float:
    if not NUMBER.fullmatch(text):
        raise NumberError(text, "is not a number")
    if len(text) > MAX_CHARACTERS:
        raise NumberError(text, f"is longer than {MAX_CHARACTERS:,} characters")
    try:
        # The float comes first, because spelling out 1e999999999 would take hours.
        value = float(Fraction(text) if "/" in text else text)
    except ZeroDivisionError:
        raise NumberError(text, "divides by zero") from None
    except OverflowError:
        value = math.inf
    if not (digits := _digits(text.partition("/")[0])):
        return Fraction(0)
    if not 0 < abs(value) < math.inf:
        raise NumberError(text, "is outside the range of floats. Rescale the payoffs")
    return value if _is_printed_float(text, value, digits) else Fraction(text)


def _digits(text: str) -> int:
    """How many significant digits a decimal is written with."""
    return len(text.lower().partition("e")[0].replace(".", "").lstrip("+-0"))


def _is_printed_float(text: str, value: float, digits: int) -> bool:
    if digits not in PRINTED_DIGITS or "." not in text:
        return False
    return text == repr(value) or Decimal(text) == Decimal(f"{value:.{digits - 1}e}")


def spell_payoffs(game: Game, order: Literal["C", "F"] = "C") -> Iterator[tuple[str, ...]]:
    """Each profile's payoffs, as texts from which `read_numbers` restores `game.exact_payoffs`."""
    table, spell = _spelling(game)
    profiles = game.payoffs[0].size
    for first in range(0, profiles, _SPELT_AT_ONCE):
        some = np.arange(first, min(first + _SPELT_AT_ONCE, profiles))
        cells: Any = (slice(None), *np.unravel_index(some, game.shape, order))
        block = table[cells]
        if spell:
            distinct, places = np.unique(block + 0.0, return_inverse=True)  # −0 becomes 0
            block = np.fromiter(map(spell, distinct.tolist()), object, len(distinct))[places]
        yield from zip(*block.tolist(), strict=True)


def _spelling(game: Game) -> tuple[NDArray[Any], Callable[[float], str] | None]:
    """The payoffs with the way to spell them, or else their texts."""
    distinct = interruptible(lambda: np.unique(game.payoffs + 0.0), 30 * game.payoffs.size)
    if not game.is_rounded and read_decimals(distinct):
        return game.payoffs, f"{{:.{SHORT}g}}".format
    if game.is_rounded or len(distinct) <= _MOST_TYPED_VALUES:
        texts = np.stack([own.each(_spell_exact) for own in game.integer_payoffs])
        if game.is_rounded or max(map(len, texts.ravel().tolist())) <= SHORT + len("-.e-99"):
            return texts, None
    return game.payoffs, _spell_float


def _spell_exact(number: Fraction) -> str:
    decimal = f"{float(number):.{SHORT}g}"
    if Fraction(decimal) == number:
        return decimal
    if number.numerator.bit_length() + number.denominator.bit_length() > 3 * MAX_CHARACTERS:
        raise InputError(f"A payoff would take more than {MAX_CHARACTERS:,} characters to write.")
    return str(number)


def _spell_float(value: float) -> str:
    text = repr(value).removesuffix(".0")
    if len(text.lstrip("-0.")) > PRINTED_DIGITS.start and "e" not in text:
        return text  # most are this long
    digits = _digits(text)
    unmistakable = digits <= SHORT or (digits in PRINTED_DIGITS and "." in text)
    if unmistakable and not 0 < abs(value) < SMALLEST_FULL_FLOAT:
        return text
    return f"{value:.16e}"  # shorter, it would pass for a typed number
