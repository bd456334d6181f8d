"""What the cells of a square table mean: win rates on some scale, records, or plain payoffs."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.core.errors import InputError, counted, quote
from interplay.core.limits import MAX_AGENTS, check_limit
from interplay.io.cells import (
    MISSING,
    as_keyword,
    decimal_mark,
    parse_number,
    parse_numbers,
    parse_record,
)
from interplay.io.labels import distinct_names
from interplay.io.rows import Row, fill_numbers, words_of
from interplay.io.tables import Table, find_table
from interplay.ranking.matches import Matches

SCALES = {"rates": 1.0, "tens": 10.0, "percent": 100.0}
MEANINGS = {
    "rates": "win rate",
    "tens": "wins out of ten",
    "percent": "win percentage",
    "payoffs": "payoff",
}
# How far, as a share of the scale, mirror cells may miss it: when both are rounded, and when each
# was measured by itself.
ROUNDING = 0.0101
NOISE = 0.1


def read_chart(grid: Iterable[Row], values: str | None, matches_per_pair: float | None) -> Matches:
    """The matches in a grid that holds a square table."""
    table = find_table(grid, _is_value)
    agents = range(len(table.names))

    def texts() -> Iterator[str]:
        for i, row in enumerate(map(table.texts, agents)):
            yield from filter(None, row[:i] + row[i + 1 :])

    sample = list(itertools.islice(filter(_is_value, texts()), 200))
    if 2 * sum(parse_record(cell) is not None for cell in sample) > len(sample):
        if values is not None or matches_per_pair is not None:
            raise InputError(
                "The table holds win-loss records, which carry their own counts. "
                "Leave out the options for values and matches per pair."
            )
        return _from_records(table)

    signs = {
        sign for row in map("".join, map(words_of, table.rows)) for sign in ",%" if sign in row
    }
    decimal = decimal_mark(texts()) if "," in signs else None
    numbers = _parse_numbers(table, decimal)
    notes = table.notes + (["Commas were read as decimal marks."] if decimal == "," else [])
    if "%" in signs and any(cell.endswith("%") for cell in texts()):
        signed = np.array([[cell.endswith("%") for cell in table.texts(i)] for i in agents])
        if not (numbers[~signed] > 1).any():
            numbers[~signed] *= 100  # 0.45 beside 55%
        if values in ("rates", "tens"):
            raise InputError(f"The cells have % signs, so their values are not {values!r}.")
        if values is None and not (numbers < 0).any():
            values = "percent"
    if table.overflow:
        trusted = numbers.copy()
        trusted[list(table.overflow)] = np.nan
        notes += _mend_overflow(table, numbers, SCALES.get(values or _infer_values(trusted)[0]))
    return _from_numbers(numbers, table.names, table.where, values, matches_per_pair, notes)


def read_square(
    numbers: Floats, labels: Sequence[str] | None, values: str | None, per_pair: float | None
) -> Matches:
    """The matches in a square array, with NaN for unplayed pairs. The array is overwritten."""
    if numbers.ndim != 2 or len(numbers) != numbers.shape[1]:
        raise InputError(f"A table of agents must be square, but its shape is {numbers.shape}.")
    check_limit(len(numbers), MAX_AGENTS, "agents")
    if labels is not None and len(labels) != len(numbers):
        raise InputError(f"The table has {len(numbers)} agents, but {len(labels)} names.")
    names, notes = distinct_names(labels or [str(i) for i in range(len(numbers))])
    if "" in names:
        raise InputError(f"Name {names.index('')} is blank. Give every agent a name.")

    def where(i: int, j: int) -> str:
        return f"Row {i} has {numbers[i, j]:g} for {quote(names[i])} against {quote(names[j])}"

    for i, j in np.argwhere(np.isinf(numbers))[:1]:
        raise InputError(f"{where(i, j)}. Use a finite number, or NaN if the pair never played.")
    return _from_numbers(numbers, names, where, values, per_pair, notes)


def _is_value(text: str) -> bool:
    return parse_number(text, ".") is not None or parse_record(text) is not None


def _parse_numbers(table: Table, decimal: str | None) -> Floats:
    """NaN stands for a blank, and for whatever word marks the diagonal."""
    size = len(table.names)
    numbers, parse = np.full((size, size), np.nan), partial(parse_numbers, decimal=decimal)
    for own, row in zip(numbers, table.rows, strict=True):
        # Beside decimal commas, even a plain 1.234 is not what it seems.
        fill_numbers(own[: len(row)], list(row) if decimal == "," else row, parse)
    if table.columns != list(range(size)):
        numbers = numbers.take(table.columns, axis=1)
    unread = ~np.isfinite(numbers)
    numbers[unread] = np.nan
    np.fill_diagonal(unread, False)
    for i in np.flatnonzero(unread.any(axis=1)).tolist():
        if not any(words_of(table.rows[i])):
            continue
        for j in np.flatnonzero(unread[i]).tolist():
            if (text := table.text(i, j)) and as_keyword(text) not in MISSING:
                if parse_number(text, ".") is not None:
                    fault = (
                        "where the comma may mark decimals or thousands. Use a point or nothing."
                    )
                else:
                    fault = "which is not a number. Correct it, or leave it blank if unplayed."
                raise InputError(f"{table.where(i, j)}, {fault}")
    return numbers


def _from_numbers(
    numbers: Floats,
    names: list[str],
    where: Callable[[int, int], str],
    values: str | None,
    per_pair: float | None,
    notes: list[str],
) -> Matches:
    values, reason = (values, "") if values else _infer_values(numbers)
    notes = [
        f"Read a table of {counted(len(names), 'agent')}, each cell as the row's "
        f"{MEANINGS[values]} against the column{reason}.",
        *notes,
    ]
    if values == "payoffs":
        return Matches.from_payoffs(numbers, names, matches_per_pair=per_pair, notes=notes)

    scale = SCALES[values]
    np.fill_diagonal(numbers, np.nan)
    if (outside := (numbers < 0) | (numbers > scale)).any():
        i, j = np.argwhere(outside)[0]
        raise InputError(
            f"{where(i, j)}, but the table's scale is 0 to {scale:g}. "
            "Correct it, or set the option `values` to 'payoffs'."
        )
    if (zero := numbers == 0).any() and (empty := zero & zero.T).any():
        numbers[empty] = np.nan
        notes.append(f"Took {counted(empty.sum() // 2, 'pair')} with 0 both ways as unplayed.")
    excess = _excess(numbers, numbers.T, scale)
    if differ := int(np.count_nonzero(excess > ROUNDING * scale)) // 2:
        i, j = np.unravel_index(np.nanargmax(excess), excess.shape)
        notes.append(
            f"Mirror cells do not add up to {scale:g} in {counted(differ, 'pair')}, and were "
            f"averaged. The worst is {quote(names[i])} against {quote(names[j])}: "
            f"{numbers[i, j]:g} and {numbers[j, i]:g}."
        )
    del excess
    numbers /= scale
    return Matches.from_win_rates(numbers, names, matches_per_pair=per_pair, notes=notes)


def _excess(cells: Floats, mirrors: Floats, scale: float) -> Floats:
    """How far mirror cells are from adding up to `scale`. Fresh memory costs more than the sums."""
    excess = cells + mirrors
    excess -= scale
    return np.abs(excess, out=excess)


def _infer_values(numbers: Floats) -> tuple[str, str]:
    """The kind of numbers in a table, and a clause that says why."""
    above = ~np.tri(len(numbers), dtype=bool)
    upper, lower = numbers[above], numbers.T[above]
    both = ~(np.isnan(upper) | np.isnan(lower))
    if not both.any():
        return _infer_one_sided(np.fmin(upper, lower), numbers.diagonal())
    telling = both & ((upper != 0) | (lower != 0))  # zeros both ways may mark an unplayed pair
    if not telling.all():
        upper, lower = upper[telling], lower[telling]
    for kind, scale in SCALES.items():
        excess = _excess(upper, lower, scale)
        excess /= scale
        near, pairs = excess <= NOISE, len(excess)
        exact = np.count_nonzero(excess <= ROUNDING)
        fits = 3 * exact >= 2 * pairs > 0 or 5 * np.count_nonzero(near) >= 4 * pairs >= 12
        # A negative cell that its mirror confirms is no typo: the game is merely constant-sum.
        if fits and not (near & ((upper < 0) | (lower < 0))).any():
            return kind, f", since mirror cells add up to {scale:g}"
    for empty, full in ((upper, lower), (lower, upper)):
        if len(full) > 2 and not empty.any() and 0 < full.min() < full.max() <= 100:
            raise InputError(
                "One triangle of the table is all zeros. Blank it if it stands for no data, "
                "or set the option `values` to 'payoffs'."
            )
    return "payoffs", ""


def _infer_one_sided(cells: Floats, diagonal: Floats) -> tuple[str, str]:
    """With no mirror cells to add up, the diagonal and the range are all the evidence there is."""
    cells, diagonal = cells[~np.isnan(cells)], diagonal[~np.isnan(diagonal)]
    if not cells.size or cells.min() < 0 or cells.max() > 100:
        return "payoffs", ""
    for kind, scale in SCALES.items():
        if diagonal.size and (diagonal == scale / 2).all():
            return kind, f", since the diagonal is {scale / 2:g}"
    kind, scale = next(item for item in SCALES.items() if cells.max() <= item[1])
    if kind == "rates" or cells.min() <= scale / 2 <= cells.max():
        return kind, f", since all lie between 0 and {scale:g} (the option `values` overrides this)"
    raise InputError(
        f"The table gives each pair once, with numbers from {cells.min():g} to {cells.max():g}, "
        f"which does not show their scale. Set the option `values` to {kind!r} or 'payoffs'."
    )


def _mend_overflow(table: Table, numbers: Floats, scale: float | None) -> list[str]:
    """Check each overlong row against its column, and blank it if it has slipped sideways.

    A row counts as slipped only if moving its tail back by one cell makes it mirror the column,
    so that the column holds all that the row did.
    """
    notes = []
    for i, extra in table.overflow.items():
        row = np.array([*numbers[i], parse_number(extra, ".")], dtype=float)
        mirror = (scale or 0.0) - numbers[:, i]
        mirror[i] = np.nan
        tolerance = ROUNDING * (scale or np.nanmax(np.abs(row), initial=0.0))
        in_place, moved = (
            (np.abs(cells - mirror) <= tolerance) | np.isnan(cells) for cells in (row[:-1], row[1:])
        )
        in_place[i] = moved[i] = True
        if in_place.all():
            notes.append(f"Ignored {quote(extra)} past the end of row {table.numbers[i]}.")
        elif moved[np.argmin(in_place) :].all():
            numbers[i] = np.nan
            notes.append(
                f"Row {table.numbers[i]} ({quote(table.names[i])}) has a cell too many, which "
                "shifts the rest. Its results were taken from its column, which agrees with them."
            )
        else:
            raise _overflow_error(table, i)
    return notes


def _overflow_error(table: Table, i: int) -> InputError:
    return InputError(
        f"Row {table.numbers[i]} ({quote(table.names[i])}) runs past the last column, with "
        f"{quote(table.overflow[i])}. Remove the cell that does not belong."
    )


def _from_records(table: Table) -> Matches:
    """Mirror cells tell the same matches from either side, so each pair counts once."""
    counts, three = _parse_records(table)
    names, notes = table.names, list(table.notes)
    given = np.asarray(counts.any(axis=2))
    both = np.triu(given & given.T, 1)

    def disagreements(records: Floats) -> Bools:
        return np.asarray(both & (records != _mirrored(records)).any(axis=2))

    order = "wins-losses-draws" if three else "wins-losses"
    if three and disagreements(counts[..., [0, 2, 1]]).sum() < disagreements(counts).sum():
        counts, order = counts[..., [0, 2, 1]], "wins-draws-losses"
    differ = disagreements(counts)
    for i in table.overflow:
        if differ[i].any() or differ[:, i].any() or (given[i] != given[:, i]).any():
            raise _overflow_error(table, i)
        notes.append(f"Ignored {quote(table.overflow[i])} past the end of row {table.numbers[i]}.")
    for i, j in np.argwhere(differ)[:1]:
        if 2 * differ.sum() > both.sum():
            raise InputError(
                f"{table.where(i, j)}, but the mirror cell is {quote(table.text(j, i))}, and most "
                "pairs differ so. If the halves are different matches, list them one pair a row."
            )
        pairs = counted(int(differ.sum()), "pair")
        notes.append(
            f"Mirror records disagree in {pairs}, and were averaged. The "
            f"first is {quote(names[i])} against {quote(names[j])}: {quote(table.text(i, j))} and "
            f"{quote(table.text(j, i))}."
        )
    first, second = np.nonzero(np.triu(given | given.T))
    views = given[first, second].astype(float) + given[second, first]
    wins, losses, draws = (counts + _mirrored(counts))[first, second].T / views
    once = " Mirror cells tell the same matches, which count once." if both.any() else ""
    read = f"Read a table of {counted(len(names), 'agent')}, each cell as the row's {order}.{once}"
    played = wins + losses + draws
    matches = Matches.from_totals(names, first, second, played, wins + draws / 2, wins + draws / 4)
    return replace(matches, notes=(read, *notes, *matches.notes))


def _parse_records(table: Table) -> tuple[Floats, bool]:
    """Counts of shape ``(agents, agents, 3)``, and whether any cell gave all three."""
    counts, three = np.zeros((len(table.names), len(table.names), 3)), False
    for i in range(len(table.names)):
        for j, cell in enumerate(table.texts(i)):
            if cell and (record := parse_record(cell)):
                counts[i, j, : len(record)] = record
                three |= len(record) == 3
            elif cell and i != j and as_keyword(cell) not in MISSING:
                raise InputError(
                    f"{table.where(i, j)}, which is not a record such as 2-1-0. "
                    "Correct it, or leave it blank if unplayed."
                )
    return counts, three


def _mirrored(records: Floats) -> Floats:
    return records.transpose(1, 0, 2)[..., [1, 0, 2]]
