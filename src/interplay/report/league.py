"""The parts of a report on match results."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from interplay.core.errors import counted, name_some, quote
from interplay.evaluation.scheduler import Scheduler
from interplay.games.normal_form import Game
from interplay.plot import ranking as plots
from interplay.ranking.alpharank import alpha_sweep
from interplay.ranking.cycle_search import Cycle
from interplay.ranking.leaderboard import Leaderboard
from interplay.ranking.response_graph import response_graph
from interplay.report.blocks import Block, Bullets, Note, Part, Table
from interplay.report.disagreement import disagreement, record
from interplay.report.graph import MOST_NODES, draw_response_graph
from interplay.report.pictures import canvas, picture
from interplay.report.standings import standings

MOST_IN_HEAT_MAP = 30
MOST_NUMBERED = 8
MOST_SWEPT = 300
NEXT_MATCHES = 10


def parts(board: Leaderboard, seed: int) -> list[Part]:
    """Each part but the leaderboard and the next matches is about the largest group."""
    scope = " in the largest group" * bool(board.group.any())
    return [
        ("Leaderboard", standings(board)),
        (f"Where the methods differ{scope}", disagreement(board)),
        (f"Win rates{scope}", _win_rates(board)),
        ("Cycles", _cycles(board)),
        (f"How much α matters{scope}", _sweep(board)),
        ("Matches to play next", _next_matches(board, seed)),
    ]


def _win_rates(board: Leaderboard) -> Iterator[Block]:
    size = len(board.edges[0])
    shown = min(size, MOST_IN_HEAT_MAP)
    side = max(5.6, 3.4 + 0.16 * shown)
    who = "Agents" if shown == size else f"The best {shown} of {size:,} agents"
    fitted = " Rates are fitted, so a short record is drawn towards what the ratings expect."
    ax = plots.win_rates(board, top=shown, ax=canvas(side, 0.84 * side))
    for marks in ax.lines:  # a rim keeps them visible on dark cells
        marks.set(markersize=7, markeredgecolor="white", markeredgewidth=0.5)
    if shown <= MOST_NUMBERED:
        _write_rates(ax)
    dots = " A dot marks a pair that never met, whose rate is an estimate." * bool(ax.lines)
    yield picture(
        ax,
        "Heat map of win rates",
        f"{who}, in order of rating. Blue means that the row beats the column, and red that it "
        f"loses.{dots}" + fitted * board.matches.has_counts,
    )
    if shown < size:
        ax = plots.win_rates(board, top=None, ax=canvas(5.6, 4.7))
        places = np.linspace(0, size - 1, 5).round().astype(int)
        ax.set_xticks(places, map(str, places + 1), fontsize=9, rotation=0, ha="center")
        ax.set_yticks(places, map(str, places + 1), fontsize=9)
        ax.set(xlabel="place by rating", ylabel="place by rating")
        unmarked = " Estimates are too many to mark here." * (board.filled > 0 and not ax.lines)
        yield picture(
            ax,
            "Heat map of the win rates of all agents",
            f"All {size:,}. Red above the diagonal is an upset of the ratings' order.{unmarked}",
        )


def _write_rates(ax: Axes) -> None:
    """Put each cell's rate in it, above any dot, so that colour is not needed."""
    (image,) = ax.images
    rates = np.asarray(image.get_array())
    dark = 0.6 * (image.get_clim()[1] - 0.5)
    lift, size = 0.22 * bool(ax.lines), 12 - len(rates) / 2
    for i, j in np.argwhere(np.isfinite(rates)):
        ink = "white" if abs(rates[i, j] - 0.5) > dark else "black"
        ax.text(
            j, i - lift, f"{rates[i, j]:.0%}", color=ink, ha="center", va="center", fontsize=size
        )
    ax.tick_params(labelsize=9)


