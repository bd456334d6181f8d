"""The lines of a sheet, and a rectangle on them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from interplay.core.errors import InputError
from interplay.io.cells import MISSING, as_keyword, as_name
from interplay.io.games.numbers import NUMBER, all_match, quoted
from interplay.io.games.payoff_cells import USUAL_PAIR, as_label, is_value
from interplay.io.rows import Cells, Row, marked, tidied, words_of

ONE_POPULATION = "one population"
WIDE = 8  # cells, from which it pays to judge a row as a whole
_ORDINARY = re.compile(r"(?!s(e(p(=.*)?)?)?$)[-+.]?\w", re.DOTALL)
_BOTH_PLAYERS = re.compile(r"(.+?)(?: ?\\ ?| / | vs\.? )(.+)", re.DOTALL)


class Line:
    """A row that is not blank.

    Attributes:
        raw: Its cells as they were typed.
        values: Which cells hold a payoff, or a pair of them.
        shown: Which cells have text that the table has not claimed yet.
    """

    def __init__(self, number: int, raw: Cells, after_gap: bool) -> None:
        self.number, self.raw, self.after_gap = number, raw, after_gap
        self._cells: Cells
        if len(words_of(raw)) == len(raw) > WIDE and any(
            all_match(own, raw[1:]) for own in (NUMBER, USUAL_PAIR)
        ):
            self._cells = [as_name(raw[0]), *raw[1:]]
            self.values = bytearray([is_value(self._cells[0])]) + b"\1" * (len(raw) - 1)
        else:
            self._cells = tidied(raw, _trimmed)
            self.values = marked(self._cells, is_value)
        self.shown = marked(self._cells, bool)

    def __getitem__(self, column: int) -> str:
        return self._cells[column] if 0 <= column < len(self.shown) and self.shown[column] else ""

    @property
    def cells(self) -> list[str]:
        """Every cell, with blanks for those that are claimed."""
        return [cell if shown else "" for cell, shown in zip(self._cells, self.shown, strict=True)]

    @property
    def words(self) -> Cells:
        """At least the cells that are not plain numbers, claimed or not."""
        return words_of(self._cells)

    def within(self, columns: range) -> Cells:
        """The cells in some adjacent columns."""
        if self.count(columns) == len(columns):
            return self._cells[columns.start : columns.stop]
        return [self[column] for column in columns]

    def count(self, columns: range) -> int:
        """How many of some adjacent columns show something."""
        return self.shown.count(True, columns.start, columns.stop)

    def filled(self, columns: Iterable[int]) -> list[int]:
        """Those of `columns` that show something."""
        shown = self.shown
        return [column for column in columns if 0 <= column < len(shown) and shown[column]]

    def claim(self, column: int) -> str:
        """Take a cell as a name."""
        if not self[column]:
            return ""
        self.shown[column] = self.values[column] = False
        return as_label(self.raw[column])

    def hide(self, start: int = 0, stop: int | None = None) -> None:
        """Blank a slice of the cells."""
        self.shown[start:stop] = bytes(len(self.shown[start:stop]))


def _trimmed(cell: str) -> str:
    return cell.strip() if cell.isascii() else as_name(cell)


@dataclass
class Block:
    """A rectangle of cells, and what the sheet says about it.

    Attributes:
        body: The lines that it lies on.
        columns: The columns that it lies in.
        above: The lines of text over it, the nearest last.
        split: Whether each pair is spread over two columns.
    """

    body: list[Line]
    columns: range
    above: list[Line]
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None
    split: bool = False
    corner: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return len(self.body), len(self.columns)

    @property
    def place(self) -> str:
        """Where it begins, for a message."""
        return f"row {self.body[0].number}, column {self.columns.start + 1}"

    def texts(self) -> list[Cells]:
        """The cells, row by row."""
        return [line.within(self.columns) for line in self.body]

    def both_players(self) -> list[str] | None:
        r"""The names in a corner such as ``Ann \ Bob``."""
        names = _BOTH_PLAYERS.fullmatch(self.corner)
        return list(names.groups()) if names else None


def take_lines(rows: Iterable[Row]) -> list[Line]:
    """The rows that show something. Rules and code fences are skipped, and Excel's ``sep=``."""
    lines, gap = [], False
    for number, cells in rows:
        # A row's start tells most: only one that begins as a rule or a gap would is read on.
        start = next(filter(None, map(str.strip, cells)), "")
        text = start if _ORDINARY.match(start) else "".join(cells).strip()
        rule = re.fullmatch(r"[-=:+\s]*", text) and "---" in text
        if not (as_name(text[:1]) or as_name(text)) or text.startswith(("sep=", "```")):
            gap = True
        elif not rule:
            lines.append(Line(number, cells, gap))
            gap = False
    return lines


def could_be_payoff(cell: str) -> bool:
    """Whether a cell is a payoff gone wrong: ``?``, ``inf``, ``#DIV/0!``, ``3,l`` or a date."""
    letters, digits = sum(map(str.isalpha, cell)), sum(map(str.isdigit, cell))
    return is_no_number(cell) or cell.startswith("=") or 0 < digits >= letters


def is_no_number(cell: str) -> bool:
    """Whether a cell is what people and programs write for a number that they lack."""
    word = as_keyword(cell)
    failed = re.fullmatch(r"[+-]?(inf|infinity|∞)|#.*[!?]", word)
    return bool(failed) or word in MISSING - {"", "none"}


def not_a_payoff(line: Line, column: int) -> InputError:
    """The error for a cell at the table's edge that is neither a payoff nor a name."""
    return InputError(
        f"Row {line.number}, column {column + 1} has {quoted(line.raw[column].strip())}, which is "
        "not a payoff. Correct it, or move it away from the table."
    )
