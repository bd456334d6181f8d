"""The options that say how to read match results, for every verb that takes them."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from interplay.core.errors import InputError, quote
from interplay.io.example import example_league
lazy from interplay.io.matches import read_matches
lazy from interplay.ranking.matches import Matches

File = Annotated[
    Path,
    Argument(
        metavar="FILE",
        help="A log (CSV, TSV, JSON Lines, Parquet, xlsx, PGN) or a table (CSV, xlsx, npy, npz)"
        "; or the word example.",
    ),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The code page of text that is not Unicode: cp1250.")
]


def is_example(file: Path) -> bool:
    """Whether `file` stands for the example league."""
    return file == Path("example") and not file.is_file()


def _column(what: str) -> Any:
    return Option(metavar="COLUMN", help=f"Column of {what}.")


@dataclass(frozen=True)
class Reading:
    """The options of `read_matches`, as typed. `with_options` adds them to a verb."""

    first: Annotated[str | None, _column("the first agents")] = None
    second: Annotated[str | None, _column("the second agents")] = None
    winner: Annotated[str | None, _column("winning sides or names")] = None
    loser: Annotated[str | None, _column("losers, with --winner")] = None
    score: Annotated[str | None, _column("the first agent's score in [0, 1]")] = None
    scores: Annotated[
        str | None, Option(metavar="A,B", help="Columns of the two sides' points; more points win.")
    ] = None
    counts: Annotated[
        str | None, Option(metavar="A,B[,TIES]", help="Columns of each side's wins, and of ties.")
    ] = None
    values: Annotated[
        Literal["rates", "percent", "tens", "payoffs"] | None,
        Option(help="What a table's numbers are, if they were misjudged."),
    ] = None
    matches_per_pair: Annotated[
        float | None,
        Option(metavar="N", help="Matches behind each cell of a table, for intervals."),
    ] = None
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="Which sheet of a workbook to read.")
    ] = None
    encoding: Encoding = None

    def read(self, file: Path, *, keep_order: bool = False) -> Matches:
        """Read `file`. The word ``example`` is the example league, unless a file has that name."""
        source = example_league() if is_example(file) else file
        lists = {"scores": column_list(self.scores), "counts": column_list(self.counts)}
        options: dict[str, Any] = vars(self) | lists
        return read_matches(source, **options, keep_order=keep_order)


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each parameter that is a dataclass, such as `Reading`."""
    signature = inspect.signature(command)
    own = signature.parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    parameters = [each for each in own if each.name not in groups]
    for group in groups.values():
        options = inspect.signature(group).parameters.values()
        parameters += [each.replace(kind=each.KEYWORD_ONLY) for each in options]

    @functools.wraps(command)
    def verb(**arguments: Any) -> None:
        gathered = {
            name: group(**{each.name: arguments.pop(each.name) for each in fields(group)})
            for name, group in groups.items()
        }
        command(**arguments, **gathered)

    verb.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    verb.__annotations__ = {each.name: each.annotation for each in parameters}
    return verb


def column_list(text: str | None) -> tuple[str, ...] | None:
    """Split ``"a,b"`` into column names."""
    return None if text is None else tuple(name.strip() for name in text.split(","))


def number(text: str, option: str) -> float:
    """Parse part of an option's value."""
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{option} needs a number, not {quote(text)}.") from None
