"""Maps from a block of scores onto the simplex, shared by rules of every kind."""

import math

from interplay.core.arrays import Floats, Ints
from interplay.core.exponential import LARGEST_EXPONENT, split_exp
from interplay.dynamics.routine import routine, window

_NEWTON_STEPS = 100
_SETTLED = 1e-15


@routine
def highest(values: Floats, top: Floats) -> None:
    """Put each lane's largest value in the first row of `top`."""
    for lane in range(values.shape[1]):
        top[0, lane] = -math.inf
    for a in range(len(values)):
        for lane in range(values.shape[1]):
            # Adding zero keeps the store unconditional. A masked one is several times slower.
            top[0, lane] = max(top[0, lane], values[a, lane]) + 0.0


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
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            x[a, lane] = sharpness * (scores[a, lane] - scratch[0, lane])
    flat = window(x, 0, 1, len(x))  # so that a single run vectorises too
    for k in range(flat.shape[1]):
        power, rest = split_exp(flat[0, k])
        flat[0, k] = 0.0 if flat[0, k] < -LARGEST_EXPONENT else power + rest
    normalise(x, scratch)


@routine
def choose_softmax(scores: Floats, x: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    """The choice of a rule whose state is the logarithms of the shares."""
    softmax(scores, 1.0, x, scratch)


@routine
def choose_shares(shares: Floats, x: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    """The choice of a rule whose state is the shares, which a step can leave a little off."""
    for a in range(len(x)):
        for lane in range(x.shape[1]):
            x[a, lane] = 0.0 if shares[a, lane] < 0.0 else shares[a, lane]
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
