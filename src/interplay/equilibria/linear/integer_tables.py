"""Large tables of Python integers, worked a few rows at a time so that Ctrl-C is heard."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.games.exact import Exact

AT_ONCE = 1 << 18
LIMB_BITS = 62


def row_slices(table: NDArray[Any]) -> list[slice]:
    """Runs of rows that are each soon dealt with."""
    step = AT_ONCE * len(table) // table.size + 1
    return [slice(low, low + step) for low in range(0, len(table), step)]


def by_rows(convert: Callable[..., Any], table: NDArray[Any]) -> Any:
    """``convert(table)``, where each row of the result needs only that row of the table."""
    if table.size <= AT_ONCE:
        return convert(table)
    made = np.empty((len(table), *(first := convert(table[:1])).shape[1:]), first.dtype)
    for rows in row_slices(table):
        made[rows] = convert(table[rows])
    return made


def greatest(integers: Exact) -> int:
    """The greatest absolute value."""
    flat = integers.ravel()
    return int(max(np.abs(flat[rows]).max() for rows in row_slices(flat)))


def to_floats(integers: Exact, payoffs: Floats) -> Floats:
    """The integers, from 0 up, that stand for these payoffs, as floats within ±1."""
    # Measured from the payoff nearest zero, they shed an offset and keep every digit they had.
    centre, unit = integers.flat[np.abs(payoffs).argmin()], 1 << greatest(integers).bit_length()
    floats = by_rows(lambda part: ((part - centre) / unit).astype(np.float64), integers.ravel())
    return np.asarray(floats).reshape(integers.shape)


def ranks(integers: Exact) -> Ints:
    """Machine integers in the same order as these, which are from 0 up."""
    shifts = np.arange(0, greatest(integers).bit_length() + 1, LIMB_BITS).astype(object)
    limbs = by_rows(
        lambda part: (part[:, None] >> shifts & (1 << LIMB_BITS) - 1).astype(np.int64),
        integers.ravel(),
    )
    return interruptible(lambda: _ranks(limbs), 300 * limbs.size).reshape(integers.shape)


def _ranks(limbs: Ints) -> Ints:
    order, places = np.lexsort(limbs.T), np.zeros(len(limbs), np.int64)
    places[order[1:]] = np.diff(limbs[order], axis=0).any(axis=1).cumsum()
    return places
