"""Games typed into a spreadsheet, and saved as a workbook or as delimited text."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from interplay.core.errors import InputError, LimitError, name_some, quote
from interplay.core.limits import check_limit
from interplay.io import grids
from interplay.io.cells import as_keyword
from interplay.io.games.blocks import find_blocks, several_tables
from interplay.io.games.draft import Draft, Kind, finish, join
from interplay.io.games.payoff_cells import NO_PAYOFFS, is_pair, is_value, one_number, read_matrix
from interplay.io.games.plain_csv import begins_plainly, read_plain
from interplay.io.games.profiles import read_profiles
from interplay.io.games.regions import ONE_POPULATION, Block, Line, take_lines
from interplay.io.rows import Row, words_of

MAX_CELLS = 10_000_000
_ENOUGH_CHARACTERS = 8000  # to judge a separator by, with a few rows more
_SAVE_AS_ARRAY = "Save a game this large as npy or npz."
_OPENS_PAIR = re.compile(r"\s*[(\[][^()\[\]]*$")
_OF_ROW_PLAYER = re.compile(r"\b(row|first|p(layer)?[ _]?[1a])\b|^a$")
_OF_COLUMN_PLAYER = re.compile(r"\b(col|column|second|p(layer)?[ _]?[2b])\b|^b$")


class NoTableError(InputError):
    """A sheet with no payoffs, as opposed to a table with a fault in it."""


def read_text(path: Path, start: str, kind: Kind | None) -> Draft:
    """A delimited file whose text begins with `start`. `kind` is None for one player's matrix.

    Pairs and decimals have commas and semicolons of their own, so the separator is the one that
    leaves most numbers in whole cells. Of two that tie, it is the first to give a game.
    """
    tops = grids.text_tops(start)
    if begins_plainly(tops[","]) and (plain := read_plain(_limited(_text_rows(path, ",")), kind)):
        return plain
    lengths = itertools.accumulate(len("".join(row.cells).strip(";\t| ")) for row in tops[","])
    judged = 4 + sum(length < _ENOUGH_CHARACTERS for length in lengths)
    scores = {mark: _numbers_kept(top[:judged], mark) for mark, top in tops.items()}
    faults = []
    for separator in (mark for mark, score in scores.items() if score == max(scores.values())):
        try:
            rows = _mended(_text_rows(path, separator), separator)
            draft = read_grid(rows, kind, separator)
            if kind is not None:
                finish(draft, kind)
            return draft
        except LimitError:
            raise
        except InputError as fault:
            faults.append(fault)
        if not scores[separator]:
            break
    raise faults[0]


def _text_rows(path: Path, separator: str) -> Iterator[Row]:
    """The rows, unless counting separators shows at once that there are too many cells."""
    if separator != " " and path.stat().st_size > 2 * MAX_CELLS:
        with path.open("rb") as stream:
            parts = iter(lambda: stream.read(1 << 20), b"")
            # Every other separator may lie inside a pair.
            for count in itertools.accumulate(part.count(separator.encode()) for part in parts):
                check_limit(count // 2, MAX_CELLS, "or more cells", _SAVE_AS_ARRAY)
    return grids.text_rows(path, separator, numeric=True)


def _numbers_kept(top: list[Row], separator: str) -> int:
    rows = (row.cells for row in _mended(top, separator))
    values = (cell for row in rows if len(row) > 1 for cell in row if is_value(cell.strip()))
    return sum(1 + is_pair(cell) for cell in values)


def _mended(rows: Iterable[Row], separator: str) -> Iterator[Row]:
    """Rows with their pairs whole, and comments such as NumPy's blanked."""
    for row in rows:
        text = separator.join(words := words_of(row.cells))
        is_torn = ("(" in text or "[" in text) and any(map(_OPENS_PAIR.match, words))
        if (
            text[:1] == "#"
            and separator.join(row.cells[:2]).startswith("# ")
            and not any(map(is_pair, row.cells[1:]))
        ):
            yield Row(row.number, [])
        else:
            yield _rejoined(row, separator) if is_torn else row


def _rejoined(row: Row, separator: str) -> Row:
    """Put ``(3`` and ``1)`` together again, which a file without quotation marks has split."""
    cells: list[str] = []
    opened = None
    for cell in row.cells:
        cells.append(cell)
        if _OPENS_PAIR.match(cell):
            opened = len(cells) - 1
        elif opened is not None and cell.rstrip().endswith((")", "]")):
            cells[opened:], opened = [separator.join(cells[opened:])], None
    return Row(row.number, cells)


def read_workbook(path: Path, sheet: str | int | None, kind: Kind | None) -> Draft:
    """The first sheet with payoffs. If just two sheets have a matrix each, they are one game."""
    found: list[tuple[str, Draft]] = []
    others: list[str] = []
    for name, rows, rest in grids.sheets(path, sheet):
        try:
            found.append((name, read_grid(rows, kind)))
        except NoTableError:
            continue
        except InputError as error:
            error.args = (f"sheet {quote(name)}: {error}",)
            raise
        others = others or rest
        if kind is None or any(kind) or not found[0][1].is_lone:
            break
    if not found:
        raise NoTableError("The workbook has no table of payoffs.")
    if len(found) == 2 and found[1][1].is_lone:
        return _join_captioned([(f"sheet {quote(name)}", name, draft) for name, draft in found])
    if len(found) > 1:
        names = name_some(name for name, _ in found)
        raise InputError(f"The sheets {names} all hold payoffs. Choose one with --sheet.")
    name, draft = found[0]
    if sheet is None and others:
        return draft.noting(
            f"Read sheet {quote(name)}, and not {name_some(others)}; --sheet chooses."
        )
    return draft


