"""The options that say how to read match results, for every verb that takes them."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from interplay.core.errors import InputError
from interplay.io.example import example_league

File = Annotated[
    Path,
    Argument(
        metavar="FILE",
        help="A log (CSV, TSV, JSON Lines, Parquet, xlsx, PGN) or a table (CSV, xlsx, npy, npz)"
        "; or the word example.",
    ),
]
First = Annotated[str | None, Option(metavar="COLUMN", help="Column of the first agents.")]
Second = Annotated[str | None, Option(metavar="COLUMN", help="Column of the second agents.")]
Winner = Annotated[str | None, Option(metavar="COLUMN", help="Column of winning sides or names.")]
Loser = Annotated[str | None, Option(metavar="COLUMN", help="Column of losers, with --winner.")]
Score = Annotated[
    str | None, Option(metavar="COLUMN", help="Column of the first agent's score in [0, 1].")
]
Scores = Annotated[
    str | None, Option(metavar="A,B", help="Columns of the two sides' points; more points win.")
]
Counts = Annotated[
    str | None, Option(metavar="A,B[,TIES]", help="Columns of each side's wins, and of ties.")
]
Values = Annotated[
    Literal["rates", "percent", "tens", "payoffs"] | None,
    Option(help="What a table's numbers are, if they were misjudged."),
]
MatchesPerPair = Annotated[
    float | None, Option(metavar="N", help="Matches behind each cell of a table, for intervals.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="Which sheet of a workbook to read.")]


def source(file: Path) -> Path:
    """The file; the word ``example`` stands for the example league, unless a file has that name."""
    return example_league() if file == Path("example") and not file.is_file() else file


def column_list(text: str | None) -> tuple[str, ...] | None:
    """Split ``"a,b"`` into column names."""
    return None if text is None else tuple(name.strip() for name in text.split(","))


def number(text: str, option: str) -> float:
    """Parse part of an option's value."""
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{option} needs a number, not {text!r}.") from None
