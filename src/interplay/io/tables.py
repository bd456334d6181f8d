"""Finding a table of agents against agents in a grid, among titles, totals and stray cells.

What the cells mean is the caller's business: it only says which texts look like values.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from interplay.core.errors import InputError, counted, name_some, quote
from interplay.core.limits import MAX_AGENTS, check_limit
from interplay.io.cells import MISSING, as_key, as_keyword, as_name
from interplay.io.grids import TOP_ROWS, note_strays
from interplay.io.labels import distinct_names, match_labels
from interplay.io.rows import Cells, Row, is_blank, marked, tidied

MARGINS = frozenset(["total", "totals", "grandtotal", "sum", "overall", "average", "avg"])
ONE_SIDED_MARGINS = MARGINS | {"mean", "all", "score", "points", "winrate", "rank", "tier"}

IsValue = Callable[[str], bool]


class NotATableError(InputError):
    """The grid holds nothing shaped like a table, as opposed to a table with a fault in it."""


@dataclass(frozen=True)
class Table:
    """A square of text cells.

    Attributes:
        names: One distinct name for each agent.
        rows: Each agent's cells, in the source's order and without blanks at the end.
        columns: Each agent's place in a row.
        numbers: Each row's number in the source.
        overflow: For rows that run past the last column, the first cell beyond it. Such a row
            may have slipped sideways, which only the meaning of its cells can show.
        notes: Sentences on the labels and on what was left out.
    """

    names: list[str]
    rows: list[Cells]
    columns: list[int]
    numbers: list[int]
    overflow: dict[int, str]
    notes: list[str]

    def text(self, i: int, j: int) -> str:
        """What agent i's row says about agent j."""
        return self.rows[i][self.columns[j]] if self.columns[j] < len(self.rows[i]) else ""

    def texts(self, i: int) -> list[str]:
        """What agent i's row says about each agent."""
        padded = [*self.rows[i], *[""] * len(self.names)]
        return [padded[column] for column in self.columns]

    def where(self, i: int, j: int) -> str:
        """A cell and its place, to begin a message."""
        return (
            f"Row {self.numbers[i]} has {quote(self.text(i, j))} "
            f"for {quote(self.names[i])} against {quote(self.names[j])}"
        )


@dataclass
class _Block:
    """Where a table lies: its rows of values, its first column of them, and any labels."""

    body: list[Row]
    left: int
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None
    below: list[Row] = field(default_factory=list)


def find_table(grid: Iterable[Row], is_value: IsValue) -> Table:
    """The topmost square table in a grid, with labels on both sides, one side or neither."""
    rows = _take_rows(grid)

    def is_label(text: str) -> bool:
        return not is_value(text) and as_keyword(text) not in MISSING

    filled = [row for row in rows if row.cells]
    faults: list[InputError] = []
    for top, header in enumerate(filled[:TOP_ROWS]):
        rest = filled[top + 1 :]
        block = _with_header(header, rest, is_value, is_label)
        if not block and (bare := _without_header([header, *rest], rows, is_value, is_label)):
            block = bare if _stands_alone(bare, filled[:top], is_value) else None
        if block:
            try:
                return _cut_out(block, filled[:top], is_value)
            except InputError as fault:
                faults.append(fault)
        if any(map(is_value, header.cells)) and sum(map(bool, header.cells)) > 2:
            break  # a row of data is no title, and a smaller square further down no answer
    if faults:
        raise faults[-1]
    width = max((len(row.cells) for row in filled), default=0)
    raise NotATableError(f"it has {counted(len(filled), 'row')} and {counted(width, 'column')}")


def _take_rows(grid: Iterable[Row]) -> list[Row]:
    """Rows without padding, stopping early if there are too many for a square."""
    rows, width, filled = [], 0, 0
    for number, padded in grid:
        cells = tidied(padded, str.strip)
        if cells and not cells[-1]:
            cells = cells[: marked(cells, bool).rfind(True) + 1]
        check_limit(len(cells) - TOP_ROWS, MAX_AGENTS, "columns of agents")
        width, filled = max(width, len(padded)), filled + bool(cells)
        if filled > width + 2 * TOP_ROWS:
            raise NotATableError("it has far more rows than columns")
        if cells or len(padded) > 1:
            rows.append(Row(number, cells))
    return rows


