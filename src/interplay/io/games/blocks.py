"""Finding rectangles of payoffs, with their labels, among the titles and remarks of a sheet.

A misplaced edge would give another game without a word. So whatever could be a faulty row or
column of the table is refused, and only what stands clear of it is left out.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from interplay.core.errors import InputError, counted, name_some
from interplay.io.cells import MISSING, as_key, as_keyword, as_name
from interplay.io.games.numbers import quoted
from interplay.io.games.payoff_cells import as_label, is_pair, is_value, one_number
from interplay.io.grids import Row
from interplay.io.tables import MARGINS

ONE_POPULATION = "one population"
_BOTH_PLAYERS = re.compile(r"(.+?)(?: ?\\ ?| / | vs\.? )(.+)", re.DOTALL)


@dataclass
class Line:
    """A row that is not blank, with the cells that the table has not claimed yet."""

    number: int
    raw: list[str]
    after_gap: bool
    cells: list[str] = field(init=False)
    values: list[bool] = field(init=False)

    def __post_init__(self) -> None:
        self.cells = [cell.strip() if cell.isascii() else as_name(cell) for cell in self.raw]
        self.values = list(map(is_value, self.cells))

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if 0 <= column < len(self.cells) else ""

    def filled(self, columns: Iterable[int]) -> list[int]:
        """Those of `columns` that show something."""
        return [column for column in columns if self[column]]

    def claim(self, column: int) -> str:
        """Take a cell as a name."""
        if not self[column]:
            return ""
        self.cells[column], self.values[column] = "", False
        return as_label(self.raw[column])


@dataclass
class Block:
    """A rectangle of cells, and what the sheet says about it.

    Attributes:
        body: The lines that it lies on.
        columns: The columns that it lies in.
        above: The lines of text over it, the nearest last.
        split: Whether each pair is spread over two columns.
    """

    body: list[Line]
    columns: range
    above: list[Line]
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None
    split: bool = False
    corner: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return len(self.body), len(self.columns)

    def texts(self) -> list[list[str]]:
        """The cells, row by row."""
        start, stop = self.columns.start, self.columns.stop
        rows = (line.cells[start:stop] for line in self.body)
        return [row + [""] * (stop - start - len(row)) for row in rows]

    def both_players(self) -> list[str] | None:
        r"""The names in a corner such as ``Ann \ Bob``."""
        names = _BOTH_PLAYERS.fullmatch(self.corner)
        return list(names.groups()) if names else None


def take_lines(rows: Iterable[Row]) -> list[Line]:
    """The rows that show something. Rules and comments count as blank."""
    lines, gap = [], False
    for number, cells in rows:
        text = "".join(cells).strip()
        rule = re.fullmatch(r"[-=:+\s]*", text) and "---" in text
        if not as_name(text) or text.startswith(("# ", "sep=")):
            gap = True
        elif not rule:
            lines.append(Line(number, cells, gap))
            gap = False
    return lines


def find_blocks(lines: list[Line], *, square: bool) -> list[Block]:
    """Every table of the sheet, in reading order. `square` tells what shape is expected."""
    blocks: list[Block] = []
    above: list[Line] = []
    for has_values, group in itertools.groupby(lines, key=lambda line: any(line.values)):
        band = list(group)
        if not has_values:
            above = band
            continue
        for body in _split_at_gaps(band, square):
            blocks += [Block(list(body), columns, list(above)) for columns in _column_runs(body)]
            above = []
    blocks = _without_strays(blocks)
    for block in blocks:
        _label(block, square)
    for block in blocks:
        _refuse_faulty_edges(block, lines, blocks)
    return blocks


def _split_at_gaps(band: list[Line], square: bool) -> list[list[Line]]:
    """Blank rows part two matrices, or a table from a stray number; otherwise they mean nothing."""
    starts = [0, *(index for index, line in enumerate(band) if index and line.after_gap)]
    groups = [band[start:stop] for start, stop in itertools.pairwise([*starts, len(band)])]
    tables = [group for group in groups if sum(sum(line.values) for line in group) > 1]
    if len(tables) == 1 < min(len(tables[0]), sum(tables[0][-1].values)):
        return groups
    if len(tables) != 2 or not len(tables[0]) == len(tables[1]) > 1:
        return [band]
    first, second = ({line.cells[line.values.index(True) - 1] for line in t} for t in tables)
    labelled = not any(map(is_value, first - {""})) and first != {""}
    has_sure_pairs = any(is_pair(cell) and not one_number(cell) for cell in tables[0][-1].cells)
    one_square = square and 2 * len(tables[0]) == sum(tables[0][-1].values)
    one_table = first != second if labelled else has_sure_pairs or one_square
    return [band] if one_table else groups


def _column_runs(body: list[Line]) -> list[range]:
    used = map(any, itertools.zip_longest(*(line.values for line in body)))
    runs = (list(run) for any_, run in itertools.groupby(enumerate(used), lambda u: u[1]) if any_)
    return [range(run[0][0], run[-1][0] + 1) for run in runs]


def _without_strays(blocks: list[Block]) -> list[Block]:
    """Leave out a year in a title or a count of rows: too little to be part of a table."""

    def is_stray(block: Block) -> bool:
        values = [cell for row in block.texts() for cell in row if is_value(cell)]
        counts = [[str(n + start) for n in range(len(values))] for start in (0, 1)]
        is_index = len(block.columns) == 1 and values in counts
        return is_index or (len(values) == 1 and not is_pair(values[0]))

    tables = [block for block in blocks if not is_stray(block)]
    if not any(min(block.shape) > 1 for block in tables):
        return blocks
    for block in tables:  # their lines may hold the title
        earlier = [b for b in blocks if b.body[-1].number < block.body[0].number]
        for stray in itertools.takewhile(is_stray, reversed(earlier)):
            if stray.body[0] not in block.above:
                block.above[:0] = [*stray.above, *stray.body]
    return tables


def _label(block: Block, square: bool) -> None:
    """Claim the header, the side and the corner, and move the block's edges past them."""
    header = _numeric_header(block, square)
    if header is None:
        header = _worded_header(block)
    if header is not None and _has_numeric_side(block, header, square):
        block.columns = block.columns[1:]
        block.notes.append("The first column holds labels.")
    side = block.columns.start - 1
    labelled = [line for line in block.body if line[side]]
    if 2 * len(labelled) > len(block.body):
        block.row_labels = [
            line.claim(side) if line[side] else str(row) for row, line in enumerate(block.body)
        ]
    if header is not None:
        _take_header(block, header)
    _drop_totals(block)


