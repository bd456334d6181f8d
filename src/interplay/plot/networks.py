"""A network game as a graph, and its agents' play as a raster."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, as_finite
from interplay.core.errors import InputError, counted
from interplay.core.limits import check_limit
from interplay.dynamics.trajectory import Trajectory, require_trajectory
from interplay.equilibria.network_balance import link_ratios
from interplay.games.network import NetworkGame
from interplay.games.network_agents import one_or_each
from interplay.plot.curves import clock
from interplay.plot.figures import COLOURS, axes_or_new, entitle, label

MAX_DRAWN_AGENTS = 1_000
MOST_LABELLED = 40
MOST_IN_LAYER = 10
MOST_IN_RASTER = 200
MOST_COLUMNS = 2_000
MOST_TICKS = 12
# Whether the two ends' incentives are in proportion, and with which sign.
KINDS = {1: ("opposed", COLOURS[1]), -1: ("aligned", COLOURS[0]), 0: ("neither", "#888888")}
_SWEEPS = 100
_EDGES_AT_ONCE = 5_000  # so that Ctrl-C need not wait for the renderer


def network(
    game: NetworkGame,
    values: ArrayLike | None = None,
    *,
    name: str = "",
    positions: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The agents and their edges, coloured by whether the ends' interests are opposed or aligned.

    An edge is thicker for a larger weight. A wide layer is shown by its first ten agents.

    Args:
        game: Any network.
        values: A number for each agent to colour it by, such as its weight in the energy.
        name: What those numbers are.
        positions: ``(agents, 2)``. By default, distances on the page follow those in the graph.
        ax: Where to draw.
    """
    if not isinstance(game, NetworkGame):
        raise InputError(f"Expected a NetworkGame, but got {type(game).__name__}.")
    agents = _shown(game)
    check_limit(len(agents), MAX_DRAWN_AGENTS, "agents to draw", "Draw a part of the network.")
    link_of = np.full((len(game.group_widths),) * 2, -1)
    link_of[*game.links.T] = np.arange(len(game.links))
    between = link_of[np.ix_(game.groups[agents], game.groups[agents])]
    edges, links = np.argwhere(between >= 0), between[between >= 0]
    if positions is None:
        places = _columns(game.groups[agents]) if game.grouped else _spread(len(agents), edges)
    elif (places := as_finite(positions, "positions")).shape != (game.n_players, 2):
        raise InputError(f"positions needs the shape ({game.n_players}, 2), not {places.shape}.")
    else:
        places = places[agents]

    ax = axes_or_new(ax, (6.4, 5.6))
    ratios, _, fits = link_ratios(game)
    kinds = (np.sign(ratios) * fits)[links] * np.sign(game.rates[agents][edges]).prod(axis=1)
    weights = np.abs(game.weights[links])
    widths = (0.3 + 0.7 * weights / (weights.max(initial=0) or 1)) * 6 / (4 + len(edges)) ** 0.35
    for kind, (word, colour) in KINDS.items():
        own = np.flatnonzero(kinds == kind)
        for first in range(0, len(own), _EDGES_AT_ONCE):
            some = own[first : first + _EDGES_AT_ONCE]
            look: Any = {"lw": widths[some], "alpha": 0.75, "label": "" if first else word}
            ax.add_collection(LineCollection(list(places[edges[some]]), colors=colour, **look))
    x, y = places.T
    area = 270 if len(agents) <= MOST_LABELLED else 4000 / len(agents)
    dots = ax.scatter(x, y, area, c="white", ec="#333333", lw=0.7, zorder=3, clip_on=False)
    if values is not None:
        dots.set_array(one_or_each(values, game.n_players, "values", game.describe_agent)[agents])
        dots.set(cmap="YlGn", facecolor=None)
        ax.figure.colorbar(dots, ax=ax, label=label(name, 60), shrink=0.7)
    if len(agents) <= MOST_LABELLED:
        _name(ax, [label(game.players[agent], 16) for agent in agents], places)
    if len(edges):
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False, fontsize=9)
    part = f" ({len(agents):,} shown)" * (len(agents) < game.n_players)
    size = f"{counted(game.n_players, 'agent')}{part}, {counted(game.n_edges, 'edge')}"
    entitle(ax, size, fontsize=10)
    ax.set_aspect("auto" if game.grouped else "equal", "datalim")
    ax.margins(0.08)
    ax.set_axis_off()
    return ax


