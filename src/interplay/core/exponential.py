"""Exponentials that vectorise. Numba calls libm for its own, one number at a time."""

import math

import numpy as np

from interplay.core.jit import kernel

LARGEST_EXPONENT = 700.0
# Adding this rounds to a whole number, and leaves that number plus the exponent bias in the low
# bits of the sum.
_ROUNDER = 1.5 * 2.0**52 + 1023
_LOG2_E = 1 / math.log(2)
# ln 2 in two parts. The first has 32 bits, so that its whole multiples are exact.
_LN2_HIGH = 0.6931471803691238
_LN2_LOW = 1.9082149292705877e-10
# The series of expm1(r) / r, as pairs of an even and an odd term, highest first.
_TAYLOR = tuple((1 / math.factorial(k + 1), 1 / math.factorial(k + 2)) for k in range(12, -1, -2))


@kernel(fastmath={"contract"}, forceinline=True)
def split_exp(x: float) -> tuple[float, float]:
    """Return ``(power, rest)`` with ``exp(x) = power + rest``, where `power` is a power of two.

    ``(power - 1) + rest`` is then ``expm1(x)``. Both are good to two units in the last place.
    `x` is clamped to ±700.
    """
    x = x if x > -LARGEST_EXPONENT else -LARGEST_EXPONENT
    x = x if x < LARGEST_EXPONENT else LARGEST_EXPONENT
    shifted = x * _LOG2_E + _ROUNDER
    whole = shifted - _ROUNDER
    remainder = (x - whole * _LN2_HIGH) - whole * _LN2_LOW
    # Horner's rule in the square halves the chain of operations that wait for each other.
    square, series = remainder * remainder, 0.0
    for even, odd in _TAYLOR:
        series = series * square + (even + odd * remainder)
    power = float(np.int64(np.float64(shifted).view(np.int64) << 52).view(np.float64))
    return power, power * (series * remainder)
