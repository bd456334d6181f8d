"""The JSON document of a network game. Its keys are the arguments of `NetworkGame`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, as_floats
from interplay.core.errors import InputError, quote
from interplay.core.results import plain
from interplay.games.network import NetworkGame
from interplay.games.normal_form import numbered_actions
from interplay.io.cells import as_keyword
from interplay.io.games.json_values import Document, check_version, known_keys, numbers, shown

VERSION = 1
ZERO_SUM, COORDINATION = "zero-sum", "coordination"
_COMMON_KEYS = ("kind", "version", "title", "players", "actions", "regularisers", "A", "B")
_GRAPH_KEYS = (*_COMMON_KEYS, "sizes", "rates", "edges")
_LAYERED_KEYS = (*_COMMON_KEYS, "layers", "width", "scales")
_EDGE_KEYS = ("from", "to", "A", "B", "weight")
_NO_B = (
    f'no "B". Give the payoffs of the second agent, or "{ZERO_SUM}" for −A, '
    f'or "{COORDINATION}" for A.'
)


def read_network(document: Document) -> NetworkGame:
    """A network from its edges, or a layered one from its shape."""
    check_version(document, VERSION)  # first, since a later version may have other keys
    if "layers" in map(str.lower, document):
        return _read_layers(known_keys(document, _LAYERED_KEYS, "A layered network"))
    return _read_graph(known_keys(document, _GRAPH_KEYS, "The network"))


def network_document(game: NetworkGame) -> Document:
    """The game, with whatever is shared stated once and defaults left out."""
    document: Document = {"version": VERSION} | ({"title": game.title} if game.title else {})
    if named := any(name != str(agent) for agent, name in enumerate(game.players)):
        document["players"] = list(game.players)
    actions = list(game.actions)
    if any(own != numbered_actions(len(own)) for own in set(actions)):
        document["actions"] = actions[0] if len(set(actions)) == 1 else actions
    if (game.regularisers != "entropy").any():
        document["regularisers"] = _once(game.regularisers)
    return document | (_layers_of(game) if game.grouped else _graph_of(game, named))


def _read_layers(given: Document) -> NetworkGame:
    for key in ("width", "A", "B"):
        if key not in given:
            raise InputError("The network has " + (_NO_B if key == "B" else f'no "{key}".'))
    A, players = numbers(given["A"], '"A"'), _players(given)
    return NetworkGame.layered(
        given.get("layers", 0),
        as_floats(numbers(given["width"], '"width"'), '"width"').tolist(),
        A,
        _second(given["B"], A, '"B"'),
        scales=numbers(_per_agent(given, "scales", players, 1.0), '"scales"'),
        **_details(given, players),
    )


def _read_graph(given: Document) -> NetworkGame:
    if not isinstance(given.get("edges"), list):
        raise InputError('The network needs "edges", a list of pairs of agents, or "layers".')
    edges = [_edge(number, edge) for number, edge in enumerate(given["edges"])]
    pairs, players = [(edge["from"], edge["to"]) for edge in edges], _players(given)
    by_name = [isinstance(end, str) for pair in pairs for end in pair]
    if any(by_name):
        if not all(by_name):
            raise InputError(
                f"{_named(by_name.index(False) // 2, edges)} has an agent's number, but names "
                "are used too. Use names, in quotes, or numbers throughout."
            )
        players = players or _met(edges)
    if players is not None:
        known = set(players) if any(by_name) else range(len(players))
        for number, pair in enumerate(pairs):
            if strangers := [end for end in pair if end not in known]:
                raise InputError(
                    f"{_named(number, edges)} has {shown(strangers[0])}, who is not among the "
                    f'{len(players):,} "players".' + " They count from 0." * (not any(by_name))
                )
    weights = [
        numbers(edge["weight"], f"The weight of {_named(number, edges, 'e')}")
        if "weight" in edge
        else 1.0
        for number, edge in enumerate(edges)
    ]
    return NetworkGame(
        pairs,
        *_matrices(given, edges),
        weights=weights,
        rates=numbers(_per_agent(given, "rates", players, 1.0), '"rates"'),
        sizes=_sizes(given, players),
        **_details(given, players),
    )


def _edge(number: int, given: Any) -> Document:
    if isinstance(given, list) and len(given) == 2:
        edge = {"from": given[0], "to": given[1]}
    else:
        edge = known_keys(given, _EDGE_KEYS, f"Edge {number}") if isinstance(given, dict) else {}
    for key in ("from", "to"):
        if type(end := edge.get(key)) is float and end.is_integer():
            edge[key] = int(end)
    if not {type(edge.get("from")), type(edge.get("to"))} <= {int, str}:
        raise InputError(
            f"Edge {number} is {shown(given)}. Give the names or numbers of two agents, as "
            '[0, 1] or {"from": 0, "to": 1, "weight": 2}.'
        )
    return edge


def _named(number: int, edges: Sequence[Document], initial: str = "E") -> str:
    ends = (edges[number]["from"], edges[number]["to"])
    shown = ", ".join(quote(end) if isinstance(end, str) else str(end) for end in ends)
    return f"{initial}dge {number} ({shown})"


def _met(edges: Sequence[Document]) -> list[str]:
    """The names on the edges. A slip in one would make a new agent, so lookalikes are refused."""
    spellings: dict[str, str] = {}
    for number, edge in enumerate(edges):
        for name in edge["from"], edge["to"]:
            key = as_keyword(name).rstrip(".")
            if (earlier := spellings.setdefault(key, name)) != name:
                raise InputError(
                    f"{_named(number, edges)} has {name!a}, and an earlier one {earlier!a}. Spell "
                    'them alike or, if they are two agents, list everyone in "players".'
                )
    return list(spellings.values())


def _matrices(given: Document, edges: Sequence[Document]) -> tuple[Any, Any]:
    """`A` and `B` for `NetworkGame`: once if all edges share them, or else for each."""
    shared = _matrix(given["A"], '"A"') if "A" in given else None
    if not edges:
        return [] if shared is None else shared, None
    firsts: list[Any] = []
    seconds: list[Any] = []
    usual = _second(given["B"], shared, '"B"') if "B" in given else None
    for number, edge in enumerate(edges):
        for key, lack in ("A", 'no "A", the payoffs of the first agent.'), ("B", _NO_B):
            if key not in edge and key not in given:
                raise InputError(f"{_named(number, edges)} has {lack}")
        A, B = shared, usual
        if "A" in edge:
            A = _matrix(edge["A"], f'"A" of {_named(number, edges, "e")}')
        if "B" in edge or ("A" in edge and isinstance(given["B"], str)):
            B = _second(edge.get("B", given.get("B")), A, f'"B" of {_named(number, edges, "e")}')
        firsts.append(A)
        seconds.append(B)
    if any(B is not None for B in seconds):
        seconds = [0.0 - A if B is None else B for A, B in zip(firsts, seconds, strict=True)]
    first, second = (own[0] if len(set(map(id, own))) == 1 else own for own in (firsts, seconds))
    return first, second


def _matrix(value: Any, what: str) -> Floats:
    matrix = as_floats(numbers(value, what), what)
    if matrix.ndim != 2:
        raise InputError(f"{what} must be a matrix, as a list of rows, not {shown(value)}.")
    return matrix


def _second(value: Any, A: Any, what: str) -> Any:
    """The second agent's payoffs, or None if they are minus the first's."""
    if not isinstance(value, str):
        return as_floats(numbers(value, what), what)
    word = "-".join(value.lower().replace("_", " ").split())
    if word not in (ZERO_SUM, COORDINATION):
        raise InputError(f'{what} is a matrix, "{ZERO_SUM}" or "{COORDINATION}", not {value!r}.')
    return A if word == COORDINATION else None


def _players(given: Document) -> list[str] | None:
    players = given.get("players")
    if players is not None and not (isinstance(players, list) and set(map(type, players)) <= {str}):
        raise InputError(f'"players" must be a list of names in quotes, not {shown(players)}.')
    return players


def _per_agent(given: Document, key: str, players: list[str] | None, usual: Any) -> Any:
    """A value for all or a list of one each, where the file may also give some by name."""
    value = given.get(key, usual)
    if not isinstance(value, dict):
        return value
    if players is None:
        raise InputError(f'"{key}" can go by name only if agents have names. Give a list.')
    if strangers := sorted(set(value) - set(players)):
        raise InputError(
            f'"{key}" names {quote(strangers[0])}, who is not an agent of the network.'
        )
    if usual is None and (missing := [name for name in players if name not in value]):
        raise InputError(f'"{key}" has no entry for agent {quote(missing[0])}.')
    return [value.get(name, usual) for name in players]


def _sizes(given: Document, players: list[str] | None) -> Any:
    """The counts of actions as given, or as their names imply. None leaves them to the edges."""
    if "sizes" in given:
        return numbers(_per_agent(given, "sizes", players, None), '"sizes"')
    actions = _actions(given, players)
    if not actions or not isinstance(actions[0], list):
        return len(actions) if actions else None
    return list(map(len, actions))


def _actions(given: Document, players: list[str] | None) -> Any:
    def are_names(names: Any) -> bool:
        return isinstance(names, list) and set(map(type, names)) <= {str, int}

    actions = _per_agent(given, "actions", players, None)
    if actions is None or are_names(actions):
        return actions
    if not (isinstance(actions, list) and all(map(are_names, actions))):
        raise InputError(
            f'"actions" must be a list of names, or one for each agent, not {shown(actions)}.'
        )
    return actions


def _details(given: Document, players: list[str] | None) -> Document:
    regularisers = _per_agent(given, "regularisers", players, "entropy")
    each = isinstance(regularisers, list)
    return {
        "players": players,
        "actions": _actions(given, players),
        "regularisers": list(map(str, regularisers)) if each else str(regularisers),
        "title": str(given.get("title", "")),
    }


def _layers_of(game: NetworkGame) -> Document:
    ((_, A, B),) = game.bundles
    document = {"layers": len(game.group_widths), "width": _once(game.group_widths)}
    if (game.rates != 1).any():
        document["scales"] = _listed(game.rates)
    first, second = (t if t is None else _listed(t[0] if len(t) == 1 else t) for t in (A, B))
    return document | {"A": first, "B": _word(A, B) or second}


def _graph_of(game: NetworkGame, named: bool) -> Document:
    document: Document = {}
    if not np.bincount(game.links.ravel(), minlength=game.n_players).all():  # a lone agent
        document["sizes"] = game.sizes.tolist()
    if (np.abs(game.rates) != 1).any():
        document["rates"] = _once(np.abs(game.rates))
    ends = np.array(game.players, object)[game.links] if named else game.links
    own: dict[int, Document] = {}
    for link in np.flatnonzero(game.weights != 1).tolist():
        own[link] = {"weight": _listed(game.weights[link])}
    for links, A, B in game.bundles:
        # The negative scales of a layered game outlive `expanded`. Here matrices carry the signs.
        if ((signs := np.sign(game.rates[game.links[links], None, None])) < 0).any():
            A, B = signs[:, 0] * A, signs[:, 1] * (-A if B is None else B)
        for key, stack in ("A", A), ("B", _word(A, B) or B):
            values = [stack] if isinstance(stack, str) else _listed(stack)
            if len(values) == 1 and len(game.bundles) == 1:
                document[key] = values[0]
            else:
                for place, link in enumerate(links.tolist()):
                    own.setdefault(link, {})[key] = values[place % len(values)]
    edges = plain(ends)
    for link, entries in own.items():
        edges[link] = {"from": edges[link][0], "to": edges[link][1]} | entries
    return document | {"edges": edges}


def _word(A: Floats, B: Floats | None) -> str | None:
    return ZERO_SUM if B is None else COORDINATION if np.array_equal(A, B) else None


def _once(values: NDArray[Any]) -> Any:
    """A list, or its one value if they are all the same."""
    return _listed(values[0] if (values == values[0]).all() else values)


def _listed(values: Any) -> Any:
    """An array as lists, with whole numbers written without a point."""
    whole = values.dtype.kind == "f" and ((values % 1 == 0) & (np.abs(values) < 2.0**53)).all()
    return plain(values.astype(np.int64) if whole else values)
