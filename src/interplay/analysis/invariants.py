"""All the linear functions of the scores that FTRL keeps constant in a network.

Let z hold each agent's scores less that of its last action. Its velocity is ``J ξ + b``, where ξ
holds every share but each agent's last. So ``ℓ·z`` moves at the constant rate ``ℓ·b`` exactly when
``ℓᵀJ = 0``. Agents who see the same signal give most such ℓ at once, and linear algebra on one
agent of each class gives the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
lazy from scipy.linalg import solve_triangular
lazy from scipy.sparse.csgraph import breadth_first_order

from interplay.analysis.conservation import ftrl_arena, ftrl_scores
from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, Report, track
from interplay.core.results import Result, Summary, plain
from interplay.dynamics.network.classes import Classes, confirmed, likely_classes, rule_rates
from interplay.dynamics.routine import in_pieces
from interplay.dynamics.rule import Rule
from interplay.dynamics.trajectory import Trajectory
from interplay.equilibria.linear.lapack import pivoted_qr
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game
from interplay.games.quadratic_matrices import Entries, compress, nonzero
from interplay.ranking.components import components

MAX_DENSE_SCORES = 2_000
# Past so many edges, a look at a few agents may spare a long wait for a refusal.
_MANY_EDGES = 100_000
_DEPENDENT = 1e-11
_ROUNDING = 8 * float(np.finfo(np.float64).eps)
_SHOWN_TERMS = 4
_LINKED = "interdependent scores, after reduction,"


@dataclass(frozen=True, eq=False, repr=False)
class LinearInvariants(Result):
    """A basis of the linear functions of the relative scores z that FTRL keeps constant.

    z has ``y[a] − y[last]`` for each agent in turn and each action but its last. Under the entropy
    that is ``ln(x[a] / x[last])``.

    Attributes:
        coefficients: A sparse ``(invariants, len(z))`` array.
        rank: That of the motion, which is its dimension unless there is a `clock`.
        clock: Coefficients of a function that rises at rate 1, or None. It rules out a fully
            mixed equilibrium.
    """

    coefficients: Any = field(repr=False)
    rank: int
    clock: Floats | None
    game: NetworkGame = field(repr=False)

    def __len__(self) -> int:
        return int(self.coefficients.shape[0])

    def along(self, run: Trajectory) -> Floats:
        """The value of each invariant at each saved time of a run: ``(..., times, invariants)``."""
        arena, _, scores = ftrl_scores(run)
        if not np.array_equal(arena.game.sizes, self.game.sizes):
            raise InputError("This run is of another game than these invariants.")
        to_z = _differences(self.game.sizes)[:, arena.stacked_rows]
        return in_pieces(lambda block: self.coefficients @ (to_z @ block), scores)

    def to_dict(self) -> dict[str, Any]:
        """The fields, with each invariant as the ``scores`` that it uses and their ``weights``."""
        terms = [{"scores": scores, "weights": weights} for scores, weights in self._terms()]
        return {"invariants": plain(terms)} | super().to_dict()

    def _terms(self) -> Iterator[tuple[Ints, Floats]]:
        matrix = self.coefficients
        for first, end in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True):
            yield matrix.indices[first:end], matrix.data[first:end]

    def _summary(self) -> Summary:
        game, ends = self.game, np.cumsum(self.game.sizes - 1)

        def term(score: int, weight: float) -> str:
            agent = int(np.searchsorted(ends, score, "right"))
            action = game.actions[agent][score - ends[agent] - 1]
            return f"{weight:+.4g} z[{game.players[agent]}, {action}]"

        def formula(scores: Ints, weights: Floats) -> list[str]:
            shown = " ".join(map(term, scores[:_SHOWN_TERMS], weights, strict=False))
            return [shown + " …" * (len(scores) > _SHOWN_TERMS)]

        rows = (formula(*terms) for terms in self._terms())
        title = f"{counted(len(self), 'linear invariant')}; the motion has rank {self.rank:,}"
        notes = ["One more function changes at a constant rate."] * (self.clock is not None)
        return Summary(title, ["invariant"] * bool(len(self)), rows, notes)


def linear_invariants(
    game: NetworkGame | Game,
    rule: Rule | Sequence[Rule] | None = None,
    *,
    progress: Progress = False,
) -> LinearInvariants:
    """Every linear function of the scores that FTRL keeps constant, whatever the regularisers.

    Args:
        game: Any network, zero-sum or not, or a game of two populations.
        rule: FTRL or Replicator, or one for each agent. Only their rates matter.
        progress: Counts the scores that have been through linear algebra.

    Raises:
        LimitError: One agent of each class leaves over 2,000 scores that depend on each other.
    """
    arena = ftrl_arena(game, rule, to_expand=True)
    network = arena.game
    free, agents = network.sizes - 1, np.arange(network.n_players)
    _check_agents(network)
    if len(network.links) > _MANY_EDGES and not network.grouped:
        _check_neighbourhood(network)
    if len(agents) > 2:
        classes = confirmed(arena, likely_classes(arena))
    else:  # two hear only each other, and the search would take seconds to compile
        classes = Classes.of(agents, np.ones(len(agents)))
    firsts, count = np.cumsum(free) - free, int(free.sum())

    # Each agent is compared with the first of its class. One with no signal never moves.
    first_of = np.full(len(classes.leaders) + 1, len(agents))
    np.minimum.at(first_of, classes.labels, agents)
    model = np.where(classes.labels < 0, agents, first_of[classes.labels])
    following = (model != agents) | (classes.labels < 0)
    heard = classes.labels >= 0
    ratios = np.divide(classes.scales[model], classes.scales, np.ones(len(agents)), where=heard)
    rows = np.flatnonzero(np.repeat(following, free))
    models = rows + np.repeat(firsts[model] - firsts, free)[rows]
    own, other = (np.repeat(factors, free)[rows] for factors in (ratios, -1.0 * heard))
    shared = _pairs(rows, own, models, other, count)

    kept = np.flatnonzero(np.repeat(~following, free))
    group_free = network.group_sizes - 1
    shifts = (np.cumsum(group_free) - group_free)[network.groups] - firsts
    wanted = kept + np.repeat(shifts, free)[kept]
    J, b, b_size = interruptible(partial(_velocity, network, wanted), network.bulk)
    with track(progress, "Eliminating") as report:
        null = _left_null_space(J, report)
    drift = null @ b
    drift[np.abs(drift) <= _DEPENDENT * (abs(null) @ b_size)] = 0.0
    rank = len(kept) - null.shape[0]
    rates = np.repeat(network.rates * rule_rates(arena), free)[kept]
    null, clock = (
        sparse.csr_array(
            (null.data / rates[null.indices], kept[null.indices], null.indptr),
            (null.shape[0], count),
        ),
        None,
    )
    if drift.any():  # all but one of the drifting functions can be made constant with that one
        fastest = int(np.abs(drift).argmax())
        unit = null[[fastest]] / drift[fastest]
        null = (null - sparse.csr_array(drift[:, None]) @ unit)[np.arange(len(drift)) != fastest]
        clock = unit.toarray()[0]
    coefficients = sparse.vstack([shared, null], "csr").sorted_indices()
    return LinearInvariants(coefficients, rank, clock, network)


def _check_agents(game: NetworkGame) -> None:
    """Refuse at once if a single share moves too many of an agent's scores."""
    for links, A, B in game.bundles:
        if max(A.shape[1:]) > MAX_DENSE_SCORES and len(links) and game.weights[links[0]]:
            for table in A[0], (A if B is None else B)[0].T:
                ends = table[:, [0, -1]]
                effects, sizes = np.diff(np.diff(ends, axis=0))[:, 0], np.abs(ends).sum(axis=1)
                moved = np.abs(effects) > _ROUNDING * (sizes[1:] + sizes[:-1])
                check_limit(int(np.count_nonzero(moved)), MAX_DENSE_SCORES, f"or more {_LINKED}")


