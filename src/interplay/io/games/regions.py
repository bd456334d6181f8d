"""The lines of a sheet, and a rectangle on them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from interplay.core.errors import InputError
from interplay.io.cells import MISSING, as_keyword, as_name
from interplay.io.games.numbers import NUMBER, all_match, quoted
from interplay.io.games.payoff_cells import USUAL_PAIR, as_label, is_value
from interplay.io.grids import Row

ONE_POPULATION = "one population"
WIDE = 8  # cells, from which it pays to judge a row as a whole
_BOTH_PLAYERS = re.compile(r"(.+?)(?: ?\\ ?| / | vs\.? )(.+)", re.DOTALL)


@dataclass(eq=False)
class Line:
    """A row that is not blank, with the cells that the table has not claimed yet."""

    number: int
    raw: list[str]
    after_gap: bool
    cells: list[str] = field(init=False)
    values: list[bool] = field(init=False)

    def __post_init__(self) -> None:
        if len(self.raw) > WIDE and any(
            all_match(own, self.raw[1:]) for own in (NUMBER, USUAL_PAIR)
        ):
            self.cells = [as_name(self.raw[0]), *self.raw[1:]]
            self.values = [is_value(self.cells[0])] + [True] * (len(self.raw) - 1)
        else:
            self.cells = [cell.strip() if cell.isascii() else as_name(cell) for cell in self.raw]
            self.values = list(map(is_value, self.cells))

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if 0 <= column < len(self.cells) else ""

    def filled(self, columns: Iterable[int]) -> list[int]:
        """Those of `columns` that show something."""
        cells = self.cells
        return [column for column in columns if 0 <= column < len(cells) and cells[column]]

    def claim(self, column: int) -> str:
        """Take a cell as a name."""
        if not self[column]:
            return ""
        self.cells[column], self.values[column] = "", False
        return as_label(self.raw[column])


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

    def texts(self) -> list[list[str]]:
        """The cells, row by row."""
        start, stop = self.columns.start, self.columns.stop
        rows = (line.cells[start:stop] for line in self.body)
        return [row + [""] * (stop - start - len(row)) for row in rows]

    def both_players(self) -> list[str] | None:
        r"""The names in a corner such as ``Ann \ Bob``."""
        names = _BOTH_PLAYERS.fullmatch(self.corner)
        return list(names.groups()) if names else None


def take_lines(rows: Iterable[Row]) -> list[Line]:
    """The rows that show something. Rules and code fences are skipped, and Excel's ``sep=``."""
    lines, gap = [], False
    for number, cells in rows:
        text = "".join(cells).strip()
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
