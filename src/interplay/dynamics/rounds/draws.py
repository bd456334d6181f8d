"""Random numbers that depend on the seed, the run, the seat and the round, and on nothing else.

Each is a hash of a key and a counter (SplitMix64: Steele, Lea and Flood 2014). There is no state to
carry, so lanes vectorise, and neither threads nor saved times can change a draw.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats
from interplay.core.jit import kernel
from interplay.dynamics.routine import routine

type Keys = NDArray[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)
_BITS_OF_ONE = np.uint64(0x3FF0000000000000)
_ROUNDING = 2.0**-50


def _hash(key: Any, counter: Any) -> Any:
    bits = key + counter * _STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    return bits ^ (bits >> np.uint64(31))


def stream_keys(root: int, runs: slice, seats: int) -> Keys:
    """The key of each seat's stream in each of these runs: ``(seats, runs)``."""
    of_runs = _hash(np.uint64(root), np.arange(runs.start, runs.stop, dtype=np.uint64))
    return np.asarray(_hash(of_runs, np.arange(seats, dtype=np.uint64)[:, None]))


hashed = kernel(forceinline=True)(_hash)


@routine
def draw(x: Floats, keys: Keys, first: int, counter: int, action: Floats, rest: Floats) -> None:
    """Draw an action in each lane, from the streams ``keys[first:]``. One row of scratch."""
    actions, lanes = x.shape
    # Draws stop short of 1 by more than the chances can, so that none falls past them all.
    reach = 1.0 - actions * _ROUNDING
    for lane in range(lanes):
        bits = hashed(keys[np.uint64(first + lane)], np.uint64(counter))
        above_one = np.uint64(bits >> np.uint64(12) | _BITS_OF_ONE).view(np.float64)
        rest[0, lane], action[0, lane] = (above_one - 1.0) * reach, 0.0
    for a in range(0, actions - 1, 2):  # two actions a pass; the last is never passed
        second = 1.0 if a + 2 < actions else 0.0
        for lane in range(lanes):
            left = rest[0, lane] - x[a, lane]
            after = rest[0, lane] = left - x[a + 1, lane]
            action[0, lane] += (1.0 if left >= 0.0 else 0.0) + (second if after >= 0.0 else 0.0)
