"""Pictures of a boosted vote."""

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from interplay.core.arrays import as_finite
from interplay.core.errors import InputError
from interplay.plot.figures import COLOURS, MUTED, axes_or_new, label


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
    ax.ecdf(array, color=colour, label=None if name is None else label(name))
    ax.set(xlabel="margin", ylabel="share of examples at or below")
    if name is not None:
        ax.legend(frameon=False, loc="lower right")
    return ax