def read_grid(rows: Iterable[Row], kind: Kind | None, separator: str = "") -> Draft:
    """One table, two matrices, or a list of profiles."""
    lines = take_lines(_limited(rows))
    if listed := read_profiles(lines):
        return listed
    blocks = find_blocks(lines, square=kind is not None and kind.symmetric)
    # A number here and there, as on a cover sheet or in prose, is no game.
    if all(block.shape == (1, 1) and not is_pair(block.texts()[0][0]) for block in blocks):
        raise NoTableError("There is no table of payoffs, such as 3, 0.5 or (3, 1).")
    if len(blocks) > 2 or (len(blocks) == 2 and kind is None):
        raise several_tables(blocks)
    drafts = [_read_block(block, kind, separator) for block in blocks]
    if len(blocks) == 1:
        draft = _with_names(drafts[0], blocks[0])
    else:
        if drafts[0].is_lone != drafts[1].is_lone:  # one may have only cells such as 0,5
            drafts = [_read_block(block, None, separator) for block in blocks]
        if not all(draft.is_lone for draft in drafts):
            raise several_tables(blocks)
        captioned = [
            (f"the matrix at {block.place}", _caption(block), draft)
            for block, draft in zip(blocks, drafts, strict=True)
        ]
        draft = _join_captioned(captioned)
    for block in blocks:
        for line in block.body:
            line.hide(block.columns.start, block.columns.stop)
    unclaimed = (cell for line in lines if True in line.shown for cell in line.cells)
    return draft.noting(*grids.note_strays(unclaimed))


def _limited(rows: Iterable[Row]) -> list[Row]:
    """The rows, unless the rectangle that those with cells span is too large."""
    kept: list[Row] = []
    height = width = 0
    for row in rows:
        height, width = height + bool(row.cells), max(width, len(row.cells))
        check_limit(height * width, MAX_CELLS, "or more cells", _SAVE_AS_ARRAY)
        if row.cells or not kept or kept[-1].cells:
            kept.append(row)
    return kept


def _read_block(block: Block, kind: Kind | None, separator: str) -> Draft:
    rows, step = block.texts(), 1 + block.split
    draft = Draft(NO_PAYOFFS, [block.row_labels, block.column_labels], notes=list(block.notes))
    if block.split:
        # Split at a comma, 3,1 is as ambiguous as it would have been in one cell.
        template = "{},{}" if separator == "," else "({}; {})"
        rows = [list(map(template.format, row[::2], row[1::2], strict=True)) for row in rows]
        draft = draft.noting("Each column label stands over two cells, which were read together.")
    elif not block.column_labels and len(block.columns) % 2 == 0 and len(block.columns) > 2:
        doubt = "If commas split its pairs, label the columns, or write each pair as (3, 1)."
        draft = replace(draft, doubt=doubt if len(block.columns) != len(rows) else "")

    def where(index: int) -> str:
        row, column = divmod(index, len(rows[0]))
        return f"Row {block.body[row].number}, column {block.columns[step * column] + 1}"

    return read_matrix(rows, where, draft, kind)


def _with_names(draft: Draft, block: Block) -> Draft:
    """Add the players' names and the title, from where textbooks put them."""
    players, above = block.both_players(), block.above
    one_population = as_keyword(block.corner) == ONE_POPULATION
    if not (players or one_population) and above and block.row_labels:
        over = _only_name([above[-1]], range(block.columns.start, block.columns.stop))
        beside = _only_name(block.body, range(block.columns.start - 1))
        if over and (beside or block.corner):
            players = [beside or block.corner, over]
            for line in [above.pop(), *block.body]:
                for column, cell in enumerate(line.cells):
                    if cell in players:
                        line.hide(column, column + 1)
    headings = (line.claim(n) for line in above for n, cell in enumerate(line.cells) if cell)
    return replace(draft, players=players, title=next(headings, ""), one_population=one_population)


def _only_name(lines: list[Line], columns: range) -> str:
    names = {line[column] for line in lines for column in columns} - {""}
    return names.pop() if len(names) == 1 and not any(map(one_number, names)) else ""


def _caption(block: Block) -> str:
    """The text nearest to a matrix, which may say whose payoffs it holds."""
    columns = range(block.columns.start - 1, block.columns.stop)
    over = (line.claim(column) for line in block.above[-1:] for column in line.filled(columns))
    return " ".join(over) or block.corner


def _join_captioned(matrices: list[tuple[str, str, Draft]]) -> Draft:
    """Join two matrices, each with its place and caption. The row player's is normally first."""
    first, second = (as_keyword(caption) for _, caption, _ in matrices)
    swapped = _OF_COLUMN_PLAYER.search(first) and _OF_ROW_PLAYER.search(second)
    if swapped and not (_OF_ROW_PLAYER.search(first) or _OF_COLUMN_PLAYER.search(second)):
        matrices = matrices[::-1]
    (row_place, _, row), (column_place, _, column) = matrices
    return join(row, column).noting(
        f"The row player gets {row_place}, and the column player {column_place}."
    )
