"""What a page is made of. Every string here is plain text, which only the template escapes."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from interplay.core.errors import InterplayError
from interplay.core.results import Result, summary_of
from interplay.equilibria.equilibrium import readable

MOST_ROWS = 200


@dataclass(frozen=True)
class Finding:
    """A sentence that goes to the top of the page, whichever section found it."""

    text: str


@dataclass(frozen=True)
class Note:
    """Small print: how to read something, or with `omission` what was left out and why."""

    text: str
    omission: bool = False


@dataclass(frozen=True)
class Bullets:
    """A list of sentences. With a `title`, it is folded away under that."""

    items: Sequence[str]
    title: str = ""


@dataclass(frozen=True)
class Table:
    """Rows that their first cell names. Columns from `numeric` on are aligned as numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: int | None = None


@dataclass(frozen=True)
class Picture:
    """An image as a data address, and its size in CSS pixels."""

    address: str
    width: int
    height: int
    title: str
    caption: str


class Standing(NamedTuple):
    """A row of the leaderboard.

    Attributes:
        cells: The text under each heading.
        keys: What each sorts by, smallest first; None sorts by the text.
        bar: Where the interval starts, the rating lies and the interval ends, in percent.
    """

    cells: Sequence[str]
    keys: Sequence[float | None]
    bar: tuple[float, float, float]


@dataclass(frozen=True)
class Board:
    """The sortable leaderboard, by group, and all its numbers as the data address of a CSV file."""

    header: Sequence[str]
    groups: Sequence[Sequence[Standing]]
    csv: str


type Block = str | Finding | Note | Bullets | Table | Picture | Board
# A heading, and a generator that does the work as it is read.
type Part = tuple[str, Iterable[Block]]


def gather(blocks: Iterable[Block]) -> list[Block]:
    """Work out a part. If it meets a limit or a solver gives up, it ends by saying so."""
    found: list[Block] = []
    try:
        for block in blocks:
            found.append(block)
    except InterplayError as error:
        found.append(Note(f"Left out: {error}", omission=True))
    return found


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[Block]:
    """The first rows, and a note if there are more."""
    shown = list(itertools.islice(rows, MOST_ROWS + 1))
    blocks: list[Block] = [Table(header, shown[:MOST_ROWS])]
    if len(shown) > MOST_ROWS:
        blocks.append(Note(f"Only the first {MOST_ROWS} rows are shown.", omission=True))
    return blocks


def summary(result: Result) -> list[Block]:
    """A result's own title, table and notes."""
    title, header, rows, notes = summary_of(result)
    cells = ([readable(c) if isinstance(c, float) else str(c) for c in row] for row in rows)
    return [f"{title}.", *(table(header, cells) if header else []), *notes]
