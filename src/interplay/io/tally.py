"""A log reduced to its distinct rows, so that memory follows the pairs and not the matches."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError, LimitError
from interplay.core.limits import MAX_AGENTS
from interplay.io.cells import as_name
from interplay.io.engine import Engine
from interplay.io.layouts import Layout
from interplay.io.logs import Log

NOT_AGENTS = 3  # among the names of a log: the two in its header, and a blank
SLICE_ROWS = 1 << 20  # Ctrl-C ends a query, but not the fetching of its result
MANY_GROUPS = 100_000  # coding the names of more could take seconds, so they are counted first
_PADDED_QUOTE = re.compile(' +"')


class UnplacedError(InputError):
    """A row is at fault or in doubt, but a scan does not know where rows are."""


@dataclass(frozen=True)
class Tally:
    """Groups of rows that read alike. Every array has an entry for each group.

    Scores that are plain numbers would make each row distinct, so they are totalled in `score`
    and `squares`, and their cells are left blank. All other cells are kept for interpretation.

    Attributes:
        words: The distinct texts of all columns, tidied by `as_name`.
        cells: For each column's position in the header, indices into `words`.
        rows: The number of rows in the group.
        scored: Whether `score` and `squares` hold the group's totals.
        numbers: The number of the group's first row, or None if unknown.
        place: As in `Log`.
    """

    words: list[str]
    cells: dict[int, Ints]
    rows: Floats
    scored: Bools
    score: Floats
    squares: Floats
    numbers: Ints | None
    place: str

    def text(self, position: int, group: int) -> str:
        """What a group has in a column."""
        return self.words[int(self.cells[position][group])]

    def read(self, position: int, meaning: Callable[[str], float | None]) -> Floats:
        """Apply `meaning` once to each distinct text in a column. None becomes NaN."""
        codes = self.cells[position]
        used = np.flatnonzero(np.bincount(codes))
        meanings = np.empty(len(self.words))
        meanings[used] = [meaning(self.words[code]) for code in used.tolist()]
        return meanings[codes]

    def among(self, codes: Ints, *others: Ints) -> Bools:
        """Which of `codes` are in any of `others`."""
        present = np.zeros(len(self.words), np.bool_)
        for own in others:
            present[own] = True
        return present[codes]

    def refuse(self, faulty: Bools, fault: Callable[[int], str]) -> None:
        """Raise for the first row in a faulty group, if any. `fault` completes "Row 7 ..."."""
        if not faulty.any():
            return
        if self.numbers is None:
            raise UnplacedError
        groups = np.flatnonzero(faulty)
        group = int(groups[self.numbers[groups].argmin()])
        raise InputError(f"{self.place.format(self.numbers[group])} {fault(group)}")


class _Groups(NamedTuple):
    """A `Tally` whose words are as they were written, and which may count a header."""

    texts: list[str]
    codes: Sequence[Ints]
    rows: Floats
    scored: Bools
    score: Floats
    squares: Floats
    numbers: Ints


def tally_log(engine: Engine, log: Log, layout: Layout, *, scan: bool, keep_order: bool) -> Tally:
    """Group a log's rows, by its scan or by walking them. With `keep_order` each stays apart."""
    kept = [position for position in layout.used if position not in layout.goals]
    if not scan and needs_no_database(engine, layout):
        groups = _count(log, layout, keep_order=keep_order)
    else:
        groups = _query(engine, log, layout, kept, scan=scan, keep_order=keep_order)
    spellings = list(map(as_name, groups.texts))
    words = sorted(set(spellings))
    index = {word: code for code, word in enumerate(words)}
    merged = np.array([index[spelling] for spelling in spellings])
    columns = {p: merged[codes] for p, codes in zip(kept, groups.codes, strict=True)}
    # Files joined end to end repeat their header.
    data = np.logical_or.reduce([columns[p] != index.get(layout.header[p], -1) for p in kept])
    # DuckDB may count odd title rows otherwise, and skip too far. And it keeps the quotation
    # marks of a cell that has several spaces before it.
    if scan and log.is_delimited and (data.all() or any(map(_PADDED_QUOTE.match, groups.texts))):
        raise UnplacedError
    return Tally(
        words,
        {position: column[data] for position, column in columns.items()},
        groups.rows[data],
        groups.scored[data],
        groups.score[data],
        groups.squares[data],
        None if scan else groups.numbers[data],
        log.place,
    )


def needs_no_database(engine: Engine, layout: Layout) -> bool:
    """Whether a walk would only have a few rows to count, and so be quicker than a scan."""
    return engine.is_small and not _plain_score(layout)[0]


def _count(log: Log, layout: Layout, *, keep_order: bool) -> _Groups:
    """Group a few rows that have no scores to total."""
    alike = defaultdict[tuple[tuple[str, ...], int], list[int]](list)
    for row in _walk(log, layout):
        alike[row[1:], keep_order and len(alike)].append(row[0])
    index = {"": 0}
    codes = [index.setdefault(text, len(index)) for cells, _ in alike for text in cells]
    none = np.zeros(len(alike))
    return _Groups(
        [text.encode(errors="backslashreplace").decode() for text in index],
        list(np.array(codes, np.int64).reshape(-1, len(layout.used)).T),
        np.array(list(map(len, alike.values())), np.float64),
        none != 0,
        none,
        none,
        np.array([numbers[0] for numbers in alike.values()], np.int64),
    )


