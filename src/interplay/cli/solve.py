"""``interplay solve``."""

from pathlib import Path
from typing import Annotated, cast

from typer import Option

from interplay.cli import game_source
from interplay.cli.reading import Encoding
from interplay.core.errors import InputError, quote
from interplay.io.output import check_output
lazy import interplay as ip
lazy from interplay.cli import quadratic
lazy from interplay.cli.equilibria import print_result, print_survey, survey_document
lazy from interplay.cli.terminal import print_json, print_sentences, print_table, saved
lazy from interplay.core.arrays import Floats
lazy from interplay.core.results import Result
lazy from interplay.equilibria.survey import survey
lazy from interplay.games.network import NetworkGame
lazy from interplay.games.normal_form import Game
lazy from interplay.io.games.reading import read_game
lazy from interplay.io.games.writing import check_format
lazy from interplay.report.wording.games import payoff_table

EXAMPLE = "Example: interplay solve hawk-dove"
OBJECTIVES = ("welfare", "worst", "entropy")
MOST_SHOWN_ACTIONS = 6


def command(
    source: game_source.Source,
    second: game_source.Second = None,
    zero_sum: game_source.ZeroSum = False,
    symmetric: game_source.Symmetric = False,
    sheet: game_source.Sheet = None,
    encoding: Encoding = None,
    one: Annotated[bool, Option("--one", help="Find one Nash equilibrium, quickly.")] = False,
    correlated: Annotated[
        bool, Option("--correlated", help="Find the best correlated equilibrium.")
    ] = False,
    coarse: Annotated[
        bool, Option("--coarse", help="Find the best coarse correlated equilibrium.")
    ] = False,
    objective: Annotated[
        str | None,
        Option(
            metavar="WHAT",
            help="What is best for those two: welfare (the default), worst, entropy, or a matrix "
            "of scores to maximise.",
        ),
    ] = None,
    logit: Annotated[
        float | None,
        Option(metavar="TEMPERATURE", help="Find the logit equilibrium; in payoff units."),
    ] = None,
    dominance: Annotated[
        bool, Option("--dominance", help="Remove strictly dominated actions, round by round.")
    ] = False,
    weak: Annotated[bool, Option("--weak", help="Remove weakly dominated actions too.")] = False,
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "--write",
            "-o",
            metavar="FILE",
            help="Also save the game, as .nfg, .npz, .csv or .json.",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Find the Nash equilibria of a game, and say which are strict or an ESS."""
    correlated, dominance = correlated or coarse, dominance or weak
    if one + correlated + (logit is not None) + dominance > 1:
        raise InputError("Choose one of --one, --correlated or --coarse, --logit and --dominance.")
    if objective is not None and not correlated:
        raise InputError("--objective needs --correlated or --coarse.")
    if out is not None:
        check_format(out)
        check_output(out, game_source.files(source, second, objective))
    loaded = game_source.load(source, second, zero_sum, symmetric, sheet, encoding)
    game = loaded.game
    if isinstance(game, ip.NetworkGame) and (correlated or dominance or logit is not None):
        game = game.to_normal_form()
    if isinstance(game, ip.Game):
        wanted = _objective(objective or "welfare", game)
    elif correlated or dominance or logit is not None:
        raise InputError("A quadratic game has only Nash equilibria to find. Leave the option out.")
    if out is not None:
        ip.write_game(loaded.game, out)
        loaded.notes.extend(saved(out))
    if not as_json:  # before the search, so that a misread game need not be waited for
        print_sentences(game_source.describe(loaded))
        if isinstance(game, ip.Game):
            _print_payoffs(game, loaded.notes)
        print(flush=True)
    if isinstance(game, ip.QuadraticGame):
        return quadratic.solve(game, loaded.notes, as_json)

    if isinstance(game, ip.NetworkGame):
        return _solve_network(game, loaded.notes, as_json)
    about = {
        "title": game.title,
        "players": game.players,
        "actions": game.actions,
        "one_population": game.one_population,
        "notes": loaded.notes,
    }
    result: Result
    if correlated:
        key, result = "correlated", ip.correlated_equilibrium(game, coarse, wanted, progress=True)
    elif logit is not None:
        key, result = "logit", ip.logit_equilibrium(game, logit, progress=True)
    elif dominance:
        key, result = "dominance", ip.iterated_dominance(game, weak=weak, progress=True)
    else:
        found = survey(game, one=one, progress=True)
        return print_json(about | survey_document(found)) if as_json else print_survey(found)
    if as_json:
        return print_json(about | {key: result.to_dict()})
    if logit is not None:
        print_sentences(
            [f"Logit play at temperature {logit:g}; the gap is its distance from Nash."]
        )
    return print_result(result)


def _print_payoffs(game: Game, notes: list[str]) -> None:
    """A small table as it was read, which shows what the names of the actions stand for."""
    if game.n_players == 2 and max(game.shape) <= MOST_SHOWN_ACTIONS:
        key, header, rows = payoff_table(game, MOST_SHOWN_ACTIONS)
        explained = game.one_population and any("earns against" in note for note in notes)
        print_sentences([""] if explained else ["", key, ""])
        print_table(header, rows, left=[""])


def _solve_network(game: NetworkGame, notes: list[str], as_json: bool) -> None:
    found = ip.nash_equilibrium(game, progress=True)
    summary = "This is one Nash equilibrium; there may be others."
    if as_json:
        fields = found.to_dict()
        about = {key: fields.pop(key) for key in ("players", "actions")}
        about |= {"title": game.title, "one_population": False, "notes": notes}
        return print_json(about | {"complete": False, "summary": summary, "equilibria": [fields]})
    print_result(found)
    return print_sentences(["", summary])


def _objective(text: str, game: Game) -> str | Floats:
    """A named objective, or a matrix of scores whose labels, if it has the game's, are followed."""
    if text.lower() in OBJECTIVES:
        return text.lower()
    if text.isalpha() and not game_source.files(text):
        raise InputError(f"--objective is {', '.join(OBJECTIVES)} or a matrix, not {quote(text)}.")
    scores = cast("Game", read_game(text, zero_sum=True))  # the option refuses any other kind
    matrix: Floats = scores.payoffs[0]
    for axis, (given, wanted) in enumerate(zip(scores.actions, game.actions, strict=False)):
        if set(given) == set(wanted):
            matrix = matrix.take([given.index(name) for name in wanted], axis)
    return matrix
