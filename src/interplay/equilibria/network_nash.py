"""Equilibria of networks by linear programming.

In any network, the fully mixed equilibria solve linear equations. If positive weights make it
zero-sum, the weighted sum of what everyone could gain by deviating is linear too, and is least at
the equilibria (Cai, Candogan, Daskalakis and Papadimitriou 2016). A layer is solved as one agent.
"""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
lazy from scipy.optimize import linprog
lazy from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
lazy from scipy.sparse.linalg import splu

from interplay.core.arrays import Bools, Floats, Ints, sum_by
from interplay.core.errors import SolverError, counted
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Report
from interplay.core.results import Summary
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.network_balance import Balance, balance
from interplay.games.design import DesignedNetwork
from interplay.games.network import NetworkGame, check_expandable
from interplay.games.network_edges import leads

MAX_SOLVED_ACTIONS = 100_000
# About 2,000 agents with three actions on a random graph, and many more on a tree or a grid.
MAX_FILL = 30_000_000
# A played action may fall short of the best by this share of the terms summed for their payoffs.
WORST_SHORTFALL = 1e-10
# A smaller probability cannot be told from a rounded zero.
LEAST_SHARE = 1e-12
_DAMPING = 1e-13
_REFINEMENTS = 8
_PAYOFFS_AT_ONCE = 1 << 16
_SAMPLED_GROUPS = 1_000
_INCONSISTENT = 1e-4
_TINY, _MAGNIFIED = 1e-8, 1e4
# HiGHS sets no limit of its own, and on badly scaled payoffs it can go round for ever.
_INTERIOR_STEPS, _PIVOTS_PER_VARIABLE = 500, 200


@dataclass(frozen=True, eq=False, repr=False)
class NetworkEquilibrium(Equilibrium):
    """An `Equilibrium` with a strategy for each agent of a network."""

    @property
    def fully_mixed(self) -> bool:
        """Whether every action is played."""
        return bool(np.concatenate(self.strategies).all())

    def _summary(self) -> Summary:
        kind = "Fully mixed equilibrium" if self.fully_mixed else "Equilibrium"
        title = f"{kind} of {counted(len(self.payoffs), 'agent')}; gap {self.gap:.2g}"
        brief = dataclasses.replace(self, payoffs=self.payoffs[:1])
        return Equilibrium._summary(brief)._replace(title=title)


