"""The parts of a report on a network game."""

from collections.abc import Iterator

from interplay.analysis.basins import play_out
from interplay.analysis.outcomes import outcomes
from interplay.core.limits import check_limit
from interplay.dynamics import rules
from interplay.equilibria.one_nash import nash_equilibrium
from interplay.games.network import NetworkGame
from interplay.plot import chaos, networks
from interplay.plot.figures import entitle
from interplay.report.blocks import Block, Bullets, Finding, Part, summary
from interplay.report.pictures import canvas, picture
from interplay.report.wording.analysis import Analysis
from interplay.report.wording.learning import verdicts

MOST_SOLVED_ACTIONS = 20_000
MOST_LEARNED_ACTIONS = 1_000


def parts(game: NetworkGame, seed: int) -> list[Part]:
    """The graph, an equilibrium, and what learning does."""
    return [
        ("The network", _graph(game)),
        ("Equilibrium", _equilibrium(game)),
        ("Learning", _learning(game, seed)),
    ]


def _graph(game: NetworkGame) -> Iterator[Block]:
    yield "Each agent plays one strategy against all its neighbours, and earns the sum."
    yield from summary(game)[1:]
    ax = networks.network(game, ax=canvas(5.2, 4.4))
    entitle(ax, ax.get_title(), pad=14)  # clear of the top agent's name
    yield picture(
        ax,
        "The agents and their edges",
        "Who plays whom. A thicker edge has a larger weight.",
    )


def _equilibrium(game: NetworkGame) -> Iterator[Block]:
    size = int(game.sizes.sum())
    check_limit(size, MOST_SOLVED_ACTIONS, "actions to solve in a report", "Use interplay solve.")
    found = nash_equilibrium(game)
    mixing = sum((strategy > 0).sum() > 1 for strategy in found.strategies)
    yield Finding(
        f"In one Nash equilibrium, {mixing:,} of the {game.n_players:,} agents mix their actions. "
        "There may be other equilibria."
    )
    yield f"Together the agents could gain {found.gap:.2g} by deviating from this one."
    yield from summary(found)[1:]


def _learning(game: NetworkGame, seed: int) -> Iterator[Block]:
    size, remedy = int(game.sizes.sum()), "Use interplay simulate --analyse."
    check_limit(size, MOST_LEARNED_ACTIONS, "actions to learn in a report", remedy)
    rule = rules.FTRL()
    run = play_out(game, rule, "random", None, None, save=601, seed=seed)
    said = verdicts("play", outcomes(run)) + verdicts(
        "the time average", outcomes(run, average=True)
    )
    yield Finding(f"The agents learned from one random start. {' '.join(said)}")
    yield "Each agent follows its regularised leader. With entropy, that is the replicator."
    yield picture(
        networks.raster(run, ax=canvas(5.6, 3.8)), "Shares against time", "How play went."
    )
    analysis = Analysis(run, rule, None, None)
    yield Bullets(analysis.sentences)
    if analysis.energies is not None:
        conserved = analysis.document["energy"]["conserved"]
        yield picture(
            chaos.energy(run, analysis.energies, ax=canvas()),
            "Energy against time",
            "The energy measures how far play is from the equilibrium. "
            + "It is conserved, so this magnified change is only numerical error." * conserved,
        )
    if analysis.spectrum is not None:
        yield Finding(f"A test for chaos finds that run {analysis.spectrum.verdict}.")
        yield picture(
            chaos.exponents(analysis.spectrum, ax=canvas()),
            "The largest Lyapunov exponent against time",
            "An exponent that stays above 0 means that nearby starts part exponentially: chaos.",
        )
