"""The players and results in a PGN file. Moves are skipped, never checked."""

import re
from collections.abc import Iterable, Iterator

from interplay.core.errors import InputError
from interplay.io.grids import Row

COLUMNS = ["White", "Black", "Result"]

# Many writers escape nothing, so failing the standard form a value runs up to a quote and bracket.
_TAG = re.compile(r'\s*\[\s*(\w+)\s*"((?:\\.|[^\\"])*+|.*?)"\s*\]')
_ESCAPE = re.compile(r'\\(["\\])')
_COMMENT = re.compile(r"\{[^}]*\}?|;.*")
_ENDING = re.compile(r"(?<![\w/-])(1-0|0-1|1/2-1/2|\*)(?![\w/-])")
_FIRST_MOVE = re.compile(r"\s*1\.\s*[a-hN]")
_TAG_START = re.compile(r'\[\s*\w+\s*"')


def pgn_rows(lines: Iterable[str]) -> Iterator[Row]:
    """White, Black and Result of each game, numbered by its first line.

    A game without a Result tag takes the result that ends its moves.
    """
    tags: dict[str, str] = {}  # real tags are capitalised, unlike the two that the moves add
    start = 0
    for number, name, value in _tokens(lines):
        untagged = not name and (not tags or "ending" in tags) and _FIRST_MOVE.match(value)
        if tags and (untagged or (name and ("moves" in tags or name in tags))):
            yield _game(start, tags)
            tags = {}
        if not tags:
            start = number
        if name:
            tags[name] = value
        elif tags or untagged:
            tags["moves"] = ""
            if ("-" in value or "*" in value) and (endings := _ENDING.findall(value)):
                tags["ending"] = endings[-1]
    if tags:
        yield _game(start, tags)


def _game(number: int, tags: dict[str, str]) -> Row:
    result = tags.get("Result", "").strip() or tags.get("ending", "*")
    if result in ("*", "?", "0-0"):  # 0-0 is a double forfeit, and not a goalless draw
        return Row(number, [tags.get("White") or "?", tags.get("Black") or "?", "*"])
    names = (tags.get(side, "").strip() for side in ("White", "Black"))
    return Row(number, [*("" if name == "?" else name for name in names), result])


def _tokens(lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """Line number, name and value of each tag; and with no name, the moves outside comments."""
    opened, hides_tags = 0, False
    for number, line in enumerate(lines, 1):
        if opened:
            comment, closed, line = line.partition("}")
            hides_tags |= comment.startswith("[White ")
            if hides_tags and "{" in comment:
                break  # a game was cut off inside a comment, and this one belongs to the next
            if not closed:
                continue
            opened, hides_tags = 0, False
        elif line.startswith("%"):
            continue
        line = line.lstrip("\ufeff")  # files joined end to end keep their byte-order marks
        while line and not line.isspace():
            if tag := _TAG.match(line):
                value = _ESCAPE.sub(r"\1", tag[2]) if "\\" in tag[2] else tag[2]
                yield number, tag[1].capitalize(), value
                line = line[tag.end() :]
                continue
            moves, line, unclosed = _moves(line, number)
            opened = number if unclosed else 0
            if moves.strip():
                yield number, "", moves
    if opened:
        raise InputError(f"The comment that opens on line {opened} is never closed. Add its '}}'.")


def _moves(line: str, number: int) -> tuple[str, str, bool]:
    """Split off the moves before any tag: them, the rest, and whether a comment stays open."""
    pieces = _COMMENT.split(line)
    moves = " ".join(pieces)
    if "[" in moves:
        masked = _COMMENT.sub(lambda comment: " " * len(comment[0]), line)
        if masked.lstrip().startswith("[") and not _TAG.match(line, masked.index("[")):
            raise InputError(
                f'Line {number} has {line.strip()[:60]!r}, which is not a tag like [White "Name"].'
            )
        if tag := _TAG_START.search(masked):
            return masked[: tag.start()], line[tag.start() :], False
    last = _COMMENT.findall(line)[-1] if len(pieces) > 1 and not pieces[-1] else ""
    return moves, "", last.startswith("{") and not last.endswith("}")