class Polymatrix:
    """A network's groups, each as one agent. A vector holds their actions end to end.

    Attributes:
        owners: The group of each action.
    """

    def __init__(self, game: NetworkGame, report: Report = lambda done, total: None) -> None:
        check_expandable(game.n_link_payoffs)
        self.game, self._report = game, report
        sizes = game.group_sizes
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self._firsts = np.cumsum(sizes) - sizes
        self._widths = game.group_widths[self.owners]
        self._even = 1 / sizes[self.owners]

    @cached_property
    def matrix(self) -> Any:
        """From the groups' strategies to their payoffs, without offsets or `rates`."""
        matrix = self.game.link_matrix(centred=True)
        if self.game.grouped:
            matrix.data *= self._widths[matrix.indices]
        return matrix

    def equilibrium(self, found: Balance | None = None) -> Floats | None:
        """A fully mixed equilibrium or, failing that, any of a zero-sum network. Otherwise None."""
        mixed = self._fully_mixed()
        return self._minimax(found or balance(self.game)) if mixed is None else mixed

    def levels(self, x: Floats) -> bool:
        """Whether all of each group's actions earn the same."""
        if x is self._even:
            return self._level_if_even
        return self._settled(self.matrix, x, np.ones(len(x), bool))

    def for_agents(self, x: Floats) -> Floats:
        """The groups' strategies as the agents', end to end."""
        sizes = self.game.sizes
        shifts = self._firsts[self.game.groups] - (np.cumsum(sizes) - sizes)
        return np.asarray(x[np.arange(sizes.sum()) + np.repeat(shifts, sizes)])

    def result(self, x: Floats) -> NetworkEquilibrium:
        """The equilibrium in which every agent plays its group's strategy."""
        game, stacked = self.game, self.for_agents(x)
        earned = sum_by(self.owners, x * (game.link_matrix() @ (self._widths * x)))
        ends = np.cumsum(game.sizes).tolist()
        return NetworkEquilibrium(
            tuple(stacked[first:end] for first, end in pairwise([0, *ends])),
            earned[game.groups] * game.rates,
            float(network_exploitability(game, stacked)),
            tuple(game.actions),
            tuple(game.players),
        )

    def _fully_mixed(self) -> Floats | None:
        """A design's target; the nearest to even play if inside; or the furthest from a face."""
        game = self.game
        if isinstance(game, DesignedNetwork) and self.levels(target := np.concatenate(game.target)):
            return target
        if self.levels(self._even):
            return self._even
        remedy = "A larger network is solved only if even mixtures are its equilibrium."
        check_limit(len(self.owners), MAX_SOLVED_ACTIONS, "actions in a network to solve", remedy)
        if len(self.owners) ** 2 > MAX_FILL:
            check_limit(_fill(game), MAX_FILL, "numbers to factorise", remedy)
        everything = np.ones(len(self.owners), bool)
        equations, totals = self._equations(everything)
        x = self._nearest(equations, totals, self._even)
        if np.abs(equations @ x - totals).max() > _INCONSISTENT:
            return None
        if x.min() > LEAST_SHARE and self.levels(x):
            return x
        # The variables are the least share, and then what each share has above it.
        lifted = sparse.hstack([sparse.csr_array(equations.sum(axis=1)[:, None]), equations])
        # HiGHS would take the smallest entries for zeros, and then the smallest shares too.
        sizes = np.abs(equations.data)
        boost = _MAGNIFIED if ((sizes > 0) & (sizes < _TINY)).any() else 1.0
        best = self._programme(-np.eye(1, len(x) + 1)[0], A_eq=lifted * boost, b_eq=totals * boost)
        if best is None or best[0] <= LEAST_SHARE:
            return None
        x = self._nearest(equations, totals, best[1:] + best[0])
        return x if x.min() > LEAST_SHARE and self.levels(x) else None

    @cached_property
    def _level_if_even(self) -> bool:
        """Found without the `matrix`, which a large network would wait for, only to be refused."""
        # A few groups nearly always show that it is not.
        stride = len(self._firsts) // _SAMPLED_GROUPS
        samples = [stride, 1] if stride > 10 else [1]
        return all(interruptible(partial(self._level, each), self.game.bulk) for each in samples)

    def _level(self, stride: int) -> bool:
        """Whether even mixtures leave one group in every `stride` indifferent."""
        game, chosen = self.game, np.zeros(len(self._firsts), bool)
        chosen[::stride] = True
        heard = chosen[game.links[:, 0]] | chosen[game.links[:, 1]]
        sums = np.zeros(len(self.owners), complex)  # payoffs, plus i × the sizes of their terms
        for bundle in game.bundles:
            at_once = 1 + _PAYOFFS_AT_ONCE // math.prod(bundle.A.shape[1:])
            places = np.flatnonzero(heard[bundle.links])
            for first in range(0, len(places), at_once):
                some = bundle.part(places[first : first + at_once])
                ends = game.links[some.links].T
                for own, other, table in zip(ends, ends[::-1], some.own_tables(), strict=True):
                    factors = game.weights[some.links] * game.group_widths[other]
                    table = leads(np.asfortranarray(table)).T  # every step runs along the links
                    terms = np.abs(factors) * np.abs(table).mean(axis=0)
                    rows = self._firsts[own] + np.arange(table.shape[1])[:, None]
                    np.add.at(
                        sums, rows.ravel(), (factors * table.mean(axis=0) + 1j * terms).ravel()
                    )
        sums = sums[chosen[self.owners]]
        return bool(_replies(sums.real, sums.imag, game.group_sizes[chosen]).all())

    def _minimax(self, found: Balance) -> Floats | None:
        game, owners, count = self.game, self.owners, len(self._firsts)
        signs = np.sign(sum_by(game.groups, np.sign(game.rates)))
        if found.weights is None or found.parts is None:
            return None
        agreed = found.weights * signs * signs[found.parts] > 0
        if not agreed.all() or (signs[game.groups] != np.sign(game.rates)).any():
            return None
        matrix = sparse.diags_array(signs[owners]) @ self.matrix
        units = _geometric_means(np.repeat(owners, np.diff(matrix.indptr)), matrix.data, count)
        costs = np.abs(found.weights) * game.group_widths * units
        costs /= _geometric_means(found.parts, costs, count)[found.parts]
        matrix = sparse.diags_array(1 / units[owners]) @ matrix
        # The weighted sum of everyone's payoffs is linear, so it has one gradient everywhere.
        gradient = costs[owners] * (matrix @ self._even) + (costs[owners] * self._even) @ matrix
        member = sparse.csr_array((np.ones(len(owners)), (np.arange(len(owners)), owners)))
        best = self._programme(
            np.concatenate([-gradient, costs]),
            A_ub=sparse.hstack([matrix, -member]),
            b_ub=np.zeros(len(owners)),
            A_eq=sparse.hstack([member.T, sparse.csr_array((count, count))]),
            b_eq=np.ones(count),
            bounds=[(0, None)] * len(owners) + [(None, None)] * count,
        )
        for cutoff in () if best is None else (0.0, LEAST_SHARE, 1e-9):
            assert best is not None
            played = best[: len(owners)] > cutoff
            x = np.zeros(len(owners))
            x[played] = self._nearest(*self._equations(played), best[: len(x)][played])
            if x.min() >= 0 and self._settled(matrix, x, played):
                return x
        raise SolverError(
            "No equilibrium could be certified. The network turns on differences near the "
            "rounding error of its payoffs; round them to fewer digits."
        )

    def _settled(self, matrix: Any, x: Floats, played: Bools) -> bool:
        """Whether `x` is a profile against which every `played` action is a best reply."""
        whole = np.abs(sum_by(self.owners, x) - 1).max() <= WORST_SHORTFALL
        best = _replies(matrix @ x, abs(matrix) @ np.abs(x), self.game.group_sizes)
        return bool(whole and best[played].all())

    def _equations(self, played: Bools) -> tuple[Any, Floats]:
        """In the played shares: a group's played actions earn the same, and its shares add to 1."""
        rows = np.flatnonzero(played)
        owners = self.owners[rows]
        pairs = np.flatnonzero(owners[1:] == owners[:-1])
        level = (self.matrix[rows[pairs + 1]] - self.matrix[rows[pairs]])[:, rows]
        largest = abs(level).max(axis=1).toarray() if len(pairs) else np.empty(0)
        level = sparse.diags_array(1 / np.where(largest > 0, largest, 1.0)) @ level
        shape = (len(self._firsts), len(rows))
        sums = sparse.csr_array((np.ones(len(rows)), (owners, np.arange(len(rows)))), shape)
        return sparse.vstack([level, sums], "csr"), np.repeat([0.0, 1.0], [len(pairs), shape[0]])

    def _programme(self, costs: Floats, **constraints: Any) -> Floats | None:
        """The vertex of least cost, if there is one."""
        options = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
        pivots = _PIVOTS_PER_VARIABLE * len(costs)
        for method, most in (("highs-ipm", _INTERIOR_STEPS + len(costs)), ("highs-ds", pivots)):
            settings = {"method": method, "options": options | {"maxiter": most}}
            found = self._wait_for(partial(linprog, costs, **settings, **constraints))
            if found.status == 0:
                return np.asarray(found.x)
            if found.status == 2 and "infeasible" in found.message:  # a refused model has 2 too
                return None
        raise SolverError(f"The network's linear programme was not solved: {found.message}")

    def _nearest(self, equations: Any, totals: Floats, x: Floats) -> Floats:
        return np.asarray(self._wait_for(partial(_nearest, equations, totals, x)))

    def _wait_for(self, solver: Callable[[], Any]) -> Any:
        self._report(0, None)
        return interruptible(solver, len(self.owners) ** 3)


