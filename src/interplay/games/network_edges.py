"""Check a user's graph and matrices, and store them compactly."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, Ints, as_floats
from interplay.core.errors import InputError
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.games.exact import count_entries

MAX_NETWORK_AGENTS = 10_000_000
MAX_EDGES = 50_000_000
_NAMES_AT_ONCE = 1 << 16

type Describe = Callable[[int], str]
"""How a message refers to the edge, or the agent, with some number."""


class Bundle(NamedTuple):
    """Links whose matrices have one shape.

    Attributes:
        links: Their numbers.
        A: ``(1 or links, m, n)``: the payoffs of each link's first end, whose actions are rows.
        B: Those of its second end, laid out alike. None stands for ``−A``.
    """

    links: Ints
    A: Floats
    B: Floats | None

    def part(self, kept: Ints) -> Bundle:
        """The links at these places."""
        A, B = (t if t is None or len(t) == 1 else t.take(kept, axis=0) for t in self[1:])
        return Bundle(self.links[kept], cast(Floats, A), B)

    def own_tables(self) -> tuple[Floats, Floats]:
        """Each end's payoffs with its own actions as rows: ``(…, m, n)`` and ``(…, n, m)``."""
        return self.A, (-self.A if self.B is None else self.B).swapaxes(1, 2)


