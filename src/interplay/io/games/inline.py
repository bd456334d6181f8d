"""A game typed on one line: ``3,3 0,5; 5,0 1,1`` or ``[[0, -1], [1, 0]]``."""

import re
from typing import Any

import numpy as np

from interplay.core.errors import InputError, counted
from interplay.games.normal_form import MAX_PLAYERS
from interplay.io.games.archives import array_draft
from interplay.io.games.draft import Draft, Kind
from interplay.io.games.numbers import NUMBER
from interplay.io.games.payoff_cells import NO_PAYOFFS, is_pair, read_cells, read_matrix

_PAIR = r"\([^()]*\)"


def is_inline(text: str) -> bool:
    """Whether a text is meant as a matrix, and not as a file such as ``2x2.nfg``."""
    if NUMBER.fullmatch(text):
        return True
    begins = re.match(r"""[\s\[(]*(\[["'])?[-−+]?\.?\d""", text)
    return bool(begins and re.search(r"[\s,;\]]", text) and not re.search(r"\.[a-zA-Z]\w+$", text))


def read_inline(text: str, kind: Kind | None) -> Draft:
    """Rows end at semicolons, and cells at spaces; or brackets nest as in Python."""
    rows = _nested(text) if re.match(r"\s*\[\s*\[", text) else _rows(text)
    if all(isinstance(row, list) for row in rows):
        for number, row in enumerate(rows, 1):
            if len(row) != len(rows[0]):
                raise InputError(
                    f"Row {number} has {counted(len(row), 'cell')}, but row 1 has {len(rows[0])}."
                )
    cells = np.array(rows, dtype=object)
    if list in set(map(type, cells.ravel())):
        raise InputError("The lists are of different lengths. Make them rectangular.")
    if not cells.size:
        raise InputError("The matrix is empty.")
    if cells.ndim > 2:
        payoffs = read_cells(cells.ravel().tolist(), lambda index: f"Entry {index + 1}", 1)
        return array_draft(payoffs.reshape(cells.shape))

    def where(index: int) -> str:
        row, column = divmod(index, cells.shape[1])
        return f"Row {row + 1}, column {column + 1}"

    # Here a decimal point is always at hand, so pairs stay pairs whatever the options say.
    if kind is not None and all(map(is_pair, cells.flat)):
        pairs = [[c if c[0] == "(" else f"({c})" for c in row] for row in cells.tolist()]
        return read_matrix(pairs, where, Draft(NO_PAYOFFS, [None, None]), kind)
    return read_matrix(cells.tolist(), where, Draft(NO_PAYOFFS, [None, None]), kind)


def _rows(text: str) -> list[list[str]]:
    text = text.strip().removeprefix("[").removesuffix("]")
    text = ",".join(part.strip(" \t") for part in text.split(","))
    lines = re.findall(rf"(?:{_PAIR}|[^;\n])+", text)
    rows = [re.findall(rf"{_PAIR}|[^\s,]\S*", line) for line in lines if line.strip()]
    if all(len(row) == 1 and "(" not in row[0] for row in rows):
        return [row[0].split(",") for row in rows]  # with no spaces, commas part the cells
    return rows


def _nested(text: str) -> list[Any]:
    open_lists: list[list[Any]] = [[]]
    for token in re.findall(rf"[\[\]]|{_PAIR}|[^\s,;\[\]]+", text):
        if token == "[":
            open_lists[-1].append(inner := list[Any]())
            open_lists.append(inner)
        elif token == "]":
            open_lists.pop()
        else:
            open_lists[-1].append(token.strip("\"'") or token)  # JSON has no other way to say 1/3
        if not 0 < len(open_lists) <= MAX_PLAYERS + 2:
            break
    if len(open_lists) != 1:
        raise InputError("The square brackets do not match.")
    (outermost,) = open_lists
    return list(outermost[0]) if len(outermost) == 1 else outermost
