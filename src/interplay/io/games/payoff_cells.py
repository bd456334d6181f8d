"""What the cells of a payoff table say: one number each, or one for each player."""

import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from interplay.core.errors import InputError
from interplay.io.cells import as_keyword, as_name, decimal_mark, plain_number
from interplay.io.games.draft import Draft, Kind, finish
from interplay.io.games.numbers import (
    AT_ONCE,
    NUMBER,
    NumberError,
    Numbers,
    all_match,
    quoted,
    read_numbers,
)
from interplay.io.output import FORMULA_STARTS

Where = Callable[[int], str]
"""Names the place of the cell with a given flat index, to begin a message."""

NO_PAYOFFS = np.empty(0)

_AS_PAIRS = "Each cell is a pair, such as {}: the row player's payoff comes first."
_ORNAMENTS = str.maketrans("", "", "*$€£¥")  # a star often marks a best reply
USUAL_PAIR = re.compile(rf"\(({NUMBER.pattern}), ?({NUMBER.pattern})\)", re.ASCII)
_PAIR_MARKS = str.maketrans("(,)", "   ")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{1,2}[-. ]+[^\W\d]{3}\.?$|[^\W\d]{3}-\d\d$")
_remembered = functools.lru_cache(maxsize=1 << 14)


@_remembered
def one_number(cell: str, decimal: str | None = ".") -> str | None:
    """A cell's number as `read_numbers` takes it, if it holds just one."""
    if decimal != "," and NUMBER.fullmatch(cell):
        return cell
    if cell.startswith("("):
        return None
    cell = as_name(cell.translate(_ORNAMENTS)).removeprefix("'")
    if cell.endswith(","):
        return None  # half of a pair, which float would take for "3."
    plain = plain_number(cell, decimal) or cell
    plain += "e-2" if cell.endswith("%") else ""
    return plain if NUMBER.fullmatch(plain) else None


@_remembered
def split_payoffs(cell: str, count: int = 2) -> tuple[str, ...] | None:
    """The `count` numbers of ``3,1``, ``(3, 1)`` or ``0,5; 1``, each still as it was typed."""
    if count == 2 and (usual := USUAL_PAIR.fullmatch(cell)):
        return usual.groups()
    text = as_keyword(cell).strip("*' ")
    bracketed = text[:1] + text[-1:] in ("()", "[]", "{}")
    text = text[1:-1].strip() if bracketed else text
    for separator in (";", "|", "\\", ", ", ",", *[None] * bracketed):
        parts = text.split(separator)
        if len(parts) == count and all(map(one_number, parts)):
            return tuple(part.strip() for part in parts)
    return None


def is_value(cell: str) -> bool:
    """Whether a cell holds a payoff or a pair of them."""
    return bool(cell and (one_number(cell) or split_payoffs(cell)))


def is_pair(cell: str) -> bool:
    """Whether a cell can be read as a pair."""
    return not NUMBER.fullmatch(cell) and split_payoffs(cell) is not None


def as_cell(name: str) -> str:
    """A name behind an apostrophe if it could be run, trimmed or taken for a payoff."""
    return f"'{name}" if _needs_apostrophe(name) else name


def as_label(cell: str) -> str:
    """The name in a cell: the inverse of `as_cell`."""
    return cell[1:] if cell[:1] == "'" and _needs_apostrophe(cell[1:]) else as_name(cell)


def _needs_apostrophe(name: str) -> bool:
    bare = name.lstrip("'")
    if not bare or bare != as_name(bare) or bare.startswith((*FORMULA_STARTS, "[", "sep=", "```")):
        return True
    return bare == "payoffs" or is_value(bare)


