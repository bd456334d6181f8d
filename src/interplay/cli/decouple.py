"""``interplay decouple``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from interplay.cli import game_source, typed
from interplay.cli.pictures import check_picture, save_picture
from interplay.cli.reading import Encoding
from interplay.core.errors import InputError, counted, name_some
lazy from interplay.analysis.decoupling.verdicts import Decoupling, decoupling, node_names
lazy from interplay.cli.terminal import print_json, print_sentences, print_table, saved
lazy from interplay.games.quadratic import QuadraticGame
lazy from interplay.plot.decoupling import game_graph
lazy from interplay.report.wording.quadratic import VERDICT_HEADER, verdict_rows

EXAMPLE = "Example: interplay decouple tug-of-war --step-size 0.01,0.01,0.005,0.01"
# Past this many pairs the table has a row for each source, and the JSON gives no gains.
LISTED_PAIRS, EXPLAINED_PAIRS = 60, 2_500


def command(
    source: Annotated[
        str, Argument(metavar="GAME", help="A quadratic game: a JSON file, or tug-of-war.")
    ],
    step_size: Annotated[
        str, Option(metavar="SIZES", help="One step, or one for each player.")
    ] = "0.01",
    alternating: Annotated[
        bool, Option("--alternating", help="Players move in turn, not all at once.")
    ] = False,
    coordinates: Annotated[
        bool, Option("--coordinates", help="Judge pairs of coordinates, not of players.")
    ] = False,
    origins: Annotated[
        list[str] | None,
        Option(
            "--from",
            metavar="PLAYER",
            help="Follow only this one's disturbance: a name, or a number from 1. May be repeated.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the graph and verdicts, as PNG, SVG or PDF.")
    ] = None,
    encoding: Encoding = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say whose actions a disturbance of another's gradient can never move, and why."""
    check_picture(plot, game_source.files(source))
    loaded = game_source.load(source, encoding=encoding)
    if not isinstance(game := loaded.game, QuadraticGame):
        raise InputError(
            "Decoupling is for quadratic games, whose players choose vectors. Give a JSON file "
            "of one, or tug-of-war."
        )
    steps = typed.numbers(step_size, "--step-size", exact=True)
    names = node_names(game, coordinates)
    result = decoupling(
        game,
        steps[0] if len(steps) == 1 else steps,
        alternating=alternating,
        coordinates=coordinates,
        sources=[typed.player(text, names, "--from") for text in origins] if origins else None,
        progress=True,
    )
    if plot is not None:
        save_picture(game_graph(result), plot)
    pairs = (len(names) - 1) * len(result.sources)
    if as_json:
        verdicts = (
            [each.to_dict() for each in result.verdicts()] if pairs <= EXPLAINED_PAIRS else None
        )
        return print_json({"title": game.title, **result.to_dict(), "verdicts": verdicts})
    order = "in turn" if alternating else "all at once"
    sizes = f"step{'s' * (len(steps) > 1)} {', '.join(typed.items(step_size))}"
    print_sentences([*game_source.describe(loaded), f"Players move {order}, with {sizes}."])
    print()
    if pairs:
        (_print_pairs if pairs <= LISTED_PAIRS else _print_sources)(result)
        print()
    total = f"Decoupled: {result.decoupled.sum():,} of {counted(pairs, 'ordered pair')}."
    return print_sentences([total, *result.notes, *saved(plot)])


def _print_pairs(result: Decoupling) -> None:
    print_table(VERDICT_HEADER, verdict_rows(result), left=VERDICT_HEADER)


def _print_sources(result: Decoupling) -> None:
    rows = []
    for column, source in enumerate(result.sources):
        shielded, linked = result.decoupled[:, column], result.has_path[:, column]
        cancelling = (shielded & linked).nonzero()[0]
        counts = (~shielded).sum() - 1, (~linked).sum(), len(cancelling)
        which = name_some((result.names[j] for j in cancelling), most=3)
        rows.append([result.names[source], *(f"{count:,}" for count in counts), which])
    header = ["a disturbance of", "moves", "has no path to", "cancels out at", "namely"]
    print_table(header, rows, left=[header[0], header[-1]])
