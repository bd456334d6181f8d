"""A trajectory against time: shares, regrets and gaps."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from interplay.core.arrays import Floats
from interplay.core.errors import InputError, name_some
from interplay.core.interrupts import interruptible
from interplay.dynamics.trajectory import Trajectory, affords_ce_gap, require_trajectory
from interplay.plot.figures import (
    COLOURS,
    MUTED,
    axes_or_new,
    curve,
    finish,
    label,
    log_scale,
    outline,
    side_legend,
)

SIZE = (7.2, 3.6)
MOST_NAMED = 12
MOST_CURVES = 200
SAMPLE_RUNS = 20
# Gaps below these shares of the largest may be only noise, in rounds and in continuous time.
ROUNDING, INTEGRATION_ERROR = 1e-10, 1e-6
# Where play starts near an equilibrium, the largest is taken to be this share of a typical payoff.
LEAST_TOP = 0.01
STYLES = ("-", "--", ":", "-.")
GAPS = {
    "nash": ("nash_gap", "Nash gap of play"),
    "average": ("average_nash_gap", "Nash gap of the average"),
    "cce": ("cce_gap", "CCE gap of joint play"),
    "ce": ("ce_gap", "CE gap of joint play"),
}


def time_series(
    run: Trajectory, *, player: int | None = None, average: bool = False, ax: Axes | None = None
) -> Axes:
    """Each action's share, or with `average` its running mean; of everyone, or of one `player`.

    The twelve actions that are played most are named. An ensemble is drawn as its mean, over a
    few of its runs.
    """
    require_trajectory(run)
    everyone = range(len(run.players))
    if player is not None and player not in everyone:
        raise InputError(f"player must be from 0 to {len(everyone) - 1}, not {player!r}.")
    ax, shown = axes_or_new(ax, SIZE), everyone[:MOST_CURVES] if player is None else [player]
    shares = run.average if average else run.strategies
    means = {p: _runs(shares[p], 2).mean(axis=0) for p in shown}
    played = {p: _runs(run.strategies[p], 2).mean(axis=0) for p in shown} if average else means
    weights = {(p, a): w for p in shown for a, w in enumerate(played[p].mean(axis=0))}
    ranked = sorted(weights, key=lambda key: -weights[key])
    for p, a in ranked[MOST_NAMED:MOST_CURVES]:
        curve(ax, run.times, means[p][:, a], color=MUTED, lw=0.6)
    entries = {}
    for place, (p, own) in enumerate(
        itertools.groupby(sorted(ranked[:MOST_NAMED]), lambda k: k[0])
    ):
        for k, (_, a) in enumerate(own):
            style = STYLES[(place + k // len(COLOURS)) % len(STYLES)]
            name = f"{label(run.players[p], 16)}: " * (len(shown) > 1) + label(
                run.actions[p][a], 24
            )
            colour, paths = COLOURS[k % len(COLOURS)], _runs(shares[p][..., a])
            # Runs may part ways, which a band would hide.
            for path in paths[:SAMPLE_RUNS] if len(paths) > 1 else ():
                curve(ax, run.times, path, color=colour, lw=0.5, alpha=0.2)
            entries[name] = curve(ax, run.times, means[p][:, a], style, color=colour, lw=1.5)
    ax.set_ylim(-0.02, 1.02)
    return _finish(ax, run, entries, "average share" if average else "share", "mean of runs")


def regret(run: Trajectory, *, swap: bool = False, ax: Axes | None = None) -> Axes:
    """Each population's external regret per unit of time, or with `swap` its swap regret.

    As in `gaps`, an ensemble is drawn as its median, in a band that holds 80% of the runs.
    """
    require_trajectory(run)
    ax, values = axes_or_new(ax, SIZE), run.swap_regret if swap else run.regret
    looks = zip(
        run.players[:MOST_NAMED], itertools.cycle(COLOURS), itertools.cycle(STYLES), strict=False
    )
    entries = {
        label(name): _median(ax, run, values[..., p], colour, style)
        for p, (name, colour, style) in enumerate(looks)
    }
    ax.axhline(0, color=MUTED, lw=0.8, zorder=0)
    return _finish(ax, run, entries, "swap regret" if swap else "regret")


def gaps(
    run: Trajectory, which: str | Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Distances from equilibrium on a logarithmic scale, where a gap near zero leaves the picture.

    `which` picks among the Nash gaps of play (``"nash"``) and of its running mean (``"average"``),
    and the gaps of joint play (``"cce"`` and ``"ce"``). By default all are drawn, but the last only
    if it takes little memory.
    """
    require_trajectory(run)
    if which is None:
        which = [key for key in GAPS if key != "ce" or affords_ce_gap(run)]
    chosen = [which] if isinstance(which, str) else list(which)
    if not chosen or set(chosen) - set(GAPS):
        raise InputError(f"Choose gaps among {name_some(GAPS)}, not {which!r}.")
    ax, entries = axes_or_new(ax, SIZE), {}
    values = {key: getattr(run, GAPS[key][0]) for key in chosen}
    top = max(own.max() for own in values.values())
    typical = max(run.arena.stakes(cohort).typical for cohort in run.arena.cohorts)
    noise = ROUNDING if clock(run) == "round" else INTEGRATION_ERROR
    floor = noise * max(top, LEAST_TOP * typical)
    for key, colour, style in zip(GAPS, COLOURS, STYLES, strict=False):
        if key in values:
            line = _median(ax, run, values[key], colour, style)
            last = line.get_ydata()[-1]
            end = " (ends at 0)" if last == 0 else " (ends near 0)" * bool(last < floor)
            entries[GAPS[key][1] + end] = line
    if top > floor:
        least = min(own.min(initial=top, where=own > floor) for own in values.values())
        ax.set_ylim(least / 2, top * 2)
        log_scale(ax, "y")
    elif typical:
        ax.set_ylim(-0.05 * typical, typical)
    return _finish(ax, run, entries, "gap")


def clock(run: Trajectory) -> str:
    """What the axis of time is called."""
    return "round" if run.times.dtype.kind == "i" else "time"


def _runs(values: Floats, axes: int = 1) -> Floats:
    """Give values exactly one leading axis of runs, before their own last `axes`."""
    return values.reshape(-1, *values.shape[-axes:])


def _median(ax: Axes, run: Trajectory, values: Floats, colour: str, style: str) -> Any:
    if values.size > len(run.times):
        ranks = partial(np.quantile, _runs(values), [0.1, 0.5, 0.9], axis=0)
        low, values, high = interruptible(ranks, 50 * values.size)
        kept = outline(low, high)
        ax.fill_between(run.times[kept], low[kept], high[kept], color=colour, alpha=0.18, lw=0)
    return curve(ax, run.times, values.ravel(), style, color=colour, lw=1.5)


def _finish(
    ax: Axes,
    run: Trajectory,
    entries: dict[str, Any],
    what: str,
    summary: str = "median, 80% of runs",
) -> Axes:
    several = run.profiles[..., 0, 0].size > 1
    ax.margins(x=0)
    side_legend(ax, entries)
    return finish(ax, clock(run), what + f"\n({summary})" * several)
