"""Telling a table's labels from its payoffs, also where the labels are numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence

from interplay.core.errors import InputError, counted, name_some
from interplay.io.cells import as_key, as_keyword, parse_number
from interplay.io.games.numbers import quoted
from interplay.io.games.payoff_cells import is_pair, is_value, one_number
from interplay.io.games.regions import (
    ONE_POPULATION,
    Block,
    Line,
    could_be_payoff,
    is_no_number,
    not_a_payoff,
)
from interplay.io.tables import MARGINS


def take_labels(block: Block, square: bool) -> None:
    """Claim the header, the side and the corner, and move the block's edges past them."""
    header = _numeric_header(block, square)
    if header is None:
        header = _worded_header(block)
    if header is not None and _has_numeric_side(block, header, square):
        block.columns = block.columns[1:]
        block.notes.append("The first column holds labels.")
    side = block.columns.start - 1
    if header is None or not _is_corner(header[side]):
        _refuse_missing_numbers([(line, side) for line in block.body])
        _refuse_missing_numbers([(header, column) for column in block.columns] if header else [])
    labelled = [line for line in block.body if line[side]]
    if 2 * len(labelled) > len(block.body):
        block.row_labels = [
            line.claim(side) if line[side] else str(row) for row, line in enumerate(block.body)
        ]
    if header is not None:
        _take_header(block, header)
    if block.row_labels is None:
        _take_right_side(block, header)
    _drop_totals(block)


def _take_right_side(block: Block, header: Line | None) -> None:
    """Claim row labels that stand to the right, unless they are a column of the table."""
    stop = block.columns.stop
    corner = header[stop] if header else ""
    words = {line[stop] for line in block.body if _is_word(line[stop])}
    ends_there = not any(line[stop + 1] for line in block.body)
    if len(words) == len(block.body) > 1 and ends_there and (not corner or _is_corner(corner)):
        block.row_labels = [line.claim(stop) for line in block.body]
        block.corner = header.claim(stop) if header else ""


def _refuse_missing_numbers(cells: list[tuple[Line, int]]) -> None:
    """A whole row or column of ``nan`` or ``?`` would otherwise pass for labels."""
    if len(cells) > 1 and all(is_no_number(line[column]) for line, column in cells):
        raise not_a_payoff(*cells[0])


def _numeric_header(block: Block, square: bool) -> Line | None:
    """The block's first line, which leaves it, if that holds labels such as 1, 2, 3."""
    if len(block.body) < 2:
        return None
    first, *rest = block.body
    start, side = block.columns.start, block.columns.start - 1
    cells = [first[column] for column in first.filled(block.columns)]
    headed = block.above and block.above[-1].count(block.columns) == len(block.columns)
    bare = not (headed or all(line[side] for line in rest))  # it has no other labels
    counting = any(cells == [str(n + least) for n in range(len(cells))] for least in (0, 1))
    if (
        _is_corner(first[side])
        or _is_corner(first[start])
        or (not first[side] and all(line[side] for line in rest) and len(rest) > 1)
        or (bare and not first[start] and _are_labels(cells, [line[start] for line in rest]))
        or (bare and _is_word(first[start]) and _labels_numbers(block, cells[1:], rest))
        or (not any(map(is_pair, cells)) and _mostly_sure_pairs(block, rest))
        or _is_mostly_words(cells, rest)
        or (square and counting and len(rest) == len(cells) == len(block.columns))
    ):
        if not (first[side] or bare):
            _refuse_unlabelled_pairs(block, cells)
        block.body = rest
        block.notes += [f"Row {first.number} holds labels."] * all(map(is_value, cells))
        return first
    # A symmetric game's shape has settled it, and a header over one row of two is far-fetched.
    if counting and bare and not square and len(cells) > 1 and len(cells) + len(rest) > 3:
        # Many a matrix begins 1, 2, 3, but hardly one that has no other whole number.
        under = (line[column] for line in rest for column in block.columns)
        if cells[0] == "0" or not any(cell.lstrip("-").isdecimal() for cell in under):
            raise InputError(
                f"Row {first.number} counts up from {cells[0]}, so it may be payoffs or a header. "
                f"If it is a header, delete it; if it is payoffs, write its {cells[0]} as "
                f"{cells[0]}.0."
            )
        block.notes.append(
            f"Row {first.number} counts up from 1, and was read as payoffs. "
            "If it is a header, delete it."
        )
    return None


