"""The JSON documents of quadratic and linear-quadratic games."""

import re
from fractions import Fraction
from typing import Any

import numpy as np

from interplay.core.errors import InputError
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_control import LinearQuadraticGame
from interplay.games.quadratic_externalities import Externalities
from interplay.games.quadratic_matrices import Entries, nonzero
from interplay.games.quadratic_players import player_index, player_names
from interplay.io.games.json_values import Document, check_version, known_keys, shown

VERSION = 1
_COMMON_KEYS = ("kind", "version", "title", "players")
_WHOLE_KEYS = (*_COMMON_KEYS, "sizes", "jacobian", "entries", "offset", "externalities")
_BLOCK_KEYS = (*_COMMON_KEYS, "own", "couplings", "offsets", "externalities")
_COUPLING_KEYS = ("player", "other", "block")
_EXTERNALITY_KEYS = ("player", "matrix", "entries", "vector", "constant")
_PLANT_KEYS = ("A", "B", "Q", "R", "horizon")


def read_quadratic(document: Document) -> QuadraticGame:
    """A game from its Jacobian, or from each player's blocks."""
    check_version(document, VERSION)  # first, since a later version may have other keys
    if {"own", "couplings"} & set(map(str.lower, document)):
        return _read_blocks(known_keys(document, _BLOCK_KEYS, "A game in blocks"))
    given = known_keys(document, _WHOLE_KEYS, "The game")
    jacobian = _matrix(given, "jacobian", "The game")
    if jacobian is None:
        raise InputError('The game needs a "jacobian", its sparse "entries", or "own" blocks.')
    sizes, details = _whole(_numbers(given, "sizes")), _details(given)
    if sizes is None and isinstance(jacobian, dict) and details["players"]:
        sizes = [1] * len(details["players"])
    arguments = (jacobian, _numbers(given, "offset"), sizes)
    game = QuadraticGame(*arguments, **details)
    if "externalities" not in given:
        return game
    terms = _read_externalities(given, game.players)
    return QuadraticGame(*arguments, externalities=terms, **details)


def quadratic_document(game: QuadraticGame) -> Document:
    """The game by its Jacobian, which stays sparse if it is."""
    document = _heading(game) | {"sizes": list(game.sizes)}
    rows, columns, values = entries = game.given_entries
    if game.is_sparse:
        document["entries"] = _triples(entries)
    else:
        matrix = np.zeros(game.jacobian.shape, values.dtype)
        matrix[rows, columns] = values
        document["jacobian"] = _listed(matrix)
    document["offset"] = _listed(game.given_offset)
    if game.externalities:
        document["externalities"] = _externalities_of(game, game.externalities)
    return document


def read_linear_quadratic(document: Document) -> LinearQuadraticGame:
    """A game whose keys are the arguments of `LinearQuadraticGame`."""
    check_version(document, VERSION)
    given = known_keys(document, (*_COMMON_KEYS, *_PLANT_KEYS, "start", "targets"), "The game")
    _require(given, _PLANT_KEYS, "The game")
    arguments = {key: _numbers(given, key) for key in (*_PLANT_KEYS, "start", "targets")}
    arguments["horizon"] = _whole(arguments["horizon"])
    return LinearQuadraticGame(**arguments, **_details(given))


def linear_quadratic_document(game: LinearQuadraticGame) -> Document:
    """The game by its plant, so that the path of the state can still be found."""
    return _heading(game) | {key: _listed(own) for key, own in game.plant._asdict().items()}


def _read_blocks(given: Document) -> QuadraticGame:
    _require(given, ["own"], "A game in blocks")
    own, details = _numbers(_with_lists(given, "own", "offsets"), "own"), _details(given)
    names = player_names(details["players"], len(own))
    couplings = {}
    for owner, entry in _objects(given, "couplings", _COUPLING_KEYS):
        _require(entry, _COUPLING_KEYS, owner)
        pair = (_player(entry, "player", owner), _player(entry, "other", owner))
        if pair in couplings:
            raise InputError(f"{owner} repeats the pair {shown(pair)}. Keep one.")
        couplings[pair] = _numbers(entry, "block")
    if "externalities" in given:
        details["externalities"] = _read_externalities(given, names)
    return QuadraticGame.from_blocks(own, couplings, _numbers(given, "offsets"), **details)


def _read_externalities(given: Document, names: tuple[str, ...]) -> list[Any]:
    terms: list[Any] = [None] * len(names)
    indices = {name: index for index, name in enumerate(names)}
    for owner, entry in _objects(given, "externalities", _EXTERNALITY_KEYS):
        _require(entry, ["player"], owner)
        player = player_index(_player(entry, "player", owner), indices)
        if terms[player] is not None:
            raise InputError(f"{owner} is the second for {names[player]}. Add them up.")
        matrix = _matrix(entry, "matrix", owner)
        terms[player] = (matrix, _numbers(entry, "vector"), _numbers(entry, "constant"))
    return terms


