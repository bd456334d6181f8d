"""``interplay rank``."""

import itertools
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from interplay.cli import game_source, reading
from interplay.cli.fitting import Fitting
from interplay.cli.pictures import check_picture, save_picture
from interplay.core.errors import InputError
from interplay.io.output import write_csv
from interplay.report.wording.leaderboard import leaderboard_cells, league_sentence
lazy import interplay as ip
lazy from interplay.cli.terminal import print_json, print_sentences, print_table, saved
lazy from interplay.ranking.leaderboard import Leaderboard, Method
lazy from interplay.ranking.online_elo import online_elo

EXAMPLE = "Example: interplay rank example --top 5"


@reading.with_options
def command(
    file: reading.File,
    by: Annotated[
        Literal["rating", "alpharank", "nash", "elo"],
        Option(help="What to sort by. elo adds online Elo, which depends on the order of rows."),
    ] = "rating",
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Show only the best N of each group.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    plot: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw intervals, win rates and α-rank, as PNG, SVG or PDF."),
    ] = None,
    *,
    fitting: Fitting,
    how: reading.Reading,
) -> None:
    """Rank agents from match results or a table of win rates."""
    if as_json and as_csv:
        raise InputError("Choose one of --json and --csv.")
    check_picture(plot, game_source.files(file))
    matches = how.read(file, keep_order=by == "elo")
    board = fitting.rank(matches)
    method: Method = "rating" if by == "elo" else by
    document = board.to_dict(method, top)
    if by == "elo":
        document["agents"] = _by_online_elo(board, top)
    if plot is not None:
        save_picture(ip.plot.leaderboard(board, by=method, top=top), plot)
    if as_json:
        print_json(document)
    elif as_csv:
        write_csv(document["agents"], sys.stdout)
    else:
        print_leaderboard(board, document["agents"])
        print_sentences(saved(plot))


def print_leaderboard(board: Leaderboard, rows: list[dict[str, Any]]) -> None:
    """How the source was read, the table, and the caveats."""
    print_sentences([league_sentence(board), *board.matches.notes])
    print()
    grouped = bool(board.group.any())
    cells = [
        ({"group": str(row["group"])} if grouped else {}) | leaderboard_cells(row) for row in rows
    ]
    print_table(list(cells[0]), [list(row.values()) for row in cells], left=["agent"])
    print()
    print_sentences(board.caveats, bullet="- ")


def _by_online_elo(board: Leaderboard, top: int | None) -> list[dict[str, Any]]:
    elo = dict(zip(board.names, online_elo(board.matches).rating.tolist(), strict=True))
    rows = sorted(board.rows(), key=lambda row: (row["group"], -elo[row["name"]]))
    return [
        row | {"rank": place, "elo": elo[row["name"]]}
        for _, members in itertools.groupby(rows, key=lambda row: row["group"])
        for place, row in enumerate(itertools.islice(members, top), 1)
    ]
