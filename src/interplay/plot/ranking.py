"""Pictures of a leaderboard."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from interplay.core.arrays import Ints, as_count
from interplay.core.errors import InputError
from interplay.plot.figures import (
    COLOURS,
    MUTED,
    axes_or_new,
    entitle,
    finish,
    label,
    log_scale,
    new_figure,
    require,
)
from interplay.ranking import alpharank
from interplay.ranking.leaderboard import Leaderboard, Method
from interplay.ranking.ratings import Ratings

# More names than this cannot be read along one axis.
MOST_NAMES = 40
MOST_CELLS = 2_000  # along a heat map, which then shows evenly spaced agents


def leaderboard(board: Leaderboard, by: Method = "rating", top: int | None = None) -> Figure:
    """`intervals`, `shares`, `win_rates` and `alpha_sweep` of the largest group, in one figure."""
    require(board, Leaderboard, "rank")
    shown = min(top or MOST_NAMES, len(board.edges[0]))
    height = float(np.clip(2.6 + 0.17 * shown, 4.2, 30))
    figure = new_figure(13, height + 3.2)
    grid = figure.add_gridspec(2, height_ratios=[height, 3.2])
    upper, lower = (figure.add_subfigure(grid[row]) for row in range(2))
    left, middle, right = upper.subplots(1, 3, width_ratios=[1, 0.7, 1.5])
    intervals(board, by=by, top=shown, ax=left)
    _shares(middle, board, _best(board, by, shown, 0)).set_yticks([])
    win_rates(board, by=by, top=shown, ax=right)
    alpha_sweep(
        alpharank.alpha_sweep(board.game(), population=board.population), ax=lower.subplots()
    )
    return figure


def intervals(
    result: Ratings,
    *,
    by: Method = "rating",
    top: int | None = MOST_NAMES,
    group: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Each rating of one group with its 95% interval, best at the top."""
    require(result, Ratings, "ratings or rank")
    agents = _best(result, by, top, group)
    ax = axes_or_new(ax, (6.4, 1.2 + 0.22 * len(agents)))
    rows = np.arange(len(agents))
    ax.hlines(rows, result.low[agents], result.high[agents], color=COLOURS[0], alpha=0.55, lw=2)
    ax.plot(result.rating[agents], rows, "o", color=COLOURS[0], markersize=4)
    _name_rows(ax, result, agents)
    ax.set_ylim(len(agents) - 0.5, -0.5)
    what = "Ratings" if np.isnan(result.low[agents]).all() else "Ratings with 95% intervals"
    entitle(ax, what + _scope(result, agents))
    ax.grid(alpha=0.25)
    return finish(ax, "", "")


