"""The game graph, and who is decoupled from whom."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from interplay.analysis.decoupling.verdicts import Decoupling
from interplay.core.errors import InputError
from interplay.plot.figures import COLOURS, MUTED, label, new_figure

MOST_NODES = 24
MOST_CELLS = 1000
MOST_WRITTEN = 16
EDGE, CANCEL = "#555555", COLOURS[2]
# In rising order of what a cell that stands for several pairs should show.
KINDS = {"no path": COLOURS[5], "paths cancel": CANCEL, "leak": "#f6d9bf"}


def game_graph(result: Decoupling) -> Figure:
    """Who moves whose gradient, beside the verdict on each pair.

    An arrow from i to j is a block ``J_ji`` that is not zero, and is wider if that is stronger. A
    dashed arrow joins a pair whose paths cancel. Past 24 nodes, the graph is drawn as a matrix.
    """
    if not isinstance(result, Decoupling) or not len(result.sources):
        raise InputError("Give the result of decoupling, with at least one source.")
    figure = new_figure(10.4, 5.2)
    left, right = figure.subplots(1, 2)
    (_arrows if len(result.names) <= MOST_NODES else _adjacency)(left, result)
    _verdicts(right, result)
    return figure


def _arrows(ax: Axes, result: Decoupling) -> None:
    count = len(result.names)
    angles = np.pi / 2 + np.pi / count - 2 * np.pi * np.arange(count) / count
    places = np.stack([np.cos(angles), np.sin(angles)], axis=1)

    def arrow(tail: int, head: int, colour: str, width: float, style: str) -> None:
        patch = FancyArrowPatch(
            places[tail],
            places[head],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.1",
            mutation_scale=13,
            shrinkA=10,
            shrinkB=10,
            color=colour,
            linewidth=width,
            linestyle=style,
        )
        ax.add_artist(patch)  # add_patch would trace it, to find limits that are set below

    edges = result.graph.tocoo()
    strengths = np.nan_to_num(edges.data)
    widths = 0.5 + min(1.7, 10 / count) * strengths / (strengths.max(initial=0) or 1)
    for head, tail, width in zip(edges.row.tolist(), edges.col.tolist(), widths, strict=True):
        arrow(tail, head, EDGE, width, "-")
    cancelling = np.argwhere(result.decoupled & result.has_path)
    for head, column in cancelling:
        arrow(result.sources[column], head, CANCEL, 1.4, "--")
    ax.scatter(places[:, 0], places[:, 1], s=220, color=COLOURS[0], zorder=3)
    for name, (x, y) in zip(result.names, places, strict=True):
        across = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
        ax.text(1.13 * x, 1.13 * y, label(name, 16), ha=across, va="center", fontsize=9)
    key = [Line2D([], [], color=EDGE, label="moves the gradient of")]
    if len(cancelling):
        key.append(Line2D([], [], color=CANCEL, ls="--", label="never moves: the paths cancel"))
    ax.figure.legend(handles=key, loc="outside lower left", ncols=2, frameon=False)
    ax.set(xlim=(-1.6, 1.6), ylim=(-1.25, 1.25), title="The game graph")
    ax.set_axis_off()


def _adjacency(ax: Axes, result: Decoupling) -> None:
    edges, count = result.graph.tocoo(), len(result.names)
    side = min(count, MOST_CELLS // 4)
    linked = np.zeros((side, side))
    linked[edges.row.astype(int) * side // count, edges.col.astype(int) * side // count] = 1
    _show(ax, linked, ["white", EDGE], (count, count))
    ax.set(title="The game graph", xlabel="the action of", ylabel="moves the gradient of")


def _verdicts(ax: Axes, result: Decoupling) -> None:
    targets, sources = result.decoupled.shape
    kinds = 1 + result.has_path.astype(np.int8) + ~result.decoupled
    kinds[result.sources, np.arange(sources)] = 0
    for axis, size in enumerate(kinds.shape):
        kinds = np.maximum.reduceat(kinds, np.arange(0, size, -(-size // MOST_CELLS)), axis)
    _show(ax, kinds, ["white", *KINDS.values()], (targets, sources))
    if sources <= MOST_NODES:
        names = [label(result.names[source], 16) for source in result.sources]
        ax.set_xticks(range(1, sources + 1), names, rotation=40, ha="right")
    if targets <= MOST_NODES:
        ax.set_yticks(range(1, targets + 1), [label(name, 16) for name in result.names])
    key = [Patch(color=colour, label=kind) for kind, colour in KINDS.items()]
    if max(targets, sources) <= MOST_WRITTEN:
        ax.hlines(np.arange(1.5, targets), 0.5, sources + 0.5, color="white")
        ax.vlines(np.arange(1.5, sources), 0.5, targets + 0.5, color="white")
        key[-1].set_label("leak, with its first step")
        for target, column in np.argwhere((kinds == len(KINDS)) & (result.first_step > 0)):
            step = str(result.first_step[target, column])
            ax.text(column + 1, target + 1, step, ha="center", va="center", fontsize=9)
    ax.set(title="Who is decoupled from whom", xlabel="a disturbance of", ylabel="reaching")
    ax.figure.legend(handles=key, loc="outside lower right", ncols=3, frameon=False)


def _show(ax: Axes, cells: ArrayLike, colours: list[str], shape: tuple[int, int]) -> None:
    """An image of small whole numbers, on axes that count from 1."""
    ax.imshow(
        cells,
        cmap=ListedColormap(colours),
        vmin=-0.5,
        vmax=len(colours) - 0.5,
        extent=(0.5, shape[1] + 0.5, shape[0] + 0.5, 0.5),
        aspect="auto",
        interpolation="nearest",
    )
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    ax.spines[:].set_color(MUTED)