def _numeric_header(block: Block, square: bool) -> Line | None:
    """The block's first line, which leaves it, if that holds labels such as 1, 2, 3."""
    if len(block.body) < 2:
        return None
    first, *rest = block.body
    start, side = block.columns.start, block.columns.start - 1
    cells = [first[column] for column in first.filled(block.columns)]
    counting = cells == [str(n) for n in range(len(cells))]
    if (
        _is_corner(first[side])
        or _is_corner(first[start])
        or (not first[side] and all(line[side] for line in rest) and len(rest) > 1)
        or (not first[start] and _are_labels(cells, [line[start] for line in rest]))
        or (not any(map(is_pair, cells)) and _mostly_sure_pairs(block, rest))
        or _is_mostly_words(cells, rest)
        or (square and counting and len(rest) == len(cells) == len(block.columns))
    ):
        block.body = rest
        block.notes += [f"Row {first.number} holds labels."] * all(map(is_value, cells))
        return first
    return None


def _is_corner(cell: str) -> bool:
    return as_keyword(cell) == ONE_POPULATION or ("\\" in cell and not is_value(cell))


def _are_labels(top: list[str], side: list[str]) -> bool:
    """Whether numbers over and beside an empty corner are labels, and it no missing payoff."""
    if any(map(is_pair, top + side)) or not all(map(one_number, top + side)):
        return all(side) and not any(map(is_value, top))

    def is_ordered(labels: Sequence[str]) -> bool:
        values = [float(str(one_number(label)).partition("/")[0]) for label in labels]
        return len(values) > 1 and sorted(set(values)) in (values, values[::-1])

    return (is_ordered(top) and is_ordered(side)) or (len(set(top)) > 1 and top == side)


def _mostly_sure_pairs(block: Block, rest: list[Line]) -> bool:
    """Whether pairs lie under a line of plain numbers, which is then no row of the table."""
    cells = [line[column] for line in rest for column in block.columns[-2:]]
    whole = all(cell.isdecimal() for cell in block.body[0].cells[block.columns.start :] if cell)
    headed = block.above and len(block.above[-1].filled(block.columns)) > 1
    pairs = [cell for cell in cells if is_pair(cell)]
    return whole and not headed and len(pairs) == len(cells) and not all(map(one_number, pairs))


def _is_mostly_words(cells: list[str], rest: list[Line]) -> bool:
    """Whether a first line such as ``low, 50, high`` is a header, and no row with typing errors."""
    words = [cell for cell in cells if not is_value(cell) and not _could_be_payoff(cell)]
    return len(rest) > 1 and len(words) > 1 and 2 * len(words) > len(cells)


def _worded_header(block: Block) -> Line | None:
    """The line of text over the block, unless that is only a title."""
    if not block.above:
        return None
    line, start = block.above[-1], block.columns.start
    filled = line.filled(range(start - 1, block.columns.stop))
    one_column = len(block.columns) == 1 and filled == [start] and block.body[0][start - 1]
    clear_of_it = block.body[0].after_gap and len(filled) < len(block.columns) // 2
    if (len(filled) < 2 and not one_column) or clear_of_it:
        return None
    return block.above.pop()


