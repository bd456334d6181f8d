"""From square tables of win rates or payoffs to the win rates of pairs."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, as_floats
from interplay.core.errors import InputError, name_some
from interplay.core.limits import MAX_AGENTS, check_limit

PIECE = 2**20


class PairRates(NamedTuple):
    """The agents, the sorted pairs of them that have a result, and the first one's win rate."""

    names: list[str]
    first: Ints
    second: Ints
    rate: Floats


def shape_of(values: Any) -> tuple[int, ...]:
    """The shape of an array or a frame, or of nested lists as their first items suggest."""
    if isinstance(values, list | tuple):
        return (len(values), *shape_of(values[0])) if values else (0,)
    return tuple(getattr(values, "shape", ()))


def as_table(values: ArrayLike, what: str) -> Floats:
    """`as_floats`, in pieces for long lists, as NumPy holds the GIL while it reads them."""
    if not isinstance(values, list | tuple) or math.prod(shape := shape_of(values)) <= PIECE:
        return as_floats(values, what)
    step = max(PIECE // math.prod(shape[1:]), 1)
    pieces = [as_floats(values[at : at + step], what) for at in range(0, len(values), step)]
    if len({piece.shape[1:] for piece in pieces}) > 1:
        raise InputError(f"{what} must be a rectangular array, but its rows differ in length.")
    return np.concatenate(pieces)


def _square_table(
    values: ArrayLike, names: Iterable[object] | None, what: str
) -> tuple[Floats, Floats, list[str]]:
    """A checked copy of a table with its diagonal blanked, that diagonal, and the names."""
    check_limit(max(shape_of(values), default=0), MAX_AGENTS, "agents")
    table = as_table(values, what)
    if table.ndim != 2 or table.shape[0] != table.shape[1]:
        raise InputError(f"{what} must be a square table, not shape {table.shape}.")
    check_limit(len(table), MAX_AGENTS, "agents")
    labels = list(map(str, range(len(table)) if names is None else names))
    if len(labels) != len(table):
        raise InputError(f"The table has {len(table)} agents, but there are {len(labels)} names.")
    if repeated := [name for name, times in Counter(labels).items() if times > 1]:
        raise InputError(f"Agents need distinct names: {name_some(repeated)} repeated.")
    if (infinite := np.isinf(table)).any():
        i, j = divmod(int(infinite.argmax()), len(table))
        raise InputError(
            f"{what} must be finite, but {labels[i]!r} has {table[i, j]} against {labels[j]!r}."
        )
    diagonal = table.diagonal().copy()
    np.fill_diagonal(table, np.nan)
    return table, diagonal, labels


def rates_of_pairs(rates: ArrayLike, names: Iterable[object] | None) -> PairRates:
    """The pairs that have a win rate on either side of the diagonal, and their mean view."""
    table, _, labels = _square_table(rates, names, "Win rates")
    if (outside := (table < 0) | (table > 1)).any():
        i, j = divmod(int(outside.argmax()), len(table))
        raise InputError(
            f"Win rates must lie in [0, 1], but {labels[i]!r} has {table[i, j]:g} "
            f"against {labels[j]!r}."
        )
    first, second, upper, lower = _pairs(table)
    lower = 1 - lower
    mean = (np.fmin(upper, lower) + np.fmax(upper, lower)) / 2  # these skip a blank
    return PairRates(labels, first, second, mean)


def rates_of_payoffs(payoffs: ArrayLike, names: Iterable[object] | None) -> tuple[PairRates, float]:
    """Win rates as in `Matches.from_payoffs`, and the lead that counts as a certain win."""
    table, diagonal, labels = _square_table(payoffs, names, "Payoffs")
    first, second, upper, lower = _pairs(table)
    lead = upper / 2 - lower / 2
    if (lone := np.isnan(lead)).any():
        level = (upper / 2 + lower / 2)[~lone] if not lone.all() else diagonal[~np.isnan(diagonal)]
        even = level.mean() if level.size else 0.0
        lead[lone] = np.where(np.isnan(lower), upper - even, even - lower)[lone]
    widest = float(np.abs(lead).max(initial=0.0))
    return PairRates(labels, first, second, 0.5 + lead / (widest or 1.0) / 2), 2 * widest


def _pairs(table: Floats) -> tuple[Ints, Ints, Floats, Floats]:
    """The pairs with an entry, and their entries above and below the diagonal."""
    blank = np.isnan(table)
    met = np.triu(~(blank & blank.T))
    first, second = np.divmod(np.flatnonzero(met), max(len(table), 1))
    return first, second, table[met], table.T[met]
