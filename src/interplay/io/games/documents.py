"""Games in JSON files. The key ``"kind"`` says which module reads the rest."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from interplay.core.errors import InputError, name_some
from interplay.games.network import NetworkGame
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_control import LinearQuadraticGame
from interplay.io.games.json_values import Document, document_lines, parse, shown
from interplay.io.games.network import network_document, read_network
from interplay.io.games.quadratic import (
    linear_quadratic_document,
    quadratic_document,
    read_linear_quadratic,
    read_quadratic,
)

type DocumentGame = NetworkGame | QuadraticGame


class Format(NamedTuple):
    """One kind of document: the class of its games, its reader and its writer."""

    game: type
    read: Callable[[Document], Any]
    write: Callable[[Any], Document]


# A class comes before the one that it derives from.
KINDS = {
    "network": Format(NetworkGame, read_network, network_document),
    "linear-quadratic": Format(
        LinearQuadraticGame, read_linear_quadratic, linear_quadratic_document
    ),
    "quadratic": Format(QuadraticGame, read_quadratic, quadratic_document),
}


def read_document(text: str) -> DocumentGame:
    """The game that a JSON object describes."""
    document = parse(text)
    kind = next((value for key, value in document.items() if key.lower() == "kind"), None)
    if (found := KINDS.get(str(kind).strip().lower())) is None:
        raise InputError(
            ('The file has no "kind"' if kind is None else f"There is no kind {shown(kind)}")
            + f". The kinds of game in JSON are {name_some(KINDS)}."
        )
    game: DocumentGame = found.read(document)
    return game


def kind_of(game: object) -> str | None:
    """The kind of a game's document, or None if it has none."""
    return next((kind for kind, own in KINDS.items() if isinstance(game, own.game)), None)


def document_text(game: DocumentGame) -> str:
    """What `read_document` turns back into this game."""
    return "".join(_lines(game))


def write_document(game: DocumentGame, path: Path) -> None:
    """Save `document_text`. A name that is not valid Unicode is kept as JSON's escapes."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as stream:
        stream.writelines(_lines(game))


def _lines(game: DocumentGame) -> Iterator[str]:
    kind = str(kind_of(game))
    return (f"{line}\n" for line in document_lines({"kind": kind} | KINDS[kind].write(game)))
