"""Exponentials that vectorise. Numba calls libm for its own, one number at a time."""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from interplay.core.jit import kernel

LARGEST_EXPONENT = 700.0
LOG2_E = 1 / math.log(2)
_BIAS = 1023.0
# Adding this rounds to a whole number, and leaves that number plus the bias in the low bits.
_ROUNDER = 1.5 * 2.0**52 + _BIAS
# ln 2 in two parts. The first has 32 bits, so that its whole multiples are exact.
_LN2_HIGH = 0.6931471803691238
_LN2_LOW = 1.9082149292705877e-10
# Chebyshev's interpolant of (2^r − 1) / r on [−½, ½], highest term first.
_SERIES = (
    4.4549605981865186e-10,
    7.072585949269223e-09,
    1.0178062445845774e-07,
    1.321544258792169e-06,
    1.525273382983612e-05,
    0.0001540353044173605,
    0.0013333558146416936,
    0.009618129107606888,
    0.0555041086648216,
    0.24022650695910097,
    0.6931471805599453,
)


@kernel(fastmath={"contract"}, forceinline=True)
def split_exp(x: float) -> tuple[float, float]:
    """Return ``(power, rest)`` with ``exp(x) = power + rest``, where `power` is a power of two.

    ``(power - 1) + rest`` is then ``expm1(x)``. Both are good to two units in the last place.
    `x` is clamped to ±700.
    """
    x = x if x > -LARGEST_EXPONENT else -LARGEST_EXPONENT
    x = x if x < LARGEST_EXPONENT else LARGEST_EXPONENT
    rounded = x * LOG2_E + _ROUNDER
    whole = rounded - _ROUNDER
    r = ((x - whole * _LN2_HIGH) - whole * _LN2_LOW) * LOG2_E
    # Horner's rule in the square halves the chain of operations that wait for each other.
    square, series = r * r, _SERIES[0]
    for k in range(1, len(_SERIES), 2):
        series = series * square + (_SERIES[k] * r + _SERIES[k + 1])
    power = _two_to(rounded)
    return power, power * (series * r)


@kernel(inline="always")
def exp2(x: Any) -> Any:
    """``2^x`` for x below 1023, or zero from about −1023 down. x may be a vector of floats."""
    x = max(x, -_BIAS)
    rounded = x + _ROUNDER
    r = x - (rounded - _ROUNDER)
    # A vector has chains enough of its own, and plain Horner's rule needs the fewest registers.
    c = _SERIES
    high = ((((c[0] * r + c[1]) * r + c[2]) * r + c[3]) * r + c[4]) * r + c[5]
    series = ((((high * r + c[6]) * r + c[7]) * r + c[8]) * r + c[9]) * r + c[10]
    return _two_to(rounded) * (series * r + 1.0)


def _emit_two_to(typing: Any, rounded: Any) -> Any:
    """Two to the whole number that `_ROUNDER` was added to: its low bits become the exponent."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real, bits = values[0].type, ir.IntType(64)
        bits = ir.VectorType(bits, real.count) if isinstance(real, ir.VectorType) else bits
        return builder.bitcast(builder.shl(builder.bitcast(values[0], bits), bits(52)), real)

    return rounded(rounded), emit


_two_to: Callable[[Any], Any] = intrinsic(_emit_two_to)
