"""DuckDB, kept offline, quiet and inside a scratch folder."""

import contextlib
import csv
import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

lazy import duckdb
lazy from duckdb import DuckDBPyConnection

from interplay.core.errors import InputError
from interplay.io.files import Scratch

# Below this, starting a database with threads takes longer than the threads save.
MANY_ROWS = 500_000
# Below this, Python has walked the rows before DuckDB has planned its queries.
FEW_ROWS = 2_000


class EngineError(InputError):
    """DuckDB could not read a source."""


def literal(text: str) -> str:
    """Text as an SQL string. Bound parameters would make some versions import pandas."""
    return "'" + text.replace("'", "''") + "'"


class Engine(Scratch):
    """A database and a scratch folder, each made on first use and removed on exit.

    Attributes:
        expected_rows: Roughly how many the source has. Set it before the first query.
    """

    expected_rows = 0

    @property
    def is_small(self) -> bool:
        """Whether the source is read soonest with no database."""
        return self.expected_rows < FEW_ROWS

    @property
    def is_large(self) -> bool:
        """Whether the source earns a database of its own, with threads and room on disk."""
        return self.expected_rows > MANY_ROWS

    @functools.cached_property
    def _connection(self) -> DuckDBPyConnection:
        if self.is_large:
            connection = _connect(temp_directory=str(self.folder))
        else:
            connection = _small_database(os.getpid()).cursor()
        self.callback(connection.close)
        connection.execute("SET enable_progress_bar = false")
        return connection

    def value(self, statements: str) -> Any:
        """Execute SQL; return the first value that its last statement gives."""
        with _translated_errors():
            return self._connection.execute(statements).fetchall()[0][0]

    def rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        """Stream a query's rows. Finish with them before the next query."""
        with _translated_errors():
            result = self._connection.execute(query)
            while batch := result.fetchmany(10_000):
                yield from batch

    def arrays(self, query: str) -> list[Any]:
        """A query's columns as NumPy arrays."""
        with _translated_errors():
            return list(self._connection.execute(query).fetchnumpy().values())

    def columns(self, table: str) -> tuple[list[str], list[str]]:
        """The names and the types of a table's columns."""
        with _translated_errors():
            relation = self._connection.sql(f"FROM {table}")
            return relation.columns, list(map(str, relation.types))

    def register(self, frame: Any) -> str:
        """Expose a pandas frame or an Arrow stream in place; return the name of its table."""
        with _translated_errors():
            self._connection.register("frame", frame)
        return "frame"

    def spool(self, rows: Iterable[Sequence[object]], width: int) -> str:
        """Write rows to disk; return a query for them as text."""
        path = self.folder / "rows.csv"
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(rows)
        types = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
        return rf"""FROM read_csv(
            {literal(str(path))}, columns = {{{types}}}, delim = ',', quote = '"', escape = '"',
            new_line = '\r\n', header = false, auto_detect = false, hive_partitioning = false
        )"""


def _connect(**settings: Any) -> DuckDBPyConnection:
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,  # a file may be rewritten within a clock's tick
            "async_threads": 0,  # they are for remote files, and slow a local scan
            **settings,
        }
    )


@functools.cache
def _small_database(process: int) -> DuckDBPyConnection:
    """One for each process. It has no threads, so a fork is safe, and it keeps nothing.

    Whatever a source puts in it must be temporary, which means private to that source's cursor.
    """
    return _connect(threads=1, temp_directory="")


@contextlib.contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, RuntimeError, UnicodeError) as error:
        if isinstance(error, duckdb.InterruptException) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        if isinstance(error, duckdb.FatalException | duckdb.InternalException):
            _small_database.cache_clear()  # it would refuse every later query
        raise EngineError(str(error).partition("\n")[0]) from None
