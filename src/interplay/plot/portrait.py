"""Pictures on the triangle and the unit square: phase portraits, orbits and basins."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patches import FancyArrowPatch, Patch, Polygon
lazy from scipy.spatial import Voronoi

from interplay.analysis.basins import coarsely, grid, horizon
from interplay.analysis.outcomes import Outcomes
from interplay.analysis.rest.points import rest_points
from interplay.core.arrays import Floats, Seed
from interplay.core.errors import InputError
from interplay.dynamics.rule import Rule
from interplay.dynamics.rules.regularised import Replicator
from interplay.dynamics.simulate import arena_of, simulate
from interplay.dynamics.trajectory import Trajectory, require_trajectory
from interplay.equilibria.indifference import indifference_set
from interplay.games.normal_form import Game
from interplay.plot.figures import COLOURS, MUTED, POINTS_AT_ONCE, label, side_legend
from interplay.plot.planes import Plane

MOST_ORBITS = 200
_LEAST_STRETCH = 1_000
_CELLS_ACROSS = 200  # in a picture of basins, at most
_LEAP = 0.05  # saved rounds that are usually further apart than this trace no path
INK = "#333333"
MARKERS: dict[str, dict[str, Any]] = {
    "sink": {"marker": "o", "markerfacecolor": "black"},
    "source": {"marker": "o", "markerfacecolor": "white"},
    "saddle": {"marker": "o", "fillstyle": "left", "markerfacecoloralt": "white"},
    "centre": {"marker": "D", "markerfacecolor": "white", "markersize": 7},
    "degenerate": {"marker": "s", "markerfacecolor": MUTED},
}


def phase_portrait(
    game: Game,
    rule: Rule | Sequence[Rule] | None = None,
    *,
    time: float | None = None,
    steps: int | None = None,
    regions: bool = True,
    points: bool = True,
    seed: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """Orbits from a grid of starts, for one population of three actions or a 2×2 game.

    Args:
        game: The game.
        rule: The replicator by default. For a rule that plays pure replies, their means are drawn.
        time: How long each orbit runs, in continuous time.
        steps: How many rounds it runs otherwise.
        regions: Shade where each action is a best reply.
        points: Mark the replicator's rest points by kind, and ring those that are Nash. Under
            another rule, only the Nash equilibria are marked.
        seed: For random rules.
        ax: Where to draw. Use the axes that come back: a triangle replaces plain ones.
    """
    rule = Replicator() if rule is None else rule
    plane, arena = Plane(game, ax), arena_of(game, rule)
    length = horizon(game, rule, time, steps)
    if time is None and length.get("times") is not None:
        length["times"] /= 8  # it is the way there that shows, and not the arrival
    # The starts spread towards the edges, and leave lines of symmetry, which lead to saddles.
    even = enumerate(grid(game, 5) or [])
    starts = [own**1.6 * np.linspace(1, 1.2 + 0.1 * p, own.shape[1]) for p, own in even]
    starts = [own / own.sum(axis=1, keepdims=True) for own in starts]
    run = simulate(game, rule, starts, **length, **coarsely(arena), save=1_000, seed=seed)
    backdrop(plane, run, regions=regions, points=points)
    paths = plane(run.average if run.jumps else run.strategies)
    _lines(plane, paths, colors=INK, linewidths=0.7)
    for path in paths:
        _arrow(plane, path, INK)
    return plane.ax


def backdrop(plane: Plane, run: Trajectory, *, regions: bool = True, points: bool = True) -> None:
    """Draw the best-response regions and rest points that go with a run, and their legend."""
    replicator = all(cohort.rule == Replicator() for cohort in run.arena.cohorts)
    entries = _regions(plane, run.game) if regions else {}
    entries |= _rest_points(plane, run.game, replicator) if points else {}
    side_legend(plane.ax, entries)


def orbits(
    run: Trajectory,
    *,
    player: int | None = None,
    average: bool = False,
    colour: str = COLOURS[0],
    ax: Axes | None = None,
) -> Axes:
    """The paths of the first 200 runs, with a dot at each end. They can go on a `phase_portrait`.

    Noisy play that leaps about between the saved rounds is drawn as a cloud of points.

    Args:
        run: Of one population with three actions, or of a 2×2 game.
        player: In any other game, the index of a player with three actions to follow.
        average: Draw the running means.
        colour: Of the paths.
        ax: Where to draw. Use the axes that come back: a triangle replaces plain ones.
    """
    require_trajectory(run)
    plane = Plane(run.game, ax, player)
    profiles = run.average_profiles if average else run.profiles
    paths = plane(run.arena.split(profiles.reshape(-1, *profiles.shape[-2:])[:MOST_ORBITS]))
    few, strides = len(paths) <= 10, np.linalg.norm(np.diff(paths, axis=1), axis=-1)
    if run.times.dtype.kind == "i" and strides.size > 100 and np.median(strides) > _LEAP:
        # Lines between such points would paint the plane over.
        options = {"markersize": 2, "markeredgewidth": 0, "alpha": 0.4, "rasterized": True}
        plane.plot(paths.reshape(-1, 2), "o", color=colour, **options)
    else:
        _lines(plane, paths, colors=colour, linewidths=1.4 if few else 0.7, alpha=1 if few else 0.4)
        for path in paths if few else ():
            _arrow(plane, path, colour)
    plane.plot(paths[:, -1], "o", color=colour, markersize=4, zorder=6)
    return plane.ax


def basins(game: Game, result: Outcomes, *, ax: Axes | None = None) -> Axes:
    """The starts of `interplay.basins` on the triangle or the square, coloured by their outcome."""
    if not isinstance(result, Outcomes) or tuple(x.shape[-1] for x in result.starts) != game.sizes:
        raise InputError("Give the game, and then what interplay.basins returned for it.")
    plane = Plane(game, ax)
    starts, labels = plane(result.starts).reshape(-1, 2), result.labels.ravel()
    if len(starts) > _CELLS_ACROSS**2:
        squares = np.floor((starts - starts.min(axis=0)) * _CELLS_ACROSS) @ [1, 2 * _CELLS_ACROSS]
        kept = np.unique(squares, return_index=True)[1]
        starts, labels = starts[kept], labels[kept]
    palette = to_rgba_array([*COLOURS[:-1], MUTED])
    palette[:, :3] = 0.35 + 0.65 * palette[:, :3]
    colours = palette[np.minimum(labels, len(palette) - 1)]
    cells = PolyCollection(_cells(starts), facecolors=colours, edgecolors=colours, linewidths=0.3)
    cells.set_transform(plane.ax.transData)
    plane.ax.add_collection(cells, autolim=False)
    entries: dict[str, Any] = {}
    for each, colour in zip(result.outcomes, palette[:-1], strict=False):
        entries[f"{each.share:.0%} {label(each.place or each.kind, 44)}"] = Patch(color=colour)
        if each.strategies is not None:
            options = {"markerfacecolor": colour, "markeredgecolor": "black", "markersize": 9}
            plane.plot(plane(each.strategies)[None], "o", zorder=6, **options)
    if rest := result.outcomes[len(entries) :]:
        entries[f"{sum(each.share for each in rest):.0%} elsewhere"] = Patch(color=palette[-1])
    side_legend(plane.ax, entries)
    return plane.ax


def _cells(points: Floats) -> list[Floats]:
    """The polygon of the plane that is nearest to each point."""
    far = 10.0 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    diagram = Voronoi(np.concatenate([points, far]))
    regions = [diagram.regions[k] for k in diagram.point_region[:-4]]
    sizes = np.array(list(map(len, regions)))
    cells: dict[int, Floats] = {}
    for size in np.unique(sizes):  # polygons with equally many corners are put in order at once
        alike = np.flatnonzero(sizes == size).tolist()
        outlines = _around(diagram.vertices[np.array([regions[k] for k in alike])])
        cells.update(zip(alike, outlines, strict=True))
    return [cells[k] for k in range(len(regions))]


def _lines(plane: Plane, paths: Floats, **style: Any) -> None:
    """Draw ``(runs, times, 2)`` paths, in stretches so short that Ctrl-C need not wait for one."""
    at_once = max(_LEAST_STRETCH, POINTS_AT_ONCE // len(paths))
    for first in range(0, max(1, paths.shape[1] - 1), at_once):
        stretches = list(paths[:, first : first + at_once + 1])
        lines = LineCollection(stretches, transform=plane.ax.transData, zorder=3, **style)
        plane.ax.add_collection(lines, autolim=False)


def _arrow(plane: Plane, path: Floats, colour: str) -> None:
    """An arrowhead a little way along a path."""
    gone = np.r_[0, np.cumsum(np.hypot(*np.diff(path, axis=0).T))]
    if gone[-1] > 0.02:
        at = min(0.08, gone[-1] / 2)
        tail, head = (tuple(np.interp(s, gone, own) for own in path.T) for s in (at - 0.004, at))
        style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 11, "lw": 0, "zorder": 4}
        arrow = FancyArrowPatch(tail, head, color=colour, shrinkA=0, shrinkB=0, **style)
        plane.ax.add_artist(arrow).set_transform(plane.ax.transData)


def _regions(plane: Plane, game: Game) -> dict[str, Any]:
    """Shade where each pure profile is made of best replies."""
    entries: dict[str, Any] = {}
    for profile, colour in zip(np.ndindex(game.sizes), COLOURS, strict=False):
        beliefs = [indifference_set(game, a, p, best=True) for p, a in enumerate(profile)]
        if all(len(own) >= own.shape[1] for own in beliefs):
            patch = _fill(plane, beliefs[::-1], facecolor=colour, alpha=0.17, lw=0, zorder=0.5)
            names = ", ".join(label(name, 16) for name in game.profile_names(profile))
            entries[f"best reply: {names}"] = patch
    return entries


def _rest_points(plane: Plane, game: Game, replicator: bool) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    rings: dict[str, Any] = {}
    for point in rest_points(game):
        where = plane(point.strategies)[None]
        if point.dimension and replicator:
            entries["continuum"] = _fill(plane, point.corners, color="#777777", lw=4, zorder=4)
        elif replicator:
            style = {"color": "black", "markersize": 8, "zorder": 5} | MARKERS[point.kind]
            entries[point.kind] = plane.plot(where, linestyle="", **style)
        if point.nash_corners is not None and max(map(len, point.nash_corners)) > 1:
            style = {"color": COLOURS[1], "lw": 2.5, "zorder": 4.5}
            rings["Nash set"] = _fill(plane, point.nash_corners, **style)
        elif point.nash_corners is not None:
            style = {"color": COLOURS[1], "markersize": 15, "fillstyle": "none", "mew": 1.6}
            rings["Nash"] = plane.plot(plane(point.nash_corners), "o", zorder=5, **style)
    return entries | rings


def _fill(plane: Plane, corners: Sequence[Floats], **style: Any) -> Polygon:
    """Draw the product of each population's polytope: a polygon, or just a segment."""
    outline = _around(np.array([plane(each) for each in itertools.product(*corners)]))
    if len(outline) > 2:
        style.setdefault("alpha", 0.3)
    patch = Polygon(outline, transform=plane.ax.transData, clip_on=False, **style)
    plane.ax.add_artist(patch)
    return patch


def _around(corners: Floats) -> Floats:
    """The corners of convex polygons, ``(..., corners, 2)``, in the order of their outlines."""
    x, y = np.split(corners - corners.mean(axis=-2, keepdims=True), 2, axis=-1)
    return np.take_along_axis(corners, np.argsort(np.arctan2(y, x), axis=-2), axis=-2)
