"""Find the agents of a network who see the same signal up to scale.

An agent's *signal* is its rate times its payoffs, less any amount common to its actions. It is an
affine function of play, so a few random probes tell whether two are proportional. That takes a few
passes over the links and one sort.
"""

from typing import Any, NamedTuple, Self, cast

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.dynamics.arena import Arena, setting_up
from interplay.dynamics.network.arena import NetworkArena
from interplay.dynamics.rules.regularised import FTRL, Replicator

_PROBES = 3
# Fingerprints this close are compared in full.
_ALIKE = 1e-9
# Signals agree if they differ by less than this share of the terms that were summed for them.
_ROUNDING = 1e-13


class Classes(NamedTuple):
    """Each agent's signal is its scale times that of its class's leader.

    Attributes:
        leaders: For each class, an agent with the strongest signal, so that no scale passes ±1.
        labels: Each agent's class, or −1 if it has no signal.
        scales: One for each agent.
    """

    leaders: Ints
    labels: Ints
    scales: Floats

    @classmethod
    def of(cls, kinds: Ints, strengths: Floats) -> Self:
        """Agents of one kind, whose signals are as their `strengths`. 0 is no signal at all."""
        agents, sizes = np.arange(len(kinds)), np.abs(strengths)
        most, first = np.zeros(kinds.max() + 1), np.full(kinds.max() + 1, len(kinds))
        np.maximum.at(most, kinds, sizes)
        np.minimum.at(first, kinds, np.where(sizes == most[kinds], agents, len(kinds)))
        leader_of, heard = first[kinds], sizes > 0
        leading = heard & (leader_of == agents)
        labels = np.where(heard, np.cumsum(leading)[leader_of] - 1, -1)
        scales = strengths / np.where(heard, strengths[leader_of], 1.0)
        return cls(np.flatnonzero(leading), labels, scales)

    @property
    def leader_of(self) -> Ints:
        """Each agent's leader, or the agent itself if it has none."""
        leaders, heard = np.arange(len(self.labels)), self.labels >= 0
        leaders[heard] = self.leaders[self.labels[heard]]
        return leaders


def accumulates(arena: Arena) -> bool:
    """Whether every agent's scores are just its summed payoffs, as under FTRL."""
    return all(type(cohort.rule) in (FTRL, Replicator) for cohort in arena.cohorts)


def rule_rates(arena: Arena) -> Floats:
    """The rate of each population's rule, in an arena that `accumulates`."""
    rates = [np.full(c.members, cast(Any, c.rule).rate) for c in arena.cohorts]
    return arena.by_population(rates) * (arena.paces if isinstance(arena, NetworkArena) else 1.0)


@setting_up
def likely_classes(arena: NetworkArena) -> Classes:
    """Classes by fingerprint alone. `confirmed` checks them."""
    random, sizes = np.random.default_rng(1), arena.game.sizes
    payoffs, rates = arena.payoffs(relative=True), rule_rates(arena)
    prints = np.empty((_PROBES, len(sizes)))
    for row, probe in zip(prints, _probes(arena), strict=True):
        mix, earned = random.normal(size=sizes.max()), arena.by_cohort(payoffs.map(probe))
        row[:] = arena.by_population([mix[1 : len(u)] @ (u[1:] - u[0]) for u in earned]) * rates
    strength = np.abs(prints).max(axis=0)
    strength = np.copysign(strength, prints[0])
    prints /= np.where(strength == 0, 1.0, strength)

    order = np.argsort(random.uniform(1, 2, _PROBES) @ prints + 8.0 * np.minimum(sizes, 1000))
    apart = np.abs(np.diff(prints[:, order])).max(axis=0) > _ALIKE
    opens = np.append(True, apart | (np.diff(sizes[order]) != 0))
    kinds = np.empty_like(order)
    kinds[order] = np.cumsum(opens)
    return Classes.of(kinds, strength)


def confirmed(arena: NetworkArena, classes: Classes) -> Classes:
    """The classes, less the agents who do not quite fit. Those try a new leader, or go alone."""
    probes, agents = _probes(arena), np.arange(arena.populations)
    for last in (False, False, True):
        if not (wrong := misfits(arena, classes, probes)).any():
            break
        alone = wrong & (last | (classes.labels < 0))
        kinds = (
            np.where(alone, agents, classes.leader_of) + wrong * len(agents) + alone * len(agents)
        )
        classes = Classes.of(kinds, np.where(alone, 1.0, classes.scales))
    return classes


@setting_up
def misfits(arena: NetworkArena, classes: Classes, profiles: Floats) -> Bools:
    """The agents whose signal, at one of ``(count, rows)`` profiles, is not as `classes` say."""
    payoffs, bounds, rates = arena.payoffs(relative=True), arena.payoff_bounds(), rule_rates(arena)
    earned, slack = payoffs.map(profiles), _ROUNDING * bounds.map(np.abs(profiles))
    leader_of, wrong = classes.leader_of, np.zeros(len(rates), bool)
    blocks = zip(arena.cohorts, arena.by_cohort(earned), arena.by_cohort(slack), strict=True)
    for cohort, own, own_slack in blocks:
        agents = np.asarray(cohort.populations)
        first, stride = arena.spans[:, leader_of[agents]]
        rows = first + stride * np.arange(cohort.actions)[:, None]
        factor = classes.scales[agents] * rates[leader_of[agents]] / rates[agents]
        gap = own - factor * earned.take(rows, axis=1)
        room = own_slack + np.abs(factor) * slack.take(rows, axis=1)
        # The gaps may all be off by one amount.
        wrong[agents] = ((gap - room).max(axis=1) > (gap + room).min(axis=1)).any(axis=0)
    return wrong


def _probes(arena: Arena) -> Floats:
    """Profiles that add up to 1 but have either sign, so that sums of many do not even out."""
    probes = np.random.default_rng(0).uniform(-2, 2, (_PROBES, arena.rows))
    for shares in arena.by_cohort(probes):
        shares += (1 - shares.sum(axis=1, keepdims=True)) / shares.shape[1]
    return probes
