"""Tell order from chaos by how a small displacement grows. No test has units.

A finite time never gives an exponent of zero. Neighbouring regular orbits go round at different
rates, so they part in proportion to the time, and the estimate is about ``ln(T) / T``. Chaos must
beat that by far, and still be doing so in the second half of the run.
"""

from typing import Literal

import numpy as np

from interplay.core.arrays import Floats, Ints

type Verdict = Literal["regular", "chaotic", "undecided"]

# Growth is in factors of e. Shear gives ln(travel), and the orbit's shape a few more.
_SHAPE = 5.0
# Doubling the time adds ln 2 to a regular orbit's greatest growth, and a little by chance.
_REGULAR_GAIN = 2.0
_CHAOTIC_GAIN = 5.0
# Over less travel than this, a few dozen turns, even strong chaos may not have shown.
_LEAST_TRAVEL = 200.0
_AT_REST = 1e-12

FINDINGS: tuple[tuple[Verdict, str], ...] = (
    ("regular", "Play is at rest."),
    ("regular", "A flow in two dimensions or fewer cannot be chaotic."),
    ("chaotic", "Nearby orbits part exponentially, and go on doing so."),
    ("undecided", "The time is too short to tell."),
    ("regular", "Nearby orbits draw together."),
    ("regular", "Nearby orbits part no faster than in proportion to the time."),
    ("undecided", "Nearby orbits have parted, but not steadily. A longer time may tell."),
)


def findings(growth: Floats, speeds: Floats, travel: float, dimensions: Ints) -> Ints:
    """The position in `FINDINGS` of each run's.

    Args:
        growth: ``(runs, times)``: the logarithm of a displacement's stretch, at even times.
        speeds: The orbit's speed at those times, as a multiple of the usual speed.
        travel: The time, times the usual speed.
        dimensions: Of the space in which each run moves.
    """
    early, late = np.array_split(growth, 2, axis=1)
    peak, end = growth.max(axis=1), growth[:, -1]
    gain, shear = peak - early.max(axis=1), np.log1p(travel)
    tests = [
        (speeds[:, early.shape[1] :] <= _AT_REST).all(axis=1),
        dimensions <= 2,
        (end > 2 * shear + _SHAPE) & (gain > _CHAOTIC_GAIN),
        np.full(len(growth), travel < _LEAST_TRAVEL),
        end < late[:, 0] - 2 * shear - _SHAPE,
        (peak < shear + _SHAPE) & (gain < _REGULAR_GAIN),
    ]
    return np.select(tests, range(len(tests)), len(tests))
