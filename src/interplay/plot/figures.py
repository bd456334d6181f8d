"""What all pictures share: colours, axes, and labels that stay text."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator
from numpy.typing import NDArray
lazy from matplotlib import pyplot

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.core.results import printable

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MUTED = "#b8b8b8"
POINTS_AT_ONCE = 10_000  # of a line, in one call of the renderer
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def label(name: object, width: int = 32, line: int | None = None) -> str:
    """A user's text as a plot label: never typeset as mathematics, and cut in the middle.

    With `line`, it is wrapped at that many letters.
    """
    text = printable(str(name))
    if len(text) > width:
        text = f"{text[: width // 2]}…{text[1 - width // 2 :]}"
    return (text if line is None else textwrap.fill(text, line)).replace("$", r"\$")


def require(value: object, kind: type, maker: str) -> None:
    """Refuse anything but the `kind` of result that the function `maker` returns."""
    if not isinstance(value, kind):
        raise InputError(f"Expected the result of {maker}, not {type(value).__name__}.")


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.4)) -> Axes:
    """The caller's axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def new_figure(width: float, height: float) -> Figure:
    """A figure that pyplot does not keep."""
    return Figure(figsize=(width, height), layout="constrained")


def outline(*curves: Floats) -> Ints | slice:
    """The points to draw of some curves: all or, of long ones, each stretch's lowest and highest.

    The opening is kept whole, for a logarithmic axis. The renderer is deaf to Ctrl-C for as long as
    one line takes, and the picture is the same.
    """
    if (count := len(curves[0])) <= POINTS_AT_ONCE:
        return slice(None)
    width = -(-2 * count // POINTS_AT_ONCE)
    firsts = np.arange(0, count - width, width)
    kept = [np.arange(POINTS_AT_ONCE // 2), np.arange(firsts[-1], count)]
    for values in curves:
        stretches = values[: len(firsts) * width].reshape(-1, width)
        kept += [firsts + stretches.argmin(axis=1), firsts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate(kept))


def curve(ax: Axes, times: NDArray[Any], values: Floats, *style: str, **options: Any) -> Line2D:
    """`Axes.plot` for the `outline` of one curve."""
    kept = outline(values)
    return ax.plot(times[kept], values[kept], *style, **options)[0]


def finish(ax: Axes, across: str, up: str) -> Axes:
    """Label the axes, and open their frame."""
    ax.set(xlabel=across, ylabel=up)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def entitle(ax: Axes, text: str, fontsize: int = 11, pad: float | None = None) -> None:
    """A title at a fixed height. To place one itself, Matplotlib measures every tick again."""
    ax.set_title(text, y=1, fontsize=fontsize, pad=pad)


def log_scale(ax: Axes, which: Literal["x", "y"], **options: Any) -> None:
    """A logarithmic axis that is quick to draw: it has few ticks, and no typeset mathematics."""
    set_scale, axis = (ax.set_xscale, ax.xaxis) if which == "x" else (ax.set_yscale, ax.yaxis)
    set_scale("log", **options)
    axis.set_major_formatter(_power_of_ten)
    axis.set_minor_locator(_WithinDecades(subs="auto"))


def _power_of_ten(value: float, _: float) -> str:
    exponent = round(math.log10(value)) if 0 < value < math.inf else 0
    if not math.isclose(value, 10.0**exponent):  # as in a very narrow range
        return f"{value:g}"
    return "10" + str(exponent).translate(_SUPERSCRIPTS)


class _WithinDecades(LogLocator):
    """Minor ticks, where there are too few powers of ten to show the scale."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        return super().tick_values(vmin, vmax) if vmax / 1_000 < vmin else []


def side_legend(ax: Axes, entries: Mapping[str, Artist]) -> None:
    """A legend to the right of the axes, if there is anything to name."""
    if entries:
        handles, names = list(entries.values()), list(entries)
        ax.legend(
            handles, names, loc="center left", bbox_to_anchor=(1.02, 0.5), frameon=False, fontsize=8
        )
