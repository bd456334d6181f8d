"""The arguments and options by which a verb takes a game.

A verb declares parameters of these types, hands them to `load`, and is registered with
``cls=Command``.
"""

import itertools
import os.path
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand, TyperOption

lazy from interplay.io.games.draft import LoadedGame
lazy from interplay.io.games.reading import load_game
lazy from interplay.report.wording.games import game_sentence

Source = Annotated[
    str,
    Argument(
        metavar="GAME",
        help="A file (nfg, CSV, TSV, xlsx, npy, npz, JSON), a catalogue name such as stag-hunt, "
        'or a matrix such as "3,3 0,5; 5,0 1,1".',
    ),
]
Second = Annotated[
    str | None,
    Argument(metavar="SECOND", help="The column player's matrix, if GAME is the row player's."),
]
ZeroSum = Annotated[
    bool, Option("--zero-sum", help="One matrix gives what the row player wins from the other.")
]
Symmetric = Annotated[
    bool, Option("--symmetric", help="One matrix gives what each action earns against each.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="Which sheet of a workbook to read.")]

_NEGATIVE_MATRIX = re.compile(r"-\.?\d[^=]*[\s,;]")


class Command(TyperCommand):
    """A verb that takes ``"-1 2; 0 1"`` for a matrix, and not for the option ``-1``."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Hide the leading minus of a matrix behind a space, and of such a file behind a dot."""
        valued = {name for each in self.params if _takes_a_value(each) for name in each.opts}
        shielded = [
            ("./" if files(word) else " ") + word
            if _NEGATIVE_MATRIX.match(word) and before not in valued
            else word
            for before, word in itertools.pairwise(["", *args])
        ]
        return super().parse_args(ctx, shielded)


def _takes_a_value(parameter: object) -> bool:
    return isinstance(parameter, TyperOption) and not parameter.is_flag


def load(
    source: str,
    second: str | None = None,
    zero_sum: bool = False,
    symmetric: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> LoadedGame:
    """The game, and sentences on how it was read."""
    return load_game(
        source, second, zero_sum=zero_sum, symmetric=symmetric, sheet=sheet, encoding=encoding
    )


def files(*sources: str | Path | None) -> list[Path]:
    """The sources that are files, which no output may overwrite."""
    # Unlike Path's, these functions take an unknown ~user, and a matrix too long to be a name.
    names = (os.path.expanduser(source) for source in sources if source)  # noqa: PTH111
    return [Path(name) for name in names if os.path.isfile(name)]  # noqa: PTH113


def describe(loaded: LoadedGame) -> list[str]:
    """What the game is and how it was read, to print before any result."""
    return [game_sentence(loaded.game), *loaded.notes]
