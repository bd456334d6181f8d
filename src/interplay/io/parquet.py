"""Parquet files as rows and as columns, through DuckDB, which is kept offline and quiet."""

import contextlib
import functools
import glob
import math
import os
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import duckdb
lazy from duckdb import DuckDBPyConnection

from interplay.core.errors import InputError
from interplay.io.cells import as_text
from interplay.io.columns import Batch, Batches, Column, ahead, number_column
from interplay.io.rows import Row, scanned

SLICE_ROWS = 1 << 20
FLOATS = ("FLOAT", "DOUBLE")


class EngineError(InputError):
    """DuckDB could not read a file."""


class ParquetFile:
    """A file whose description has been read.

    Attributes:
        header: The names of the columns.
        length: The number of rows, which a few bytes may make as great as they like.
    """

    def __init__(self, path: Path) -> None:
        # Bound parameters would make some versions import pandas.
        name = glob.escape(str(path)).replace("'", "''")
        # Some writers do not mark their strings as text, and DuckDB would escape their accents.
        table = f"read_parquet('{name}', hive_partitioning = false, binary_as_string = true)"
        try:
            with _cursor() as cursor:
                relation = cursor.sql(f"FROM {table}")
                self.header, self._types = relation.columns, list(map(str, relation.types))
                [(self.length,)] = cursor.execute(f"SELECT count(*) FROM {table}").fetchall()
        except EngineError as error:
            raise InputError(f"This is not a whole Parquet file: {error}") from None
        self._table = f"{table} AS log({', '.join(f'c{p}' for p in range(len(self.header)))})"

    def rows(self) -> Iterator[Row]:
        """Every row, numbered from 1, with floats spelt as `as_text` does."""
        cells = (
            rf"regexp_replace(c{p}::VARCHAR, '\.0$|^-?nan$', '')"
            if kind in FLOATS
            else f"c{p}::VARCHAR"
            for p, kind in enumerate(self._types)
        )
        with _cursor() as cursor:
            cursor.execute(f"SELECT {', '.join(cells)} FROM {self._table}")
            texts = chain.from_iterable(iter(lambda: cursor.fetchmany(10_000), []))
            for number, row in enumerate(texts, 1):
                yield Row(number, list(map(as_text, row)))

    def scan(self, positions: Sequence[int], keep_order: bool) -> Batches:
        """Some columns. Unless `keep_order`, DuckDB groups each slice."""
        batch = functools.partial(self._batch, positions, keep_order)
        # In a short first slice, a column of identifiers shows itself at once.
        if not (first := SLICE_ROWS // 32 if self.length > SLICE_ROWS // 2 else self.length):
            return
        yield (opening := batch([], 0, first))
        varied = [
            position
            for position, column in zip(positions, opening.columns, strict=True)
            if self._types[position] in FLOATS or len(column.texts) > first // 2
        ]
        # Where each row may stay apart, slices are shorter. An even number suits two threads.
        rest = self.length - first
        count = 2 * math.ceil(rest / (SLICE_ROWS // 2 if keep_order or varied else 8 * SLICE_ROWS))
        edges = chain([first], (first + rest * (n + 1) // count for n in range(count)))
        yield from ahead(functools.partial(batch, varied, *ends) for ends in pairwise(edges))

    def _batch(
        self, positions: Sequence[int], keep_order: bool, varied: list[int], start: int, stop: int
    ) -> Batch:
        """The rows from `start` to `stop`. The `varied` columns repeat too seldom for codes."""
        count, grouping = ("1", "") if keep_order else ("count(*)", "GROUP BY ALL")
        with _cursor() as cursor:
            cursor.execute(f"""
                CREATE TEMP TABLE part AS
                SELECT {", ".join(f"c{p}" for p in positions)}, {count} AS n FROM {self._table}
                WHERE file_row_number BETWEEN {start} AND {stop - 1} {grouping}""")
            cells, texts = {p: f"coalesce(c{p}, 'nan')" for p in positions}, {}
            for p in (p for p in positions if self._types[p] not in FLOATS):
                cells[p] = text = f"coalesce(c{p}::VARCHAR, '')"
                if p in varied:
                    continue
                # As the codes of an enum, texts make no string for each row.
                [(texts[p],)] = cursor.execute(f"""
                    CREATE TEMP TYPE texts{p} AS ENUM (SELECT DISTINCT {text} FROM part);
                    SELECT enum_range(NULL::texts{p})""").fetchall()
                cells[p] = f"enum_code({text}::texts{p})"
            fetched = cursor.execute(
                f"SELECT {', '.join(cells.values())}, n FROM part"
            ).fetchnumpy()
        *arrays, repeats = map(np.asarray, fetched.values())
        columns = [
            Column(array, texts[position]) if position in texts else _uncoded_column(array)
            for position, array in zip(positions, arrays, strict=True)
        ]
        return Batch(columns, repeats)


def _uncoded_column(cells: NDArray[Any]) -> Column:
    if cells.dtype.kind == "f":
        return number_column(cells)
    return Column(np.arange(len(cells)), scanned(cells.tolist()))


@contextlib.contextmanager
def _cursor() -> Iterator[DuckDBPyConnection]:
    """A connection for one thread. Whatever it creates must be temporary, and so its own."""
    try:
        with _database(os.getpid()).cursor() as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection
    except (duckdb.Error, RuntimeError, UnicodeError) as error:
        if isinstance(error, duckdb.InterruptException) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        if isinstance(error, duckdb.FatalException | duckdb.InternalException):
            _database.cache_clear()  # it would refuse every later query
        raise EngineError(str(error).partition("\n")[0]) from None


@functools.cache
def _database(process: int) -> DuckDBPyConnection:
    """One for each process. It has no threads, so a fork is safe, and it keeps nothing."""
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,  # a file may be rewritten within a clock's tick
            "async_threads": 0,  # they are for remote files, and slow a local scan
            "threads": 1,
            "temp_directory": "",
        }
    )
