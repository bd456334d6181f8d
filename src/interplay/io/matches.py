"""`read_matches`: results from a log, a table or a data frame."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from interplay.core.errors import InputError, LimitError, name_some, quote
from interplay.evaluation import journal
from interplay.io import grids, logs
from interplay.io.arrays import read_array
from interplay.io.cells import as_key
from interplay.io.charts import MEANINGS, read_chart, read_square
from interplay.io.columns import UnplacedError
from interplay.io.encodings import check_encoding, read_as_utf8
from interplay.io.files import Scratch, format_of, journal_bytes, plain_file, text_start
from interplay.io.frames import frame_grid
from interplay.io.layouts import Columns, Layout, NotALogError, find_layout, lacking_agent
from interplay.io.outcomes import matches_from
from interplay.io.parquet import EngineError
from interplay.io.rows import Row, is_blank
from interplay.io.tables import NotATableError
from interplay.io.tally import tally_log
from interplay.ranking.matches import Matches

PARQUET = ("parquet", "pq")
BINARY = frozenset([*PARQUET, *grids.WORKBOOKS, "npy", "npz"])


def read_matches(
    source: str | os.PathLike[str] | Any,
    *,
    first: str | None = None,
    second: str | None = None,
    winner: str | None = None,
    loser: str | None = None,
    score: str | None = None,
    scores: Sequence[str] | None = None,
    counts: Sequence[str] | None = None,
    values: str | None = None,
    matches_per_pair: float | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    keep_order: bool = False,
) -> Matches:
    """Read a log of matches, or a square table of agents against agents.

    The usual layouts need no options; ``docs/formats.md`` lists them. The result's `notes` say
    how the source was read and what was set aside.

    Args:
        source: A pandas or polars frame, or the path of a CSV, TSV, JSON Lines, JSON, Parquet,
            xlsx, PGN, npy or npz file, gzipped or not.
        first, second: The columns of the two agents' names.
        winner: The column with the winning side, the winner's name or a label for a draw.
        loser: The column of losers' names, where `winner` has the winners'.
        score: The column with the first agent's score, from 0 to 1.
        scores: Two columns of goals or points. The higher wins.
        counts: The columns with the first agent's wins, the second's, and optionally draws.
        values: What a table's numbers are: "rates", "percent", "tens" or "payoffs".
        matches_per_pair: How many matches each number in a table rests on. Intervals need it.
        sheet: A worksheet's name, or its number from 1. By default, the first that holds results.
        encoding: The code page, such as "cp1250", of text that is not Unicode. By default it is
            inferred, and asked for if in doubt.
        keep_order: Also keep the single matches, in the source's order, for online Elo.

    Raises:
        InputError: The source cannot be read as given. The message names the row and the value.
    """
    columns = Columns(first, second, winner, loser, score, scores, counts)
    if values is not None and values not in MEANINGS:
        raise InputError(
            f"The option `values` is one of {name_some(MEANINGS)}, not {quote(values)}."
        )
    check_encoding(encoding)
    with Scratch() as scratch:
        reader = _Reader(scratch, columns, values, matches_per_pair, sheet, keep_order)
        if not isinstance(source, str | os.PathLike):
            return reader.frame(source)
        try:
            return reader.file(Path(source), encoding)
        except InputError as error:
            error.args = (f"{os.fspath(source)}: {error}",)
            raise error from None


@dataclass(frozen=True)
class _Reader:
    """The options of one call, and the route that each kind of source takes."""

    scratch: Scratch
    columns: Columns
    values: str | None
    matches_per_pair: float | None
    sheet: str | int | None
    keep_order: bool

    def file(self, named: Path, encoding: str | None) -> Matches:
        kind = format_of(named)
        path = plain_file(named.expanduser() if named.parts[:1] == ("~",) else named, self.scratch)
        if not path.stat().st_size:
            raise InputError("The file is empty.")
        if kind not in BINARY or journal_bytes(path) is not None:
            self._refuse_sheet()
            matches, notes = read_as_utf8(
                path, self.scratch, encoding, lambda text: self._text(text, kind), lambda m: m.names
            )
            return replace(matches, notes=(*notes, *matches.notes)) if notes else matches
        if kind in grids.WORKBOOKS:
            return self._workbook(path)
        self._refuse_sheet()
        if kind in PARQUET:
            return self._log(logs.parquet_log(path))
        return self._table(lambda *how: read_square(*read_array(path), *how))

    def _text(self, path: Path, kind: str) -> Matches:
        if (data := journal_bytes(path)) is not None:
            return self._journal(data)
        start = text_start(path)
        shown = start.lstrip()
        if kind not in ("csv", "tsv", "pgn", "json", "jsonl", "ndjson"):
            kind = "pgn" if shown.startswith("[Event") else "json" if shown[:1] in "{[" else "csv"
        if kind == "pgn":
            return self._log(logs.pgn_log(path))
        if "json" in kind:
            log = functools.partial(logs.json_log, path, is_array=shown.startswith("["))
            if not logs.is_short(path):
                with contextlib.suppress(InputError):
                    return self._log(log(in_haste=True))
            return self._log(log())
        separator, top = grids.text_top(start)
        return self._log_or_table(
            top,
            lambda header: logs.text_log(path, separator, header),
            lambda: grids.text_rows(path, separator, numeric=True),
        )

    def frame(self, frame: Any) -> Matches:
        self._refuse_sheet()
        if type(frame).__module__.startswith("polars") and hasattr(frame, "collect"):
            frame = frame.collect()
        if not (hasattr(frame, "itertuples") or hasattr(frame, "iter_rows")):
            raise InputError(
                f"Give a path, or a pandas or polars data frame, not {type(frame).__name__}. "
                "For an array, use Matches.from_win_rates or Matches.from_payoffs."
            )
        log = logs.frame_log(frame)
        top = [Row(0, list(log.header))]
        return self._log_or_table(top, lambda _: log, lambda: frame_grid(frame))

    def _journal(self, data: bytes) -> Matches:
        """Read a copy of the whole records, since a run may be appending or may have died."""
        if journal.NOISY in data and journal.EXACT in data:
            raise InputError("The file joins a journal of exact results to one of noisy results.")
        length, copy = journal.intact_length(data), self.scratch.folder / "journal.csv"
        copy.write_bytes(memoryview(data)[:length])
        header = journal.header_of(data) or journal.NOISY
        matches = self._log(logs.text_log(copy, ",", Row(1, header.decode().split(","))))
        torn = ["Set aside an unfinished last line."] if data[length:].strip() else []
        return replace(matches, notes=(*matches.notes, *torn))

    def _workbook(self, path: Path) -> Matches:
        failures = []
        for name, rows, others in grids.sheets(path, self.sheet):
            if all(is_blank(row.cells) for row in rows):
                continue
            try:
                matches = self._sheet(rows)
            except InputError as error:
                error.args = (f"sheet {quote(name)}: {error}",)
                if not isinstance(error, NotALogError):
                    raise
                failures.append(error)
                continue
            if not others or self.sheet is not None:
                return matches
            note = (
                f"Read sheet {quote(name)}, and not {name_some(others)}; "
                "the option `sheet` chooses."
            )
            return replace(matches, notes=(note, *matches.notes))
        if not failures:
            raise InputError("The sheet is empty.")
        raise max(failures, key=lambda failure: failure.matched)

    def _sheet(self, rows: list[Row]) -> Matches:
        top = rows[: grids.TOP_ROWS]
        return self._log_or_table(top, lambda header: logs.sheet_log(header, rows), lambda: rows)

    def _log_or_table(
        self, top: list[Row], log: Callable[[Row], logs.Log], grid: Callable[[], Iterable[Row]]
    ) -> Matches:
        """A log if one of the `top` rows is a header, and otherwise a table."""
        misses = []
        for row in top:
            try:
                layout = find_layout(row.cells, self.columns)
            except NotALogError as miss:
                filled = len(list(itertools.islice(filter(str.strip, row.cells), 3)))
                named = miss.matched if self.columns.given else 0
                misses.append(((named, filled), miss, row.cells))
            else:
                return self._log(log(row), layout)
        if not misses:
            raise InputError("The file is empty.")
        # The likeliest header has the most of the named columns, or is the first row of some width.
        _, nearest, header = max(misses, key=lambda miss: miss[0])
        if self.columns.given:
            raise nearest
        try:
            matches = self._table(lambda *how: read_chart(grid(), *how))
        except NotATableError as shape:
            message = f"{nearest} Nor is it a square table: {shape}."
            raise lacking_agent(header) or NotALogError(message, nearest.matched) from None
        except InputError as fault:
            # A table's labels stand down its side too.
            side = (cell for row in top if row.cells is not header for cell in row.cells[:1])
            if isinstance(fault, LimitError) or _share_a_name(header[1:], side):
                raise
            raise lacking_agent(header) or fault from None
        # The first few rows of a log may pass for a small table under a title.
        is_title = sum(map(bool, header)) > len(matches.names)
        if (
            is_title
            and not _share_a_name(header, matches.names)
            and (lack := lacking_agent(header))
        ):
            raise lack
        return matches

    def _log(self, log: logs.Log, layout: Layout | None = None) -> Matches:
        layout = layout or find_layout(log.header, self.columns)
        if self.values is not None or self.matches_per_pair is not None:
            raise InputError(
                "This is a log of matches. The options for values and matches per pair are for "
                "tables: leave them out."
            )
        if self.keep_order and (layout.kind == "counts" or layout.repeats):
            raise InputError("Online Elo needs single matches in order, but these rows are totals.")

        def read(*, scan: bool) -> Matches:
            tally = tally_log(log, layout, scan=scan, keep_order=self.keep_order)
            matches = matches_from(tally, layout, keep_order=self.keep_order)
            return journal.as_recorded(matches, log.header)

        if log.walks_first:
            # The scan forgives some slips, and never decodes a Parquet column that is not used.
            with contextlib.suppress(grids.PunctuationError, EngineError):
                return read(scan=False)
        if log.scan:
            try:
                return read(scan=True)
            except UnplacedError:
                pass  # walking the rows will either forgive the fault or say where it is
        return read(scan=False)

    def _table(self, read: Callable[[str | None, float | None], Matches]) -> Matches:
        if self.columns.given:
            raise InputError(f"An array has no columns: leave out {name_some(self.columns.given)}.")
        matches = read(self.values, self.matches_per_pair)
        if self.keep_order:
            raise InputError("Online Elo needs single matches in order, but this is a table.")
        if not len(matches.first):
            raise InputError("The table has no result for any pair of agents.")
        return matches

    def _refuse_sheet(self) -> None:
        if self.sheet is not None:
            raise InputError("Only a workbook has sheets: leave out the option `sheet`.")


def _share_a_name(labels: Iterable[str], others: Iterable[str]) -> bool:
    return not set(map(as_key, labels)).isdisjoint(filter(None, map(as_key, others)))