def raster(run: Trajectory, *, ax: Axes | None = None) -> Axes:
    """Everyone's shares against time as shades, in a row for each action but an agent's last.

    It stays readable where curves would cover each other. An ensemble is drawn as its mean, and a
    large network by evenly spaced agents.
    """
    require_trajectory(run)
    everyone = range(len(run.players))
    shown = everyone[:: -(-len(everyone) // MOST_IN_RASTER)]
    rows = [
        (p, a) for p in shown for a in range(min(max(len(run.actions[p]) - 1, 1), MOST_IN_LAYER))
    ]
    shares = [run.strategies[p][..., a].reshape(-1, len(run.times)).mean(axis=0) for p, a in rows]
    ax, places = axes_or_new(ax, (7.2, 3.6)), np.arange(len(rows))
    # Times that would share a pixel are averaged, since a sample of a fast cycle can look slow.
    firsts = np.arange(0, len(run.times), -(-len(run.times) // MOST_COLUMNS))
    sums = np.add.reduceat([run.times, *shares], firsts, axis=1)
    times, *shades = sums / np.diff(firsts, append=len(run.times))
    mesh = ax.pcolormesh(times, places, shades, cmap="Blues", vmin=0, vmax=1, rasterized=True)
    named = places[:: -(-len(rows) // MOST_TICKS)].tolist()
    pairs = (rows[row] for row in named)
    names = [f"{label(run.players[p], 14)}: {label(run.actions[p][a], 14)}" for p, a in pairs]
    ax.set_yticks(named, names, fontsize=8)
    ax.set(xlabel=clock(run), ylim=(len(rows) - 0.5, -0.5))
    ax.figure.colorbar(mesh, cax=ax.inset_axes((1.02, 0, 0.025, 1)), label="share")
    return ax


def can_draw(game: object) -> bool:
    """Whether this is a network that `network` takes."""
    return isinstance(game, NetworkGame) and len(_shown(game)) <= MAX_DRAWN_AGENTS


def _name(ax: Axes, names: list[str], places: Floats) -> None:
    """Put the names inside the dots if all fit, and otherwise above them."""
    offset = (0, -0.5 if max(map(len, names)) <= 3 else 15)
    halo = [withStroke(linewidth=2, foreground="white")]
    for name, (x, y) in zip(names, places, strict=True):
        text = ax.annotate(name, (x, y), offset, textcoords="offset points", path_effects=halo)
        text.set(ha="center", va="center", fontsize=8, zorder=4)


def _shown(game: NetworkGame) -> Ints:
    return np.flatnonzero(_places_in(game.groups) < MOST_IN_LAYER)


def _places_in(groups: Ints) -> Ints:
    """Each agent's position within its group."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def _columns(layers: Ints) -> Floats:
    return np.column_stack([layers, (np.bincount(layers)[layers] - 1) / 2 - _places_in(layers)])


def _spread(count: int, edges: Ints) -> Floats:
    """Positions of least stress, by majorisation (Gansner, Koren and North 2004)."""
    hops = _hops(count, edges)
    centring = np.eye(count) - 1 / count
    spans, axes = np.linalg.eigh(-0.5 * centring @ hops**2 @ centring)
    # Classical scaling gives the start. Agents with the same neighbours coincide until shaken.
    places = np.random.default_rng(0).normal(0, 0.02, (count, 2))
    places[:, : min(count, 2)] += axes[:, :-3:-1] * np.sqrt(np.abs(spans[:-3:-1]))
    np.fill_diagonal(hops, np.inf)
    inverse = np.linalg.inv(np.diag((hops**-2).sum(axis=1)) - hops**-2 + 1 / count)
    for _ in range(_SWEEPS):
        lengths = (places**2).sum(axis=1)
        squares = lengths[:, None] + lengths - 2 * places @ places.T
        pull = 1 / (hops * np.sqrt(np.maximum(squares, 1e-12)))
        places = inverse @ (pull.sum(axis=1)[:, None] * places - pull @ places)
    return places


def _hops(count: int, edges: Ints) -> Floats:
    """Distances in the graph, with separate parts one hop further apart than any others.

    On a network small enough to draw, Floyd and Warshall take less time than importing SciPy's.
    """
    hops = np.full((count, count), count, np.int16)
    hops[*edges.T] = hops.T[*edges.T] = 1
    np.fill_diagonal(hops, 0)
    for via in hops:
        np.minimum(hops, via[:, None] + via, out=hops)
    return np.minimum(hops, hops[hops < count].max() + 1, dtype=float)
