"""A table with a row for each profile, which serves any number of players.

Its header has the players' names, and then ``payoffs`` for cells such as ``(1, 0, 2)``, or one
column for each player whose label begins with ``payoff``. Labels such as ``payoff Ann`` say whose
column each is, and otherwise they follow the order of the players.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from interplay.core.errors import InputError
from interplay.core.limits import check_limit
from interplay.games.normal_form import MAX_PLAYERS, Game
from interplay.io.cells import as_key
from interplay.io.games.draft import Draft
from interplay.io.games.numbers import spell_payoffs
from interplay.io.games.payoff_cells import as_cell, read_cells
from interplay.io.games.regions import Line
from interplay.io.grids import TOP_ROWS
from interplay.io.tables import MARGINS

_PREFIXES = [noun + word for noun in ("payoff", "payoffs") for word in ("", "of", "to", "for")]


def read_profiles(lines: list[Line]) -> Draft | None:
    """The game, or None if no line is the header of such a table."""
    for top, header in enumerate(lines[:TOP_ROWS]):
        named, paid = _columns(header)
        body = lines[top + 1 :]
        if named and body and len(body[0].filled(named + paid)) == len(named + paid):
            while len(body) > 1 and _is_footer(body[-1], named, paid):
                body.pop()
            return _read(header, body, named, paid, lines[0].claim(0) if top else "")
    return None


def _columns(header: Line) -> tuple[list[int], list[int]]:
    """The columns of the players' actions, and of their payoffs; none if this is no such header."""
    if "payoff" not in "".join(header.words).lower():
        return [], []
    keys = {n: as_key(cell) for n, cell in enumerate(header.cells) if cell}
    columns = list(keys)
    if columns and keys[columns[-1]] == "payoffs":
        return columns[:-1], columns[-1:]
    paid = [n for n in columns if keys[n].startswith("payoff")]
    if len(paid) < 2:
        return [], []
    others = {keys[n]: n for n in columns if not keys[n].startswith("payoff")}
    owned: dict[int, int] = {}
    for n in paid:
        names = (keys[n].removeprefix(prefix) for prefix in _PREFIXES)
        owned |= {others[name]: n for name in names if name in others}
    if len(set(owned.values())) == len(owned) == len(paid):
        return sorted(owned), [owned[n] for n in sorted(owned)]
    return (columns[: len(paid)], paid) if columns[len(paid) :] == paid else ([], [])


def _is_footer(line: Line, named: list[int], paid: list[int]) -> bool:
    """Whether a last line is a total or a remark."""
    actions = [line[column] for column in line.filled(named)]
    if not line.filled(paid):
        return line.after_gap and len(actions) < 2
    return len(actions) == 1 < len(named) and as_key(actions[0]) in MARGINS


def _read(header: Line, body: list[Line], named: list[int], paid: list[int], title: str) -> Draft:
    check_limit(len(named), MAX_PLAYERS, "players")
    indices: list[dict[str, int]] = [{} for _ in named]
    row_of: dict[tuple[int, ...], int] = {}
    for row, line in enumerate(body):
        if len(line.filled(named + paid)) < len(named + paid):
            raise InputError(f"Row {line.number} needs an action and a payoff for each player.")
        profile = tuple(
            own.setdefault(line.claim(column), len(own))
            for own, column in zip(indices, named, strict=True)
        )
        if (earlier := row_of.setdefault(profile, row)) != row:
            raise InputError(
                f"Row {line.number} repeats the actions of row {body[earlier].number}."
            )
    shape, actions = [len(own) for own in indices], [list(own) for own in indices]
    every = itertools.product(*map(range, shape))
    if len(body) < math.prod(shape):
        absent = next(profile for profile in every if profile not in row_of)
        names = ", ".join(own[index] for own, index in zip(actions, absent, strict=True))
        raise InputError(f"There is no row for ({names}). Every profile needs its payoffs.")
    payoffs = read_cells(
        [line[column] for line in body for column in paid],
        lambda index: f"Row {body[index // len(paid)].number}",
        len(named) // len(paid),
    )
    by_profile = payoffs.T.reshape(len(body), -1)[[row_of[profile] for profile in every]]
    players = [header.claim(column) for column in named]
    return Draft(by_profile.T.reshape(-1, *shape), actions, players, title)


def profile_rows(game: Game) -> Iterator[list[str]]:
    """The header and rows that `read_profiles` reads."""
    yield [*map(as_cell, game.players), "payoffs"]
    for profile, texts in zip(np.ndindex(game.shape), spell_payoffs(game), strict=True):
        payoffs = ", ".join(texts)
        cell = f"({payoffs})" if game.n_players > 1 else as_cell(payoffs)
        yield [*map(as_cell, game.profile_names(profile)), cell]