def _with_header(
    header: Row, rest: list[Row], is_value: IsValue, is_label: IsValue
) -> _Block | None:
    """The table under `header`, if that row can be its column labels."""
    if not rest:
        return None
    left = min(map(_indent, [header, *rest[:2]]))
    corner, labels = _cell(header, left), _run(header.cells[left + 1 :])
    side = _run(_cell(row, left) for row in rest)
    while len(side) > len(labels) and len(rest[len(side) - 1].cells) <= left + 1:
        if side[-1] in labels or side[-1] == corner:
            break
        side.pop()  # a footnote
    while len(labels) > len(side) > 1 and labels[-1] not in side:
        if any(is_value(_cell(row, left + len(labels))) for row in rest):
            break
        labels.pop()  # a column of remarks
    worded_header, worded_side = _mostly(is_label, labels), _mostly(is_label, side)
    no_corner = corner and len(side) == len(labels) + 1 and set(side) == {corner, *labels}
    if no_corner and (worded_side or max(len(row.cells) for row in rest) > len(header.cells)):
        return _Block(rest[: len(side)], left + 1, side, [corner, *labels], rest[len(side) :])
    if len(labels) > 1 and 1 < len(side) <= 2 * len(labels):
        same = set(side) == set(labels) and 2 * len(set(side)) > len(side)
        numbered = worded_side and len(side) == len(labels) and _ascending_integers(labels)
        if (worded_header and worded_side) or numbered or (same and not is_value(corner)):
            body = rest[: len(side)]
            if _mostly(lambda cell: not is_label(cell), _cells(body, left + 1), 0.25):
                return _Block(body, left + 1, side, labels, rest[len(side) :])
    if worded_side or not corner:
        return None
    return _under_labels(header, left, rest, is_label)


def _under_labels(header: Row, left: int, rest: list[Row], is_label: IsValue) -> _Block | None:
    """The table under `header` when no row labels stand to its left."""
    labels = _run(header.cells[left:])
    worded_header = _mostly(is_label, labels[1:])
    ends = [row.cells[-1] for row in rest[: len(labels)]]
    if worded_header and len(ends) > 1 and _mostly(labels.__contains__, ends):
        body = [Row(number, cells[:-1]) for number, cells in rest[: len(ends)]]
        corner = labels[-1] not in ends and len(labels) > len(ends)
        return _Block(body, left, ends, labels[:-1] if corner else labels, rest[len(ends) :])
    body = list(itertools.takewhile(lambda row: not _is_remark(row, is_label), rest))
    if len(labels) > 1 and worded_header and len(body) == len(labels) - 1:
        # A triangle's one empty row.
        blank = Row(header.number, [])
        if all(is_blank(row.cells[: left + i + 1]) for i, row in enumerate(body)):
            return _Block([*body, blank], left, None, labels, rest[len(body) :])
        if all(len(row.cells) <= left + i + 1 for i, row in enumerate(body)):
            return _Block([blank, *body], left, None, labels, rest[len(body) :])
    if len(body) == len(labels) > 1 and (worded_header or _numeric_labels(labels, body, left)):
        return _Block(body, left, None, labels, rest[len(body) :])
    return None


def _without_header(
    filled: list[Row], every: list[Row], is_value: IsValue, is_label: IsValue
) -> _Block | None:
    """The table whose first row of values is ``filled[0]``. `every` has the empty rows too."""
    left = min(map(_indent, filled))
    side = _run(_cell(row, left) for row in filled)
    if _mostly(is_label, filled[0].cells[left + 1 :]):
        return None
    if _mostly(is_label, side) and len(side) > 1:
        width = max(len(row.cells) for row in filled[: len(side)]) - left - 1
        while len(side) > width + 1 and len(filled[len(side) - 1].cells) == left + 1:
            side.pop()  # a footnote
        body = filled[: len(side)]
        triangle = all(len(row.cells) <= left + i + 1 for i, row in enumerate(body))
        if width > 0 and (width == len(side) or triangle):
            return _Block(body, left + 1, side, None, filled[len(side) :])
        return None
    body = list(itertools.takewhile(lambda row: not _is_remark(row, is_label), filled))
    if not any(map(is_value, _cells(body, left))):
        return None
    below, width = filled[len(body) :], max(len(row.cells) for row in body) - left
    # A triangle has one empty row, and nothing on its diagonal.
    one_empty = len(body) == len(filled) == len(every) - 1 >= left + width - 1
    if one_empty and not any(_cell(row, i) for i, row in enumerate(every)):
        return _Block(every, 0)
    if len(body) == width > 1:
        return _Block(body, left, below=below)
    if len(side) == len(body) == width - 1 > 1 and _numeric_labels(side, body, left + 1):
        return _Block(body, left + 1, side, below=below)
    return None


