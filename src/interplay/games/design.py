"""`design_game`: a zero-sum game, or network, in which a chosen profile is an equilibrium.

The matrix is that of Nagarajan, Balduzzi and Piliouras (2020). It is a diagonal, bordered by the
one row and one column that make ``A y = c`` and ``xᵀA = c`` in every entry.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, Ints, as_floats
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.core.results import Summary, plain
from interplay.games.design_uniqueness import Uniqueness, of_network, of_pair
from interplay.games.exact import exact_number
from interplay.games.network import MAX_EXPANDED_PAYOFFS, NetworkGame
from interplay.games.network_edges import is_graph, read_graph
from interplay.games.normal_form import Game, both_players, checked_names

SUM_TOLERANCE = 1e-5
# Two players with no more actions than this get exact fractions for payoffs.
EXACT_ACTIONS = 64
LARGEST_VALUE = 1e300
# The first action takes the border unless it is this many times rarer than the likeliest.
_PIVOT_RATIO = 4
# The diagonal is 1 unless the determinant 1 − t c is below this, or the value is large.
_LEAST_DETERMINANT = 0.25
_LARGE_VALUE = 10


@dataclass(frozen=True, eq=False, repr=False, init=False)
class _Designed:
    """What a designed game knows of itself."""

    target: tuple[Floats, ...]
    value: float

    @property
    def _uniqueness(self) -> Uniqueness:
        raise NotImplementedError

    @property
    def unique(self) -> bool | None:
        """Whether `target` is the only equilibrium; None if a network is too large to tell."""
        return self._uniqueness.unique

    @property
    def reason(self) -> str:
        """A sentence on whether it is unique, and why."""
        return self._uniqueness.reason

    def to_dict(self) -> dict[str, Any]:
        """The game and its design, ready for JSON."""
        return dict(super().to_dict() | plain(self._uniqueness))  # type: ignore[misc]

    def _summary(self) -> Summary:
        return cast(Summary, super()._summary())._replace(notes=[self.reason])  # type: ignore[misc]


@dataclass(frozen=True, eq=False, repr=False, init=False)
class DesignedGame(_Designed, Game):
    """A zero-sum `Game` in which `target` is an equilibrium that pays the row player `value`."""

    @property
    def _uniqueness(self) -> Uniqueness:
        return of_pair(self)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class DesignedNetwork(_Designed, NetworkGame):
    """A zero-sum `NetworkGame` in which `target` is an equilibrium, and each edge has `value`."""

    @cached_property
    def _uniqueness(self) -> Uniqueness:
        return of_network(self)


def design_game(
    target: Iterable[Any] | Mapping[Any, Any],
    value: float | Fraction | str = 0,
    *,
    edges: Any = None,
    actions: Sequence[Any] | None = None,
    players: Iterable[object] | None = None,
    title: str = "",
) -> DesignedGame | DesignedNetwork:
    """Build a sparse zero-sum game with a chosen, fully mixed equilibrium.

    ``.unique`` says whether it is the only one, and ``.reason`` why. For two players with equally
    many actions it always is.

    Args:
        target: A strategy for each agent, in a list or by name. Shares may be fractions, or text
            such as ``"1/3"``.
        value: What the row player, or the first agent of each edge, wins at the equilibrium.
        edges: A graph, as `NetworkGame` takes it. Without one, two agents get a `Game`, and more
            are joined in a path.
        actions: A list of names for each agent.
        players: A name for each agent.
        title: What the game is called.
    """
    given, links, labels = _seated(target, edges, players)
    names = None if labels is None else checked_names(labels, len(given), "agents")
    shares = [
        _checked(own, f"agent {names[agent]!r}" if names else f"agent {agent}")
        for agent, own in enumerate(given)
    ]
    worth = _checked_value(value)
    game: DesignedGame | DesignedNetwork
    if links is None:
        check_limit(count := 2 * len(shares[0]) * len(shares[1]), MAX_PAYOFFS, "payoffs")
        if max(map(len, shares)) <= EXACT_ACTIONS:
            x, y = (np.array([list(map(_fraction, own))]) for own in given)
            build = partial(_matrices, x / x.sum(), y / y.sum(), worth)
        else:
            build = partial(_matrices, shares[0][None], shares[1][None], float(worth))
        game = DesignedGame.__new__(DesignedGame)
        matrix = interruptible(build, 10 * count)[0]
        game._adopt(*both_players(matrix, symmetric=False), actions, names, title)
    else:
        sizes = np.array(list(map(len, shares)))
        count = int(sizes[links].prod(axis=1).sum())
        check_limit(count, MAX_EXPANDED_PAYOFFS, "payoffs on edges")
        A = interruptible(partial(_on_edges, shares, sizes, links, float(worth)), 20 * count)
        game = DesignedNetwork.zero_sum(
            links, A, sizes=sizes, actions=actions, players=names, title=title
        )
    vars(game).update(target=tuple(shares), value=float(worth))
    return game


def _seated(target: Any, edges: Any, players: Any) -> tuple[list[Any], Ints | None, Any]:
    """The strategies in the order of the agents, the edges of a network, and any names."""
    if not isinstance(target, Iterable) or isinstance(target, str):
        raise InputError("Give a strategy for each agent, as in design_game([x, y]).")
    by_name = target if isinstance(target, Mapping) else {}
    given = list(by_name.values() or target)
    if len(given) < 2:
        raise InputError(f"Give strategies for at least two agents, not {len(given)}.")
    labels = list(players) if players is not None else list(target) if by_name else None
    links = None
    if edges is not None:
        if by_name and not is_graph(edges) and not any(isinstance(key, str) for key in by_name):
            edges = np.array(list(edges), object)  # these numbers are keys, and not positions
        links, own = read_graph(edges, labels)
        labels = own if own is not None and (by_name or labels is None) else labels
        if (count := max(int(links.max(initial=-1)) + 1, len(own or ()))) > len(given):
            raise InputError(f"The graph has {count:,} agents, but {len(given):,} have a target.")
    elif len(given) > 2:
        links = np.arange(len(given) - 1)[:, None] + np.arange(2)
    if by_name and labels is not None:
        if missing := [name for name in labels if name not in by_name]:
            raise InputError(f"There is no target for agent {missing[0]!r}.")
        labels = list(dict.fromkeys([*labels, *by_name]))
        given = [by_name[name] for name in labels]
    return given, links, labels


def _checked(given: Any, who: str) -> Floats:
    what = f"The target of {who}"
    try:
        shares = as_floats(given, what)
    except InputError:
        if not isinstance(given, list | tuple):
            raise
        shares = as_floats(np.array([exact_number(share, what) for share in given]), what)
    if shares.ndim != 1 or not shares.size:
        raise InputError(f"{what} must be a list of probabilities, not shape {shares.shape}.")
    if not shares.min() > 0:
        action = int((shares > 0).argmin())
        raise InputError(
            f"{what} is not fully mixed: action {action} has the probability {shares[action]:g}. "
            "Give every action a positive one, however small."
        )
    if not abs((total := shares.sum()) - 1) <= SUM_TOLERANCE:
        raise InputError(f"{what} adds up to {total:.6g}. It must add up to 1.")
    return np.asarray(shares / total)


def _checked_value(value: Any) -> Fraction:
    try:
        if -LARGEST_VALUE <= (number := exact_number(value, "value")) <= LARGEST_VALUE:
            return _fraction(number)
    except InputError:
        pass
    raise InputError(f"The value must be a number within ±{LARGEST_VALUE:g}, not {value!r}.")


def _fraction(given: Any) -> Fraction:
    """The simple fraction that rounds to a float, or else its decimal."""
    if not isinstance(number := exact_number(given, "A share"), float):
        return Fraction(number)
    simple = Fraction(number).limit_denominator(1_000_000)
    return simple if float(simple) == number else Fraction(repr(number))


def _on_edges(shares: list[Floats], sizes: Ints, links: Ints, value: float) -> Any:
    """Each edge's matrix, built for all the edges of one shape at once."""
    stacked, firsts = np.concatenate(shares), np.cumsum(sizes) - sizes
    shapes, each = sizes[links] @ [1 << 32, 1], [np.empty(0)] * len(links)
    for shape in np.unique(shapes):
        alike = np.flatnonzero(shapes == shape)
        x, y = (stacked[firsts[own, None] + np.arange(sizes[own[0]])] for own in links[alike].T)
        stack = _matrices(x, y, value)
        if len(alike) == len(links):
            return stack
        for link, matrix in zip(alike, stack, strict=True):
            each[link] = matrix
    return each


