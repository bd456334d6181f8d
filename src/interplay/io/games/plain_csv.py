r"""The CSV that `write_game` writes, which is read back literally, whatever its names look like.

After any title comes a table of pairs whose corner is ``Ann \ Bob`` or ``one population``, or
else a row for each profile.
"""

from collections.abc import Iterator
from itertools import islice

from interplay.core.errors import InputError
from interplay.games.normal_form import Game
from interplay.io.games.draft import Draft, Kind
from interplay.io.games.numbers import spell_payoffs
from interplay.io.games.payoff_cells import NO_PAYOFFS, as_cell, as_label, read_matrix
from interplay.io.games.profiles import profile_rows, read_profiles
from interplay.io.games.regions import ONE_POPULATION, take_lines
from interplay.io.rows import Row

BETWEEN_PLAYERS = " \\ "


def plain_rows(game: Game) -> Iterator[list[str]]:
    """The rows of a game's file."""
    if any("\r" in name for name in every_name(game)):
        raise InputError("A name has a carriage return, which CSV would lose. Write .nfg or .npz.")
    if game.title:
        yield [as_cell(game.title)]
    if game.n_players != 2 or "\\" in "".join(game.players):
        yield from profile_rows(game)
        return
    corner = ONE_POPULATION if game.one_population else BETWEEN_PLAYERS.join(game.players)
    yield [as_cell(corner), *map(as_cell, game.actions[1])]
    # In brackets, no spreadsheet takes 1/3 for a date or 3,1 for a decimal.
    cells = (f"({first}, {second})" for first, second in spell_payoffs(game))
    for name in game.actions[0]:
        yield [as_cell(name), *islice(cells, game.shape[1])]


def every_name(game: Game) -> list[str]:
    """The title, the players and the actions."""
    return [game.title, *game.players, *(name for own in game.actions for name in own)]


def begins_plainly(top: list[Row]) -> bool:
    """Whether a file's first rows, split at commas, have such a header."""
    header = next((row.cells for row in top[:2] if len(row.cells) > 1), None)
    return header is not None and (
        header[-1] == "payoffs" or header[0] == ONE_POPULATION or BETWEEN_PLAYERS in header[0]
    )


def read_plain(rows: list[Row], kind: Kind | None) -> Draft | None:
    """The game in rows that begin plainly, or None if they go on in some other way."""
    titled = len(rows[0].cells) < 2
    (_, (corner, *columns)), *body = rows[titled:]
    if not body or any(len(row.cells) != len(columns) + 1 or not row.cells[0] for row in body):
        return None
    if columns[-1] == "payoffs":
        return read_profiles(take_lines(rows))
    cells = [row.cells[1:] for row in body]
    if not all(cell.startswith("(") for row in cells for cell in row):
        return None
    labelled = Draft(
        NO_PAYOFFS,
        [[as_label(row.cells[0]) for row in body], list(map(as_label, columns))],
        None if corner == ONE_POPULATION else as_label(corner).split(BETWEEN_PLAYERS, 1),
        as_label("".join(rows[0].cells)) if titled else "",
        corner == ONE_POPULATION,
    )
    return read_matrix(cells, lambda n: f"Row {body[n // len(columns)].number}", labelled, kind)
