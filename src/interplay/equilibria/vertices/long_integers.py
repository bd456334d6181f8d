"""Integers of any length inside kernels, as two's complement words, the least significant first.

Only what exact pivoting needs is here. Products are taken modulo a power of 2⁶⁴, where a division
that leaves no remainder is a product with an inverse (Jebelean 1993) and a shift.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from interplay.core.jit import kernel

type Words = NDArray[np.int64]

# These kernels allocate nothing, and counting references to their views would double their time.
bare_kernel = kernel(_nrt=False)
# One that only kernels call compiles sooner without an entry from Python.
inner_kernel = kernel(_nrt=False, no_cpython_wrapper=True)
# Each level of calls optimises all below it again, so one near the top is merged into its caller.
merged_kernel = kernel(_nrt=False, inline="always")


def to_words(numbers: Iterable[int], length: int) -> Words:
    """Shape ``(numbers, length)``."""
    data = b"".join([number.to_bytes(8 * length, "little", signed=True) for number in numbers])
    return np.frombuffer(data, dtype="<i8").reshape(-1, length)


def from_words(words: Words) -> list[int]:
    """The integer in each row."""
    data, size = words.astype("<i8", copy=False).tobytes(), 8 * words.shape[1]
    return [
        int.from_bytes(data[start : start + size], "little", signed=True)
        for start in range(0, len(data), size)
    ]


@intrinsic  # type: ignore[untyped-decorator]
def _multiply_add(context: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The low and high words of ``a b + c + d``, all unsigned, which two words always hold."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, double = ir.IntType(64), ir.IntType(128)
        a, b, c, d = (builder.zext(argument, double) for argument in arguments)
        total = builder.add(builder.add(builder.mul(a, b), c), d)
        halves = [builder.trunc(half, word) for half in (total, builder.lshr(total, double(64)))]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(types.int64, 2)(*[types.int64] * 4), generate


@inner_kernel
def multiply(product: Words, a: Words, b: Words, length: int) -> None:
    """Write ``a b``, modulo `length` words."""
    _clear(product, length)
    for i in range(length):
        carry = 0
        for j in range(length - i):
            product[i + j], carry = _multiply_add(a[i], b[j], product[i + j], carry)


@inner_kernel
def sum_products(total: Words, a: Words, b: Words, c: Words, d: Words, length: int) -> None:
    """Write ``a b + c d``, modulo `length` words. Pivoting spends most of its time here."""
    for i in range(length):
        first_carry = second_carry = 0
        first, second = a[np.uint64(i)], c[np.uint64(i)]
        for step in range(length - i):
            j, k = np.uint64(step), np.uint64(i + step)  # unsigned, so not tested for a sign
            word, first_carry = _multiply_add(first, b[j], total[k] if i else 0, first_carry)
            total[k], second_carry = _multiply_add(second, d[j], word, second_carry)


@inner_kernel
def _clear(number: Words, length: int) -> None:
    for i in range(length):
        number[i] = 0


@inner_kernel
def negate(number: Words, length: int) -> None:
    """Change the sign."""
    carry = 1
    for i in range(length):
        number[i] = ~number[i] + carry
        carry = carry if number[i] == 0 else 0


@inner_kernel
def shift_down(target: Words, source: Words, bits: int, length: int) -> None:
    """Write `length` words of ``source >> bits``. Past a whole word, it reads one word more."""
    words, rest = bits >> 6, bits & 63
    for i in range(length):
        word = source[i + words]
        if rest:
            word = np.int64(np.uint64(word) >> np.uint64(rest))
            word |= source[i + words + 1] << (64 - rest)
        target[i] = word


@inner_kernel
def trailing_zeros(number: Words) -> int:
    """How many times 2 divides a number that is not zero."""
    bits = 0
    while not (number[bits >> 6] >> (bits & 63)) & 1:
        bits += 1
    return bits


@inner_kernel
def invert(inverse: Words, odd: Words, rest: Words, length: int) -> None:
    """Find ``inverse · odd = −1`` modulo `length` words, a word at a time. `rest` is scratch."""
    first = odd[0]  # its own inverse to 3 bits, which each of Newton's steps doubles
    for _ in range(5):
        first *= 2 - odd[0] * first
    _clear(rest, length)
    rest[0] = 1
    for i in range(length):
        inverse[i], carry = -first * rest[i], 0
        for j in range(length - i):
            rest[i + j], carry = _multiply_add(inverse[i], odd[j], rest[i + j], carry)


@inner_kernel
def leading(number: Words, length: int) -> tuple[float, int]:
    """The number as ``value · 2^(64 words)``, roughly, but with the right sign or a true zero."""
    top = length - 1
    while top > 0 and number[top] == number[top - 1] >> 63:
        top -= 1
    if top == 0:
        return float(number[0]), 0
    return number[top] + float(np.uint64(number[top - 1])) * 2.0**-64, top


@inner_kernel
def bit_length(value: float, words: int) -> int:
    """At least the bits in the magnitude of a number, given its `leading` part."""
    return math.frexp(value)[1] + 64 * words + 1
