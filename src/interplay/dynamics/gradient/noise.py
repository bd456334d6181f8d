"""Tables of random numbers, each of which depends only on its stream and its step.

Normal ones come from a ziggurat (Marsaglia and Tsang 2000): the half bell is covered by layers of
equal area, and nearly every point of a layer lies under the curve, which one comparison shows.
"""

import math

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.jit import kernel
from interplay.dynamics.rounds.draws import Keys, hashed
from interplay.dynamics.routine import UNCOUNTED, routine

_LAYERS = 256
_TAIL = 3.6541528853610088  # where the tail must begin for the top layer to end at the peak
_u = np.uint64


def _layer_widths() -> Floats:
    """From the bottom up. The lowest is widened to make up for the area of the tail."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    widths = [area / height, _TAIL]
    for _ in range(_LAYERS - 2):
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


_WIDTHS = _layer_widths()
_HEIGHTS = np.exp(-(_WIDTHS**2) / 2)


@kernel(**UNCOUNTED)
def fill(table: Floats, keys: Keys, first: int, normal: bool, size: float) -> None:
    """Set ``table[k, stream]`` for step ``first + k``: normal, or else uniform within ±`size`."""
    for k in range(len(table)):
        for stream in range(_u(len(keys))):
            bits = hashed(keys[stream], _u(first + k))
            value = _signed(bits)
            if normal:
                layer = bits % _u(_LAYERS)
                value *= _WIDTHS[layer]
                if abs(value) >= _WIDTHS[layer + _u(1)]:
                    value = _at_the_edge(bits)
            table[k, stream] = size * value


@routine
def _signed(bits: np.uint64) -> float:
    """Uniform within ±1, from the bits that do not choose a layer."""
    return float(np.int64(bits) >> 11) * 2.0**-52


@routine
def _at_the_edge(bits: np.uint64) -> float:
    """A normal number, when the first point may lie above the curve or stand for the tail."""
    while True:
        layer = np.int64(bits % _u(_LAYERS))
        value = _signed(bits) * _WIDTHS[layer]
        if layer == 0 and abs(value) >= _TAIL:
            while True:
                bits = hashed(bits, _u(1))
                beyond = -math.log(abs(_signed(hashed(bits, _u(2))))) / _TAIL
                if beyond * beyond < -2 * math.log(abs(_signed(bits))):
                    return math.copysign(_TAIL + beyond, value)
        share = abs(_signed(hashed(bits, _u(2))))
        floor = _HEIGHTS[layer] if layer else 0.0
        if floor + share * (_HEIGHTS[layer + 1] - floor) < math.exp(-value * value / 2):
            return float(value)
        bits = hashed(bits, _u(1))
