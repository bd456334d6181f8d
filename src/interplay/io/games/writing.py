"""`write_game`: a game as a file that `read_game` restores."""

import csv
import os
from pathlib import Path

from interplay.core.errors import InputError
from interplay.games.normal_form import Game
from interplay.io.games.archives import write_archive
from interplay.io.games.documents import DocumentGame, kind_of, write_document
from interplay.io.games.nfg import nfg_lines
from interplay.io.games.plain_csv import every_name, plain_rows
from interplay.io.output import whole_file

FORMATS = (".nfg", ".npz", ".csv", ".json")


def write_game(
    game: Game | DocumentGame, path: str | os.PathLike[str], *, outcomes: bool = False
) -> None:
    """Write a game, whole or not at all, keeping exact payoffs, names and one population.

    Args:
        game: Any game.
        path: Its suffix gives the format: Gambit's .nfg, NumPy's .npz, or .csv for a game in
            normal form, and .json for any other.
        outcomes: Write an .nfg file in the outcome form, and not the payoff form.
    """
    suffix = check_format(Path(path), game)
    if outcomes and suffix != ".nfg":
        raise InputError("Only an .nfg file has an outcome form.")
    with whole_file(path) as scratch:
        if not isinstance(game, Game):
            write_document(game, scratch)
        elif suffix == ".npz":
            write_archive(game, scratch)
        elif suffix == ".nfg":
            with scratch.open("w", encoding="utf-8", newline="\n") as stream:
                stream.writelines(f"{line}\n" for line in nfg_lines(game, outcomes=outcomes))
        else:
            # Without the byte order mark, Excel misreads letters outside ASCII.
            encoding = "utf-8" if all(map(str.isascii, every_name(game))) else "utf-8-sig"
            with scratch.open("w", encoding=encoding, newline="") as stream:
                csv.writer(stream, lineterminator="\n").writerows(plain_rows(game))


def check_format(path: Path, game: object = None) -> str:
    """The suffix of a path that `write_game` can write this game to, or some game."""
    if kind := kind_of(game):
        if path.suffix.lower() != ".json":
            raise InputError(f"Cannot write {path}: a {kind} game's file must end with .json.")
    elif path.suffix.lower() not in (known := FORMATS if game is None else FORMATS[:-1]):
        raise InputError(f"Cannot write {path}: end its name with one of {', '.join(known)}.")
    return path.suffix.lower()
