"""Gradient play in a quadratic game, and what a disturbance does to it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from interplay.core.arrays import Floats
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.dynamics.gradient.response import NoiseResponse
from interplay.dynamics.gradient.trajectory import GradientTrajectory, require_gradient_play
from interplay.games.normal_form import Names
from interplay.games.quadratic_control import LinearQuadraticGame
from interplay.plot.figures import (
    COLOURS,
    MUTED,
    curve,
    entitle,
    finish,
    label,
    log_scale,
    new_figure,
    require,
    side_legend,
)

MOST_CURVES = 200
MOST_PANELS = 6
SAMPLE_RUNS = 20
# On a logarithmic axis, values below this share of the greatest are rounding, and sit at the foot.
FLOOR = 1e-17
_MARKERS = "osD^vPX"
_CALM: dict[str, Any] = {"color": "black", "ls": "--", "lw": 1.1}


def gradient_play(run: GradientTrajectory) -> Figure:
    """Each player's first coordinate, gradient and cost at each step; of an ensemble, the means."""
    require_gradient_play(run)
    game = run.game
    panels = {
        "action" + " (first coordinate)" * (max(game.sizes) > 1): run.profiles[
            ..., game.bounds[:-1]
        ]
    }
    panels["gradient"] = run.gradient_norms
    if not len(game.without_cost):
        panels["cost"] = run.costs
    figure = new_figure(3.6 * len(panels) + 1, 3.5)
    for ax, (name, values) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        sized = bool(run.overflow) or values is run.gradient_norms
        means = _runs(np.abs(values) if sized else values).mean(axis=0)
        entries = _curves(ax, run.times, _on_log_axis(ax, means) if sized else means, run.players)
        finish(ax, "step", "size of the " * sized + name)
    side_legend(ax, entries)
    title = f"{label(game.title or 'Quadratic game', 60)}: gradient play"
    title += " diverges" * bool(np.any(run.diverged)) + " (means of runs)" * (run.profiles.ndim > 2)
    figure.suptitle(title)
    return figure


def disturbed_play(calm: GradientTrajectory, disturbed: GradientTrajectory) -> Figure:
    """Play with and without a disturbance, from two runs of one game with the same saved steps.

    Above is how far each player's action strays and, in a linear-quadratic game, the path that the
    last actions steer. Below are the last actions of the first six players. `disturbed` may be an
    ensemble, of which a few runs are drawn.
    """
    require_gradient_play(calm)
    require_gradient_play(disturbed)
    game = calm.game
    if calm.profiles.ndim > 2:
        raise InputError("The calm play must be a single run. Leave its runs= out.")
    if game.sizes != disturbed.game.sizes or not np.array_equal(calm.times, disturbed.times):
        raise InputError("Give two runs of one game with the same saved steps, and no overflow.")
    figure, runs = new_figure(10.5, 7), _runs(disturbed.profiles)
    grid = figure.add_gridspec(2, height_ratios=[3, 2])
    above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    *plane, ax = above.subplots(1, 1 + isinstance(game, LinearQuadraticGame), squeeze=False)[0]
    ends = runs[:SAMPLE_RUNS, -1]
    if isinstance(game, LinearQuadraticGame):
        _state_paths(plane[0], game, calm.profiles[-1], ends)
    gaps = interruptible(lambda: game.norms(runs - calm.profiles).max(axis=0), 50 * runs.size)
    side_legend(ax, _curves(ax, calm.times, _on_log_axis(ax, gaps), game.players))
    finish(ax, "step", "distance from the calm action" + "\n(largest of runs)" * (len(runs) > 1))

    panels = below.subplots(1, min(game.n_players, MOST_PANELS), squeeze=False)[0]
    for ax, name, colour, usual, moved in zip(
        panels, game.players, COLOURS, calm.final, game.split(ends), strict=False
    ):
        marker = "o" if len(usual) < 3 else None
        ax.plot(moved.T, color=colour, marker=marker, lw=1.6, alpha=max(0.3, 1 / len(ends)))
        ax.plot(usual, marker=marker, mfc="none", **_CALM)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        entitle(ax, label(name, 20), fontsize=10)
        finish(ax, "coordinate", "last action" * (ax is panels[0]))
    title = label(game.title or "Gradient play", 60)
    figure.suptitle(f"{title}: without a disturbance (dashed) and with it (solid)")
    return figure


def noise_response(response: NoiseResponse) -> Figure:
    """Each player's action error, and the change of their cost, against the size of the noise."""
    require(response, NoiseResponse, "noise_response")
    figure, order = new_figure(12, 3.7), np.argsort(response.sizes)
    panels = {
        "action error (root mean square)": response.errors,
        "change of the mean cost": response.costs - response.calm_costs,
        "standard deviation of the cost": response.cost_spread,
    }
    for ax, (name, values) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        entries = _curves(ax, response.sizes[order], values[order], response.players, marked=True)
        finish(ax, f"size of the noise on {label(response.source, 20)}", name)
    side_legend(ax, entries)
    return figure


def _state_paths(ax: Axes, game: LinearQuadraticGame, calm: Floats, disturbed: Floats) -> None:
    """The first two coordinates of the state, or its only one against time."""
    paths = game.states(np.vstack([calm, disturbed]))[..., :2]
    targets = np.array(game.plant.targets, dtype=float)[:, :2]
    if flat := paths.shape[-1] == 1:
        clock = np.broadcast_to(np.arange(paths.shape[1])[:, None], paths.shape)
        paths = np.concatenate([clock, paths], axis=-1)
        targets = np.insert(targets, 0, game.plant.horizon, axis=1)
    else:
        ax.set_aspect("equal", adjustable="datalim")
    ax.plot(*paths[1:].T, color="#777777", lw=1.2, alpha=max(0.35, 1 / len(disturbed)))
    ax.plot(*paths[0].T, marker=".", **_CALM)
    for target, name, colour in zip(targets, game.players, COLOURS, strict=False):
        ax.plot(*target, "*", color=colour, ms=12)
        ax.annotate(
            label(name, 16), target, (0, 8), textcoords="offset points", ha="center", size=8
        )
    ax.margins(0.12)
    entitle(ax, "path of the state, and the targets", fontsize=10, pad=14)
    finish(ax, *(("time", "state") if flat else ("state, first coordinate", "second coordinate")))


def _curves(
    ax: Axes, x: Any, values: Floats, players: Names, marked: bool = False
) -> dict[str, Line2D]:
    """A curve for each column. Later ones are thinner or broken, so that none hides another."""
    for own in values.T[len(COLOURS) : MOST_CURVES]:
        curve(ax, x, own, color=MUTED, lw=0.6)
    entries = {}
    for p, (name, colour) in enumerate(zip(players, COLOURS, strict=False)):
        marks: dict[str, Any] = (
            {"marker": _MARKERS[p], "ms": 7 - 0.7 * p, "mfc": "none"} if marked else {}
        )
        look: Any = {
            "color": colour,
            "lw": max(1.2, 2.6 - 0.4 * p),
            "ls": ":" if p % 3 == 2 else "-",
        }
        entries[label(name)] = curve(ax, x, values[:, p], **look | marks)
    return entries


def _on_log_axis(ax: Axes, values: Floats) -> Floats:
    if not (top := values.max()) > 0:
        return values
    log_scale(ax, "y")
    return np.asarray(np.maximum(values, FLOOR * min(top, values[:2].max() or top)))


def _runs(values: Floats) -> Floats:
    return values.reshape(-1, *values.shape[-2:])