def shares(
    board: Leaderboard,
    *,
    by: Method = "rating",
    top: int | None = MOST_NAMES,
    group: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """The α-rank mass and Nash weight of each agent of one group, with any 95% intervals."""
    require(board, Leaderboard, "rank")
    agents = _best(board, by, top, group)
    ax = axes_or_new(ax, (6.4, 1.6 + 0.26 * len(agents)))
    _name_rows(ax, board, agents)
    return _shares(ax, board, agents)


def _shares(ax: Axes, board: Leaderboard, agents: Ints) -> Axes:
    kinds = {
        "α-rank": (board.alpharank, board.alpharank_low, board.alpharank_high),
        "Nash": (board.nash, board.nash_low, board.nash_high),
    }
    for k, (name, (share, low, high)) in enumerate(kinds.items()):
        rows, colour = np.arange(len(agents)) + 0.36 * (k - 0.5), COLOURS[1 + k]
        ax.hlines(rows, low[agents], high[agents], color=colour, alpha=0.55, lw=2)
        ax.plot(share[agents], rows, "os"[k], color=colour, markersize=3.5, label=name)
    ax.set_ylim(len(agents) - 0.5, -0.5)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.locator_params("x", nbins=4)
    ax.legend(loc="lower right", frameon=False, fontsize=8)
    entitle(ax, "Shares" + " with 95% intervals" * bool(np.isfinite(board.nash_low[agents]).any()))
    ax.grid(alpha=0.25)
    return finish(ax, "", "")


def win_rates(
    board: Leaderboard,
    *,
    by: Method = "rating",
    top: int | None = MOST_NAMES,
    group: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """The win rates that α-rank saw, of rows against columns. Dots mark pairs that never met."""
    require(board, Leaderboard, "rank")
    agents = _best(board, by, top, group)
    ax = axes_or_new(ax, (8, 7))
    local = np.searchsorted(np.flatnonzero(board.group == group), agents)
    local = local[:: -(-len(local) // MOST_CELLS)]
    table = 0.5 + board.edges[group][np.ix_(local, local)]
    np.fill_diagonal(table, np.nan)
    reach = max(np.nanmax(table, initial=0.5) - 0.5, 0.05)
    colours = colormaps["RdBu"].with_extremes(bad=MUTED)
    image = ax.imshow(table, colours, vmin=0.5 - reach, vmax=0.5 + reach, aspect="auto")
    image.set_extent((-0.5, len(agents) - 0.5, len(agents) - 0.5, -0.5))
    ax.figure.colorbar(image, ax=ax, format=PercentFormatter(1, 0), fraction=0.04, pad=0.02)
    title = "Win rate of row against column"
    if len(agents) <= 3 * MOST_NAMES:
        place = np.full(len(board.names), len(agents))  # everyone not shown shares a spare place
        place[agents] = ticks = np.arange(len(agents))
        met = np.eye(len(agents) + 1, dtype=bool)
        met[place[board.matches.first], place[board.matches.second]] = True
        if (unmet := np.argwhere(~(met | met.T)[:-1, :-1])).size:
            # A white rim shows on the darkest cells.
            ax.plot(*unmet.T, "o", color="black", markersize=2.6, mec="white", mew=0.5)
            title += " (dot: never met)"
        names = [label(board.names[agent], 24) for agent in agents]
        ax.set_xticks(ticks, names, fontsize=7, rotation=55, ha="right", rotation_mode="anchor")
        ax.set_yticks(ticks, names, fontsize=7)
    entitle(ax, title)
    return ax


def alpha_sweep(sweep: alpharank.AlphaSweep, *, ax: Axes | None = None) -> Axes:
    """α-rank mass against α, naming those that reach the most."""
    require(sweep, alpharank.AlphaSweep, "alpha_sweep")
    ax = axes_or_new(ax, (8, 4))
    mass = sweep.mass.reshape(len(sweep.alphas), -1)
    order = np.lexsort((-mass.sum(axis=0), -mass.max(axis=0)))
    named, others = order[: len(COLOURS)], order[len(COLOURS) : 200]
    if others.size:
        ax.plot(sweep.alphas, mass[:, others], color=MUTED, lw=0.7)
    lines = [
        ax.plot(sweep.alphas, mass[:, state], color=colour, lw=1.8)[0]
        for state, colour in zip(named, COLOURS, strict=False)
    ]
    names = sweep.names
    texts = [label(names[state]) for state in named]
    ax.legend(lines, texts, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
    log_scale(ax, "x")
    entitle(ax, "α-rank as selection strengthens")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return finish(ax, "selection intensity α", "mass")


def _name_rows(ax: Axes, result: Ratings, agents: Ints) -> None:
    ax.set_yticks(range(len(agents)), [label(result.names[agent]) for agent in agents], fontsize=8)


def _best(result: Ratings, by: Method, top: int | None, group: int) -> Ints:
    order = result.order(by) if isinstance(result, Leaderboard) else np.argsort(-result.rating)
    if group not in range(groups := result.group.max() + 1):
        raise InputError(f"The groups are 0 to {groups - 1}, not {group!r}.")
    most = None if top is None else as_count(top, "top")
    best: Ints = order[result.group[order] == group][:most]
    return best


def _scope(result: Ratings, agents: Ints) -> str:
    if len(agents) == len(result.names):
        return ""
    return f": {len(agents):,} of {len(result.names):,} agents"
