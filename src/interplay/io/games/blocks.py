"""Finding rectangles of payoffs, with their labels, among the titles and remarks of a sheet.

A misplaced edge would give another game without a word. So whatever could be a faulty row or
column of the table is refused, and only what stands clear of it is left out.
"""

import itertools
import re

from interplay.core.errors import InputError
from interplay.io.games.headers import refuse_uneven_rows, take_labels
from interplay.io.games.numbers import quoted
from interplay.io.games.payoff_cells import is_pair, is_value, one_number
from interplay.io.games.regions import Block, Line, could_be_payoff, not_a_payoff

MOST_BLOCKS = 100
_REMARKS = re.compile("note|remark|comment", re.IGNORECASE)


def find_blocks(lines: list[Line], *, square: bool) -> list[Block]:
    """Every table of the sheet, in reading order. `square` tells what shape is expected."""
    blocks: list[Block] = []
    above: list[Line] = []
    for has_values, group in itertools.groupby(lines, key=lambda line: True in line.values):
        band = list(group)
        if not has_values:
            above = band
            continue
        for body in _split_at_gaps(band, square):
            blocks += [Block(list(body), columns, list(above)) for columns in _column_runs(body)]
            above = []
        if len(blocks) > MOST_BLOCKS:
            raise several_tables(blocks)
    blocks = _without_strays(blocks)
    for block in blocks:
        take_labels(block, square)
    for left, right in itertools.pairwise(blocks):
        # Text that parts an unlabelled table is a faulty column, and no second matrix's labels.
        column = left.columns.stop
        parted = right.body[0] is left.body[0] and column + 1 == right.columns.start
        for line in right.body if parted and right.row_labels and not left.row_labels else []:
            if "".join(line.raw[column : column + 1]).strip():
                raise not_a_payoff(line, column)
    for block in blocks:
        _refuse_faulty_edges(block, lines, blocks)
    return blocks


def several_tables(blocks: list[Block]) -> InputError:
    """The error for tables that do not make one game."""
    places = "; ".join(block.place for block in blocks[:4])
    count = len(blocks) if len(blocks) <= MOST_BLOCKS else f"over {MOST_BLOCKS}"
    return InputError(
        f"There are {count} tables of payoffs ({places}), where a game is one table, or two "
        "matrices with one number in each cell. Close the gaps, or give each its own file."
    )


def _split_at_gaps(band: list[Line], square: bool) -> list[list[Line]]:
    """Blank rows part two matrices, or a table from a stray number; otherwise they mean nothing."""
    starts = [0, *(index for index, line in enumerate(band) if index and line.after_gap)]
    groups = [band[start:stop] for start, stop in itertools.pairwise([*starts, len(band)])]
    tables = [group for group in groups if sum(line.values.count(True) for line in group) > 1]
    if len(tables) == 1 < min(len(tables[0]), sum(tables[0][-1].values)):
        return groups
    if len(tables) != 2 or not len(tables[0]) == len(tables[1]) > 1:
        return [band]
    first, second = (
        {line[(line.values.index(True) - 1) % len(line.values)] for line in t} for t in tables
    )
    labelled = not any(map(is_value, first - {""})) and first != {""}
    has_sure_pairs = any(is_pair(cell) and not one_number(cell) for cell in tables[0][-1].cells)
    one_square = square and 2 * len(tables[0]) == sum(tables[0][-1].values)
    one_table = first != second if labelled else has_sure_pairs or one_square
    return [band] if one_table else groups


def _column_runs(body: list[Line]) -> list[range]:
    used = 0
    for line in body:
        used |= int.from_bytes(line.values, "little")
    marks = used.to_bytes(used.bit_length() // 8 + 1, "little")
    return [range(*run.span()) for run in re.finditer(b"\1+", marks)]


def _without_strays(blocks: list[Block]) -> list[Block]:
    """Leave out a year in a title or a count of rows: too little to be part of a table."""

    def is_stray(block: Block) -> bool:
        cells = (line[column] for line in block.body for column in block.columns)
        wide = len(block.columns) > 1
        values = list(itertools.islice(filter(is_value, cells), 2 if wide else None))
        counts = [[str(n + start) for n in range(len(values))] for start in (0, 1)]
        is_index = not wide and values in counts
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


def _refuse_faulty_edges(block: Block, lines: list[Line], blocks: list[Block]) -> None:
    """Refuse text next to the table that is likelier a row or column of it than a remark."""
    refuse_uneven_rows(block)
    side, stop = block.columns.start - 1, block.columns.stop
    first, last = (lines.index(block.body[end]) for end in (0, -1))
    top = first - bool(block.column_labels)
    taken = {line.number for other in blocks for line in other.body}
    before = [line for line in lines[max(top - 2, 0) : top] if line.number not in taken]
    after = [line for line in lines[last + 1 : last + 2] if line.number not in taken]

    def is_full(line: Line) -> bool:
        return line.count(block.columns) == len(block.columns) > 1

    suspects = [(line, column) for line in block.body for column in (side, stop)]
    suspects += [(line, n) for line in filter(is_full, before + after) for n in block.columns]
    for line, column in suspects:
        if line[column] and could_be_payoff(line[column]):
            raise not_a_payoff(line, column)
    if block.column_labels and (label := lines[top][stop]) and not _REMARKS.search(label):
        raise InputError(f"The column {quoted(label)} has no payoffs. Fill or remove it.")
    for line in after:
        named = block.row_labels and line[side] and not line.after_gap
        if named and (
            is_full(line) or line[side] in (block.column_labels or ()) or _is_bare(line, stop)
        ):
            raise InputError(f"Row {line.number} has no payoffs. Fill or remove it.")
    # Under the true header, a first row without payoffs would pass for a title or the header.
    for line in before if block.row_labels else []:
        under = lines[lines.index(line) + 1]
        distinct = len({line[column] for column in block.columns}) > 1
        if is_full(line) and distinct and not line[side] and under is not block.body[0]:
            raise InputError(f"Row {under.number} has no payoffs. Fill or remove it.")


def _is_bare(line: Line, width: int) -> bool:
    """Whether a line is one word and then empty cells, and so a label more than a footnote."""
    words = " ".join(line.cells).split()
    return len(words) == 1 and words[0].isalnum() and len(line.raw) >= width
