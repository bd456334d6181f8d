"""Pictures of order and chaos: energy, exponents, sections and maps."""

from typing import Any, cast

import numpy as np
from matplotlib import colormaps, colors
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from interplay.analysis.chaos.lyapunov import LyapunovSpectrum
from interplay.core.arrays import Floats, as_floats
from interplay.core.errors import InputError
from interplay.dynamics.trajectory import Trajectory, require_trajectory
from interplay.plot.curves import SAMPLE_RUNS, SIZE, time_series
from interplay.plot.figures import (
    COLOURS,
    MUTED,
    axes_or_new,
    curve,
    entitle,
    finish,
    label,
    log_scale,
    new_figure,
    require,
    side_legend,
)
from interplay.plot.networks import can_draw, network, raster
lazy from interplay.analysis import conservation
lazy from interplay.analysis.chaos.maps import ChaosMap
lazy from interplay.analysis.chaos.sections import Section
lazy from interplay.plot.sweeps import sweep

VERDICT_COLOURS = {"regular": COLOURS[0], "chaotic": COLOURS[1], "undecided": "#777777"}
MOST_EXPONENTS = 40


def energy(run: Trajectory, values: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """How far the energy has moved from its first value, against time.

    `values` are ``(..., times)``, and by default those of `interplay.energy`.
    """
    require_trajectory(run)
    if values is None:
        values = conservation.energy(run)
    levels = as_floats(values, "The energies")
    if levels.shape[-1:] != run.times.shape:
        raise InputError(f"Give an energy for each of the {len(run.times):,} saved times.")
    paths = levels.reshape(-1, len(run.times))
    if not len(paths := paths[np.isfinite(paths[:, 0])][:SAMPLE_RUNS]):
        raise InputError(
            "The energy is infinite: play starts without an action of the equilibrium."
        )
    ax = axes_or_new(ax, SIZE)
    ax.axhline(0, color=MUTED, lw=0.8)
    for path in paths:
        curve(ax, run.times, path - path[0], color=COLOURS[0], lw=1.2 / len(paths) ** 0.3)
    first = f"\nfrom {paths[0, 0]:.6g}" * (len(paths) == 1)
    return _tidy(ax, "time", f"change in energy{first}")


def exponents(spectrum: LyapunovSpectrum, *, log: bool = False, ax: Axes | None = None) -> Axes:
    """The estimates as they converge: all of one run's, or the largest of each of an ensemble's.

    With `log` both scales are logarithmic, so that order falls like 1/t and chaos levels off.
    """
    require(spectrum, LyapunovSpectrum, "lyapunov_spectrum")
    ax, entries = axes_or_new(ax, SIZE), {}
    if spectrum.exponents.ndim == 1:
        curves = spectrum.running.T[:MOST_EXPONENTS]
        for k, own in enumerate(curves):
            named = k < len(COLOURS)
            (line,) = ax.plot(spectrum.times, own, color=COLOURS[k] if named else MUTED, lw=1.3)
            if named and not (log and own[-1] <= 0):
                entries[f"{own[-1]:.3g} ± {spectrum.error[k]:.1g}"] = line
        entitle(ax, str(spectrum.verdict), fontsize=10)
    else:
        curves = spectrum.running[..., 0].reshape(-1, len(spectrum.times))
        for verdict, colour in VERDICT_COLOURS.items():
            if len(own := curves[spectrum.verdict.ravel() == verdict]):
                lines = ax.plot(spectrum.times, own[:MOST_EXPONENTS].T, color=colour, lw=0.9)
                entries[f"{verdict} ({len(own):,})"] = lines[0]
    if log:
        if not (curves > 0).any():
            raise InputError("No estimate is positive, so there is no logarithmic scale.")
        log_scale(ax, "x")
        log_scale(ax, "y", nonpositive="mask")
    else:
        ax.axhline(0, color=MUTED, lw=0.8, zorder=0)
    side_legend(ax, entries)
    return _tidy(ax, "time", "exponent" if spectrum.exponents.ndim == 1 else "largest exponent")


def section(
    found: Section,
    x: tuple[int, int] = (0, 0),
    y: tuple[int, int] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The crossings of a Poincaré section, with a colour for each run.

    `x` and `y` are each a population and one of its actions. By default they are the first action
    of the first two populations, or the first two actions of the only one.
    """
    require(found, Section, "poincare_section")
    y = y or ((1, 0) if len(found.players) > 1 else (0, 1))
    (across, x_name), (up, y_name) = _share(found, x), _share(found, y)
    ax, size = axes_or_new(ax, (5.6, 5.2)), np.clip(12_000 / (1 + len(found)), 0.6, 14)
    for k, colour in enumerate(COLOURS):
        own = found.run % len(COLOURS) == k
        ax.scatter(across[own], up[own], size, colour, linewidths=0, rasterized=True)
    if not len(found):
        ax.text(0.5, 0.5, "no crossings", ha="center", transform=ax.transAxes)
    finish(ax, x_name, y_name).margins(0.03)
    return ax


def chaos_map(result: ChaosMap, *, ax: Axes | None = None) -> Axes:
    """The largest exponent over one parameter or two, with the verdicts.

    In a heat map, regular cells are pale, chaotic ones darken with the exponent, and undecided ones
    are dotted.
    """
    require(result, ChaosMap, "chaos_map")
    ax = sweep(result, name="largest exponent", ax=ax)
    if result.values.ndim == 1:
        ax.lines[-1].set(color=MUTED, marker="", lw=1)
        places, entries = np.asarray(ax.lines[-1].get_xdata()), {}
        for verdict, colour in VERDICT_COLOURS.items():
            if (own := result.verdict == verdict).any():
                entries[verdict] = ax.scatter(places[own], result.values[own], 16, colour, zorder=3)
        side_legend(ax, entries)
        return ax
    mesh = cast(QuadMesh, ax.collections[-1])
    unsure = result.verdict == "undecided"
    # With no chaos to set the scale, the small excess of regular orbits must stay pale.
    top = result.values[result.verdict == "chaotic"].max(initial=0)
    top = top or 10 * np.nanmax(result.error) or 1.0
    mesh.set(cmap=colormaps["magma_r"].with_extremes(bad="white"), norm=colors.Normalize(0, top))
    if unsure.any():
        corners: Any = mesh.get_coordinates()
        centres = (corners[1:, 1:] + corners[:-1, :-1])[unsure.T] / 2
        ax.scatter(centres[:, 0], centres[:, 1], s=5, c=COLOURS[0], linewidths=0)
        dot = Line2D([], [], marker=".", ls="", color=COLOURS[0], label="undecided")
        ax.legend(handles=[dot], loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def analysis(
    run: Trajectory, spectrum: LyapunovSpectrum | None = None, energies: ArrayLike | None = None
) -> Figure:
    """Shares against time, over any energies and exponents, and beside the network if any."""
    require_trajectory(run)
    drawn, panels = can_draw(run.game), 1 + (spectrum is not None) + (energies is not None)
    figure = new_figure(13.5 if drawn else 8.5, max(5, 2.6 * panels))
    grid = figure.add_gridspec(1, 1 + drawn)
    axes = iter(figure.add_subfigure(grid[-1]).subplots(panels, squeeze=False).flat)
    (raster if len(run.players) > 2 else time_series)(run, ax=next(axes))
    if energies is not None:
        energy(run, energies, ax=next(axes))
    if spectrum is not None:
        exponents(spectrum, ax=next(axes))
    if drawn:
        network(run.game, ax=figure.add_subfigure(grid[0]).add_subplot())
    figure.suptitle(label(run.game.title or "Game", 60))
    return figure


def _share(found: Section, which: tuple[int, int]) -> tuple[Floats, str]:
    try:
        player, action = which
        name = f"{label(found.players[player])}: {label(found.actions[player][action])}"
        return found.strategies[player][:, action], name
    except TypeError, ValueError, IndexError:
        raise InputError(f"{which!r} must be the numbers of a player and of its action.") from None


def _tidy(ax: Axes, x: str, y: str) -> Axes:
    ax.margins(x=0)
    return finish(ax, x, y)
