"""The arena of a network game."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, cast

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.dynamics.arena import Arena, Cohort, Stakes, setting_up
from interplay.dynamics.network.cohorts import agent_stakes, seat_agents
from interplay.dynamics.network.small import is_small, product
from interplay.dynamics.network.transfer import Seating, Tour, link_player, padded, tours, transfer
from interplay.dynamics.routine import Routine, call, routine, window
from interplay.dynamics.rule import Rule
from interplay.equilibria.network_profiles import as_stacked
from interplay.games.network import NetworkGame
from interplay.games.network_agents import PerAgent
from interplay.games.network_edges import Bundle, leads
from interplay.games.normal_form import Names


class NetworkArena(Arena):
    """Agents who share a rule and an action count are a cohort.

    Attributes:
        order: The agents, cohort after cohort.
        paces: Each agent's factor of the payoffs that its rule is shown. It holds the rates of
            rules that differ in nothing else, so that they can share a cohort.
        link_cost: The part of `cost` that is spent on links.
    """

    game: NetworkGame

    def __init__(self, game: NetworkGame, rule: Rule | Sequence[Rule]) -> None:
        self.game = game
        seated, self.paces = interruptible(partial(seat_agents, game, rule), game.bulk)
        sizes = [int(game.sizes[agents[0]]) for _, agents in seated]
        heights = (size * len(agents) for size, (_, agents) in zip(sizes, seated, strict=True))
        self.cohorts = tuple(
            Cohort(own, first, size, agents)
            for (own, agents), size, first in zip(
                seated, sizes, accumulate(heights, initial=0), strict=False
            )
        )
        self.order: Ints = np.concatenate([agents for _, agents in seated])
        self.link_cost = game.n_link_payoffs
        self.cost = 4 * self.rows + self.link_cost
        self._links: dict[tuple[bool, bool], list[Routine]] = {}
        self._toured: list[tuple[Tour, Bundle]] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_links": {}, "_toured": []}

    def payoffs(self, relative: bool | None = None) -> Routine:
        """See `Arena.payoffs`. If any rule needs the payoffs as they are, all get them so."""
        rates = self.game.rates
        if relative is None:
            relative, rates = all(c.rule.relative for c in self.cohorts), rates * self.paces
        return self._of_everyone(rates, relative)

    def payoff_bounds(self) -> Routine:
        """Relative `payoffs` with every term made positive, which bound their rounding."""
        return self._of_everyone(np.abs(self.game.rates), relative=True, absolute=True)

    def payoffs_of(self, agents: Ints, layout: Sequence[int], factors: Floats) -> Routine:
        """Relative `payoffs` of only some agents, in their own `layout`, times each one's factor.

        Links that none of them is on cost nothing.
        """
        game, heard = self.game, np.zeros(len(self._slots), bool)
        heard[game.groups[agents]] = True
        wanted = heard[game.links[:, 0]] | heard[game.links[:, 1]]
        links = self._link_players(self._tours(wanted), relative=True)
        return self._earnings(links, layout, agents, game.rates * factors)

    def sparse_payoffs(self) -> Routine:
        """See `Arena.sparse_payoffs`."""
        parts = [self.payoffs(relative=True), self.payoff_bounds()]
        scratch = self.rows + parts[0].scratch
        return Routine(_with_bounds, parts=parts, rows=self.rows, scratch=scratch)

    def stakes(self, cohort: Cohort) -> Stakes:
        """See `Arena.stakes`."""
        low, high, typical = self._stakes[:, np.asarray(cohort.populations)]
        least = typical[typical > 0].min() if typical.any() else 0.0
        return Stakes(float(low.min()), float(high.max()), float(least))

    def join(self, strategies: Any) -> Floats:
        """See `Arena.join`."""
        counts = any(cohort.rule.takes_counts for cohort in self.cohorts)
        return as_stacked(self.game, strategies, counts)[..., self.stacked_rows]

    def split(self, profiles: Floats) -> Sequence[Floats]:
        """See `Arena.split`. With equal action counts, one ``(agents, ..., actions)`` array."""
        sizes = self.game.sizes
        if len(self.cohorts) == 1:
            return cast(Sequence[Floats], np.moveaxis(self.by_cohort(profiles)[0], -1, 0))
        if (sizes != sizes[0]).any():
            return PerAgent(len(sizes), partial(self._own, profiles))
        each = np.empty((len(sizes), *profiles.shape[:-1], sizes[0]))
        for cohort, own in zip(self.cohorts, self.by_cohort(profiles), strict=True):
            each[np.asarray(cohort.populations)] = np.moveaxis(own, -1, 0)
        return cast(Sequence[Floats], each)

    def names(self) -> tuple[Sequence[Names], Sequence[str]]:
        """See `Arena.names`."""
        return self.game.actions, self.game.players

    @cached_property
    def stacked_rows(self) -> Ints:
        """Where each row of a profile is, when the agents' strategies are put end to end."""
        firsts = np.cumsum(self.game.sizes) - self.game.sizes
        rows = [firsts[c.populations] + np.arange(c.actions)[:, None] for c in self.cohorts]
        return np.concatenate(rows, axis=None)

    @cached_property
    def spans(self) -> Ints:
        """``(2, agents)``: each agent's first row of a profile, and the stride of its actions."""
        spans = np.empty((2, self.game.n_players), np.int64)
        for cohort in self.cohorts:
            spans[0, cohort.populations] = cohort.first + np.arange(cohort.members)
            spans[1, cohort.populations] = cohort.members
        return spans

    def _own(self, profiles: Floats, agent: int) -> Floats:
        first, stride = self.spans[:, agent]
        return profiles[..., first : first + stride * self.game.sizes[agent] : stride]

    @cached_property
    @setting_up
    def _stakes(self) -> Floats:
        return agent_stakes(self.game)

    @cached_property
    def _slots(self) -> Ints:
        """Where each group's strategy is in the pool, and then where the payoffs begin."""
        return np.concatenate([[0], np.cumsum(padded(self.game.group_sizes))])

    @setting_up
    def _earnings(
        self, links: list[Routine], layout: Sequence[int], agents: Ints, rates: Floats
    ) -> Routine:
        game, slots = self.game, self._slots
        senders = Seating(self.layout, slots[game.groups[self.order]])
        receivers = Seating(layout, slots[game.groups[agents]] + slots[-1])
        return transfer(senders, receivers, rates[agents], 2 * int(slots[-1]), links)

    def _of_everyone(self, rates: Floats, relative: bool, absolute: bool = False) -> Routine:
        if is_small(game := self.game):
            weights = np.abs(game.weights) if absolute else game.weights
            return product(game, self.spans, weights, rates, partial(_prepared, relative, absolute))
        if (links := self._links.get((relative, absolute))) is None:
            self._toured = self._toured or self._tours()
            links = self._link_players(self._toured, relative, absolute)
            self._links = {(relative, absolute): links}  # they are large, so only the last are kept
        return self._earnings(links, self.layout, self.order, rates)

    @setting_up
    def _tours(self, wanted: Bools | None = None) -> list[tuple[Tour, Bundle]]:
        game, found = self.game, list[tuple[Tour, Bundle]]()
        for whole in game.bundles:
            bundle = whole if wanted is None else whole.part(np.flatnonzero(wanted[whole.links]))
            if len(bundle.links):
                ends = self._slots[game.links.take(bundle.links, axis=0)]
                both = tours(ends, int(self._slots[-1]), game.weights[bundle.links], bundle)
                found += [(tour, bundle) for tour in both]
        return found

    @setting_up
    def _link_players(
        self, toured: list[tuple[Tour, Bundle]], relative: bool, absolute: bool = False
    ) -> list[Routine]:
        weights = np.abs(self.game.weights) if absolute else self.game.weights
        prepare = partial(_prepared, relative, absolute)
        return [link_player(tour, weights, bundle, prepare) for tour, bundle in toured]


def _prepared(relative: bool, absolute: bool, tables: Floats) -> Floats:
    tables = leads(tables) if relative else tables
    return np.abs(tables) if absolute else tables


@routine
def _with_bounds(x: Floats, out: Floats, scratch: Floats, _: Floats, parts: Ints) -> None:
    rows = len(out)
    bounds, rest = window(scratch, 0, rows, 1), window(scratch, rows, len(scratch) - rows, 1)
    call(parts[0], x, out, rest)
    call(parts[1], x, bounds, rest)
    for row in range(rows):
        out[row, 1] = bounds[row, 1]
