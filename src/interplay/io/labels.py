"""Matching a table's column labels to its row labels, when both name the same agents."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from interplay.core.errors import InputError, name_some, quote
from interplay.io.cells import as_key


def match_labels(rows: Sequence[str], columns: Sequence[str]) -> tuple[list[int], list[str]]:
    """For each column, the index of the row that names its agent; and notes on how.

    A triangle printed without its empty row and column has one column that no row names. That
    column gets the index ``len(rows)``.
    """
    size = len(rows)
    found: dict[int, int] = {}
    _match_equal(rows, columns, found, str)
    _match_equal(rows, columns, found, lambda label: as_key(label) or label)
    if len(found) == size == len(columns):
        return [found[j] for j in range(size)], []

    if size == len(columns):
        for shift in (1, -1):
            if found and found == {j: j + shift for j in range(size) if 0 <= j + shift < size}:
                return [found.get(j, size) for j in range(size)], []
        if list(columns) in ([str(j + start) for j in range(size)] for start in (0, 1)):
            return list(range(size)), ["The numbered columns were taken in the rows' order."]
        inexact = [j for j in range(size) if j not in found]
        _match_abbreviations(rows, columns, found)
        if 2 * len(found) > size and all(i == j for j, i in found.items()):
            found = {j: j for j in range(size)}  # the rest are nicknames, or misspelt
        if len(found) == size:
            pairs = ", ".join(
                f"{quote(columns[j])} for {quote(rows[found[j]])}" for j in inexact[:3]
            )
            more = ", and so on" if len(inexact) > 3 else ""
            return [found[j] for j in range(size)], [
                f"Column labels stand for rows: {pairs}{more}."
            ]

    taken = set(found.values())
    lone_rows = [label for i, label in enumerate(rows) if i not in taken]
    lone_columns = [label for j, label in enumerate(columns) if j not in found]
    faults = [f"no column for {name_some(lone_rows)}"] if lone_rows else []
    faults += [f"no row for {name_some(lone_columns)}"] if lone_columns else []
    raise InputError(
        f"The table has {', and '.join(faults)}. Give its rows and columns the same labels."
    )


def distinct_names(labels: Sequence[str]) -> tuple[list[str], list[str]]:
    """Labels with each repeat suffixed, as in ``Ryu (2)``; and a note if there were any."""
    if len(taken := set(labels)) == len(labels):
        return list(labels), []
    times, names = Counter[str](), []
    for label in labels:
        times[label] += 1
        name = label
        while times[label] > 1 and (name := f"{label} ({times[label]})") in taken:
            times[label] += 1
        taken.add(name)
        names.append(name)
    added = [name for name, label in zip(names, labels, strict=True) if name != label]
    return names, [f"Repeated labels stay separate agents: {name_some(added)}."] if added else []


def _match_equal(
    rows: Sequence[str], columns: Sequence[str], found: dict[int, int], key: Callable[[str], str]
) -> None:
    """Add to `found` the columns whose key a free row shares. Repeats pair off in order."""
    taken, free = set(found.values()), defaultdict(list)
    for i in reversed(range(len(rows))):
        if i not in taken:
            free[key(rows[i])].append(i)
    for j, label in enumerate(columns):
        if j not in found and free[key(label)]:
            found[j] = free[key(label)].pop()


def _match_abbreviations(
    rows: Sequence[str], columns: Sequence[str], found: dict[int, int]
) -> None:
    """Add to `found` the columns that abbreviate their own row, if all do, or else only one row."""
    row_keys, column_keys = list(map(as_key, rows)), list(map(as_key, columns))
    free = set(range(len(rows))) - set(found.values())
    left = [j for j in range(len(columns)) if j not in found]
    if all(j in free and _abbreviates(row_keys[j], column_keys[j]) for j in left):
        found.update({j: j for j in left})
        return
    fits = {j: {i for i in free if _abbreviates(row_keys[i], column_keys[j])} for j in left}
    while sure := [j for j, options in fits.items() if len(options) == 1]:
        found[sure[0]] = row = fits.pop(sure[0]).pop()
        for options in fits.values():
            options.discard(row)


def _abbreviates(one: str, other: str) -> bool:
    """Whether the shorter is the longer with letters left out, but not the first: RK for Rook."""
    short, long = sorted([one, other], key=len)
    letters = iter(long)
    return short[:1] == long[:1] and all(letter in letters for letter in short)
