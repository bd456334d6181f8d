"""Gambit's format for games in normal form.

A header names the players and their actions. The body lists every profile's payoffs, or else
outcomes and then every profile's outcome. The first player's action changes fastest.
"""

import math
import re
from collections.abc import Iterator
from itertools import batched
from typing import NoReturn
from urllib.parse import quote, unquote

import numpy as np

from interplay.core.errors import InputError, counted
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.games.normal_form import MAX_PLAYERS, Game
from interplay.io.games.draft import Draft
from interplay.io.games.numbers import NumberError, Numbers, quoted, read_numbers, spell_payoffs

# Lines of the comment, for what the format has no place for.
ONE_POPULATION = "Interplay: one population."
ENCODED = "Interplay: labels are percent-encoded."

_STRING = r'"((?:[^"\\]++|\\.)*+)"'
_TOKEN = re.compile(rf'[\s,]*+({_STRING}|[{{}}"]|[^\s,{{}}"]*)', re.DOTALL)
_OUTCOME = re.compile(rf'[\s,]*+\{{\s*+{_STRING}([^{{}}"]*+)\}}', re.DOTALL)
_WORD = re.compile(r"[^\s,]+")
_GAP = re.compile(r"[\s,]|\Z")
_CHUNK = 1 << 22  # characters split at a time, which bounds the memory for their strings
_PROFILES_AT_ONCE = 1 << 16
# Gambit refuses labels with control characters or loose spaces, and garbles backslashes.
_AWKWARD = re.compile(r"[\\\x00-\x1f\x7f-\x9f\ud800-\udfff]|[^\S ]|^ | \Z|(?<= ) ")


class _Scanner:
    """The text, one token at a time. `start` is where the current token begins."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.move_to(0)

    def move_to(self, position: int) -> None:
        match = _TOKEN.match(self.text, position)
        assert match  # the empty token matches at the end
        self.token, (self.start, self._end) = match[1], match.span(1)

    def take(self) -> str:
        token = self.token
        self.move_to(self._end)
        return token

    def expect(self, token: str, purpose: str) -> None:
        if self.token != token:
            self.expected(f"{token} {purpose}")
        self.take()

    def at_string(self) -> bool:
        if self.token == '"':
            self.fail("a quotation mark is never closed.")
        return self.token.startswith('"')

    def string(self) -> str:
        return re.sub(r'\\(["\\])', r"\1", self.take()[1:-1])

    def strings(self, what: str) -> list[str]:
        self.expect("{", f"before the {what}")
        found = []
        while self.at_string():
            found.append(self.string())
        if not found:
            self.expected(f"the names of the {what} in quotation marks")
        self.expect("}", f"after the {what}")
        return found

    def expected(self, what: str) -> NoReturn:
        found = quoted(self.token) if self.token else "the end of the file"
        self.fail(f"expected {what}, but found {found}.")

    def fail(self, fault: str, position: int | None = None) -> NoReturn:
        position = min(self.start if position is None else position, len(self.text.rstrip()))
        line = self.text.count("\n", 0, position) + 1
        raise InputError(f"Line {line}: {fault}") from None


def read_nfg(text: str) -> Draft:
    """Parse either form. An error gives its line."""
    scanner = _Scanner(text)
    if scanner.token.upper() == "EFG":
        scanner.fail("this is a game tree. Export its strategic form from Gambit as .nfg.")
    for allowed in (["NFG"], ["1"], ["R", "D"]):
        if scanner.token.upper() not in allowed:
            scanner.expected("the file to begin with NFG 1 R")
        scanner.take()
    if not scanner.at_string():
        scanner.expected("the title in quotation marks")
    title, players = scanner.string(), scanner.strings("players")
    check_limit(len(players), MAX_PLAYERS, "players")
    shape, labels = _actions(scanner, len(players))
    check_limit(len(players) * math.prod(shape), MAX_PAYOFFS, "payoffs")
    comment = scanner.string() if scanner.at_string() else ""
    if scanner.token == "{":
        listed = _by_outcome(scanner, shape)
    else:
        listed = _numbers(scanner, len(shape) * math.prod(shape), "payoff", shape)

    def names(given: list[str], prefix: str = "") -> list[str]:
        if ENCODED in comment:
            return list(map(_decoded, given))
        return [name or f"{prefix}{number}" for number, name in enumerate(given, 1)]

    return Draft(
        listed.reshape((len(shape), *shape), order="F"),
        list(map(names, labels)) or [[str(n + 1) for n in range(size)] for size in shape],
        names(players, "player "),
        _decoded(title) if ENCODED in comment else title,
        one_population=ONE_POPULATION in comment,
    )


def _actions(scanner: _Scanner, players: int) -> tuple[list[int], list[list[str]]]:
    """Each player's number of actions, and their labels if the file has any."""
    scanner.expect("{", "before the actions")
    labels = []
    while scanner.token == "{":
        labels.append(scanner.strings("actions"))
    shape = list(map(len, labels))
    while not labels and scanner.token != "}":
        if not re.fullmatch(r"0*[1-9][0-9]{0,29}", scanner.token[:99]):
            scanner.expected("a number of actions, of at least 1")
        shape.append(int(scanner.take()))
    if scanner.token == "}" and len(shape) != players:
        scanner.fail(f"there are actions for {len(shape)}, but {counted(players, 'player')}.")
    scanner.expect("}", "after the actions")
    return shape, labels


