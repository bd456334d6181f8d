"""A log reduced to its distinct rows, so that memory follows the pairs and not the matches."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError, LimitError
from interplay.core.interrupts import stoppable
from interplay.core.limits import MAX_AGENTS
from interplay.io.cells import as_name
from interplay.io.columns import Batch, Batches, Column, UnplacedError
from interplay.io.layouts import Layout
from interplay.io.logs import Log
from interplay.io.rows import Cells, fill_numbers

NOT_AGENTS = 3  # among the names of a log: the two in its header, and a blank
WALKED_ROWS = 1 << 10  # in a batch; and fewer than these are not worth grouping
MERGED_ROWS = 3 << 17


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
    """Part of a `Tally`, in which groups may repeat.

    Attributes:
        codes: One array for each column, in its own numbering; then, if there are plain scores,
            one that is 1 where the group has them.
        totals: The rows; then, if there are plain scores, their sums and sums of squares.
        numbers: The first rows' numbers, as one array or none.
    """

    codes: list[NDArray[np.int32]]
    totals: list[Floats]
    numbers: list[Ints]

    @property
    def size(self) -> int:
        return len(self.totals[0])


def tally_log(log: Log, layout: Layout, *, scan: bool, keep_order: bool) -> Tally:
    """Group a log's rows, by its scan or by walking them. With `keep_order` each stays apart."""
    kept = [position for position in layout.used if position not in layout.goals]
    numbering = {position: defaultdict[str, int](itertools.count().__next__) for position in kept}
    batches = log.scan(layout.used, keep_order) if scan and log.scan else _walk(log, layout)
    parts, waiting, names = list[_Groups](), 0, set[str]()
    with contextlib.closing(batches):
        for batch in batches:
            known = {position: len(numbering[position]) for position in layout.agents}
            parts.append(_code(batch, layout, numbering))
            for position, count in known.items():
                texts = numbering[position]  # the new ones come last
                names.update(map(str.strip, itertools.islice(reversed(texts), len(texts) - count)))
            _refuse_names(len(names), layout)
            waiting += parts[-1].size
            # A merge goes over the groups so far, so it waits for several times as many rows.
            if not keep_order and waiting > max(MERGED_ROWS, 3 * parts[0].size):
                parts, waiting = [stoppable(partial(_merge, parts), waiting)], 0
    if not parts:
        raise InputError("There are no matches in it.")
    finish = _join if keep_order or waiting < WALKED_ROWS else _merge
    codes, totals, numbers = stoppable(partial(finish, parts), waiting + parts[0].size)

    spellings = [
        [as_name(text.encode(errors="backslashreplace").decode()) for text in texts]
        for texts in numbering.values()
    ]
    words = sorted({""}.union(*spellings))
    index = {word: code for code, word in enumerate(words)}
    cells = {
        position: np.array([index[word] for word in own])[column]
        for position, own, column in zip(kept, spellings, codes, strict=False)
    }
    # Files joined end to end repeat their header.
    data = np.logical_or.reduce([cells[p] != index.get(layout.header[p], -1) for p in kept])
    rows, *sums = (total[data] for total in totals)
    score, squares = sums or np.zeros((2, len(rows)))
    return Tally(
        words,
        {position: column[data] for position, column in cells.items()},
        rows,
        codes[-1][data] == 1 if sums else np.zeros(len(rows), np.bool_),
        score,
        squares,
        numbers[0][data] if numbers else None,
        log.place,
    )


def _walk(log: Log, layout: Layout) -> Batches:
    """Batches of the cells that are used, with their rows' numbers."""
    for rows in itertools.batched(log.rows(), WALKED_ROWS, strict=False):
        numbers, cells = zip(*rows, strict=True)
        codes = np.arange(len(rows))
        columns = [Column(codes, [row[position] for row in cells]) for position in layout.used]
        yield Batch(columns, numbers=np.array(numbers))


def _code(batch: Batch, layout: Layout, numbering: dict[int, defaultdict[str, int]]) -> _Groups:
    """A group for each row of a batch. New texts enter their column's `numbering`."""
    columns = dict(zip(layout.used, batch.columns, strict=True))
    score, replaced = _plain_score(columns, layout)
    repeats = 1.0 if batch.repeats is None else batch.repeats.astype(np.float64)
    rows = np.broadcast_to(repeats, len(batch.columns[0].codes))
    flags, totals = [], [rows]
    if score is not None:
        scored = ~np.isnan(score)
        score[~scored] = 0
        flags, totals = [scored.astype(np.int32)], [rows, rows * score, rows * score**2]
    coded = []
    for position, known in numbering.items():
        codes, texts = columns[position]
        if position in replaced:
            shown = np.unique(codes[~scored])
            table = np.zeros(len(texts), np.int32)
            table[shown] = [known[texts[code]] for code in shown.tolist()]
            coded.append(np.where(scored, known[""], table.take(codes)))
        else:
            coded.append(np.fromiter(map(known.__getitem__, texts), np.int32).take(codes))
    return _Groups(coded + flags, totals, [] if batch.numbers is None else [batch.numbers])