def _matrices(x: NDArray[Any], y: NDArray[Any], value: Any) -> NDArray[Any]:
    """``(games, m, n)`` matrices for ``(games, m)`` and ``(games, n)`` floats or fractions."""
    size, games = min(x.shape[1], y.shape[1]), np.arange(len(x))[:, None]
    (x, rows), (y, columns) = _pivoted(x, size), _pivoted(y, size)
    # With the diagonal d, the equilibrium is unique unless d = t c, where t = size − 1.
    diagonal = 1
    if abs(value) > _LARGE_VALUE:
        diagonal = -value
    elif abs(1 - (size - 1) * value) < _LEAST_DETERMINANT:
        diagonal = -1
    A, others = np.zeros((len(x), size, size), x.dtype), np.arange(1, size)
    A[:, others, others] = diagonal
    A[:, 0, 1:] = (value - diagonal * x[:, 1:]) / x[:, :1]
    A[:, 1:, 0] = (value - diagonal * y[:, 1:]) / y[:, :1]
    A[:, 0, 0] = (value - (A[:, 0, 1:] * y[:, 1:]).sum(axis=1)) / y[:, 0]
    return np.asarray(A[games[..., None], rows[:, :, None], columns[:, None, :]])


def _pivoted(shares: NDArray[Any], size: int) -> tuple[NDArray[Any], Ints]:
    """Merge the last shares until `size` are left, and put a large one first.

    Also returns where each action went. The border is divided by the first share, so this keeps
    its entries small however rare an action is.
    """
    merged = np.column_stack([shares[:, : size - 1], shares[:, size - 1 :].sum(axis=1)])
    games, swaps = np.arange(len(shares)), np.tile(np.arange(size), (len(shares), 1))
    pivots = np.where(_PIVOT_RATIO * merged[:, 0] >= merged.max(axis=1), 0, merged.argmax(axis=1))
    swaps[:, 0], swaps[games, pivots] = pivots, 0
    places = swaps[:, np.minimum(np.arange(shares.shape[1]), size - 1)]
    return np.take_along_axis(merged, swaps, axis=1), places
