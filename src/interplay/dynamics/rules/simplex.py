"""Maps from a block of scores onto the simplex, shared by rules of every kind."""

import math

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.exponential import LARGEST_EXPONENT
from interplay.core.jit import kernel
from interplay.dynamics.routine import routine, window

_NEWTON_STEPS = 100
_SETTLED = 1e-15
_LOG2_E = 1 / math.log(2)
_LOWEST_POWER = -LARGEST_EXPONENT * _LOG2_E
_ROUNDER = 1.5 * 2.0**52 + 1023  # leaves a rounded power, with its bias, in the low bits of a sum
# 2^r on [−½, ½] to 1e-17, lowest term first: from Chebyshev's interpolant of (2^r − 1) / r.
_SERIES = (
    1.0,
    0.6931471805599453,
    0.24022650695910097,
    0.0555041086648216,
    0.009618129107606888,
    0.0013333558146416936,
    0.0001540353044173605,
    1.525273382983612e-05,
    1.321544258792169e-06,
    1.0178062445845774e-07,
    7.072585949269223e-09,
    4.4549605981865186e-10,
)


@kernel(fastmath={"contract"}, forceinline=True)
def _weight(power: float) -> float:
    """``2^power`` for a power of at most 0, or zero under e⁻⁷⁰⁰.

    Softmax is the largest cost of most rules, and needs neither the range of `split_exp` nor its
    exact reduction: a difference of scores has been rounded as much already.
    """
    shifted = power + _ROUNDER
    r = power - (shifted - _ROUNDER)
    # Estrin's scheme: the speed is set by the longest chain of operations that wait for each other.
    c, square = _SERIES, r * r
    low = (c[0] + c[1] * r) + square * (c[2] + c[3] * r)
    middle = (c[4] + c[5] * r) + square * (c[6] + c[7] * r)
    high = (c[8] + c[9] * r) + square * (c[10] + c[11] * r)
    fraction = low + (square * square) * (middle + (square * square) * high)
    whole = float(np.int64(np.float64(shifted).view(np.int64) << 52).view(np.float64))
    return whole * fraction if power >= _LOWEST_POWER else 0.0


@routine
def highest(values: Floats, top: Floats) -> None:
    """Put each lane's largest value in the first row of `top`."""
    last = len(values) - 1
    for lane in range(values.shape[1]):
        top[0, lane] = -math.inf
    for a in range(0, len(values), 4):  # a pass over the lanes costs more than a row in it
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for lane in range(values.shape[1]):
            best = max(max(values[a, lane], values[b, lane]), max(values[c, lane], values[d, lane]))
            # Adding zero keeps the store unconditional. A masked one is several times slower.
            top[0, lane] = max(top[0, lane], best) + 0.0


@routine
def normalise(x: Floats, scratch: Floats) -> None:
    """Divide each lane by its sum. It uses one row of scratch."""
    for lane in range(x.shape[1]):
        scratch[0, lane] = 0.0
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            scratch[0, lane] += x[a, lane]
    for lane in range(x.shape[1]):
        scratch[0, lane] = 1.0 / scratch[0, lane]
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            x[a, lane] *= scratch[0, lane]


@routine
def softmax(scores: Floats, sharpness: float, x: Floats, scratch: Floats) -> None:
    """``x ∝ exp(sharpness × scores)``, with shares under e⁻⁷⁰⁰ at zero. One row of scratch."""
    highest(scores, scratch)
    scale = sharpness * _LOG2_E
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            x[a, lane] = scale * (scores[a, lane] - scratch[0, lane])
    flat = window(x, 0, 1, len(x))  # so that a single run vectorises too
    for k in range(flat.shape[1]):
        flat[0, k] = _weight(flat[0, k])
    normalise(x, scratch)


@routine
def choose_softmax(scores: Floats, x: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    """The choice of a rule whose state is the logarithms of the shares."""
    softmax(scores, 1.0, x, scratch)


@routine
def choose_shares(shares: Floats, x: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    """The choice of a rule whose state is the shares, which a step can leave a little off."""
    given, flat = window(shares, 0, 1, len(x)), window(x, 0, 1, len(x))
    for k in range(flat.shape[1]):
        flat[0, k] = 0.0 if given[0, k] < 0.0 else given[0, k]
    normalise(x, scratch)


@routine
def choose_tsallis(scores: Floats, x: Floats, scratch: Floats, q: Floats, _: Ints) -> None:
    """``x = [1 + (q − 1)(scores − level)]₊ ^ (1 / (q − 1))``, at the level where it sums to 1.

    The sum is convex in the level for q ≤ 2, so Newton's method rises to it from the top score.
    At q = 2 this is the Euclidean projection, and each step drops the actions that fall short.
    """
    top, level, total, slope = 0, 1, 2, 3
    bend, lanes = q[0] - 1.0, x.shape[1]
    highest(scores, scratch)
    for lane in range(lanes):
        scratch[level, lane] = 0.0
    for _step in range(_NEWTON_STEPS):
        for lane in range(lanes):
            scratch[total, lane] = scratch[slope, lane] = 0.0
        for a in range(len(x)):
            for lane in range(lanes):
                lift = bend * ((scores[a, lane] - scratch[top, lane]) - scratch[level, lane])
                base = 1.0 + lift
                if bend == 1.0:
                    share = base
                elif bend == -0.5:
                    share = 1.0 / (base * base)
                else:
                    share = math.exp(math.log1p(lift) / bend)
                x[a, lane] = 0.0 if base <= 0.0 else share
                scratch[total, lane] += x[a, lane]
                scratch[slope, lane] += 0.0 if base <= 0.0 else share / base
        moving = False
        for lane in range(lanes):
            rise = (scratch[total, lane] - 1.0) / scratch[slope, lane]
            rise = rise if rise > _SETTLED * (1.0 + scratch[level, lane]) else 0.0
            scratch[level, lane] += rise
            moving |= rise > 0.0
        if not moving:
            break
    normalise(x, scratch)