def _cycles(board: Leaderboard) -> Iterator[Block]:
    if cycles := board.cycles.strongest:
        yield (
            "In these records each agent beats the next, and the last beats the first. No single "
            "scale can show that, though a short record may do it by luck."
        )
        rows = [[str(each), ", ".join(_wins(board, each))] for each in cycles]
        yield Table(["cycle", "observed win rates"], rows)
    else:
        yield "No agents beat each other in a cycle."
    graph = response_graph(board.game())
    ends = graph.sinks[0]
    whose = "an agent of the largest group" if board.group.any() else "any agent"
    yield f"Start from {whose}, and keep switching to one that is expected to beat or tie it. " + (
        f"Sooner or later that ends at {quote(ends[0])}, whom nobody is expected to beat."
        if len(ends) == 1
        else f"That never ends, but goes round {len(ends):,} agents: {name_some(ends)}."
    )
    who = f" The {MOST_NODES} with most α-rank are shown." * (len(graph.names) > MOST_NODES)
    yield picture(
        draw_response_graph(board, graph),
        "Response graph",
        "The response graph. An arrow leads from the loser to the winner, and is dashed if the "
        "winner has the lower rating. A tie has an arrow each way. Switching ends among the filled "
        f"circles.{who}",
    )


def _wins(board: Leaderboard, cycle: Cycle) -> Iterator[str]:
    """Each win rate with what it rests on, since 100% may be a single match."""
    agents = [board.names.index(name) for name in cycle.agents]
    for rate, agent, rival in zip(cycle.win_rates, agents, [*agents[1:], agents[0]], strict=True):
        yield f"{rate:.0%}" + f" of {record(board, agent, rival)}" * board.matches.has_counts


def _sweep(board: Leaderboard) -> Iterator[Block]:
    game = board.game()
    if (size := game.sizes[0]) > MOST_SWEPT:
        kept = np.argsort(-board.log_alpharank[board.group == 0], kind="stable")[:MOST_SWEPT]
        names = [game.actions[0][agent] for agent in kept]
        game = Game.symmetric(game.payoffs[0][np.ix_(kept, kept)], names)
        yield Note(
            f"Of the {size:,} agents, only the {MOST_SWEPT} with most α-rank take part here, so "
            "the masses may differ from the leaderboard's.",
            omission=True,
        )
    sweep = alpha_sweep(game, population=board.population)
    ax = plots.alpha_sweep(sweep, ax=canvas())
    # Dashes tell the named curves apart where colour does not.
    legend = ax.get_legend()
    keys = legend.get_lines() if legend else []
    for index, (curve, key) in enumerate(zip(list(ax.lines)[-len(keys) :], keys, strict=False)):
        for line in curve, key:
            line.set_linestyle(("-", "--", ":", "-.")[index % 4])
    side = "right" if board.alpha > sweep.alphas[-1] else "left"
    beyond = f", off the {side} of the picture" * (
        not sweep.alphas[0] <= board.alpha <= sweep.alphas[-1]
    )
    yield picture(
        ax,
        "α-rank mass against α",
        "At small α luck decides, and all agents get the same mass. At large α the slightest edge "
        f"decides. The leaderboard uses α = {board.alpha:g}{beyond}.",
    )


def _next_matches(board: Leaderboard, seed: int) -> Iterator[Block]:
    matches = board.matches
    scheduler = Scheduler(
        matches.names,
        noisy=matches.has_counts,
        alpha=board.alpha,
        population=board.population,
        seed=seed,
    )
    scheduler.include(matches)
    if pairs := Counter(tuple(sorted(pair)) for pair in scheduler.ask(NEXT_MATCHES)):
        yield "These would do most to settle the α-rank, the most useful first."
        yield Bullets(
            [f"{a} against {b}: {counted(n, 'match', 'matches')}" for (a, b), n in pairs.items()]
        )
    else:
        yield "No match is worth playing for now."
    if not matches.has_counts:
        yield Note("The table does not give the number of matches, so it is taken as exact.")