def _externalities_of(game: QuadraticGame, stacked: Externalities) -> list[Document]:
    rows, columns, values = nonzero(stacked.quadratic)
    firsts = np.searchsorted(stacked.player, np.arange(game.n_players + 1))
    starts, terms = np.searchsorted(rows, firsts), []
    for p, name in enumerate(game.players):
        term: Document = {"player": name, "constant": _listed(stacked.constant[p])}
        own, part = slice(*firsts[p : p + 2]), slice(*starts[p : p + 2])
        if stacked.linear[own].any():
            vector = np.bincount(stacked.coordinate[own], stacked.linear[own], game.dimension)
            term["vector"] = _listed(vector)
        entries = Entries(stacked.coordinate[rows[part]], columns[part], values[part])
        terms.append(term | ({"entries": _triples(entries)} if len(entries.rows) else {}))
    return terms


def _matrix(given: Document, key: str, owner: str) -> Any:
    """The rows under `key`, or the "entries" as a mapping; None if there are neither."""
    if "entries" not in given:
        return _numbers(given, key)
    if key in given:
        raise InputError(f'{owner} has both "{key}" and "entries". Keep one.')
    found = {}
    for entry in _whole(_numbers(_with_lists(given, "entries"), "entries")):
        if not (isinstance(entry, list) and len(entry) == 3 and all(map(_is_index, entry[:2]))):
            raise InputError(f'Each of the "entries" is [row, column, value], not {shown(entry)}.')
        if (place := (int(entry[0]), int(entry[1]))) in found:
            raise InputError(f'The "entries" have {shown(place)} twice. Keep one.')
        found[place] = entry[2]
    return found


def _whole(value: Any) -> Any:
    """A number or lists of them, with whole numbers taken out of any quotes."""
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, str) and re.fullmatch(r" *\d{1,18} *", value) else value


def _is_index(value: Any) -> bool:
    return isinstance(value, int | float) and value % 1 == 0


def _numbers(given: Document, key: str) -> Any:
    """A number or lists of them, as they are typed, so that fractions stay exact; or None."""
    waiting = [given[key]] if key in given else []
    while waiting:
        if isinstance(value := waiting.pop(), list):
            waiting += [item for item in value if type(item) not in (int, float)]
        elif type(value) not in (int, float, str):
            raise InputError(f'"{key}" must hold numbers such as 2 or "1/3", not {shown(value)}.')
    return given.get(key)


def _objects(given: Document, key: str, keys: tuple[str, ...]) -> list[tuple[str, Document]]:
    """The objects in a list, each with what to call it in an error."""
    found = []
    for number, entry in enumerate(_with_lists(given, key).get(key, []), 1):
        owner = f'Item {number} of "{key}"'
        if not isinstance(entry, dict):
            raise InputError(f'{owner} must be an object with a "player", not {shown(entry)}.')
        found.append((owner, known_keys(entry, keys, owner)))
    return found


def _player(entry: Document, key: str, owner: str) -> str | int:
    if type(player := entry[key]) not in (str, int):
        raise InputError(f'{owner} needs a name or an index as its "{key}", not {shown(player)}.')
    return player if isinstance(player, str) else int(player)


def _with_lists(given: Document, *keys: str) -> Document:
    for key in keys:
        if not isinstance(given.get(key, []), list):
            raise InputError(f'"{key}" must be a list, not {shown(given[key])}.')
    return given


def _require(given: Document, keys: Any, owner: str) -> None:
    for key in keys:
        if key not in given:
            raise InputError(f'{owner} has no "{key}".')


def _details(given: Document) -> Document:
    players = _with_lists(given, "players").get("players")
    return {"players": players, "title": str(given.get("title", ""))}


def _heading(game: QuadraticGame) -> Document:
    named = game.players != player_names(None, game.n_players)
    details = {"title": game.title, "players": list(game.players) * named}
    return {"version": VERSION} | {key: value for key, value in details.items() if value}


def _triples(entries: Entries) -> list[list[Any]]:
    return [[row, column, value] for row, column, value in zip(*map(_listed, entries), strict=True)]


def _listed(values: Any) -> Any:
    """Arrays as lists, with fractions as text and whole numbers without a point."""
    if isinstance(values, np.ndarray) and values.ndim > 1:
        values = list(values)  # a row at a time, so that Ctrl-C is heard
    elif isinstance(values, np.ndarray | np.generic):
        values = values.tolist()
    if isinstance(values, list):
        return list(map(_listed, values))
    if isinstance(values, Fraction):
        return int(values) if values.denominator == 1 else str(values)
    return int(values) if values % 1 == 0 and abs(values) < 2**53 else values