def read_cells(cells: Sequence[str], where: Where, count: int) -> Numbers:
    """Cells that hold `count` payoffs each, as an array of shape ``(count, cells)``."""
    parts = list(cells) if count == 1 else []
    for start in range(0, len(cells) if count > 1 else 0, AT_ONCE):
        batch = cells[start : start + AT_ONCE]
        if count == 2 and all_match(USUAL_PAIR, batch):
            parts += "".join(batch).translate(_PAIR_MARKS).split()
            continue
        for index, cell in enumerate(batch, start):
            if (own := split_payoffs(cell, count)) is None:
                raise InputError(f"{where(index)} has {quoted(cell)}, and not {count} payoffs.")
            parts += own
    if "," not in "".join(parts):
        with contextlib.suppress(NumberError):  # most tables need no respelling
            return read_numbers(parts).reshape(-1, count).T
    decimal = decimal_mark(set(parts))
    texts = [one_number(part, decimal) or part for part in parts]
    try:
        return read_numbers(texts).reshape(-1, count).T
    except NumberError as error:
        place = where(texts.index(error.text) // count)
        if "," in error.text and one_number(error.text):
            raise InputError(
                f"{place} has {quoted(error.text)}, whose comma may mark decimals or thousands. "
                "Write a decimal point, and no thousands separator."
            ) from None
        raise InputError(f"{place}: {error}") from None


def read_matrix(
    rows: Sequence[Sequence[str]], where: Where, labelled: Draft, kind: Kind | None
) -> Draft:
    """Give `labelled` the payoffs in a rectangle of cells.

    ``3,1`` is a pair unless another cell rules that out, the table is known to be one player's
    (`kind` is None), or as pairs the cells are not the kind of game that the user says it is.
    """
    with contextlib.suppress(NumberError):  # most tables need no closer look
        if NUMBER.fullmatch(rows[0][0]):
            payoffs = read_numbers(*rows).reshape(1, len(rows), -1)
            doubt = labelled.doubt or _converted_pairs(itertools.chain.from_iterable(rows))
            return replace(labelled, payoffs=payoffs, doubt=doubt)
    cells = list(itertools.chain.from_iterable(rows))

    def first(test: Callable[[str], object]) -> str | None:
        return next((cell for cell in distinct if test(cell)), None)

    def place(cell: str) -> str:
        return f"{where(cells.index(cell))} has {quoted(cell)}"

    def draft(count: int) -> Draft:
        payoffs = read_cells(cells, where, count).reshape(count, len(rows), -1)
        return replace(labelled, payoffs=payoffs)

    if all(all_match(USUAL_PAIR, row) for row in rows):
        return draft(2).noting(_AS_PAIRS.format(quoted(cells[0])))
    distinct = dict.fromkeys(cells)
    numbers = {cell for cell in distinct if one_number(cell)}
    paired = set(filter(is_pair, distinct))
    if (fault := first(lambda cell: cell not in numbers and cell not in paired)) is not None:
        raise InputError(_not_a_payoff(where(cells.index(fault)), fault))
    if (pair := first(paired.__contains__)) is None:
        return replace(draft(1), doubt=labelled.doubt or _converted_pairs(cells))
    single, sure_pair = first(lambda c: c not in paired), first(lambda c: c not in numbers)
    if single and sure_pair:
        raise InputError(
            f"{place(single)}, where other cells have pairs such as {quoted(sure_pair)}. "
            "Write both payoffs in brackets, as in (3, 1): a spreadsheet may make 3,1 a number."
        )
    as_pairs = _AS_PAIRS.format(quoted(pair))
    if sure_pair:
        return draft(2).noting(as_pairs)
    single = single or first(re.compile(r",0\d").search)  # nobody writes the payoff 05
    if not single and kind is not None:
        pairs = draft(2)
        if not any(kind) and _look_like_decimals(pairs.payoffs):
            raise InputError(
                f"{place(pair)}, which may be a pair of payoffs or a decimal. For decimals, add "
                f"--zero-sum or --symmetric; for pairs, write ({pair.replace(',', ', ')})."
            )
        if not any(kind):
            return pairs.noting(as_pairs, "For decimal commas, add --zero-sum or --symmetric.")
        if _fits(pairs, kind):
            return pairs.noting(as_pairs)
    doubt = f"{place(single)}, so {quoted(pair)} was not taken for a pair." if single else ""
    note = f"Each cell is one number: {quoted(pair)} is not a pair of payoffs."
    return replace(draft(1), doubt=doubt).noting(note)


def _look_like_decimals(pairs: Numbers) -> bool:
    """Whether what follows the commas dwarfs what precedes them, as in ``0,6`` and ``1,25``."""
    return bool(np.abs(pairs[1]).max() > 10 * np.abs(pairs[0]).max())


def _fits(draft: Draft, kind: Kind) -> bool:
    try:
        finish(draft, kind)
    except InputError:
        return False
    return True


def _not_a_payoff(place: str, cell: str) -> str:
    if not cell:
        return f"{place} is empty. Every cell of the table needs its payoffs."
    remedy = "Write a number such as 0.5 or 1/3, or a pair such as (3, 1)."
    if _DATE.match(cell):
        remedy = "A spreadsheet may have made a date of it. Format the cell as text, and retype it."
    return f"{place} has {quoted(cell)}, which is not a payoff. {remedy}"


def _converted_pairs(cells: Iterable[str]) -> str:
    """A hint, if the first numbers could each be a pair of small payoffs that lost its comma."""
    top = list(itertools.islice(cells, 100))
    decimals = [cell for cell in top if "." in cell]
    if decimals and all(re.fullmatch(r"-?\d{1,2}(\.\d{1,2})?", cell) for cell in top):
        pair = decimals[0].replace(".", ", ")
        return f"If a spreadsheet made {decimals[0]} of a pair, type each pair as ({pair})."
    return ""
