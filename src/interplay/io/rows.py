"""A row of cells, whose plain numbers need never become Python strings.

Any sequence of texts is a row. A long line of a large file comes as a `Scanned` one, and the
functions here then show Python only its words: the cells that the scan did not read.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np

from interplay.core.arrays import Floats

Cells = Sequence[str]


class Row(NamedTuple):
    """Cells, and the number by which the user finds them: a line, or a row of a sheet."""

    number: int
    cells: Cells


@dataclass(slots=True, eq=False)
class Scanned(Sequence[str]):
    """Cells that are cut from their line only on demand.

    Attributes:
        line: The text that was scanned.
        ends: The position in `line` after each column.
        values: The number in each column, or NaN for a blank or a word.
        words: By column and in order, the cells that are neither blank nor among `values`.
        digits: No number among `values` has more significant digits.
        columns: Those that this row consists of.
    """

    line: str
    ends: Sequence[int]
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
    def __getitem__(self, index: slice) -> "Scanned": ...
    def __getitem__(self, index: int | slice) -> "str | Scanned":
        if not isinstance(index, slice):
            return self._text(self.columns[index])
        columns = self.columns[index]
        words = {column: word for column, word in self.words.items() if column in columns}
        return Scanned(self.line, self.ends, self.values, words, self.digits, columns)

    def _text(self, column: int) -> str:
        if column in self.words:
            return self.words[column]
        return self.line[self.ends[column - 1] + 1 : self.ends[column]].lstrip(" ")

    def _own_values(self) -> Floats:
        return self.values[self.columns.start : self.columns.stop : self.columns.step]


class Scanner:
    """Reads the ends of lines, whose beginnings the `csv` module has split."""

    def __init__(self, separator: str) -> None:
        from interplay.io.decimals import scan_line  # only a large file is worth loading Numba

        self._scan, self._separator = scan_line, ord(separator)
        self._reserve(0)

    def _reserve(self, cells: int) -> None:
        self._ends, self._others = np.empty((2, cells), np.int32)
        self._values = np.empty(cells)

    def scan(self, tail: str) -> bool:
        """Read text without quotation marks, and say whether it is mostly plain numbers."""
        self._tail = tail if tail.endswith("\n") else tail + "\n"
        if len(self._tail) > len(self._values):
            self._reserve(2 * len(self._tail))
        line = self._tail.encode("ascii", "replace")  # a byte for each character
        self._found = self._scan(line, self._separator, self._ends, self._values, self._others)
        return 4 * self._found[1] < self._found[0]

    def after(self, head: Cells) -> Scanned:
        """The row of `head`, which is not empty, and then the cells of the last scan."""
        (count, unread, digits), skip = self._found, len(head)
        ends, values = np.empty(skip + count, np.int32), np.empty(skip + count)
        ends[:skip], ends[skip:] = -1, self._ends[:count]
        values[:skip], values[skip:] = np.nan, self._values[:count]
        words = dict(enumerate(head))
        row = Scanned(self._tail, ends.data, values, words, digits, range(skip + count))
        for index in self._others[:unread].tolist():
            words[skip + index] = row[skip + index]
        return row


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
    return Scanned(cells.line, cells.ends, cells.values, words, cells.digits, cells.columns)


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
