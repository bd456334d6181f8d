"""Each format of log, as a header, rows to walk through, and where possible a scan of columns."""

import contextlib
import functools
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from interplay.core.errors import InputError, counted, quote
from interplay.core.limits import check_limit
from interplay.io import pgn
from interplay.io.cells import as_key, as_text
from interplay.io.columns import Batches, UnplacedError
from interplay.io.files import open_text
from interplay.io.frames import frame_columns, frame_rows, is_pandas
from interplay.io.grids import PunctuationError, text_rows
from interplay.io.parquet import ParquetFile
from interplay.io.rows import Row, is_blank
lazy from interplay.io import scans  # only a large file is worth loading Numba

MAX_ARRAY_BYTES = 1 << 29  # as Python objects, it takes ten times as much
# Below this, Python has walked the rows before a scan is under way.
FEW_ROWS, ROW_BYTES = 2_000, 40


@dataclass(frozen=True)
class Log:
    """A source with a match, or the counts for a pair, in each row.

    Attributes:
        header: The names of the columns.
        rows: Yields the rows that are not empty. It forgives what can be forgiven, and knows
            where each row is.
        scan: Yields some columns, given their positions and whether the order of rows matters. It
            is many times faster, but takes only a tidy file and cannot say where a fault lies.
        place: How a message refers to a row, given its number.
        walks_first: Whether `rows` is the quicker way, and spells every cell as well.
    """

    header: Sequence[str]
    rows: Callable[[], Iterable[Row]]
    scan: Callable[[Sequence[int], bool], Batches] | None = None
    place: str = "Row {}"
    walks_first: bool = False


def is_short(path: Path) -> bool:
    """Whether a text file is likely to have few rows."""
    return path.stat().st_size < FEW_ROWS * ROW_BYTES


def sheet_log(header: Row, rows: list[Row]) -> Log:
    """The rows of a worksheet that lie under its header."""
    return Log(header.cells, lambda: (row for row in _filled(rows) if row.number > header.number))


def pgn_log(path: Path) -> Log:
    """The games of a PGN file."""
    return Log(
        pgn.COLUMNS, lambda: pgn.pgn_rows(open_text(path).read()), place="The game on line {}"
    )


def text_log(path: Path, separator: str, header: Row) -> Log:
    """The rows of a delimited file under its header."""
    width = len(header.cells)
    named = max(position for position, cell in enumerate(header.cells) if cell.strip()) + 1

    def rows() -> Iterator[Row]:
        for row in _filled(text_rows(path, separator)):
            number, cells = row
            if number <= header.number:
                continue
            if len(cells) < named or not is_blank(cells[width:]):
                raise InputError(
                    f"Row {number} has {counted(len(cells), 'cell')} where the header has {named}: "
                    f"{quote(separator.join(cells)[:80])}. Complete or remove the row, and put "
                    f"quotes around any cell that holds {quote(separator)}."
                )
            yield row

    def scan(positions: Sequence[int], keep_order: bool) -> Batches:
        return scans.scan_delimited(path, separator, header.number - 1, width, named, positions)

    # To the scan, spaces before a cell are padding.
    return Log(header.cells, rows, None if separator == " " else scan, walks_first=is_short(path))


def json_log(path: Path, *, is_array: bool, in_haste: bool = False) -> Log:
    """JSON Lines, or one array of objects. Keys that differ only in spelling are one column.

    A log that is read `in_haste` takes its columns from the first records, which saves a pass.
    Any other key, and any fault, then raises `UnplacedError`.
    """
    records: Callable[[], Iterable[tuple[int, dict[str, Any]]]]
    records, keys = functools.partial(_json_records, path, is_array), None
    if is_short(path):
        with contextlib.suppress(PunctuationError):
            records = list(records()).copy
            keys = {key for _, record in records() for key in record}
    if keys is None:
        try:
            keys = scans.json_keys(path, is_array, 1 if in_haste else None)
        except UnplacedError:
            if in_haste:
                raise
            keys = {key for _, record in records() for key in record}
    spellings = defaultdict(list)
    for key in sorted(keys):
        spellings[as_key(key) or key].append(key)
    columns = list(spellings.values())

    def rows() -> Iterator[Row]:
        if in_haste:
            raise UnplacedError
        for number, record in records():
            values = ((record[k] for k in keys if record.get(k) is not None) for keys in columns)
            if record:
                yield Row(number, [as_text(next(value, None)) for value in values])

    def scan(positions: Sequence[int], keep_order: bool) -> Batches:
        return scans.scan_json(path, is_array, columns, positions)

    place = "Record {}" if is_array else "Row {}"
    return Log([keys[-1] for keys in columns], rows, scan, place, is_short(path))


def _json_records(path: Path, is_array: bool) -> Iterator[tuple[int, dict[str, Any]]]:
    if is_array:
        remedy = "A larger array must be valid UTF-8 and have no faulty record. Use JSON Lines."
        check_limit(path.stat().st_size, MAX_ARRAY_BYTES, "bytes in a JSON array", remedy)
    text = open_text(path)
    # A hook in Python is Ctrl-C's chance to stop the parsing of one long array.
    parse = json.JSONDecoder(object_hook=lambda record: record).decode
    for number, line in enumerate([text.read()] if is_array else text, 1):
        if line.isspace():
            continue
        try:
            parsed = parse(line.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            skipped = getattr(error, "lineno", 1) - 1 if is_array else 0
            row, shown = number + skipped, line.split("\n")[skipped].strip()[:80]
            raise PunctuationError(
                f"Row {row} is not valid JSON: {quote(shown)}. "
                "A log holds one whole object on each line, or one array of them."
            ) from None
        for position, record in enumerate(parsed, 1) if is_array else [(number, parsed)]:
            if not isinstance(record, dict):
                shown = json.dumps(record)[:80]
                raise InputError(f"Row {position} is {shown}, and not an object with named fields.")
            yield position, record


def parquet_log(path: Path) -> Log:
    """A Parquet file, with its rows numbered from 1."""
    file = ParquetFile(path)
    return Log(
        file.header, lambda: _filled(file.rows()), file.scan, walks_first=file.length < FEW_ROWS
    )


def frame_log(frame: Any) -> Log:
    """A pandas or polars frame. Neither needs PyArrow."""
    if is_pandas(frame) and any(n is not None and n not in frame for n in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header = list(map(as_text, frame.columns))
    # Python spells these its own way: a narrow float, for one, with digits that nobody gave.
    # A date past its range, or a blank among Arrow's views, would stop the walk in any column.
    kinds = " ".join(map(str, frame.dtypes)).lower()
    alike = not re.search("float(16|32)|binary|date|view", kinds)

    def scan(positions: Sequence[int], keep_order: bool) -> Batches:
        return frame_columns(frame, positions)

    place = "Row {} (counting from 0)"
    return Log(
        header, lambda: _filled(frame_rows(frame)), scan, place, alike and len(frame) < FEW_ROWS
    )


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return itertools.filterfalse(lambda row: is_blank(row.cells), rows)
