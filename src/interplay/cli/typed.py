"""Lists of numbers and players, as options spell them."""

import re
from collections.abc import Sequence
from typing import Any

from interplay.core.errors import InputError, quote
lazy from interplay.games.quadratic_matrices import read_numbers


def items(text: str) -> list[str]:
    """Split at commas and spaces, inside any brackets."""
    return re.split(r"[\s,]+", text.strip("[](), "))


def numbers(text: str, option: str, exact: bool = False) -> list[Any]:
    """Floats, or with `exact` the fractions that were typed, where floats would round them."""
    try:
        floats, fractions = read_numbers(items(text), option)
    except InputError:
        raise InputError(f"{option} takes numbers such as 0.1 or 1/3, not {quote(text)}.") from None
    return list((fractions if exact and fractions is not None else floats).tolist())


def player(text: str, names: Sequence[str], option: str) -> int:
    """The index of a player who is given by name, or by a number from 1."""
    if text in names:
        return names.index(text)
    if text.isdecimal() and len(text) < 20 and 1 <= int(text) <= len(names):
        return int(text) - 1
    raise InputError(
        f"There is no player {quote(text)}. Give {option} a name, such as {quote(names[0])}, or "
        f"a number from 1 to {len(names)}."
    )