def leads(tables: Floats) -> Floats:
    """``(…, own, other)`` payoffs with each column measured from a middling entry.

    No incentive changes. An offset cancels exactly, and a huge prize or penalty does not round
    away the differences between the other actions.
    """
    if tables.shape[-2] == 2:  # these two sizes are common, and much faster than a sort
        middle = np.maximum(tables[..., 0, :], tables[..., 1, :])
    elif tables.shape[-2] == 3:
        a, b, c = np.moveaxis(tables, -2, 0)
        middle = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    else:
        middle = np.sort(tables, axis=-2)[..., tables.shape[-2] // 2, :]
    return np.asarray(tables - middle[..., None, :])


def read_graph(edges: Any, players: Sequence[object] | None) -> tuple[Ints, list[object] | None]:
    """The ``(E, 2)`` numbers of the ends, and the agents' labels if they have any."""
    if is_graph(edges):
        check_limit(edges.number_of_edges(), MAX_EDGES, "edges")
        nodes = list(edges.nodes)
        if set(nodes) == set(range(len(nodes))):  # agent i is node i, however they were added
            nodes = list(range(len(nodes)))
        return _numbered(edges.edges(), nodes)
    try:
        pairs = np.asarray(edges) if hasattr(edges, "__array__") else _listed(list(edges))
    except TypeError, ValueError:
        raise InputError("edges must be pairs of agents, or a networkx graph.") from None
    if pairs.size == 0:
        return np.empty((0, 2), np.int64), None
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise InputError(
            f"edges must have the shape (E, 2), not {pairs.shape}. "
            "For an adjacency matrix W, give np.argwhere(np.triu(W)); for a networkx graph, the "
            "graph itself."
        )
    check_limit(len(pairs), MAX_EDGES, "edges")
    if pairs.dtype.kind in "USO":
        pieces = np.split(pairs.ravel(), range(_NAMES_AT_ONCE, pairs.size, _NAMES_AT_ONCE))
        return _numbered((piece.tolist() for piece in pieces), players)
    if pairs.dtype.kind not in "iuf":
        raise InputError(f"edges must hold the numbers or names of agents, not {pairs.dtype}.")
    whole = (pairs >= 0) if pairs.dtype.kind != "f" else (pairs >= 0) & (pairs == np.floor(pairs))
    if not (whole := whole & np.isfinite(pairs)).all():
        edge = int(whole.all(axis=1).argmin())
        raise InputError(f"Agents are numbered from 0, but edge {edge} is {pairs[edge].tolist()}.")
    remedy = "They run from 0 to the largest number in edges: renumber them, or give names."
    check_limit(int(pairs.max()) + 1, MAX_NETWORK_AGENTS, "agents", remedy)
    return np.array(pairs, np.int64, order="C"), None


def is_graph(edges: object) -> bool:
    """Whether this is a networkx graph, found out without importing networkx."""
    return hasattr(edges, "nodes") and hasattr(edges, "number_of_edges")


def edge_attribute(edges: Any, value: Any) -> Any:
    """A value as it is or, if it is a string, that attribute of each edge of a graph."""
    if not isinstance(value, str):
        return value
    if not is_graph(edges):
        raise InputError(f"{value!r} can name an attribute of the edges of a networkx graph only.")
    values = []
    for first, second, found in edges.edges(data=value):
        if found is None:
            raise InputError(f"The edge from {first!r} to {second!r} has no {value!r}.")
        values.append(found)
    return values


def check_simple(pairs: Ints, edge: Describe) -> None:
    """Refuse a self-loop, and two edges between the same agents."""
    first, second = pairs.T
    if (loops := np.flatnonzero(first == second)).size:
        raise InputError(f"No agent can play itself, but {edge(loops[0])} is a self-loop.")
    keys = np.minimum(first, second) << 32 | np.maximum(first, second)
    ordered = np.sort(keys)
    if (repeated := ordered[1:][ordered[1:] == ordered[:-1]]).size:
        one, other = np.flatnonzero(keys == repeated[0])[:2]
        raise InputError(
            f"The same agents meet on {edge(one)} and on {edge(other)}. An edge holds the payoffs "
            "of both its ends, so list each pair once."
        )


def read_bundles(A: Any, B: Any, count: int, edge: Describe) -> tuple[Bundle, ...]:
    """Sort the matrices of `count` edges by shape. `B` is None in a zero-sum game."""
    first = _read_matrices(A, "A", count, edge)
    second = first if B is None or B is A else _read_matrices(B, "B", count, edge)
    shapes, others = _shapes(first, count), _shapes(second, count)
    if second is not first and (unlike := np.flatnonzero(shapes != others) // 2).size:
        e = unlike[0]
        raise InputError(
            f"On {edge(e)}, A has the shape {tuple(shapes[e].tolist())} but B has "
            f"{tuple(others[e].tolist())}. In both, rows are the actions of the first agent."
        )
    return tuple(
        Bundle(links, table, None if B is None else other)
        for (links, table), (_, other) in zip(first, second, strict=True)
    )


def action_counts(
    pairs: Ints, bundles: Sequence[Bundle], known: Ints, edge: Describe, agent: Describe
) -> Ints:
    """Complete the `known` counts, which are 0 where none was given, from the matrices."""
    sizes = known.copy()
    for bundle in bundles:
        for side, count in enumerate(bundle.A.shape[1:]):
            ends = pairs[bundle.links, side]
            held = sizes[ends]
            if (clashes := np.flatnonzero((held != count) & (held != 0))).size:
                who, e = ends[clashes[0]], bundle.links[clashes[0]]
                source = (
                    "as given" if known[who] else f"on {edge(_edge_with(who, e, pairs, bundles))}"
                )
                raise InputError(
                    f"Shapes do not match: {agent(who)} has {sizes[who]} actions {source}, but "
                    f"{count} on {edge(e)}. Rows are the actions of an edge's first agent."
                )
            sizes[ends] = count
    if not sizes.all():
        counts = np.unique([*sizes[sizes > 0], *(n for b in bundles for n in b.A.shape[1:])])
        if len(counts) != 1:
            raise InputError(
                f"No edge says how many actions {agent(int(sizes.argmin()))} has. Give sizes=."
            )
        sizes[:] = counts[0]
    return sizes


def _edge_with(who: int, clashing: int, pairs: Ints, bundles: Sequence[Bundle]) -> int:
    """An edge that gives an agent another number of actions than the clashing one does."""
    counts = _shapes([(bundle.links, bundle.A) for bundle in bundles], len(pairs))
    disputed = counts[clashing][pairs[clashing] == who][0]
    return int(np.argwhere((pairs == who) & (counts != disputed))[0, 0])


def _listed(edges: list[Any]) -> NDArray[Any]:
    """`numpy.asarray` in pieces, as one call would hold up Ctrl-C for seconds to copy names."""
    firsts = range(0, len(edges) or 1, _NAMES_AT_ONCE)
    return np.concatenate([np.asarray(edges[k : k + _NAMES_AT_ONCE]) for k in firsts])


def _numbered(
    ends: Iterable[Iterable[object]], labels: Sequence[object] | None
) -> tuple[Ints, list[object]]:
    """`read_graph` for ends that come in batches. Without `labels`, they are numbered as met."""
    number = {label: index for index, label in enumerate(labels or ())}
    known = len(number)
    found = (number.setdefault(end, len(number)) for batch in ends for end in batch)
    pairs = np.fromiter(found, np.int64).reshape(-1, 2)
    if labels is not None and len(number) > known:
        raise InputError(f"An edge names {list(number)[known]!r}, who is not among players.")
    return pairs, list(number if labels is None else labels)


def _read_matrices(values: Any, what: str, count: int, edge: Describe) -> list[tuple[Ints, Floats]]:
    """The edges and the stack of matrices of each shape, in order of first appearance."""
    stacks = _stacks(values, what, count, edge)
    for links, stack in stacks:
        where = "" if len(stack) != len(links) or not count else f" of {edge(links[0])}"
        if 0 in stack.shape[1:]:
            raise InputError(f"Every agent needs an action, but {what}{where} is empty.")
        if not (finite := np.isfinite(stack)).all():
            e, row, column = np.argwhere(~finite)[0]
            where = where and f" of {edge(links[e])}"
            raise InputError(
                f"Payoffs must be finite, but {what}{where} has {stack[e, row, column]} "
                f"at [{row}, {column}]."
            )
        stack.setflags(write=False)
    return stacks


def _stacks(values: Any, what: str, count: int, edge: Describe) -> list[tuple[Ints, Floats]]:
    check_limit(count_entries(values), MAX_PAYOFFS, f"payoffs in {what}")
    try:
        stack = as_floats(values, what)
    except InputError:
        if not isinstance(values, list | tuple) or len(values) != count:
            raise
    else:
        if stack.ndim == 2:
            return [(np.arange(count), stack[None])]
        if stack.ndim == 3 and len(stack) == count:
            return [(np.arange(count), stack)]
        if stack.size == count == 0:
            return []
        raise InputError(
            f"{what} must be one matrix, or one for each edge ({count:,}), "
            f"but has the shape {stack.shape}."
        )
    by_shape: dict[tuple[int, ...], dict[int, Floats]] = {}
    for e, given in enumerate(values):
        matrix = as_floats(given, f"{what} of {edge(e)}")
        if matrix.ndim != 2:
            raise InputError(f"{what} of {edge(e)} must be a matrix, not shape {matrix.shape}.")
        by_shape.setdefault(matrix.shape, {})[e] = matrix
    return [(np.array(list(same)), np.array(list(same.values()))) for same in by_shape.values()]


def _shapes(stacks: Sequence[tuple[Ints, Floats]], count: int) -> Ints:
    """The shape of each edge's matrix: ``(edges, 2)``."""
    if len(stacks) == 1:
        return np.broadcast_to(np.array(stacks[0][1].shape[1:]), (count, 2))
    shapes = np.empty((count, 2), np.int64)
    for links, stack in stacks:
        shapes[links] = stack.shape[1:]
    return shapes