def _refuse_names(count: int, layout: Layout) -> None:
    if count > MAX_AGENTS + NOT_AGENTS:
        raise LimitError(
            f"There are more distinct names than the limit of {MAX_AGENTS:,}. "
            f"Are {layout.named(layout.agents)} really the columns of names?"
        )


def _join(parts: list[_Groups]) -> _Groups:
    if len(parts) == 1:
        return parts[0]
    fields = zip(*parts, strict=True)
    return _Groups(*(list(map(np.concatenate, zip(*field, strict=True))) for field in fields))


def _merge(parts: list[_Groups]) -> _Groups:
    """Total the groups that are alike. Each has a slot: by its codes, if that makes few enough."""
    radices = np.max(
        [[column.max() + 1 for column in part.codes] for part in parts], axis=0
    ).tolist()
    if (span := math.prod(radices)) <= 4 * sum(part.size for part in parts):
        slots: Iterable[Ints] = (_keys(part.codes, radices) for part in parts)
    else:
        parts = [_join(parts)]
        distinct, ranks = np.unique(_keys(parts[0].codes, radices), return_inverse=True)
        span, slots = len(distinct), [ranks]
    codes = np.empty((len(radices), span), np.int32)
    totals, remainders = np.zeros((2, len(parts[0].totals), span))
    numbers = np.full((len(parts[0].numbers), span), 2**62)
    for part, slot in zip(parts, slots, strict=True):
        for merged, column in zip(codes, part.codes, strict=True):
            merged[slot] = column
        np.add.at(totals[0], slot, part.totals[0])
        for total, remainder, terms in zip(
            totals[1:], remainders[1:], part.totals[1:], strict=True
        ):
            coarse = terms + 2.0**32 - 2.0**32  # these add exactly, so rounding does not pile up
            np.add.at(total, slot, coarse)
            np.add.at(remainder, slot, terms - coarse)
        for first, number in zip(numbers, part.numbers, strict=True):
            np.minimum.at(first, slot, number)
    totals[1:] += remainders[1:]
    filled = np.flatnonzero(totals[0])
    return _Groups(*(list(field.take(filled, axis=1)) for field in (codes, totals, numbers)))


def _keys(codes: list[NDArray[np.int32]], radices: list[int]) -> Ints:
    """Each group's codes as the digits of one integer. Those that outgrow it give way to ranks."""
    keys, span = codes[0].astype(np.int64), radices[0]
    for column, radix in zip(codes[1:], radices[1:], strict=True):
        if span * radix >= 2**63:
            keys, span = np.unique(keys, return_inverse=True)[1], len(keys)
        keys *= radix
        keys += column
        span *= radix
    return keys


def _plain_score(
    columns: dict[int, Column], layout: Layout
) -> tuple[Floats | None, tuple[int, ...]]:
    """The first agent's score where plain numbers give it, else NaN; and the cells it replaces."""
    if layout.kind == "score":
        codes, texts = columns[layout.outcome[0]]
        score = _plain_numbers(texts, decimal=",")
        return np.where((score >= 0) & (score <= 1), score, np.nan)[codes], layout.outcome
    if not (goals := layout.outcome if layout.kind == "scores" else layout.goals):
        return None, ()
    (a, big_a), (b, big_b) = (_goals(columns[position]) for position in goals)
    if layout.kind != "scores":
        return np.where((a == b) & (big_a == big_b), 0.5, np.nan), ()
    # 1.200 may mean 1200. Where that would change the winner, the file's other cells decide.
    readings = [(a > b) & (big_a > big_b), (a == b) & (big_a == big_b), (a < b) & (big_a < big_b)]
    return np.select(readings, [1.0, 0.5, 0.0], np.nan), layout.outcome


def _goals(column: Column) -> tuple[Floats, Floats]:
    """Each row's plain number or NaN; and the same if a point before three digits groups them."""
    codes, texts = column
    goals = _plain_numbers(texts, decimal=".")
    big = goals.copy()
    with np.errstate(over="ignore"):
        for code in np.flatnonzero(goals.round(3) == goals).tolist():
            if (text := texts[code])[-4:-3] == "." and not text.startswith("0."):
                big[code] *= 1000
    return goals[codes], big[codes]


def _plain_numbers(texts: Cells, decimal: str) -> Floats:
    """The finite number in each text, or NaN. `decimal` serves as well as a point."""

    def number(text: str) -> float:
        try:
            return float(text.replace(decimal, ".")) if text.isascii() else math.nan
        except ValueError:
            return math.nan

    numbers = np.empty(len(texts))
    fill_numbers(numbers, texts, lambda words: list(map(number, words)))
    return np.where(np.isinf(numbers), np.nan, numbers)