def _query(
    engine: Engine, log: Log, layout: Layout, kept: list[int], *, scan: bool, keep_order: bool
) -> _Groups:
    """Group any number of rows in DuckDB, with codes for the columns in `kept`."""
    used = layout.used
    if scan and log.scan:
        source = f"SELECT 0, * FROM ({log.scan(used)})"
    else:
        source = engine.spool(_walk(log, layout), len(used) + 1)
    source = f"({source}) AS source(number, {', '.join(f'c{p}' for p in used)})"
    if scan and engine.is_large:
        # A column of identifiers shows itself at once, long before all its rows could be grouped.
        _check_names(engine, layout, f"(FROM {source} LIMIT {MAX_AGENTS + NOT_AGENTS + 1})")

    score, replaced = _plain_score(layout)
    cells = (
        f"coalesce(if(score IS NULL, c{p}, NULL), '') AS c{p}" if p in replaced else f"c{p}"
        for p in kept
    )
    count, add, least = ("1", "", "") if keep_order else ("count(*)", "fsum", "min")
    # Aggregates of constants still cost a tenth of a scan, so those not needed are left out.
    totals = f"{add}(score) AS total, {add}(score * score) AS squares"
    totals = totals if score else "0.0::DOUBLE AS total, 0.0::DOUBLE AS squares"
    number = "0" if scan else f"{least}(number::BIGINT)"
    groups = engine.value(f"""
        CREATE OR REPLACE TEMP TABLE tally AS
        SELECT {", ".join(cells)}, {"score IS NOT NULL" if score else "false"} AS scored,
            {count} AS n, {totals}, {number} AS number
        FROM (SELECT *, {score or "NULL"} AS score FROM {source})
        {"" if keep_order else "GROUP BY ALL"}""")
    if groups > MANY_GROUPS:
        _check_names(engine, layout, "tally")

    texts = [f"coalesce(c{p}, '')" for p in kept]
    distinct = engine.value(f"""
        CREATE OR REPLACE TEMP TYPE word AS ENUM (
            {"".join(f"SELECT {text} FROM tally UNION " for text in texts)} SELECT ''
        );
        SELECT enum_range(NULL::word)""")
    if groups <= MANY_GROUPS and len(distinct) > MAX_AGENTS:
        _check_names(engine, layout, "tally")
    query = f"""
        SELECT {", ".join(f"enum_code({text}::word) AS e{i}" for i, text in enumerate(texts))},
            n::DOUBLE, scored, coalesce(total, 0), coalesce(squares, 0), number::BIGINT
        FROM tally"""
    slices = (
        engine.arrays(f"{query} WHERE rowid >= {start} AND rowid < {start + SLICE_ROWS}")
        for start in range(0, max(groups, 1), SLICE_ROWS)
    )
    *codes, sizes, scored, total, squares, numbers = map(np.concatenate, zip(*slices, strict=True))
    return _Groups(distinct, codes, sizes, scored, total, squares, numbers)


def _walk(log: Log, layout: Layout) -> Iterator[tuple[Any, ...]]:
    """Each row's number and the cells that are used, until there are too many names."""
    pick, names = operator.itemgetter(*layout.used), set[str]()
    for number, cells in log.rows():
        used = pick(cells)
        if used[0] not in names or used[1] not in names:
            names.update((used[0].strip(), used[1].strip()))
            _refuse_names(len(names), layout)
        yield number, *used


def _check_names(engine: Engine, layout: Layout, table: str) -> None:
    first, second = layout.agents
    names = f"SELECT DISTINCT unnest([c{first}, c{second}]) AS name FROM {table}"
    _refuse_names(engine.value(f"SELECT count(DISTINCT trim(name)) FROM ({names})"), layout)


def _refuse_names(count: int, layout: Layout) -> None:
    if count > MAX_AGENTS + NOT_AGENTS:
        raise LimitError(
            f"There are more distinct names than the limit of {MAX_AGENTS:,}. "
            f"Are {layout.named(layout.agents)} really the columns of names?"
        )


def _plain_score(layout: Layout) -> tuple[str | None, tuple[int, ...]]:
    """SQL for the first agent's score where plain numbers give it; and the cells it replaces."""
    if layout.kind == "score":
        score = f"try_cast(replace(c{layout.outcome[0]}, ',', '.') AS DOUBLE)"
        return f"if({score} BETWEEN 0 AND 1, {score}, NULL)", layout.outcome
    if goals := layout.outcome if layout.kind == "scores" else layout.goals:
        a, b = (f"try_cast(c{position} AS DOUBLE)" for position in goals)
        # 1.200 may mean 1200. Where that would change the winner, the file's other cells decide.
        big_a, big_b = (
            f"if(c{position} LIKE '%.___' AND c{position} NOT LIKE '0.%', 1000, 1) * {value}"
            for position, value in zip(goals, (a, b), strict=True)
        )
        plain = f"isfinite({a}) AND isfinite({b}) AND sign({a} - {b}) = sign({big_a} - {big_b})"
        score = f"if({plain}, (sign({a} - {b}) + 1) / 2, NULL)"
        if layout.kind == "scores":
            return score, layout.outcome
        return f"if({a} = {b}, {score}, NULL)", ()
    return None, ()
