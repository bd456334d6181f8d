"""Polymatrix games: agents on a graph, with a two-player game on each edge."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy import sparse

from interplay.core.arrays import Floats, Ints, as_count
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.results import Result, Summary, plain
from interplay.games.network_agents import PerAgent, checked_actions, one_or_each, require_each
from interplay.games.network_edges import (
    MAX_EDGES,
    MAX_NETWORK_AGENTS,
    Bundle,
    action_counts,
    check_simple,
    edge_attribute,
    read_bundles,
    read_graph,
)
from interplay.games.network_expansion import edges_between, stacked_matrix
from interplay.games.normal_form import Game, Names, checked_names, numbered_actions

REGULARISERS = ("entropy", "euclidean", "tsallis")
MAX_NETWORK_ACTIONS = 100_000_000
MAX_EXPANDED_PAYOFFS = 100_000_000


def check_expandable(payoffs: int) -> None:
    """Raise `LimitError` if so many are too many for `NetworkGame.link_matrix`."""
    check_limit(payoffs, MAX_EXPANDED_PAYOFFS, "entries of a network's payoff matrix")


@dataclass(frozen=True, eq=False, repr=False, init=False)
class NetworkGame(Result):
    """Each agent plays one strategy on all its edges, and earns the sum of what they pay.

    On the edge ``(i, j)``, agent i gets ``A[a, b]`` and agent j gets ``B[a, b]`` when i plays a
    and j plays b, as in ``Game([A, B])``.

    Args:
        edges: An ``(E, 2)`` array, whose agents are 0 to its largest entry; pairs of names; or a
            networkx graph, whose edges are taken in the order and direction of ``graph.edges``.
        A: One matrix for all edges, which is stored once, or one for each edge. With a graph, it
            may be the name of an attribute of the edges, and so may `B` and `weights`.
        B: Likewise.
        weights: A factor of both matrices, for each edge.
        rates: A positive factor of all that an agent earns, which under FTRL is its learning rate.
        regularisers: ``"entropy"``, ``"euclidean"`` or ``"tsallis"``, for all or for each agent.
            They are what ``rules.FTRL()`` uses when it names none.
        sizes: The number of actions, of all or of each. Only isolated agents can need it.
        actions: A list of names for all agents, or one for each.
        players: A name for each agent.
        title: What the game is called.

    Attributes:
        groups: The group of each agent. A layer of a `layered` game is one group, and in any other
            network each agent is a group of its own.
        links: ``(links, 2)`` pairs of groups. Each stands for all the edges between the two.
        weights: One for each link.
        bundles: The matrices of the links, by shape.
    """

    sizes: Ints
    rates: Floats
    regularisers: NDArray[np.str_]
    groups: Ints
    links: Ints
    weights: Floats
    bundles: tuple[Bundle, ...]
    title: str

    def __init__(
        self,
        edges: Any,
        A: Any,
        B: Any,
        *,
        weights: ArrayLike = 1.0,
        rates: ArrayLike = 1.0,
        regularisers: str | Sequence[str] = "entropy",
        sizes: ArrayLike | None = None,
        actions: Sequence[Any] | None = None,
        players: Iterable[object] | None = None,
        title: str = "",
    ) -> None:
        given = None if players is None else list(players)
        links, labels = read_graph(edges, given)
        labels = labels if given is None else given
        count = max(int(links.max(initial=-1)) + 1, len(labels or ()))
        count = max(count, 0 if sizes is None or np.ndim(sizes) != 1 else np.size(sizes))
        if count == 0:
            raise InputError("A network needs an agent: give an edge, or players=.")
        fields = vars(self)  # the dataclass is frozen to everyone else
        fields.update(links=links, groups=np.arange(count), title=title)
        self._adopt_agents(count, rates, regularisers, labels)
        require_each(self.rates > 0, self.rates, "rates must be positive", self.describe_agent)
        describe = self.describe_link
        work = 50 * len(links)
        interruptible(partial(check_simple, links, describe), work)
        A, B, weights = (edge_attribute(edges, value) for value in (A, B, weights))
        fields["bundles"] = interruptible(partial(read_bundles, A, B, len(links), describe), work)
        fields["weights"] = one_or_each(weights, len(links), "weights", describe)
        known = one_or_each(0 if sizes is None else sizes, count, "sizes", self.describe_agent)
        if sizes is not None:
            whole = (known >= 1) & (known % 1 == 0) & (known <= MAX_NETWORK_ACTIONS)
            require_each(whole, known, "sizes must be counts of actions", self.describe_agent)
        shapes = links, self.bundles, known.astype(np.int64)
        counted_up = partial(action_counts, *shapes, describe, self.describe_agent)
        self._adopt_actions(interruptible(counted_up, work), actions)

    @classmethod
    def zero_sum(cls, edges: Any, A: Any, **options: Any) -> Self:
        """On each edge, the first agent wins ``A[a, b]`` from the second."""
        return cls(edges, A, None, **options)

    @classmethod
    def constant_sum(cls, edges: Any, A: Any, total: ArrayLike = 1.0, **options: Any) -> Self:
        """The ends of each edge share `total`, one number or one per edge. The first gets `A`."""
        game = cls.zero_sum(edges, A, **options)
        totals = one_or_each(total, len(game.links), "total", game.describe_link)
        vars(game)["bundles"] = tuple(
            own._replace(B=totals[own.links[: None if np.ndim(total) else 1], None, None] - own.A)
            for own in game.bundles
            if len(own.links)
        )
        return game

    @classmethod
    def coordination(cls, edges: Any, A: Any, **options: Any) -> Self:
        """Both ends of each edge get ``A[a, b]``."""
        return cls(edges, A, A, **options)

    @classmethod
    def layered(
        cls,
        layers: int,
        width: int | Sequence[int],
        A: ArrayLike,
        B: ArrayLike | None = None,
        *,
        scales: ArrayLike = 1.0,
        regularisers: str | Sequence[str] = "entropy",
        actions: Sequence[Any] | None = None,
        players: Iterable[object] | None = None,
        title: str = "",
    ) -> Self:
        """Layers of agents, each of whom plays everyone in the layers next to its own.

        The edges are never stored. Agents are numbered layer after layer.

        Args:
            layers: How many layers there are.
            width: How many agents a layer has, or a count for each.
            A: What the first, third, … layers get as the row player.
            B: What the others get as the column player; by default ``−A``.
            scales: Each agent's `rates`, which here may be negative: ``(layers, width)``, or flat.
            regularisers: As for any network.
            actions: Likewise.
            players: Likewise.
            title: Likewise.
        """
        layers = as_count(layers, "layers", 2)
        check_limit(layers, MAX_NETWORK_AGENTS, "layers")
        widths = [as_count(each, "width") for each in np.ravel(width).tolist()]
        if len(widths) not in (1, layers):
            raise InputError(
                f"Give one width, or one for each layer ({layers}), not {len(widths)}."
            )
        count = sum(widths) * layers // len(widths)
        check_limit(count, MAX_NETWORK_AGENTS, "agents")
        chain = np.arange(layers - 1)
        game = cls(np.column_stack([chain + chain % 2, chain + 1 - chain % 2]), A, B, title=title)
        vars(game)["groups"] = groups = np.repeat(np.arange(layers), widths)
        flat = np.ravel(scales) if np.shape(scales) == (layers, widths[0]) else scales
        each = one_or_each(flat, count, "scales", "agent {}".format)
        game._adopt_agents(count, each, regularisers, players)
        require_each(each != 0, each, "scales cannot be zero", game.describe_agent)
        game._adopt_actions(game.sizes[groups], actions)
        return game

    def _adopt_agents(
        self, count: int, rates: ArrayLike, regularisers: Any, players: Iterable[object] | None
    ) -> None:
        fields = vars(self)
        fields["_players"] = None if players is None else checked_names(players, count, "agents")
        fields["rates"] = one_or_each(rates, count, "rates", self.describe_agent)
        names = np.char.lower(np.asarray(regularisers, str))
        if names.shape not in ((), (count,)):
            raise InputError(f"Give one regulariser, or one for each agent ({count:,}).")
        fields["regularisers"] = np.broadcast_to(names, (count,))
        rule = f"A regulariser is one of {', '.join(REGULARISERS)}"
        require_each(np.isin(names, REGULARISERS), self.regularisers, rule, self.describe_agent)

    def _adopt_actions(self, sizes: Ints, actions: Sequence[Any] | None) -> None:
        check_limit(int(sizes.sum()), MAX_NETWORK_ACTIONS, "actions in a network")
        for array in (sizes, self.groups, self.links):
            array.setflags(write=False)
        names = None if actions is None else checked_actions(actions, sizes, self.describe_agent)
        vars(self).update(sizes=sizes, _actions=names)

    @property
    def n_players(self) -> int:
        """How many agents there are."""
        return len(self.groups)

    @property
    def n_edges(self) -> int:
        """How many edges there are, stored or not."""
        if not self.grouped:
            return len(self.links)
        return int(self.group_widths[self.links].prod(axis=1).sum())

    @property
    def n_link_payoffs(self) -> int:
        """How many payoffs the links would hold, if each had matrices of its own."""
        return sum(2 * len(own.links) * math.prod(own.A.shape[1:]) for own in self.bundles)

    @property
    def bulk(self) -> int:
        """The `operations` of `interruptible`, for a few passes over the links and the agents."""
        return 20 * self.n_link_payoffs + 100 * self.n_players

    @property
    def players(self) -> Sequence[str]:
        """The names of the agents; by default ``"0"``, ``"1"``, …."""
        return vars(self)["_players"] or PerAgent(self.n_players, str)

    @property
    def actions(self) -> Sequence[Names]:
        """The names of each agent's actions."""
        numbered = PerAgent(self.n_players, self._numbered_actions)
        return vars(self)["_actions"] or numbered

    @property
    def edges(self) -> Ints:
        """``(E, 2)``: the agents at the ends of each edge."""
        return self.expanded().links

    @property
    def grouped(self) -> bool:
        """Whether some link stands for several edges."""
        return bool(self.groups[-1] + 1 < self.n_players)

    @cached_property
    def group_widths(self) -> Ints:
        """How many agents each group has. They are numbered consecutively."""
        return np.bincount(self.groups)

    @cached_property
    def group_sizes(self) -> Ints:
        """How many actions each group's agents have."""
        return self.sizes[np.cumsum(self.group_widths) - 1]

    def edge_payoffs(self, edge: int) -> tuple[Floats, Floats]:
        """The matrices ``A, B`` of an edge, times its weight and its agents' rates."""
        game = self.expanded()
        edge = range(len(game.links))[edge]
        bundle = next(own for own in game.bundles if edge in own.links)
        place = int(np.searchsorted(bundle.links, edge))
        A = bundle.A[place % len(bundle.A)]
        B = -A if bundle.B is None else bundle.B[place % len(bundle.B)]
        first, second = game.weights[edge] * game.rates[game.links[edge]]
        return first * A, second * B

    def expanded(self) -> Self:
        """The same game with every edge stored. Only a layered game changes."""
        if not self.grouped:
            return self
        check_limit(self.n_edges, MAX_EDGES, "edges to list", "Simulating needs no such list.")
        listing = partial(edges_between, self.links, self.group_widths)
        edges, link = interruptible(listing, 50 * self.n_edges)
        bundle = self.bundles[0].part(link)._replace(links=np.arange(len(link)))
        game = type(self).__new__(type(self))
        fields = vars(game)
        fields.update(vars(self), groups=np.arange(self.n_players), links=edges)
        fields.update(weights=self.weights[link], bundles=(bundle,))
        del fields["group_widths"]
        fields.pop("group_sizes", None)
        return game

    def link_matrix(self, centred: bool = False) -> sparse.csr_array:
        """The payoffs of all links as one sparse matrix M, without `rates`.

        It has a row and a column for each action of each group in turn. If x stacks the groups'
        summed strategies, ``M x`` stacks what their actions earn. With `centred`, each column of
        each link's matrix is measured from a middling entry, which changes no incentive.
        """
        check_expandable(self.n_link_payoffs)
        stored = self.links, self.bundles, self.weights, self.group_sizes
        return interruptible(partial(stacked_matrix, *stored, centred), self.bulk)

    def around(self, agents: Ints) -> tuple[NetworkGame, Ints]:
        """The network of the edges that some agents are on, and their numbers in it.

        They earn there what they do here, apart from `rates`. Each must be on a stored edge.
        """
        chosen = np.zeros(self.n_players, bool)
        chosen[agents] = True
        kept = chosen[self.links[:, 0]] | chosen[self.links[:, 1]]
        members, ends = np.unique(self.links[kept], return_inverse=True)
        parts = (own.part(np.flatnonzero(kept[own.links])) for own in self.bundles)
        numbers = np.flatnonzero(kept)
        game = NetworkGame.__new__(NetworkGame)
        vars(game).update(
            links=ends.reshape(-1, 2),
            weights=self.weights[kept],
            bundles=tuple(own._replace(links=np.searchsorted(numbers, own.links)) for own in parts),
            groups=np.arange(len(members)),
            title="",
        )
        game._adopt_agents(len(members), 1.0, "entropy", None)
        game._adopt_actions(self.sizes[members], None)
        return game, np.searchsorted(members, agents)

    def to_normal_form(self) -> Game:
        """The same game as a `Game`, whose size is exponential in the number of agents."""
        remedy = "Leave it a network."
        check_limit(self.n_players, 31, "players in normal form", remedy)
        shape = tuple(self.sizes.tolist())
        check_limit(len(shape) * math.prod(shape), MAX_EXPANDED_PAYOFFS, "payoffs", remedy)
        payoffs = np.zeros((len(shape), *shape))
        for edge, ends in enumerate(self.edges):
            for agent, matrix in zip(ends, self.edge_payoffs(edge), strict=True):
                np.moveaxis(payoffs[agent], ends, (-2, -1))[...] += matrix
        return Game(payoffs, list(self.actions), players=self.players, title=self.title)

    def describe_agent(self, agent: int) -> str:
        """How a message refers to an agent."""
        return f"agent {self._label(agent)}"

    def describe_link(self, link: int) -> str:
        """How a message refers to a link."""
        first, second = self.links[link]
        if self.grouped:
            return f"the edges between layers {first} and {second}"
        return f"edge {link} ({self._label(first)}, {self._label(second)})"

    def to_dict(self) -> dict[str, Any]:
        """The fields and names, ready for JSON."""
        names = {"players": list(self.players), "actions": list(self.actions)}
        return super().to_dict() | dict(plain(names))

    def _label(self, agent: int) -> str:
        name = self.players[agent]
        return name if name == str(agent) else repr(name)

    def _numbered_actions(self, agent: int) -> Names:
        return numbered_actions(int(self.sizes[agent]))

    def _summary(self) -> Summary:
        least, most = self.sizes.min(), self.sizes.max()
        layers = f" in {len(self.group_widths):,} layers" if self.grouped else ""
        title = (
            f"{self.title or 'Network game'}: {counted(self.n_players, 'agent')}{layers}, "
            f"{counted(self.n_edges, 'edge')}, {f'{least} to ' * int(least < most)}{most} actions"
        )
        neighbours = self.group_widths[self.links[:, ::-1]].ravel() if self.grouped else None
        degrees = np.bincount(self.links.ravel(), neighbours, len(self.group_widths)).astype(int)
        columns = (self.players, self.sizes, degrees[self.groups], self.rates, self.regularisers)
        header = ["agent", "actions", "neighbours", "rate", "regulariser"]
        return Summary(title, header, zip(*columns, strict=True))