def _by_outcome(scanner: _Scanner, shape: list[int]) -> Numbers:
    scanner.take()
    players, first = len(shape), scanner.start
    texts, position = ["0"] * players, first  # outcome 0 pays nothing
    while outcome := _OUTCOME.match(scanner.text, position):
        own, position = outcome[2].replace(",", " ").split(), outcome.end()
        if len(own) != players:
            fault = f"an outcome has {counted(len(own), 'payoff')} for {counted(players, 'player')}"
            scanner.fail(f"{fault}.", outcome.start(2))
        texts += own
    try:
        outcomes = read_numbers(texts).reshape(-1, players)
    except NumberError as error:
        listed = _OUTCOME.finditer(scanner.text, first)
        faulty = next(each for each in listed if error.text in _WORD.findall(each[2]))
        scanner.fail(str(error), faulty.start(2))
    scanner.move_to(position)
    if scanner.token == "{":
        scanner.fail('an outcome needs a label and then payoffs, as in { "" 3, 1 }.')
    scanner.expect("}", "after the outcomes")
    chosen = _numbers(scanner, math.prod(shape), "outcome number", shape)
    unknown = np.flatnonzero((chosen % 1 != 0) | (chosen < 0) | (chosen >= len(outcomes)))
    if unknown.size:
        word = _word(scanner.text, scanner.start, int(unknown[0]))
        fault = f"there is no outcome {quoted(word[0])}; they run from 0 to {len(outcomes) - 1}."
        scanner.fail(fault, word.start())
    return outcomes[chosen.astype(np.int64)].ravel()


def _numbers(scanner: _Scanner, count: int, noun: str, shape: list[int]) -> Numbers:
    """The rest of the file, which must be `count` numbers."""
    needs = f"a {'×'.join(map(str, shape))} game needs {counted(count, noun)}"
    parts, found = [], 0
    for start, chunk in _chunks(scanner.text, scanner.start):
        words = chunk.replace(",", " ").split()
        try:
            parts.append(read_numbers(words))
        except NumberError as error:
            scanner.fail(str(error), _word(scanner.text, start, words.index(error.text)).start())
        if found + len(words) > count:
            extra = _word(scanner.text, start, count - found)
            scanner.fail(f"{needs}, but more follow, from {quoted(extra[0])} on.", extra.start())
        found += len(words)
    if found < count:
        scanner.fail(f"{needs}, but the file ends after {found:,}.", len(scanner.text))
    return np.concatenate(parts)


def _chunks(text: str, start: int) -> Iterator[tuple[int, str]]:
    while start < len(text) and (gap := _GAP.search(text, min(start + _CHUNK, len(text)))):
        yield start, text[start : gap.end()]
        start = gap.end()


def _word(text: str, start: int, index: int) -> re.Match[str]:
    return next(word for n, word in enumerate(_WORD.finditer(text, start)) if n == index)


def nfg_lines(game: Game, *, outcomes: bool) -> Iterator[str]:
    """The lines of a game's file, some of them joined, in the outcome form or the payoff form."""
    labels = [*game.players, *(name for own in game.actions for name in own)]
    encode = "" in labels or any(_AWKWARD.search(name) for name in [game.title, *labels])

    def strings(*names: str) -> str:
        escaped = (name.replace('"', r"\"") for name in (map(_encoded, names) if encode else names))
        return " ".join(f'"{name}"' for name in escaped)

    yield f"NFG 1 R {strings(game.title)} {{ {strings(*game.players)} }}"
    numbered = all(name == str(n) for own in game.actions for n, name in enumerate(own, 1))
    if numbered and not outcomes:
        yield f"{{ {' '.join(map(str, game.shape))} }}"
    else:
        yield "{ " + "\n  ".join(f"{{ {strings(*own)} }}" for own in game.actions) + " }"
    if comment := " ".join([ONE_POPULATION] * game.one_population + [ENCODED] * encode):
        yield f'"{comment}"'
    yield ""
    opening, comma, closing = ('{ "" ', ", ", " }") if outcomes else ("", " ", "")
    yield from "{" * outcomes
    for lines in batched(
        map(comma.join, spell_payoffs(game, "F")), _PROFILES_AT_ONCE, strict=False
    ):
        yield opening + f"{closing}\n{opening}".join(lines) + closing
    if outcomes:
        yield "}"
        for numbers in batched(range(1, game.payoffs[0].size + 1), _PROFILES_AT_ONCE, strict=False):
            yield " ".join(map(str, numbers))


def _encoded(name: str) -> str:
    return _AWKWARD.sub(
        lambda found: quote(found[0], errors="surrogatepass"), name.replace("%", "%25")
    )


def _decoded(name: str) -> str:
    try:
        return unquote(name, errors="surrogatepass")
    except UnicodeDecodeError:
        return name
