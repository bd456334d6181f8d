"""The players and results in a PGN file. Moves are skipped, never checked."""

import re
from collections.abc import Iterator

from interplay.core.errors import InputError, quote
from interplay.io.rows import Row

COLUMNS = ["White", "Black", "Result"]
# By what follows the hyphen of a termination marker.
_ENDINGS = {"-0": "1-0", "-1": "0-1", "-1/2": "1/2-1/2", "-½": "1/2-1/2", "*": "*"}
_RESULTS = ("1-0", "0-1", "1/2-1/2")

# Comments do not nest. A line that starts with % is an escape for other programs.
_COMMENT = r"\{ [^}]*+ \} | ; .*+ | (?<![^\n]) % .*+"
# A comment with a White tag and then a brace is from a game that was cut off, and hides the next.
_CUT_OFF = re.compile(r"\{(?>[^{}]*?\n\[White )[^{}]*+\{")
# Files joined end to end keep their byte-order marks.
_GAP = rf"(?> [\s\ufeff]*+ (?: (?:{_COMMENT}) [\s\ufeff]*+ )* )"
# Many writers escape nothing, so failing the standard form a value runs up to a quote and bracket.
_VALUE = r"""(?: [^\\"\n]*+ | (?>(?: \\. | [^\\"\n] )*) | .*? )"""
_USED = r"(?i: white | black | result ) \b"
# A result that closes a variation does not end the game.
_ENDING = r"""
    (?: -0 (?<=[^\w/-]1-0) | -1 (?<=[^\w/-]0-1) | -1/2 (?<=1/2-1/2) | -½ (?<=½-½) | \* )
    (?! [\w/-] | \s*+ \) )
"""
_OTHER_TAG = rf"""(?> \[ \s*+ (?!{_USED}) \w++ \s*+ " {_VALUE} " \s*+ \] ) \s*+"""
_PLAIN = r"[^\[{;%*-]*+"
_TOKEN = re.compile(
    rf"""{_GAP} (?P<start>) (?:
        \[ \s*+ (?P<name>{_USED}) \s*+ " (?P<value>{_VALUE}) " \s*+ \] \s*+ (?:{_OTHER_TAG})*
      | (?P<others> (?:{_OTHER_TAG})+ )
      | (?P<moves> (?= [^\[{{] ) {_PLAIN} (?:
            (?: -O | {_COMMENT} | (?!{_ENDING}) [%*-] | (?<!\n) \[ (?! \s*+ \w++ \s*+ " ) )
            {_PLAIN}
        )* (?P<ending>{_ENDING})? )
      | (?P<fault> . )
      | \Z
    )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r'\\(["\\])')
_FIRST_MOVE = re.compile(r"(?m)^[ \t]*+1\.\s*+[a-hN]")


def pgn_rows(text: str) -> Iterator[Row]:
    """White, Black and Result of each game, numbered by its first line.

    A game whose Result tag is absent or ``*`` takes the result that ends its moves.
    """
    game: dict[str, str] | None = None  # its tags, and "moves" and "ending" once they are met
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        kind, name = token.lastgroup, (token["name"] or "").lower()
        if "\n[White " in token[0] and (cut := _CUT_OFF.search(text, *token.span())):
            raise _fault(text, cut.start())
        if kind == "fault":
            raise _fault(text, token.start(kind))
        if kind == "start":
            break  # nothing follows
        if kind != "moves":
            begins = game is None or "moves" in game or name in game
        else:
            begins = (game is None or "ending" in game) and bool(_FIRST_MOVE.search(token[kind]))
        if begins:
            if game is not None:
                yield _row(line, game)
            start = token.start("start")
            game, line, counted = {}, line + text.count("\n", counted, start), start
        if game is None:
            continue  # a preface
        if name:
            value = token["value"]
            game[name] = (_ESCAPE.sub(r"\1", value) if "\\" in value else value).strip()
        elif kind == "moves":
            game["moves"] = ""
            if token["ending"]:
                game["ending"] = _ENDINGS[token["ending"]]
    if game is not None:
        yield _row(line, game)


def _row(line: int, game: dict[str, str]) -> Row:
    result, ending = game.get("result", ""), game.get("ending", "*")
    if result in ("", "*", "?"):
        result = ending
    elif result != ending and result in _RESULTS and ending in _RESULTS:
        raise InputError(
            f"The game on line {line} has the Result {result}, but its moves end with {ending}. "
            "Correct one of them."
        )
    white, black = game.get("white", ""), game.get("black", "")
    if result in ("*", "0-0"):  # 0-0 is a double forfeit, and not a goalless draw
        return Row(line, [white or "?", black or "?", "*"])
    return Row(line, ["" if white == "?" else white, "" if black == "?" else black, result])


def _fault(text: str, position: int) -> InputError:
    line, rest = 1 + text.count("\n", 0, position), text[position : position + 60].split("\n")[0]
    if rest.startswith("{"):
        return InputError(f"The comment that opens on line {line} is never closed. Add its '}}'.")
    return InputError(f'Line {line} has {quote(rest)}, which is not a tag like [White "Name"].')
