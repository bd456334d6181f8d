"""Delimited text and workbooks as numbered rows of text cells."""

import contextlib
import csv
import functools
import io
import itertools
import math
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

lazy import python_calamine as calamine

from interplay.core.errors import InputError, LimitError, counted, name_some, quote
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.io.cells import as_text
from interplay.io.files import MAX_HELD_BYTES, check_expansion, open_text
from interplay.io.rows import Row, Scanner, is_blank

WORKBOOKS = frozenset(["xlsx", "xlsm", "xlsb", "xls", "ods"])
MAX_SHEET_CELLS = 100_000_000  # calamine refuses more, before it allocates
TOP_ROWS = 50
"""How far down a header is looked for."""
# Rarest first: a file with semicolons on every line may well have decimal commas on each too.
SEPARATORS = "\t;|,"
# A scan pays for the long lines of a large file. No table has a line past the last length.
SCANNED_BYTES, SCANNED_LENGTHS = 1 << 18, range(200, 1 << 24)


class PunctuationError(InputError):
    """Text breaks the rules of CSV or JSON. The scan of a log forgives some such slips."""


def note_strays(cells: Iterable[str]) -> list[str]:
    """A sentence on the filled ones among the cells that lie outside a table, if there are any."""
    strays = list(filter(None, cells))
    note = f"Ignored {counted(len(strays), 'cell')} outside the table: {name_some(strays, 3)}."
    return [note] if strays else []


def text_tops(start: str) -> dict[str, list[Row]]:
    """The first rows of a text, as each separator would split them."""
    lines = list(io.StringIO(start))
    tops: dict[str, list[Row]] = {}
    unsplit: list[Row] = []  # what all those make of it that it lacks
    for mark in SEPARATORS + " ":
        rows = itertools.islice(split_text(lines, mark, strict=False), TOP_ROWS)
        tops[mark] = list(rows) if mark in start else (unsplit := unsplit or list(rows))
    return tops


def text_top(start: str) -> tuple[str, list[Row]]:
    """A delimited text's separator, which is the one that splits most rows, and its first rows."""
    tops = text_tops(start)

    def share_split(separator: str) -> float:
        if separator not in start:
            return 0
        split = [len(cells) > 1 for _, cells in tops[separator] if not is_blank(cells)]
        return sum(split) / max(len(split), 1)

    best = max(SEPARATORS, key=share_split)
    if not share_split(best) and share_split(" "):
        best = " "
    return best, tops[best]


def text_rows(path: Path, separator: str, *, numeric: bool = False) -> Iterator[Row]:
    """Every row of a delimited file, numbered by the line on which it starts.

    With `numeric`, most cells are expected to be numbers.
    """
    scanner = Scanner(separator) if numeric and path.stat().st_size > SCANNED_BYTES else None
    return split_text(open_text(path), separator, scanner=scanner)


def split_text(
    lines: Iterable[str], separator: str, *, strict: bool = True, scanner: Scanner | None = None
) -> Iterator[Row]:
    """The rows in some lines. If `strict`, a misplaced quotation mark is a `PunctuationError`."""
    number, tail, extra_lines = 1, "", 0

    def heads(scanner: Scanner) -> Iterator[str]:
        """The lines, less the numbers that follow the first cell and the last quotation mark."""
        nonlocal tail, extra_lines
        for line in lines:
            shown = max(line.rfind('"') + 1, len(line) - len(line.lstrip(" ")))
            cut = line.find(separator, shown) + 1
            if cut and len(line) - cut in SCANNED_LENGTHS and scanner.scan(rest := line[cut:]):
                line, tail = line[:cut], rest
            yield line
            if tail:  # the row goes on, so the cut fell between quotation marks
                line, tail, extra_lines = tail, "", extra_lines + 1
                yield line

    csv.field_size_limit(2**31 - 1)  # a log may hold whole conversations
    source = heads(scanner) if scanner else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield Row(number, scanner.after(cells[:-1]) if scanner and tail else cells)
            number, tail = reader.line_num + 1 - extra_lines, ""
    except csv.Error:
        raise PunctuationError(
            f"Row {number} has a quotation mark that is not closed at the end of its cell. "
            "Close it, and double any that belong to the text."
        ) from None


def sheets(path: Path, sheet: str | int | None) -> Iterator[tuple[str, list[Row], list[str]]]:
    """Each visible sheet, or the one named or numbered from 1: name, rows, the others' names."""

    def text(value: object) -> str:
        return value.value if isinstance(value, calamine.CellError) else as_text(value)

    def texts(row: Sequence[object]) -> list[str]:
        return [cell if isinstance(cell, str) else text(cell) for cell in row]

    remedy = "Delete any stray cell far from the rest, or save the sheet as CSV."
    work = 100 * _unpacked_size(path)
    try:
        # Loaded from memory and never closed, since Ctrl-C may leave a thread at work on it.
        data = io.BytesIO(path.read_bytes())
        book = interruptible(lambda: calamine.load_workbook(data), work)
        chosen = [
            about.name
            for about in book.sheets_metadata
            if about.visible == calamine.SheetVisibleEnum.Visible
            and about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        for name in chosen if sheet is None else [_named_sheet(book.sheet_names, sheet)]:
            load = functools.partial(book.get_sheet_by_name, name, load_merged_cells=False)
            cells = interruptible(load, math.inf)  # one far cell makes a small file a large sheet
            bottom, right = cells.end or (0, 0)
            check_limit((bottom + 1) * (right + 1), MAX_SHEET_CELLS, "cells in a sheet", remedy)
            values: Iterator[list[Any]] = cells.iter_rows(preserve_errors=True)
            margin = [""] * (cells.start or (0, 0))[1]
            rows = [
                Row(number, [] if row.count("") == len(row) else margin + texts(row))
                for number, row in enumerate(values, 1)
            ]
            yield name, rows, [other for other in chosen if other != name]
    except calamine.CalamineError as error:
        if "limit exceeded" in str(error):
            raise LimitError(
                f"A sheet is past the limit of {MAX_SHEET_CELLS:,} cells. {remedy}"
            ) from None
        raise InputError(f"The workbook cannot be read ({error}). Save it again.") from None


def _unpacked_size(path: Path) -> int:
    """The bytes in a workbook, if they are within the limits. All kinds but xls are zip files."""
    packed = size = path.stat().st_size
    damaged = (zipfile.BadZipFile, ValueError, NotImplementedError, OSError)
    with contextlib.suppress(*damaged), zipfile.ZipFile(path) as archive:
        size = max(packed, sum(member.file_size for member in archive.infolist()))
    check_expansion(packed, size)
    check_limit(size, MAX_HELD_BYTES, "bytes in a workbook", "Save the sheet as CSV.")
    return size


def _named_sheet(names: list[str], sheet: str | int) -> str:
    by_label = {str(number): name for number, name in enumerate(names, 1)}
    by_label |= {name.casefold(): name for name in names}
    if (name := by_label.get(str(sheet).casefold())) is None:
        raise InputError(
            f"There is no sheet {quote(sheet)}. The workbook has {name_some(names, 20)}."
        )
    return name
