"""Each format of log, as a header, rows to walk through, and where possible a scan in SQL."""

import contextlib
import functools
import glob
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

lazy from pandas.api.types import infer_dtype  # type: ignore[import-untyped]

from interplay.core.errors import InputError, counted, quote
from interplay.core.limits import check_limit
from interplay.io import pgn
from interplay.io.cells import as_key, as_text
from interplay.io.engine import Engine, EngineError, literal
from interplay.io.files import open_text
from interplay.io.frames import frame_rows, is_pandas
from interplay.io.grids import text_rows
from interplay.io.rows import Row, is_blank

MAX_ARRAY_BYTES = 1 << 29  # as Python objects, it takes ten times as much


@dataclass(frozen=True)
class Log:
    """A source with a match, or the counts for a pair, in each row.

    Attributes:
        header: The names of the columns.
        rows: Yields the rows that are not empty. It forgives what can be forgiven, and knows
            where each row is.
        scan: Given the positions of columns, a query for them as text. It is many times faster,
            but takes only a tidy file and cannot say where a fault lies.
        place: How a message refers to a row, given its number.
        is_delimited: Whether the scan splits text into cells, and so begins with the header.
        walks_alike: Whether `rows` spells every cell as well as the scan does.
    """

    header: Sequence[str]
    rows: Callable[[], Iterable[Row]]
    scan: Callable[[Sequence[int]], str] | None = None
    place: str = "Row {}"
    is_delimited: bool = False
    walks_alike: bool = True


def sheet_log(header: Row, rows: list[Row]) -> Log:
    """The rows of a worksheet that lie under its header."""
    return Log(header.cells, lambda: (row for row in _filled(rows) if row.number > header.number))


def pgn_log(path: Path) -> Log:
    """The games of a PGN file."""
    return Log(
        pgn.COLUMNS, lambda: pgn.pgn_rows(open_text(path).read()), place="The game on line {}"
    )


def text_log(path: Path, separator: str, header: Row, above: int = 0) -> Log:
    """The rows of a delimited file under its header, which has `above` rows before it."""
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

    def scan(positions: Sequence[int]) -> str:
        # The header is read as a row, and dropped along with any repeats of it further down.
        types = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
        return f"""
            SELECT {", ".join(f"c{position}" for position in positions)}
            FROM read_csv(
                {_file(path)}, columns = {{{types}}}, delim = {literal(separator)}, quote = '"',
                escape = '"', skip = {above}, header = false, auto_detect = false,
                strict_mode = true, compression = 'none', hive_partitioning = false,
                buffer_size = 4194304
            )"""

    # To DuckDB, two spaces in a row have an empty cell between them.
    return Log(header.cells, rows, None if separator == " " else scan, is_delimited=True)


def json_log(path: Path, engine: Engine, *, is_array: bool) -> Log:
    """JSON Lines, or one array of objects. Keys that differ only in spelling are one column."""
    objects = f"""read_json_objects(
        {_file(path)}, format = '{"array" if is_array else "newline_delimited"}',
        compression = 'uncompressed', hive_partitioning = false
    )"""
    records: Callable[[], Iterable[tuple[int, dict[str, Any]]]]
    records, keys = functools.partial(_json_records, path, is_array), None
    if engine.is_small:
        with contextlib.suppress(InputError):  # DuckDB forgives some other faults
            records = list(records()).copy
            keys = {key for _, record in records() for key in record}
    if keys is None:
        try:
            shapes = engine.rows(f"SELECT DISTINCT json_keys(json) FROM {objects}")
            keys = {key for (shape,) in shapes for key in shape}
        except EngineError:
            keys = {key for _, record in records() for key in record}
    spellings = defaultdict(list)
    for key in sorted(keys):
        spellings[as_key(key) or key].append(key)
    columns = list(spellings.values())

    def rows() -> Iterator[Row]:
        for number, record in records():
            values = ((record[k] for k in keys if record.get(k) is not None) for keys in columns)
            if record:
                yield Row(number, [as_text(next(value, None)) for value in values])

    def scan(positions: Sequence[int]) -> str:
        wanted = [key for position in positions for key in columns[position]]
        pointers = [literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in wanted]
        # The number 7.0 is spelt as `as_text` does, and the string "7.0" stays as it is.
        texts = {
            key: f"""CASE WHEN NOT ends_with(v[{i}], '.0') THEN v[{i}]
                WHEN json_type(json, {pointer}) = 'DOUBLE' THEN v[{i}][:-3] ELSE v[{i}] END"""
            for i, (key, pointer) in enumerate(zip(wanted, pointers, strict=True), 1)
        }
        cells = (f"coalesce({', '.join(texts[key] for key in columns[p])})" for p in positions)
        return f"""
            SELECT {", ".join(cells)}
            FROM (
                SELECT json, json_extract_string(json, [{", ".join(pointers)}]) AS v FROM {objects}
            )"""

    return Log([keys[-1] for keys in columns], rows, scan, "Record {}" if is_array else "Row {}")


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
            raise InputError(
                f"Row {row} is not valid JSON: {quote(shown)}. "
                "A log holds one whole object on each line, or one array of them."
            ) from None
        for position, record in enumerate(parsed, 1) if is_array else [(number, parsed)]:
            if not isinstance(record, dict):
                shown = json.dumps(record)[:80]
                raise InputError(f"Row {position} is {shown}, and not an object with named fields.")
            yield position, record