def _refuse_unlabelled_pairs(block: Block, cells: list[str]) -> None:
    """A first row of pairs that lost its label would pass for the header of the others."""
    first, second = block.body[:2]
    if len(cells) < 2 or not all(map(is_pair, [*cells, second[block.columns[-1]]])):
        return
    values = [parse_number(cell, ",") or 0 for cell in cells]
    if not all(map(one_number, cells)) or sorted(set(values)) not in (values, values[::-1]):
        raise InputError(
            f"Row {first.number} has pairs but no label. If they are payoffs, label the row; if "
            "they name the columns, put both players in the corner, as in Ann \\ Bob."
        )


def _is_corner(cell: str) -> bool:
    return as_keyword(cell) == ONE_POPULATION or ("\\" in cell and not is_value(cell))


def _is_word(cell: str) -> bool:
    return bool(cell) and not is_value(cell) and not could_be_payoff(cell)


def _labels_numbers(block: Block, top: list[str], rest: list[Line]) -> bool:
    """Whether a word such as ``price`` is the corner of labels that are all numbers."""
    side = [line[block.columns.start] for line in rest]
    inner = (line[column] for line in rest for column in block.columns[1:])
    if not top or not all(one_number(cell) and not is_pair(cell) for cell in top + side):
        return False
    return all(map(is_pair, inner)) or _are_labels(top, side)


def _are_labels(top: list[str], side: list[str]) -> bool:
    """Whether numbers over and beside an empty corner are labels, and it no missing payoff."""
    if not all(map(one_number, top + side)):
        return False

    def rises(labels: Sequence[str]) -> bool:
        values = [parse_number(label, ".") or 0 for label in labels]
        return len(values) > 1 and sorted(set(values)) == values

    return (rises(top) and rises(side)) or (len(set(top)) > 1 and top == side)


def _mostly_sure_pairs(block: Block, rest: list[Line]) -> bool:
    """Whether pairs lie under a line of plain numbers, which is then no row of the table."""
    if block.above and block.above[-1].count(block.columns) > 1:
        return False  # the header is further up
    cells = [line[column] for line in rest for column in block.columns[-2:]]
    whole = all(cell.isdecimal() for cell in block.body[0].cells[block.columns.start :] if cell)
    return whole and all(map(is_pair, cells)) and not all(map(one_number, cells))


def _is_mostly_words(cells: list[str], rest: list[Line]) -> bool:
    """Whether a first line such as ``low, 50, high`` is a header, and no row with typing errors."""
    words = list(filter(_is_word, cells))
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
    if _is_word(header[start]) and all(is_value(header[n]) for n in block.columns[1:]):
        return True
    side = [line[start] for line in block.body]

    def others() -> Iterator[str]:
        return (line[column] for line in block.body for column in block.columns[1:])

    beside_pairs = all(map(str.isdecimal, side)) and all(map(is_pair, others()))
    same_labels = side == [header[column] for column in block.columns[1:]]
    return (
        (beside_pairs and not all(map(one_number, others())))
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
        refuse_uneven_rows(block)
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
                block.body.pop().hide()
            else:
                block.columns = block.columns[: -1 - block.split]
                for line in block.body:
                    line.hide(block.columns.stop)


def refuse_uneven_rows(block: Block) -> None:
    """Name the first row that has another number of payoffs than it should."""
    counts = [line.count(block.columns) for line in block.body]
    _, usual = max((times, count) for count, times in Counter(counts).items())
    if block.column_labels:
        usual = len(block.columns)
    for line, count in zip(block.body, counts, strict=True):
        if count != usual:
            raise InputError(
                f"Row {line.number} has payoffs in {counted(count, 'cell')}, but the table is "
                f"{usual} wide. Fill every cell; in a CSV file, quote those that hold a comma."
            )
