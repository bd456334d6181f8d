"""A row of cells, whose plain numbers need never become Python strings.

Any sequence of texts is a row. A long line of a large file, or a frame's floats, come as a
`Scanned` one. The functions here then show Python only its words: the cells of no known number.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np

from interplay.core.arrays import Floats
from interplay.io.cells import as_text
lazy from interplay.io.decimals import scan_line  # only a large file is worth loading Numba

Cells = Sequence[str]

SCANNED_CELLS = 1 << 15
_RESERVED_CELLS = 1 << 20


class Row(NamedTuple):
    """Cells, and the number by which the user finds them: a line, or a row of a sheet."""

    number: int
    cells: Cells


@dataclass(slots=True, eq=False)
class Scanned(Sequence[str]):
    """Cells whose numbers are known, and become text only on demand.

    Attributes:
        spell: Gives the text of a column that is not among `words`.
        values: The number in each column, or NaN for a blank or a word.
        words: By column and in order, the cells that are neither blank nor among `values`.
        digits: No number among `values` has more significant digits.
        columns: Those that this row consists of. Many rows share `values`.
    """

    spell: Callable[[int], str]
    values: Floats
    words: dict[int, str]
    digits: int
    columns: range

    def __len__(self) -> int:
        return len(self.columns)

    def __iter__(self) -> Iterator[str]:
        return map(self._text, self.columns)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Scanned: ...
    def __getitem__(self, index: int | slice) -> str | Scanned:
        if not isinstance(index, slice):
            return self._text(self.columns[index])
        columns = self.columns[index]
        words = {column: word for column, word in self.words.items() if column in columns}
        return Scanned(self.spell, self.values, words, self.digits, columns)

    def _text(self, column: int) -> str:
        return self.words[column] if column in self.words else self.spell(column)

    def _own_values(self) -> Floats:
        return self.values[self.columns.start : self.columns.stop : self.columns.step]


class Scanner:
    """Reads the ends of lines, whose beginnings the `csv` module has split."""

    def __init__(self, separator: str) -> None:
        self._scan, self._separator = scan_line, ord(separator)
        self._reserve(0)

    def _reserve(self, cells: int) -> None:
        """Begin new arrays. Earlier rows keep their views of the old ones."""
        self._ends, self._others = np.empty((2, cells), np.int32)
        self._values, self._used = np.empty(cells), 0

    def scan(self, tail: str, room: int = 2) -> bool:
        """Read text without quotation marks, and say whether it is mostly plain numbers.

        Before its cells, `room` is left for others.
        """
        self._tail = tail if tail.endswith("\n") else tail + "\n"
        if self._used + (most := room + len(self._tail)) > len(self._values):
            self._reserve(max(most, _RESERVED_CELLS))
        line = self._tail.encode("ascii", "replace")  # a byte for each character
        self._start = self._used + room
        self._stop, self._unread, self._digits = self._scan(
            line, self._separator, self._start, self._ends, self._values, self._others
        )
        return 4 * self._unread < self._stop - self._start

    def after(self, head: Cells) -> Scanned:
        """The row of `head`, which is not empty, and then the cells of the last scan."""
        if len(head) > self._start - self._used:
            self.scan(self._tail, len(head))
        first, self._used = self._start - len(head), self._stop
        self._ends[self._start - 1], self._values[first : self._start] = -1, np.nan
        words, columns = dict(enumerate(head, first)), range(first, self._stop)
        line, ends = self._tail, self._ends.data

        def spell(column: int) -> str:
            return line[ends[column - 1] + 1 : ends[column]].lstrip(" ")

        words |= {column: spell(column) for column in self._others[: self._unread].tolist()}
        return Scanned(spell, self._values, words, self._digits, columns)


def with_floats(head: Cells, floats: Floats) -> Scanned:
    """The row of `head`, and then of numbers that are spelt only on demand. NaN is a blank."""
    values, words = np.concatenate([np.full(len(head), np.nan), floats]), dict(enumerate(head))
    for column in np.flatnonzero(np.isinf(values)).tolist():
        words[column], values[column] = as_text(values.item(column)), np.nan
    columns = range(len(values))
    return Scanned(lambda column: as_text(values.item(column)), values, words, 17, columns)


def scanned(cells: Cells) -> Cells:
    """The same cells, with their plain numbers read if they are many enough to repay a scan."""
    if len(cells) < SCANNED_CELLS or isinstance(cells, Scanned):
        return cells
    scanner, tail = Scanner(","), ",".join(cells[1:]) + "\n"
    if " " in tail or tail.count("\n") > 1 or not scanner.scan(tail):
        return cells
    row = scanner.after(cells[:1])
    return row if len(row) == len(cells) else cells


def is_blank(cells: Iterable[str]) -> bool:
    """Whether a row shows nothing."""
    return not any(map(str.strip, cells))


def words_of(cells: Cells) -> Cells:
    """The cells, less any that are known to be blank or plain numbers."""
    return list(cells.words.values()) if isinstance(cells, Scanned) else cells


def most_digits(cells: Cells) -> int:
    """No cell has more significant digits than this."""
    known = cells.digits if isinstance(cells, Scanned) else 0
    return max(known, max(map(len, words_of(cells)), default=0))


def tidied(cells: Cells, tidy: Callable[[str], str]) -> Cells:
    """The cells after `tidy`, which must leave blanks and plain numbers as they are."""
    if not isinstance(cells, Scanned):
        return list(map(tidy, cells))
    words = {column: tidy(word) for column, word in cells.words.items()}
    return Scanned(cells.spell, cells.values, words, cells.digits, cells.columns)


def marked(cells: Cells, test: Callable[[str], bool]) -> bytearray:
    """Which cells pass a test, which every plain number must pass and a blank fail."""
    if not isinstance(cells, Scanned):
        return bytearray(map(test, cells))
    values = cells._own_values()
    marks = bytearray((values == values).data)
    for column, word in cells.words.items():
        marks[cells.columns.index(column)] = test(word)
    return marks


def fill_numbers(target: Floats, cells: Cells, parse: Callable[[Cells], Any]) -> None:
    """Write the cells' numbers to `target`, with NaN for a known blank. `parse` reads the words."""
    if not isinstance(cells, Scanned):
        target[:] = parse(cells)
        return
    target[:] = cells._own_values()
    if cells.words:
        target[list(map(cells.columns.index, cells.words))] = parse(words_of(cells))
