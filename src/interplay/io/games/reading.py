"""`read_game`: a game from a file, two files, the catalogue or a typed matrix."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from interplay.core.errors import InputError, name_some
from interplay.core.limits import check_limit
from interplay.games import catalogue
from interplay.games.normal_form import Game
from interplay.io.encodings import check_encoding, read_as_utf8
from interplay.io.files import HEAD_BYTES, Scratch, format_of, open_text, plain_file, text_start
from interplay.io.games.archives import read_archive
from interplay.io.games.documents import DocumentGame, document_text, kind_of, read_document
from interplay.io.games.draft import Draft, Kind, LoadedGame, finish, join
from interplay.io.games.inline import is_inline, read_inline
from interplay.io.games.nfg import read_nfg
from interplay.io.games.numbers import quoted
from interplay.io.games.sheets import read_text, read_workbook
from interplay.io.grids import WORKBOOKS

MAX_TEXT_BYTES = 1 << 30
Source = str | os.PathLike[str]


def read_game(
    path: Source,
    second: Source | None = None,
    *,
    zero_sum: bool = False,
    symmetric: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Game | DocumentGame:
    """Read a game. Typed decimals and fractions are kept exactly.

    ``docs/game-files.md`` lists the layouts.

    Args:
        path: A Gambit .nfg, CSV, TSV, xlsx, npy or npz file, gzipped or not. A string that names
            no file may be a catalogue name, or a matrix such as ``"3,3 0,5; 5,0 1,1"``. A JSON
            file holds the kind of game that it names, such as a `NetworkGame`.
        second: The column player's matrix, if `path` is only the row player's.
        zero_sum: A lone matrix is what the row player wins from the column player.
        symmetric: A lone matrix is what each action earns against each, in one population.
            With either option, a source that gives both players' payoffs is checked.
        sheet: A worksheet's name, or its number from 1. By default, the first with payoffs.
        encoding: The code page, such as "cp1250", of text that is not Unicode. By default it is
            inferred, and asked for if in doubt.

    Raises:
        InputError: The source cannot be read as given. The message names the line and the value.
    """
    return load_game(
        path, second, zero_sum=zero_sum, symmetric=symmetric, sheet=sheet, encoding=encoding
    ).game


def load_game(
    path: Source,
    second: Source | None = None,
    *,
    zero_sum: bool = False,
    symmetric: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> LoadedGame:
    """`read_game`, with sentences on how the source was read."""
    kind, sources = Kind(zero_sum, symmetric), [path] if second is None else [path, second]
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"Give a path, not {type(source).__name__}. Game takes arrays.")
    if sheet is not None and not any(format_of(Path(source)) in WORKBOOKS for source in sources):
        raise InputError("Only a workbook has sheets: leave out the option `sheet`.")
    check_encoding(encoding)
    drafts = []
    for source in sources:
        with _naming(source):
            found, notes = _read(source, kind if second is None else None, sheet, encoding)
            if isinstance(found, Game):
                if second is None and not any(kind):
                    return LoadedGame(found, [])
                found = Draft.of(found)
            if not isinstance(found, Draft):
                if second is not None or any(kind):
                    raise InputError(
                        f"A {kind_of(found)} file holds a whole game, so it takes no second "
                        "matrix, and is not declared zero-sum or symmetric."
                    )
                return LoadedGame(found, notes)
            drafts.append(found.noting(*notes))
    with _naming(*sources):
        if second is None:
            return finish(drafts[0], kind)
        note = "The row player gets the first matrix, and the column player the second."
        return finish(join(*drafts).noting(note), kind)


@contextmanager
def _naming(*sources: Source) -> Iterator[None]:
    """Begin the message of any error with the sources that it is about."""
    try:
        yield
    except InputError as error:
        texts = [os.fspath(source) for source in sources]
        names = " and ".join(quoted(text) if is_inline(text) else text for text in texts)
        error.args = (f"{names}: {error}".removeprefix(": "),)
        raise error from None


def _read(
    source: Source, kind: Kind | None, sheet: str | int | None, encoding: str | None
) -> tuple[Draft | Game | DocumentGame, list[str]]:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path's raises for an unknown user
    # Unlike Path.exists, this takes a matrix that is too long to be a file's name.
    if isinstance(source, str) and (not os.path.exists(path) or path.is_dir()):  # noqa: PTH110
        if is_inline(source):
            return read_inline(source, kind), []
        if not re.search(r"[./\\]", source.partition(":")[0]) and "\\" not in source:
            return _from_catalogue(source), []
    extension = format_of(path)
    with Scratch() as scratch:
        path = plain_file(path, scratch)
        if not (size := path.stat().st_size):
            raise InputError("The file is empty.")
        if extension in WORKBOOKS:
            return read_workbook(path, sheet, kind), []
        if extension in ("npy", "npz"):
            return read_archive(path), []
        check_limit(size, MAX_TEXT_BYTES, "bytes of text", "Save a game this large as npy or npz.")
        return read_as_utf8(
            path, scratch, encoding, lambda text: _read_text(text, extension, kind), _names
        )


def _from_catalogue(name: str) -> Game | DocumentGame:
    key = re.sub(r"[_ ]", "-", name.partition(":")[0].strip().lower())
    if key not in (known := catalogue.names(quadratic=True)):
        raise InputError(
            "There is no such file, nor such a game in the catalogue, which has "
            f"{name_some(known, most=99)}."
        )
    return catalogue.load(name)


def _read_text(path: Path, extension: str, kind: Kind | None) -> Draft | DocumentGame:
    start = text_start(path)

    def whole() -> str:
        return open_text(path).read() if len(start) == HEAD_BYTES else start

    if extension in ("nfg", "efg") or re.match(r'\s*(NFG 1|EFG 2) [RD] "', start):
        return read_nfg(whole())
    if re.match(r"\s*\[\s*\[", start):
        return read_inline(whole(), kind)
    if extension == "json" or re.match(r'\s*\{\s*"[^"]*"\s*:', start):
        return read_document(whole())
    return read_text(path, start, kind)


def _names(found: Draft | DocumentGame) -> Iterator[str]:
    """The words of a source that show in its game."""
    if isinstance(found, Draft):
        for labels in (*found.actions, found.players, [found.title]):
            yield from labels or ()
    else:
        yield from document_text(found).split('"')