def _has_numeric_side(block: Block, header: Line, square: bool) -> bool:
    start, width = block.columns.start, len(block.columns)
    if width < 2 or all(line[start - 1] for line in block.body):
        return False
    if not header[start] or _is_corner(header[start]):
        return True
    side = [line[start] for line in block.body]
    others = [line[column] for line in block.body for column in block.columns[1:]]
    beside_pairs = all(map(str.isdecimal, side)) and all(map(is_pair, others))
    same_labels = side == [header[column] for column in block.columns[1:]]
    return (
        (beside_pairs and not all(map(one_number, others)))
        or same_labels
        or (square and width == len(side) + 1 and len(set(side)) == len(side))
    )


def _take_header(block: Block, header: Line) -> None:
    width, side = len(block.columns), block.columns.start - 1
    columns = header.filled(block.columns)
    # R and many typists leave the corner out, which moves every label one to the left.
    one_short = width in (len(columns) + 1, 2 * len(columns) + 2)
    if one_short and header[side] and not _is_corner(header[side]):
        columns.insert(0, side)
    labels = [header.claim(column) for column in columns]
    if len(labels) == width > 2 and labels[::2] == labels[1::2] and len(set(labels)) > 1:
        labels = labels[::2]
    if width not in (len(labels), 2 * len(labels)):
        _refuse_uneven_rows(block)
        raise InputError(
            f"Row {header.number} has {counted(len(labels), 'label')} ({name_some(labels)}), but "
            f"the rows under it have {counted(width, 'payoff')}. Give each column one label."
        )
    block.column_labels, block.split = labels, len(labels) < width
    block.corner = header.claim(side)


def _drop_totals(block: Block) -> None:
    rows, columns = block.row_labels, block.column_labels
    for labels, others in ((rows, columns), (columns, rows)):
        if labels and len(labels) > 2 and as_key(labels[-1]) in MARGINS:
            if labels[-1] in (others or ()) and as_key(labels[-1]) in ("average", "avg"):
                continue  # both players can be average
            block.notes.append(f"Left out {quoted(labels.pop())}, as a summary and no action.")
            if labels is rows:
                block.body.pop().cells.clear()
            else:
                block.columns = block.columns[: -1 - block.split]
                for line in block.body:
                    del line.cells[block.columns.stop :]


def _refuse_uneven_rows(block: Block) -> None:
    counts = [len(line.filled(block.columns)) for line in block.body]
    usual = max(counts, key=lambda count: (counts.count(count), count))
    if block.column_labels:
        usual = len(block.columns)
    for line, count in zip(block.body, counts, strict=True):
        if count != usual:
            raise InputError(
                f"Row {line.number} has payoffs in {counted(count, 'cell')}, but the table is "
                f"{usual} wide. Fill every cell; in a CSV file, quote those that hold a comma."
            )


def _refuse_faulty_edges(block: Block, lines: list[Line], blocks: list[Block]) -> None:
    """Refuse text next to the table that is likelier a row or column of it than a remark."""
    _refuse_uneven_rows(block)
    stop, numbers = block.columns.stop, [line.number for line in lines]
    first, last = (numbers.index(block.body[end].number) for end in (0, -1))
    suspects = [
        (line, stop) for line in block.body if not any(b.columns.start == stop + 1 for b in blocks)
    ]
    suspects += [(line, block.columns.start - 1) for line in block.body if not block.row_labels]
    for line in lines[max(first - 2, 0) : first] + lines[last + 1 : last + 2]:
        in_table = any(line.number == own.number for other in blocks for own in other.body)
        if not in_table and len(line.filled(block.columns)) == len(block.columns) > 1:
            suspects += [(line, column) for column in block.columns]
    for line, column in suspects:
        if line[column] and _could_be_payoff(line[column]):
            raise InputError(
                f"Row {line.number}, column {column + 1} has {quoted(line[column])}, which is not "
                "a payoff. Correct it, or move it away from the table."
            )
    header = lines[first - 1]
    if block.column_labels and header[stop] and not any(line[stop] for line in block.body):
        raise InputError(f"The column {quoted(header[stop])} has no payoffs. Fill or remove it.")
    for line in lines[last + 1 : last + 2]:
        beside = line[block.columns.start - 1]
        alone = beside and not line.after_gap and sum(map(bool, line.cells)) == 1
        if alone and beside in (block.column_labels or ()):
            raise InputError(f"Row {line.number} has no payoffs. Fill or remove it.")


def _could_be_payoff(cell: str) -> bool:
    """Whether a cell is a payoff gone wrong: ``?``, ``inf``, ``#DIV/0!``, ``3,l`` or a date."""
    word = as_keyword(cell)
    letters, digits = sum(map(str.isalpha, word)), sum(map(str.isdigit, word))
    return (
        word in MISSING - {"none"}
        or word.lstrip("+-") in ("inf", "infinity", "∞")
        or word.startswith(("#", "="))
        or 0 < digits >= letters
    )
