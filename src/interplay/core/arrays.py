"""Array types, and the checks that turn a user's numbers into them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.core.errors import InputError

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]
type Seed = int | np.random.Generator | None


def as_floats(values: ArrayLike, what: str) -> Floats:
    """Copy real numbers into a new C-ordered array; `what` names them in an error.

    The masked entries of a masked array become NaN.
    """
    try:
        given = np.asarray(values)
        if given.dtype.kind == "c":
            raise TypeError("they are complex")
        floats = np.array(given, dtype=np.float64, order="C")
        if has_masked_entries(values):
            floats[np.ma.asarray(values).mask] = np.nan
        return floats
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be a rectangular array of real numbers: {error}") from None


def has_masked_entries(values: object) -> bool:
    """Whether it is a masked array that hides something, which `numpy.asarray` would uncover."""
    return isinstance(values, np.ndarray) and hasattr(values, "mask") and bool(values.mask.any())


def as_finite(values: ArrayLike, what: str) -> Floats:
    """Like `as_floats`, and refuse NaN and infinity, naming the first such entry."""
    array = as_floats(values, what)
    finite = np.isfinite(array)
    if not finite.all():
        index = np.argwhere(~finite)[0].tolist()
        raise InputError(f"{what} must be finite, but entry {index} is {array[tuple(index)]}.")
    return array


def as_count(value: object, what: str, least: int = 1) -> int:
    """A whole number of at least `least`, which may be written as a float such as ``1e6``."""
    if (
        isinstance(value, int | float | np.integer | np.floating)
        and value >= least
        and value % 1 == 0
    ):
        return int(value)
    raise InputError(f"{what} must be a whole number of at least {least}, not {value!r}.")


def as_generator(seed: Seed) -> np.random.Generator:
    """The generator that a ``seed=`` stands for. None is a fresh one, and a generator is itself."""
    if isinstance(seed, int | float):
        seed = as_count(seed, "The seed", least=0)
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        raise InputError(
            f"The seed must be a whole number of at least 0, or a NumPy Generator, not {seed!r}."
        ) from None


def sum_by(labels: Ints, values: Floats, size: int = 0) -> Floats:
    """The sum of the values with each label; at least `size` sums."""
    return np.bincount(labels, values, size).astype(np.float64, copy=False)
