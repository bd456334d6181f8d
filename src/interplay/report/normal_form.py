"""The parts of a report on a game in normal form."""

import itertools
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from interplay.analysis.basins import horizon, play_out
from interplay.analysis.outcomes import outcomes
from interplay.core.errors import InterplayError, counted, quote
from interplay.core.limits import check_limit
from interplay.dynamics import rules
from interplay.equilibria.survey import survey
from interplay.games.normal_form import Game
from interplay.plot.curves import time_series
from interplay.plot.figures import COLOURS, label
from interplay.plot.planes import projection
from interplay.plot.portrait import phase_portrait
from interplay.report.blocks import Block, Bullets, Finding, Note, Part, Table, table
from interplay.report.pictures import canvas, picture
from interplay.report.wording.equilibria import headline, remarks, survey_table
from interplay.report.wording.games import payoff_cell, payoff_table
from interplay.report.wording.learning import verdicts

MOST_SHOWN_ACTIONS = 20
MOST_LEARNED_PAYOFFS = 200_000
MOST_RUNS = 20
# Larger games get fewer runs, so that the runs times the payoffs stay within this.
RUN_PAYOFFS = 20_000
LONGEST_FINDING = 200
RULES = {
    "Replicator": rules.Replicator(),
    "Fictitious play": rules.FictitiousPlay(),
    "Exponential weights": rules.ExponentialWeights(),
    "Regret matching": rules.RegretMatching(),
    "Q-learning": rules.QLearning(),
}


def parts(game: Game, seed: int) -> list[Part]:
    """Payoffs, equilibria, a picture of learning, and the main rules side by side."""
    return [
        ("Payoffs", _payoffs(game)),
        ("Equilibria", _equilibria(game)),
        ("Phase portrait", _portrait(game, seed)),
        ("How learning rules fare", _learning(game, seed)),
    ]


def _payoffs(game: Game) -> Iterator[Block]:
    if game.n_players != 2:
        yield "Each row is a choice of actions, with the payoffs in the order of the players."
        rows = (
            [*game.profile_names(profile), payoff_cell(game, profile, game.n_players)]
            for profile in itertools.product(*map(range, game.shape))
        )
        yield from table([*game.players, "payoffs"], rows)
        return
    key, header, cells = payoff_table(game, MOST_SHOWN_ACTIONS)
    yield key
    yield Table(header, cells, numeric=1)
    if max(game.shape) > MOST_SHOWN_ACTIONS:
        yield Note(f"Only the first {MOST_SHOWN_ACTIONS} actions are shown.", omission=True)


def _equilibria(game: Game) -> Iterator[Block]:
    found = survey(game)
    extent = " ".join(headline(found))
    if found.extent == "all":
        yield Finding(extent)
    else:  # that sentence points at the table, and so stays beside it
        count = counted(len(found.found), "Nash equilibrium", "Nash equilibria")
        yield Finding(f"The search found {count}; there may be others.")
        yield extent
    header, rows = survey_table(found)
    if len(rows) == 1:
        # A bare number could be taken for a probability or a payoff.
        actions = [f"action {what}" if what.isdecimal() else what for what in rows[0][2:-2]]
        plays = dict(zip(header[2:-2], actions, strict=True))
        said = "; ".join(f"{quote(who)} plays {what}" for who, what in plays.items())
        if len(plays) > 1 and len(set(plays.values())) == 1:
            said = f"everyone plays {actions[0]}"
        if len(said) <= LONGEST_FINDING:
            yield Finding(f"In it, {said}.")
    yield (
        "In a Nash equilibrium, no player gains by changing their own strategy alone. In a strict "
        "one they lose by it."
        + ' "Neither" means not strict, and not evolutionarily stable (an ESS).'
        * any(row[-1] == "neither" for row in rows)
    )
    if not any(row[1] for row in rows):
        for row in header, *rows:
            del row[1]
    yield from table(header, rows)
    if sentences := list(remarks(found)):
        yield Bullets(sentences)