def _check_neighbourhood(game: NetworkGame) -> None:
    """Refuse at once if the agents near one edge are past the limit by themselves."""
    graph: Any = sparse.csr_array((np.ones(len(game.links)), game.links.T), (game.n_players,) * 2)
    near = breadth_first_order(graph, game.links[0, 0], False, False)[: 2 * MAX_DENSE_SCORES]
    if np.bincount(game.links.ravel())[near].sum() > 3 * _MANY_EDGES:
        return
    few, agents = game.around(near.astype(np.int64))
    arena = ftrl_arena(few, None)
    labels = confirmed(arena, likely_classes(arena)).labels[agents]
    leaders = agents[np.unique(labels, return_index=True)[1]]
    scores = np.flatnonzero(np.repeat(np.isin(np.arange(few.n_players), leaders), few.sizes - 1))
    _interdependent(_velocity(few, scores)[0], "or more ")


def _pairs(first: Ints, own: Floats, second: Ints, other: Floats, width: int) -> Any:
    """The sparse matrix whose row k has ``own[k]`` at ``first[k]``, and likewise `other`."""
    values, columns = np.column_stack([own, other]), np.column_stack([first, second])
    starts = np.arange(0, values.size + 1, 2)
    matrix = sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(first), width))
    matrix.eliminate_zeros()
    return matrix