def _stands_alone(block: _Block, above: list[Row], is_value: IsValue) -> bool:
    """Whether a block with no header is the table, and not a piece of it or of its title."""
    size = len(block.body)
    # A full row just above is a faulty header, and without it the order of the columns is lost.
    if above and sum(map(bool, above[-1].cells)) >= max(size - 1, 2):
        return False
    return sum(map(is_value, _cells(block.below, 0))) <= size + 1  # room for a row of totals


def _cut_out(block: _Block, above: list[Row], is_value: IsValue) -> Table:
    """Drop totals, line the columns up with the rows, and say what was left out."""
    size = len(block.body)
    rows = list(map(as_name, block.row_labels or block.column_labels or map(str, range(size))))
    columns = list(map(as_name, block.column_labels or rows))
    right, notes = block.left + len(columns), []
    margins = _drop_margins(rows, columns) + _drop_margins(columns, rows)
    if margins:
        notes.append(f"Left out {name_some(dict.fromkeys(margins))}, as a summary and no agent.")
    order, matching = match_labels(rows, columns)
    body = block.body[: len(rows)]
    labels = rows + [label for label, i in zip(columns, order, strict=True) if i == len(rows)]
    names, repeats = distinct_names(labels)
    if not (block.row_labels or block.column_labels):
        notes.append("The table has no labels, so its agents are numbered from 0.")

    # For each agent, its column; or else the blank that is put after the last.
    column_of = dict(zip(order, range(len(order)), strict=True))
    places = [column_of.get(j, len(order)) for j in range(len(names))]
    cells = [row.cells[block.left : block.left + len(order)] for row in body]
    cells += [[] for _ in names[len(body) :]]
    overflow = {i: _cell(row, right) for i, row in enumerate(body) if is_value(_cell(row, right))}
    if len(overflow) == len(body):
        overflow = {}  # an unlabelled column of totals
    for row in block.below:
        if row.number == body[-1].number + 1 and 2 * sum(map(is_value, row.cells)) > len(names):
            notes.append(f"Row {row.number} has numbers but no label, and was taken for totals.")
    stray = [cell for row in above for cell in row.cells]
    stray += [
        c
        for i, row in enumerate(body)
        if len(row.cells) > right
        for c in row.cells[right + (i in overflow) :]
    ]
    notes += note_strays(stray + [cell for row in block.below for cell in row.cells])
    numbers = [row.number for row in body]
    numbers += numbers[-1:] * (len(names) - len(body))
    return Table(names, cells, places, numbers, overflow, [*matching, *repeats, *notes])


def _drop_margins(labels: list[str], opposite: list[str]) -> list[str]:
    """Remove trailing labels such as ``Total`` from `labels`, and return them."""
    dropped, agents = [], set(map(as_key, opposite))
    while len(labels) > 2:
        key = as_key(labels[-1])
        if key not in (MARGINS if key in agents else ONE_SIDED_MARGINS):
            break
        dropped.append(labels.pop())
    return dropped


def _numeric_labels(labels: Sequence[str], body: list[Row], left: int) -> bool:
    """Whether a line of numbers labels the square beside it, and is not one line too many."""
    if not _ascending_integers(labels):
        return False
    counting = int(labels[0]) in (0, 1) and int(labels[-1]) - int(labels[0]) == len(labels) - 1
    return counting or len({_cell(row, left + i) for i, row in enumerate(body)}) == 1


def _ascending_integers(labels: Sequence[str]) -> bool:
    if not all(label.isdecimal() and len(label) < 20 for label in labels):
        return False
    return all(int(a) < int(b) for a, b in itertools.pairwise(labels))


def _is_remark(row: Row, is_label: IsValue) -> bool:
    return any(row.cells) and all(map(is_label, _sample(row.cells)))


def _mostly(test: IsValue, cells: Iterable[str], share: float = 0.5) -> bool:
    """Whether at least `share` of the first filled cells pass."""
    passed = [test(cell) for cell in _sample(cells)]
    return bool(passed) and sum(passed) >= share * len(passed)


def _sample(cells: Iterable[str]) -> Iterable[str]:
    return itertools.islice(filter(None, cells), 200)


def _cells(rows: Iterable[Row], left: int) -> Iterable[str]:
    return (cell for row in rows for cell in row.cells[left:])


def _run(cells: Iterable[str]) -> list[str]:
    return list(itertools.takewhile(bool, cells))


def _indent(row: Row) -> int:
    return next(column for column, cell in enumerate(row.cells) if cell)


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""
