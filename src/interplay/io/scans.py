"""The columns of a tidy CSV or JSON log, a block of bytes at a time.

The kernels of `spans` only find cells. What each distinct one says is left to the `csv` and `json`
modules, as in the walk through the rows. Any doubt raises `UnplacedError`.
"""

import contextlib
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from interplay.core.arrays import Ints
from interplay.io.columns import BATCH_ROWS, Batch, Batches, Column, UnplacedError, ahead, spelt
from interplay.io.files import open_unmarked
from interplay.io.grids import split_text
from interplay.io.rows import Scanner
from interplay.io.spans import STOP, Spans, number_spans, split_delimited, split_json

FIRST_BYTES, BLOCK_BYTES, MOST_ROW_BYTES = 1 << 16, 1 << 21, 1 << 25
MANY_CELLS = 2_000  # so many distinct ones may well be scores, which a kernel reads faster
_STRING_OR_NOT_FINITE = re.compile(r'("(?:[^"\\]|\\.)*+")|(-?nan)|inf(?:inity)?', re.IGNORECASE)


class _Block:
    """The next `room` bytes of a file, laid out as `spans` asks. The last line gains an end."""

    def __init__(self, stream: io.BufferedReader, room: int) -> None:
        self.data = np.empty(room + 1 + len(STOP), np.uint8)
        self.words = np.ndarray(len(self.data) - 7, "<i8", self.data, strides=(1,))
        read = stream.readinto(self.data[:room].data)
        self.is_last = read < room
        self.size = read + self.is_last
        ending = b"\n" * self.is_last + STOP
        self.data.data[read : read + len(ending)] = ending

    def distinct(self, spans: Spans, joiner: str) -> tuple[Ints, int, str]:
        """A code for each span; the number of codes; and their cells, each before a `joiner`."""
        table = np.full(2 << len(spans).bit_length(), -1, np.int32)
        codes, joined = np.empty(len(spans), np.int64), np.empty_like(self.data)
        count, size = number_spans(self.data, self.words, spans, ord(joiner), table, codes, joined)
        return codes, count, str(joined[:size].data, "utf-8")

    def json_values(self, spans: Spans) -> tuple[Ints, list[Any]]:
        """A code for each span, and their values."""
        codes, _, text = self.distinct(spans, ",")
        array = f"[{text[:-1]}]"
        with contextlib.suppress(ValueError):
            return codes, json.loads(array)
        with contextlib.suppress(ValueError):
            return codes, json.loads(_STRING_OR_NOT_FINITE.sub(_as_json_spells, array))
        raise UnplacedError


def _as_json_spells(found: re.Match[str]) -> str:
    return found[1] or ("NaN" if found[2] else "Infinity")


def _split_file[T](
    path: Path, start: int, split: Callable[[_Block], tuple[int, T | None]]
) -> Iterator[T]:
    """What `split` finds from the byte `start` on. It also says how many bytes it has taken."""
    with open_unmarked(path) as stream:
        start, room = start or stream.tell(), FIRST_BYTES
        while True:
            stream.seek(start)
            block = _Block(stream, room)
            taken, found = split(block)
            if not taken and (block.is_last or room >= MOST_ROW_BYTES):
                raise UnplacedError
            if found is not None:
                yield found
            if block.is_last and taken == block.size:
                return
            start, room = start + taken, min(4 * room, BLOCK_BYTES if taken else MOST_ROW_BYTES)


def scan_delimited(
    path: Path, separator: str, lines: int, width: int, named: int, positions: Sequence[int]
) -> Batches:
    """Columns under the header that follows `lines`. Rows have `named` to `width` cells."""
    with path.open(encoding="utf-8", newline="") as text:
        titles = list(islice(text, lines))
    # An open quotation mark above the header may hide rows, so it is a fault there too.
    list(split_text((re.sub('^\ufeff|(?<=") +', "", title) for title in titles), separator))
    start = len("".join(titles).encode())
    slots = np.full(width, -1)
    slots[list(positions)] = range(len(positions))
    headers = iter([1])  # it is split like any row, since it may be at fault

    def split(block: _Block) -> tuple[int, Callable[[], Batch] | None]:
        spans = np.empty((len(positions), BATCH_ROWS, 2), np.int32)
        taken, rows = split_delimited(
            block.data, block.words, block.size, ord(separator), named, slots, spans
        )
        first = rows and next(headers, 0)
        return taken, partial(batch, block, spans[:, first:rows]) if rows > first else None

    def batch(block: _Block, spans: Spans) -> Batch:
        return Batch([column(block, cells) for cells in spans])

    def column(block: _Block, cells: Spans) -> Column:
        codes, count, text = block.distinct(cells, separator)
        scanner = Scanner(separator) if count > MANY_CELLS else None
        line = io.StringIO(text, newline=None)
        return Column(codes, next(split_text(line, separator, scanner=scanner)).cells)

    return ahead(_split_file(path, start, split))


class _Members(NamedTuple):
    """The members of a block's records: each one's code among `keys`, value and record."""

    block: _Block
    keys: list[str]
    codes: Ints
    values: Spans
    owners: Spans

    def column(self, spellings: Sequence[str]) -> Column:
        """For each record, the first value under these keys that is not null."""
        codes, values = np.zeros(self.owners[-1] + 1, np.int64), list[Any]([None])
        for spelling in spellings:
            wanted = np.array([key == spelling for key in self.keys]).take(self.codes)
            if len(values) > 1:
                wanted &= np.array([value is None for value in values])[codes][self.owners]
            members = np.flatnonzero(wanted)
            own_codes, own_values = self.block.json_values(self.values.take(members, axis=0))
            codes[self.owners.take(members)] = own_codes + len(values)
            values += own_values
        return Column(codes, spelt(values))


def _members(path: Path, is_array: bool) -> Iterator[_Members]:
    state = np.zeros(2, np.int64)

    def split(block: _Block) -> tuple[int, _Members | None]:
        spans, owners = np.empty((2, BATCH_ROWS, 2), np.int32), np.empty(BATCH_ROWS, np.int32)
        taken, count = split_json(
            block.data, block.words, block.size, int(is_array), state, spans, owners
        )
        if block.data[:taken].max(initial=0) > 127:
            str(block.data[:taken].data, "utf-8")  # raises unless it is
        codes, keys = block.json_values(spans[0, :count])
        return taken, _Members(
            block, keys, codes, spans[1, :count], owners[:count]
        ) if count else None

    yield from _split_file(path, 0, split)
    if state[0]:
        raise UnplacedError


def json_keys(path: Path, is_array: bool, blocks: int | None) -> set[str]:
    """The keys of the records in the first `blocks`, or in all."""
    return {key for each in islice(_members(path, is_array), blocks) for key in each.keys}


def scan_json(
    path: Path, is_array: bool, columns: Sequence[Sequence[str]], positions: Sequence[int]
) -> Batches:
    """Some of `columns`, each given as the spellings of its key. No other key may appear."""
    known = set(chain.from_iterable(columns))

    def batch(members: _Members) -> Batch:
        if not known.issuperset(members.keys):
            raise UnplacedError
        return Batch([members.column(columns[position]) for position in positions])

    return ahead(partial(batch, members) for members in _members(path, is_array))
