"""Maps from a block of scores onto the simplex, shared by rules of every kind."""

import math

from interplay.core.arrays import Floats, Ints
from interplay.core.exponential import LOG2_E, exp2
from interplay.core.jit import kernel
from interplay.dynamics.lanes import across, across_threads, filled, lanewise
from interplay.dynamics.routine import inlined, routine, window

LONG, _FOLD = 256, 16
_NEWTON_STEPS = 100
_SETTLED = 1e-15
_TOP, _LEVEL, _TOTAL, _SLOPE = range(4)  # the rows of scratch in `choose_tsallis`


@routine
def highest(values: Floats, top: Floats) -> None:
    """Put each lane's largest value in the first row of `top`."""
    across(_highest, values.shape[1], values, top)


@lanewise
def _highest(lanes: slice, values: Floats, top: Floats) -> None:
    top[0, lanes] = _largest(lanes, values)


@kernel(inline="always")
def _largest(lanes: slice, values: Floats) -> Floats:
    top = values[0, lanes]
    for a in range(1, len(values)):
        top = max(top, values[a, lanes])
    return top


@routine
def normalise(x: Floats) -> None:
    """Divide each lane by its sum."""
    across(_normalise, x.shape[1], x)


@lanewise
def _normalise(lanes: slice, x: Floats) -> None:
    total = x[0, lanes]
    for a in range(1, len(x)):
        total += x[a, lanes]
    share = 1.0 / total
    for a in range(len(x)):
        x[a, lanes] *= share


@routine
def softmax(scores: Floats, sharpness: float, x: Floats) -> None:
    """``x ∝ exp(sharpness × scores)``. A share too small for a float is zero."""
    across_threads(_softmax, x.shape[1], scores, sharpness * LOG2_E, x)


@lanewise
def _softmax(lanes: slice, scores: Floats, scale: float, x: Floats) -> None:
    top, total = _largest(lanes, scores), filled(lanes, 0.0)
    for a in range(len(x)):
        weight = x[a, lanes] = exp2(scale * (scores[a, lanes] - top))
        total += weight
    share = 1.0 / total
    for a in range(len(x)):
        x[a, lanes] *= share


@routine
def choose_softmax(scores: Floats, x: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    """The choice of a rule whose state is the logarithms of the shares."""
    softmax(scores, 1.0, x)


@routine
def choose_long_softmax(scores: Floats, x: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    """`choose_softmax` for `LONG` actions or more. It stands apart, as it is slower to compile."""
    if x.shape[1] > 1:
        softmax(scores, 1.0, x)
        return
    # One lane fills no register, so its actions are laid side by side as if they were lanes.
    actions, row = len(x), window(x, 0, 1, len(x))
    highest(window(scores, 0, actions // _FOLD, _FOLD), row)
    top = row[0, 0]
    for k in range(_FOLD):
        top = max(top, row[0, k], scores[actions - 1 - k, 0])
    across(_exponentials, actions, window(scores, 0, 1, actions), top, row)
    normalise(x)


@lanewise
def _exponentials(lanes: slice, scores: Floats, top: float, x: Floats) -> None:
    x[0, lanes] = exp2(LOG2_E * (scores[0, lanes] - top))


@routine
def choose_shares(shares: Floats, x: Floats, scratch: Floats, _: Floats, __: Ints) -> None:
    """The choice of a rule whose state is the shares, which a step can leave a little off."""
    given, flat = window(shares, 0, 1, len(x)), window(x, 0, 1, len(x))
    for k in range(flat.shape[1]):
        flat[0, k] = 0.0 if given[0, k] < 0.0 else given[0, k]
    normalise(x)


@routine
def choose_tsallis(scores: Floats, x: Floats, scratch: Floats, q: Floats, _: Ints) -> None:
    """``x = [1 + (q − 1)(scores − level)]₊ ^ (1 / (q − 1))``, at the level where it sums to 1.

    The sum is convex in the level for q ≤ 2, so Newton's method rises to it from the top score.
    At q = 2 this is the Euclidean projection, and each step drops the actions that fall short.
    """
    bend, lanes = q[0] - 1.0, x.shape[1]
    highest(scores, scratch)
    for lane in range(lanes):
        scratch[_LEVEL, lane] = 0.0
    for _step in range(_NEWTON_STEPS):
        # With the two usual bends as constants, the loops need no libm and vectorise.
        if bend == 1.0:
            moving = _raise_level(scores, x, scratch, 1.0)
        elif bend == -0.5:
            moving = _raise_level(scores, x, scratch, -0.5)
        else:
            moving = _raise_level(scores, x, scratch, bend)
        if not moving:
            break
    normalise(x)


@inlined
def _raise_level(scores: Floats, x: Floats, scratch: Floats, bend: float) -> bool:
    """Find the shares at the present level, take one Newton step, and say if any lane moved."""
    lanes = x.shape[1]
    for lane in range(lanes):
        scratch[_TOTAL, lane] = scratch[_SLOPE, lane] = 0.0
    for a in range(len(x)):
        for lane in range(lanes):
            lift = bend * ((scores[a, lane] - scratch[_TOP, lane]) - scratch[_LEVEL, lane])
            base = 1.0 + lift
            if bend == 1.0:
                share, slope = base, 1.0
            elif bend == -0.5:
                root = 1.0 / base
                share, slope = root * root, root * root * root
            else:
                share = math.exp(math.log1p(lift) / bend)
                slope = share / base
            share, slope = (0.0, 0.0) if base <= 0.0 else (share, slope)
            x[a, lane] = share
            scratch[_TOTAL, lane] += share
            scratch[_SLOPE, lane] += slope
    moving = 0
    for lane in range(lanes):
        total, level = scratch[_TOTAL, lane], scratch[_LEVEL, lane]
        # At q = ½ the step is for 1 / √sum, which is nearly straight, and concave.
        excess = 2.0 * total * (math.sqrt(total) - 1.0) if bend == -0.5 else total - 1.0
        rise = excess / scratch[_SLOPE, lane]
        rise = rise if rise > _SETTLED * (1.0 + level) else 0.0
        scratch[_LEVEL, lane] = level + rise
        moving += rise > 0.0
    return moving > 0
