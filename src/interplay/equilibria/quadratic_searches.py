"""Searches over the size of a step, for the first that is unstable and for the fastest."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats

# A radius that is this near 1 may be 1, rounded.
_STABLE = 1 - 1e-13
_SHORTEST_STRIDE, _LONGEST_STRIDE = 0.002, 0.1  # as shares of the step
_GOLDEN = (5**0.5 - 1) / 2


def first_unstable(moduli: Callable[[float], Floats], guesses: Sequence[float]) -> float:
    """Where the last of the sorted `moduli` first reaches 1; 0 if it is never below.

    The search starts at or under one of the `guesses`. Play can be unstable in a narrow band, and
    stable again beyond. So no stride goes past where any modulus would reach 1 at its last slope:
    a hump lies under the secants of its rise, and cannot be stepped over.
    """
    starts = ((t, moduli(t)) for guess in guesses for t in guess / 8.0 ** np.arange(5))
    low, before = next((start for start in starts if start[1][-1] < _STABLE), (0.0, np.empty(0)))
    if not low:
        return 0.0
    stride = low * _SHORTEST_STRIDE
    while (now := moduli(high := low + stride))[-1] < _STABLE:
        pace = ((now - before) / (1 - now)).max() / stride
        stride = max(1 / max(pace, 1 / (_LONGEST_STRIDE * high)), _SHORTEST_STRIDE * high)
        low, before = high, now
    while high - low > 1e-9 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if moduli(middle)[-1] < _STABLE else (low, middle)
    return float(high)


def fastest_share(rates: NDArray[np.complex128]) -> float:
    """The t in (0, 1) at which the largest ``|1 - t λ|² = 1 + t (t |λ|² - 2 Re λ)`` is least.

    One parabola that falls there and one that rises are kept. Each gives way to any that is higher
    where the two are least, so the search ends at the exact answer.
    """
    slopes, bends = rates.real, np.abs(rates) ** 2
    falling, rising = slopes.argmin(), (bends - 2 * slopes).argmax()
    for _ in range(2 * len(rates)):
        spread = bends[rising] - bends[falling]
        t = 2 * (slopes[rising] - slopes[falling]) / spread if spread > 0 else 0.0
        t = max(t, slopes[rising] / bends[rising])
        t = slopes[falling] / bends[falling] if t * bends[falling] > slopes[falling] else t
        heights = t * bends - 2 * slopes
        if heights[top := heights.argmax()] <= max(heights[falling], heights[rising]):
            break
        falling, rising = (top, rising) if t * bends[top] < slopes[top] else (falling, top)
    return float(t)


def least(radius: Callable[[float], float], high: float) -> tuple[float, float]:
    """Where it is least between 0 and `high`, by golden sections, and its value there."""
    far, best = 0.0, _GOLDEN * high
    near, lowest = high, radius(best)
    while abs(near - far) > 1e-10 * high:
        trial = best + (1 - _GOLDEN) * (far - best)
        if (value := radius(trial)) < lowest:
            near, best, lowest = best, trial, value
        else:
            near, far = trial, near
    return best, lowest