def _differences(sizes: Ints, rows: Ints | slice = slice(None)) -> Any:
    """Rows of the matrix that takes from each of an agent's entries its last, which it drops."""
    lasts, width = np.cumsum(sizes) - 1, int(sizes.sum())
    others = np.delete(np.arange(width), lasts)[rows]
    ones = np.ones(len(others))
    return _pairs(others, ones, np.repeat(lasts, sizes - 1)[rows], -ones, width)


def _velocity(game: NetworkGame, rows: Ints) -> tuple[Any, Floats, Floats]:
    """Some rows of the groups' J; their velocity at even play; and the size of its terms."""
    sizes = game.group_sizes
    some, back = _differences(sizes, rows), _differences(sizes).T.tocsr()
    earned, size = some @ game.link_matrix(centred=True), abs(some) @ abs(game.link_matrix())
    J = earned @ back
    J = J.multiply(abs(J) > _ROUNDING * (size @ abs(back))).tocsr()
    J.eliminate_zeros()
    even = np.repeat(game.group_widths / sizes, sizes)
    return J, earned @ even, abs(earned) @ even + _ROUNDING / _DEPENDENT * (size @ even)


def _interdependent(J: Any, hedge: str = "") -> list[Ints]:
    """The sets of two or more rows that common columns link. None is past the limit."""
    count, (tails, heads, _) = J.shape[0], nonzero(J)
    labels = components(tails, count + heads, sum(J.shape), strong=False)[:count]
    what = hedge + _LINKED
    check_limit(int(np.bincount(labels).max(initial=0)), MAX_DENSE_SCORES, what)
    order = np.argsort(labels, kind="stable")
    return [p for p in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(p) > 1]


def _left_null_space(J: Any, report: Report) -> Any:
    """Sparse rows ℓ with ``ℓᵀJ = 0``: each is one row of J less its sum of independent ones."""
    count = J.shape[0]
    parts, idle = _interdependent(J), np.flatnonzero(np.diff(J.indptr) == 0)
    pieces, height = [Entries(np.arange(len(idle)), idle, np.ones(len(idle)))], len(idle)
    done = count - sum(map(len, parts))
    for part in parts:
        report(done, count)
        done += len(part)
        _, columns, values = entries = nonzero(J[part])
        used, places = np.unique(columns, return_inverse=True)
        block = np.zeros((len(part), len(used)))
        block[entries.rows, places] = values
        units = np.abs(block).max(axis=1)  # no agent's units, and no edge's, should decide the rank
        block /= units[:, None]
        block /= np.abs(block).max(axis=0)
        pivots = pivoted_qr(triangle := block.T)
        rank = np.count_nonzero(np.abs(triangle.diagonal()) > _DEPENDENT * abs(triangle[0, 0]))
        sums = solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:]).T
        sums[np.abs(sums) < _ROUNDING * len(part)] = 0.0
        rows = np.hstack([-sums, np.eye(len(sums))]) * (units[pivots[rank:], None] / units[pivots])
        found = nonzero(rows)
        pieces.append(Entries(height + found.rows, part[pivots][found.columns], found.values))
        height += len(rows)
    report(count, count)
    return compress(Entries(*map(np.concatenate, zip(*pieces, strict=True))), (height, count))
