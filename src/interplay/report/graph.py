"""The response graph of a league's leaders, drawn on a circle."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from interplay.plot.figures import COLOURS, label
from interplay.ranking.leaderboard import Leaderboard
from interplay.ranking.response_graph import ResponseGraph

MOST_NODES = 8


def draw_response_graph(board: Leaderboard, graph: ResponseGraph) -> Axes:
    """The largest group's agents with most α-rank, clockwise from the top."""
    members = np.flatnonzero(board.group == 0)
    nodes = np.searchsorted(members, board.order("alpharank")[: min(MOST_NODES, len(members))])
    angles = 2 * np.pi * np.arange(len(nodes)) / len(nodes)
    spots = dict(zip(nodes.tolist(), zip(np.sin(angles), np.cos(angles), strict=True), strict=True))
    rating = board.rating[members].round(6)
    # The limits leave room for the names. A layout engine would trace every arrow twice more.
    ax = Figure(figsize=(5.6, 3.7)).add_axes((0, 0, 1, 1))
    for loser, winner in graph.edges[np.isin(graph.edges, nodes).all(axis=1)].tolist():
        upset = rating[winner] < rating[loser]
        arrow = FancyArrowPatch(
            spots[loser],
            spots[winner],
            arrowstyle="-|>",
            mutation_scale=11,
            shrinkA=10,
            shrinkB=12,
            color=COLOURS[1] if upset else "#8a8a8a",
            linestyle="--" if upset else "-",
            linewidth=1.4 if upset else 0.8,
        )
        ax.add_artist(arrow)  # add_patch would trace it, to find limits that are set below
    for node, (x, y) in spots.items():
        fill = COLOURS[0] if graph.sink[node] >= 0 else "white"
        ax.plot(x, y, "o", color=COLOURS[0], markerfacecolor=fill, markersize=14)
        side = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
        name = label(graph.names[node], 24, line=None if side == "center" else 14)
        ax.text(1.18 * x, 1.27 * y, name, ha=side, va="center", fontsize=11)
    ax.set(xlim=(-2.3, 2.3), ylim=(-1.52, 1.52), aspect="equal")
    ax.set_axis_off()
    return ax
