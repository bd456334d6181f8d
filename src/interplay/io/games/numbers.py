"""Payoffs as text and back, without losing a tie.

A typed number means exactly what it says. The 17 digits that a program prints for a float mean
that float, so that `Game` still takes ``0.30000000000000004`` for 0.3.
"""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from interplay.core.errors import InputError, name_some
from interplay.games.exact import TOGETHER
from interplay.games.normal_form import Game

Numbers: TypeAlias = NDArray[Any]
"""Floats where those lose nothing, and otherwise objects: fractions, and perhaps floats."""

NUMBER = re.compile(r"[+-]?(?:\d+/\d+|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)", re.ASCII)
MAX_CHARACTERS = 4000  # Python converts no longer integers
SHORT = TOGETHER.digits  # from its float, `Game` recovers a decimal of this many digits
PRINTED_DIGITS = range(16, 20)  # from repr to NumPy's savetxt
SMALLEST_FULL_FLOAT = 1e-307
_FOREIGN = re.compile(r"[^0-9eE+./-]")
# With more distinct payoffs a game was computed and not typed, and fractions are not looked for.
_MOST_TYPED_VALUES = 10_000


class NumberError(InputError):
    """A text that is no payoff. The caller knows where it stands."""

    def __init__(self, text: str, fault: str) -> None:
        super().__init__(f"{quoted(text)} {fault}.")
        self.text = text


def quoted(text: str) -> str:
    """The start of a user's text, for a message."""
    return name_some([text if len(text) <= 40 else text[:39] + "…"])


def read_numbers(texts: list[str]) -> Numbers:
    """The values of texts such as ``-3``, ``0.1``, ``2e-9`` and ``1/3``, as a vector."""
    try:
        if _FOREIGN.search("".join(texts)):
            raise ValueError
        floats = np.array(texts, dtype=np.float64)
    except ValueError:
        return _read_exactly(texts)
    extreme = np.flatnonzero(np.isinf(floats) | (np.abs(floats) < SMALLEST_FULL_FLOAT))
    if any(map(_digits, {texts[index] for index in extreme.tolist()})):
        return _read_exactly(texts)
    if max(map(len, texts), default=0) <= SHORT:
        return floats
    printed = typed = False
    for text, value in zip(texts, floats.tolist(), strict=True):
        if len(text) <= SHORT or (digits := _digits(text)) <= SHORT:
            continue
        if _is_printed_float(text, value, digits):
            printed = True
        elif digits < PRINTED_DIGITS.start and "." in text:
            typed = True  # unless it is one of many floats, and happened to print shorter
        else:
            return _read_exactly(texts)
    return _read_exactly(texts) if typed and not printed else floats


def _read_exactly(texts: list[str]) -> Numbers:
    values = {text: _read_one(text) for text in dict.fromkeys(texts)}
    return np.array([values[text] for text in texts], dtype=object)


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


def spell_payoffs(game: Game) -> NDArray[np.object_]:
    """The payoffs as texts from which `read_numbers` restores `game.exact_payoffs`."""
    if game.is_rounded:
        return _spell_each(game.exact_payoffs, _spell_exact)
    distinct = np.unique(game.payoffs)
    whole = np.abs(distinct).max() < 10**SHORT and not (distinct % 1).any()
    if not whole and len(distinct) <= _MOST_TYPED_VALUES:
        texts = _spell_each(game.exact_payoffs, _spell_exact)
        if max(map(len, texts.ravel().tolist())) <= SHORT + len("-.e-99"):
            return texts
    return _spell_each(game.payoffs, _spell_float)


def _spell_each(numbers: Numbers, spell: Callable[[Any], str]) -> NDArray[np.object_]:
    entries = numbers.ravel().tolist()
    texts = {number: spell(number) for number in set(entries)}
    return np.array([texts[number] for number in entries], dtype=object).reshape(numbers.shape)


def _spell_exact(number: Fraction) -> str:
    decimal = f"{float(number):.{SHORT}g}"
    if Fraction(decimal) == number:
        return decimal
    if number.numerator.bit_length() + number.denominator.bit_length() > 3 * MAX_CHARACTERS:
        raise InputError(f"A payoff would take more than {MAX_CHARACTERS:,} characters to write.")
    return str(number)


def _spell_float(value: float) -> str:
    text = repr(value + 0.0).removesuffix(".0")
    digits = _digits(text)
    unmistakable = digits <= SHORT or (digits in PRINTED_DIGITS and "." in text)
    if unmistakable and not 0 < abs(value) < SMALLEST_FULL_FLOAT:
        return text
    return f"{value:.16e}"  # shorter, it would pass for a typed number