def network_exploitability(game: NetworkGame, stacked: Floats) -> Any:
    """`exploitability` of ``(..., Σ actions)`` strategies, put end to end."""
    sizes, group_sizes = game.sizes, game.group_sizes
    firsts = np.cumsum(sizes) - sizes
    shifts = (np.cumsum(group_sizes) - group_sizes)[game.groups] - firsts
    own = np.arange(sizes.sum())
    member = sparse.csr_array((np.ones(len(own)), (own, own + np.repeat(shifts, sizes))))
    x = stacked.reshape(-1, len(own)).T
    earned = member @ (game.link_matrix(centred=True) @ (member.T @ x))
    earned *= np.repeat(game.rates, sizes)[:, None]
    best = np.repeat(np.maximum.reduceat(earned, firsts), sizes, axis=0)
    return (x * (best - earned)).sum(axis=0).reshape(stacked.shape[:-1])[()]


def _replies(earned: Floats, terms: Floats, sizes: Ints) -> Bools:
    """Which actions are best in their groups, given payoffs and the sizes of the terms in them."""
    slack = WORST_SHORTFALL * terms
    best = np.maximum.reduceat(earned - slack, np.cumsum(sizes) - sizes)
    return np.asarray(earned + slack >= np.repeat(best, sizes))


def _fill(game: NetworkGame) -> int:
    """About how many numbers elimination makes: those of a band, or of the graph's tangled core."""
    sizes, links = game.group_sizes, game.links
    graph = sparse.csr_array((np.ones(len(links)), tuple(links.T)), (len(sizes), len(sizes)))
    place = np.argsort(reverse_cuthill_mckee(graph))
    band = np.abs(np.diff(place[links])).max(initial=0) * sizes.mean()
    cycles = len(links) - len(sizes) + connected_components(graph)[0]
    return max(int(min(band * sizes.sum(), (2 * cycles * sizes.mean()) ** 2)), game.n_link_payoffs)


def _nearest(equations: Any, totals: Floats, x: Floats) -> Floats:
    """The least-squares solution nearest to `x`. Damping lets equations repeat each other."""
    rows, columns = equations.shape
    blocks = [
        [sparse.eye_array(columns), equations.T],
        [equations, -_DAMPING * sparse.eye_array(rows)],
    ]
    factors = splu(sparse.block_array(blocks, format="csc"))
    for _ in range(_REFINEMENTS):
        x = x + factors.solve(np.concatenate([np.zeros(columns), totals - equations @ x]))[:columns]
    return x


def _geometric_means(labels: Ints, values: Floats, size: int) -> Floats:
    """For each label, the geometric mean of its values' sizes, or 1 if it has none."""
    counts = np.maximum(np.bincount(labels, minlength=size), 1)
    return np.asarray(np.exp(sum_by(labels, np.log(np.abs(values)), size) / counts))
