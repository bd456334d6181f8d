"""The picture of a run of Blackwell's strategy."""

import numpy as np
from matplotlib.axes import Axes

from interplay.no_regret.blackwell import ARRIVED, Approach
from interplay.plot.figures import COLOURS, MUTED, axes_or_new, log_scale, require, side_legend

DECADES_BELOW_BOUND = 3


def approach(run: Approach, *, ax: Axes | None = None) -> Axes:
    """The distance from the mean payoff to the target, beside its bound, on logarithmic axes.

    Rounds that end inside the target have no logarithm, and are marked along the bottom.
    """
    require(run, Approach, "approach")
    ax, times, first = axes_or_new(ax, (7.2, 4.0)), run.times, run.bound[0] or 1.0
    inside = run.distance <= ARRIVED * first
    last = first / np.sqrt(len(times))
    floor = max(last / 10**DECADES_BELOW_BOUND, run.distance[~inside].min(initial=last) / 3)
    shown = np.maximum(run.distance, floor)
    entries = {
        "bound, D / √t": ax.plot(times, run.bound, ".--", color=COLOURS[1], markevery=[0])[0],
        "distance": ax.plot(times, shown, color=COLOURS[0], linewidth=1)[0],
    }
    if inside.any():
        entries["in the target"] = ax.plot(times[inside], shown[inside], "|", color=COLOURS[2])[0]
    if run.witness is not None:
        refuted = times[np.isnan(run.bound).argmax()]
        entries["proved not approachable"] = ax.axvline(refuted, color=MUTED, linestyle=":")
    log_scale(ax, "x")
    log_scale(ax, "y")
    ax.set(xlabel="round", ylabel="distance to the target")
    side_legend(ax, entries)
    return ax