def _portrait(game: Game, seed: int) -> Iterator[Block]:
    if projection(game):
        yield picture(
            phase_portrait(game, ax=canvas(5.2, 4.4)),
            "Phase portrait of the replicator",
            "Where play moves under the replicator, in which actions that earn more than the "
            "average spread. Shading shows the best replies.",
        )
        return
    if game.one_population and game.sizes == (2,):
        yield picture(
            _fan(game),
            "Phase portrait of the replicator",
            "One population under the replicator, from each of several starts.",
        )
        return
    yield Note("A portrait needs two players with two actions each, or one population with three.")
    _check_size(game)
    run = play_out(game, rules.Replicator(), "random", None, None, save=601, seed=seed)
    yield picture(
        time_series(run, ax=canvas()),
        "Shares of the actions against time",
        "In its place: one run of the replicator from a random start.",
    )


def _fan(game: Game) -> Axes:
    """The state of one population with two actions is a line, so draw it against time."""
    rule, first = rules.Replicator(), np.linspace(0.02, 0.98, 14)
    time = horizon(game, rule, None, None)["times"] / 10  # the way there, and not the arrival
    run = play_out(game, rule, [np.column_stack([first, 1 - first])], time, None, save=201)
    ax = canvas()
    ax.plot(run.times, run.strategies[0][..., 0].T, color=COLOURS[0], lw=1)
    ax.set(xlabel="time", ylabel=f"share of {label(game.actions[0][0])}", ylim=(-0.02, 1.02))
    return ax


def _learning(game: Game, seed: int) -> Iterator[Block]:
    _check_size(game)
    runs = int(np.clip(RUN_PAYOFFS // game.payoffs.size, 1, MOST_RUNS))
    yield (
        f"Each rule was played from {counted(runs, 'random start')}, with its default settings. "
        "That is evidence, and not proof."
    )
    rounding = 1e-12 * np.abs(game.payoffs).max()
    rows, settling, stories = [], [], list[Block]()
    for name, rule in RULES.items():
        try:
            # Left to itself, a flow goes on 125 times as long for the sake of one slow orbit.
            usual = horizon(game, rule, None, None).get("times")
            run = play_out(
                game, rule, "random", usual and 2 * usual, None, runs=runs, save=41, seed=seed
            )
            play, average = outcomes(run), outcomes(run, average=True)
            gaps = [
                float(gap[..., -1].mean())
                for gap in (run.nash_gap, run.average_nash_gap, run.cce_gap)
            ]
        except InterplayError as error:
            stories.append(Note(f"{name} is left out: {error}", omission=True))
            continue
        gaps = [gap if abs(gap) > rounding else 0.0 for gap in gaps]
        settled = sum(each.share for each in play.outcomes if each.kind == "equilibrium")
        settling += [name] * (round(settled, 6) == 1)
        rows.append([name, f"{settled:.0%}", *(f"{gap:.2g}" for gap in gaps)])
        said = verdicts("play", play), verdicts("the time average", average)
        stories.append(Bullets([" ".join(each) for each in said], name))
    if rows:
        which = f": {', '.join(settling)}" * bool(settling)
        yield Finding(
            f"Of {counted(len(rows), 'learning rule')}, {len(settling) or 'none'} settled at an "
            f"equilibrium from every start that was tried{which}."
        )
        header = ["rule", "runs that settle at Nash", "Nash gap of play"]
        yield Table([*header, "Nash gap of average", "CCE gap"], rows, numeric=1)
        yield Note(
            "A gap is what the players could gain by deviating, in payoff units, as a mean over "
            "the runs. It is 0 at an equilibrium. A CCE is a coarse correlated equilibrium."
        )
    yield from stories


def _check_size(game: Game) -> None:
    remedy = "Use interplay simulate, one rule at a time."
    check_limit(game.payoffs.size, MOST_LEARNED_PAYOFFS, "payoffs to learn in a report", remedy)