def parquet_log(path: Path, engine: Engine) -> Log:
    """A Parquet file, with its rows numbered from 1."""
    # Some writers do not mark their strings as text, and DuckDB would escape their accents.
    table = f"read_parquet({_file(path)}, hive_partitioning = false, binary_as_string = true)"
    try:
        header, types = engine.columns(table)
        if engine.is_small:  # a few bytes of Parquet may hold any number of rows
            engine.expected_rows = engine.value(f"SELECT count(*) FROM {table}")
    except EngineError as error:
        raise InputError(f"This is not a whole Parquet file: {error}") from None

    def rows() -> Iterator[Row]:
        texts = engine.rows(_as_text(table, types, range(len(header))))
        return _filled(Row(n, list(map(as_text, row))) for n, row in enumerate(texts, 1))

    return Log(header, rows, functools.partial(_as_text, table, types))


def frame_log(frame: Any, engine: Engine) -> Log:
    """A pandas or polars frame. Neither needs PyArrow."""
    if is_pandas(frame) and any(n is not None and n not in frame for n in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def scan(positions: Sequence[int]) -> str:
        if is_pandas(frame):
            labels = [f"c{position}" for position in positions]
            columns = frame.iloc[:, list(positions)].set_axis(labels, axis=1)
            table = engine.register(_untyped_as_text(columns))
        elif any(str(frame.dtypes[position]) == "Object" for position in positions):
            raise EngineError("Python objects have no form in Arrow.")
        else:
            # Given the frame itself, DuckDB would ask for PyArrow.
            stream = frame[:, list(positions)].__arrow_c_stream__
            table = engine.register(SimpleNamespace(__arrow_c_stream__=stream))
        return _as_text(table, engine.columns(table)[1], range(len(positions)))

    header = list(map(as_text, frame.columns))
    # Python spells these its own way: a narrow float, for one, with digits that nobody gave.
    alike = not re.search(
        "float(16|32)|binary|timedelta|duration", " ".join(map(str, frame.dtypes)).lower()
    )
    place = "Row {} (counting from 0)"
    return Log(header, lambda: _filled(frame_rows(frame)), scan, place, walks_alike=alike)


def _untyped_as_text(frame: Any) -> Any:
    """Spell out a pandas frame's columns of assorted objects.

    DuckDB would cast them all to the type of a sample: 007 to 7, and 1.5 to 2.
    """
    for label, dtype in frame.dtypes.items():
        values = dtype.categories if dtype.name == "category" else frame[label]
        if dtype.name in ("object", "category") and infer_dtype(values) != "string":
            frame[label] = frame[label].astype(object).map(as_text, na_action="ignore")
    return frame


def _as_text(table: str, types: list[str], positions: Iterable[int]) -> str:
    """A query for typed columns that spells floats as `as_text` does."""
    cells = (
        rf"regexp_replace(#{position + 1}::VARCHAR, '\.0$|^-?nan$', '')"
        if types[position] in ("FLOAT", "DOUBLE")
        else f"#{position + 1}::VARCHAR"
        for position in positions
    )
    return f"SELECT {', '.join(cells)} FROM {table}"


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return itertools.filterfalse(lambda row: is_blank(row.cells), rows)


def _file(path: Path) -> str:
    return literal(glob.escape(str(path)))
