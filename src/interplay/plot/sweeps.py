"""Pictures of parameter sweeps."""

import itertools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import CenteredNorm, LogNorm, Normalize

from interplay.core.arrays import Floats
from interplay.core.errors import InputError
from interplay.dynamics.sweep import Sweep
from interplay.plot.figures import COLOURS, MUTED, axes_or_new, label, side_legend

MOST_TICKS = 12
MOST_POINTS, THINNED_SIDE = 1_000_000, 1_000


def sweep(result: Sweep, *, name: str = "value", log: bool = False, ax: Axes | None = None) -> Axes:
    """A heat map of a sweep of two parameters, the first across; or curves of a sweep of one.

    Past a million points, only a thousand evenly spaced values of each parameter are drawn.

    Args:
        result: With one number at each point. With one parameter, a vector gives a curve an entry.
        name: What was measured.
        log: Put the values on a logarithmic scale. A parameter gets one if it grows by a factor.
        ax: Where to draw.
    """
    if not isinstance(result, Sweep) or result.values.ndim > 2:
        raise InputError(
            "Give a sweep of two parameters with one number at each point, or of one parameter "
            "with a number or a vector."
        )
    ax, values, parameters = axes_or_new(ax), np.ma.masked_invalid(result.values), {}
    for axis, (parameter, own) in enumerate(result.parameters.items()):
        order = np.argsort(np.array(own, np.float64)) if _numeric(own) else np.arange(len(own))
        if result.values.size > MOST_POINTS:
            order = order[:: -(-len(own) // THINNED_SIDE)]
        values, parameters[parameter] = values.take(order, axis), [own[k] for k in order]
    if log and not (values > 0).any():
        raise InputError("No value is positive, so there is no logarithmic scale.")
    if len(parameters) == 1:
        (x,) = (_place(ax.xaxis, *item)[0] for item in parameters.items())
        curves = zip(values.reshape(len(x), -1).T, itertools.cycle(COLOURS), strict=False)
        lines = [ax.plot(x, y, "o-", color=colour, markersize=3)[0] for y, colour in curves]
        if 1 < len(lines) <= len(COLOURS):
            side_legend(ax, {f"entry {k}": line for k, line in enumerate(lines)})
        ax.set(ylabel=label(name, 60), yscale="log" if log else "linear")
        return ax
    pairs = zip((ax.xaxis, ax.yaxis), parameters.items(), strict=True)
    x, y = (_place(axis, *item)[1] for axis, item in pairs)
    signed = not log and (values < 0).any() and (values > 0).any()
    norm = LogNorm() if log else CenteredNorm() if signed else Normalize()
    colours = colormaps["RdBu_r" if signed else "viridis"].with_extremes(bad=MUTED)
    mesh = ax.pcolormesh(x, y, values.T, cmap=colours, norm=norm, rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label=label(name, 60))
    return ax


def _numeric(values: Sequence[Any]) -> bool:
    return len(values) > 1 and all(
        isinstance(value, numbers.Real) and not isinstance(value, bool) for value in values
    )


def _place(axis: Axis, name: str, values: Sequence[Any]) -> tuple[Floats, Floats]:
    """Set up an axis for a parameter. Return where its values go, and the edges of their cells."""
    axis.set_label_text(label(name))
    at = np.array(values, np.float64) if _numeric(values) else np.zeros(2)
    if not (np.isfinite(at).all() and (np.diff(at) > 0).all()):
        at, every = np.arange(len(values), dtype=np.float64), -(-len(values) // MOST_TICKS)
        axis.set_ticks(at[::every], [label(value, 24) for value in values[::every]])
        return at, np.append(at, len(at)) - 0.5
    wide = len(at) > 2 and 0 < 10 * at.min() < at.max()
    if wide and np.allclose(at[1:] / at[:-1], at[1] / at[0], rtol=0.2):
        axis.axes.set(**{"xscale" if axis is axis.axes.xaxis else "yscale": "log"})
        return at, np.exp(_edges(np.log(at)))
    return at, _edges(at)


def _edges(centres: Floats) -> Floats:
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])
