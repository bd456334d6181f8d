"""`write_game`: a game as a file that `read_game` restores."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path

from interplay.core.errors import InputError
from interplay.games.normal_form import Game
from interplay.io.cells import as_key
from interplay.io.games.archives import write_archive
from interplay.io.games.blocks import ONE_POPULATION
from interplay.io.games.nfg import nfg_lines
from interplay.io.games.numbers import spell_payoffs
from interplay.io.games.payoff_cells import as_cell
from interplay.io.games.profiles import profile_rows
from interplay.io.output import whole_file

FORMATS = (".nfg", ".npz", ".csv")


def write_game(game: Game, path: str | os.PathLike[str], *, outcomes: bool = False) -> None:
    """Write a game, whole or not at all, keeping exact payoffs, names and one population.

    Args:
        game: Any game in normal form.
        path: Its suffix gives the format: Gambit's .nfg, NumPy's .npz, or .csv.
        outcomes: Write an .nfg file in the outcome form, and not the payoff form.
    """
    suffix = check_format(Path(path))
    if outcomes and suffix != ".nfg":
        raise InputError("Only an .nfg file has an outcome form.")
    with whole_file(path) as scratch:
        if suffix == ".npz":
            write_archive(game, scratch)
        elif suffix == ".nfg":
            with scratch.open("w", encoding="utf-8", newline="\n") as stream:
                stream.writelines(f"{line}\n" for line in nfg_lines(game, outcomes=outcomes))
        else:
            # Without the byte order mark, Excel misreads letters outside ASCII.
            names = [game.title, *game.players, *(name for own in game.actions for name in own)]
            encoding = "utf-8" if all(map(str.isascii, names)) else "utf-8-sig"
            with scratch.open("w", encoding=encoding, newline="") as stream:
                csv.writer(stream, lineterminator="\n").writerows(_csv_rows(game))


def check_format(path: Path) -> str:
    """The suffix of a path that `write_game` can write."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot write {path}: end its name with one of {', '.join(FORMATS)}.")
    return path.suffix.lower()


def _csv_rows(game: Game) -> Iterator[list[str]]:
    if game.title:
        yield [as_cell(game.title)]
    corner = ONE_POPULATION if game.one_population else " \\ ".join(game.players)
    if game.n_players != 2 or not all(as_key(name) and "\\" not in name for name in game.players):
        yield from profile_rows(game)
        return
    yield [as_cell(corner), *map(as_cell, game.actions[1])]
    for name, *payoffs in zip(game.actions[0], *spell_payoffs(game).tolist(), strict=True):
        # In brackets, no spreadsheet takes 1/3 for a date or 3,1 for a decimal.
        yield [as_cell(name), *map("({}, {})".format, *payoffs)]
