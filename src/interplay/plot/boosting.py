"""Pictures of a boosted vote."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from interplay.core.arrays import as_finite
from interplay.core.errors import InputError
from interplay.plot.figures import COLOURS, MUTED, axes_or_new, label

MOST_STEPS = 5_000


def margins(values: ArrayLike, *, name: str | None = None, ax: Axes | None = None) -> Axes:
    """The share of examples at or below each margin. At 0 that is the error.

    Args:
        values: A margin for each example.
        name: For the legend, when several votes share the axes.
        ax: Where to draw.
    """
    array = as_finite(values, "margins")
    if array.ndim != 1 or not array.size:
        raise InputError(f"Give one margin for each example, not an array of shape {array.shape}.")
    ax = axes_or_new(ax)
    if not ax.lines:
        ax.axvline(0, color=MUTED, linewidth=1)
    colour = COLOURS[(len(ax.lines) - 1) % len(COLOURS)]
    # A long staircase keeps evenly spaced corners, each as high as all the steps that it skips.
    ranks = np.unique(np.linspace(1, array.size, MOST_STEPS).round().astype(int))
    corners, heights = np.sort(array)[ranks - 1], np.diff(ranks, prepend=0)
    ax.ecdf(corners, heights, color=colour, label=None if name is None else label(name))
    ax.set(xlabel="margin", ylabel="share of examples at or below")
    if name is not None:
        ax.legend(frameon=False, loc="lower right")
    return ax
