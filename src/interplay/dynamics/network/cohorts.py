"""Sort the agents of a network into as few cohorts as their rules allow."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from interplay.core.arrays import Floats, Ints, sum_by
from interplay.core.jit import kernel
from interplay.dynamics.arena import rule_for_each
from interplay.dynamics.rounds.learner import RoundRule
from interplay.dynamics.rule import Rule
from interplay.dynamics.rules.regularised import FTRL, Replicator
from interplay.games.network import REGULARISERS, NetworkGame
from interplay.games.network_edges import leads

# Up to this many agents who play round by round have a cohort each, as players in normal form do.
OWN_SEATS = 64


def seat_agents(
    game: NetworkGame, rule: Rule | Sequence[Rule]
) -> tuple[list[tuple[Rule, Ints]], Floats]:
    """Each cohort's rule and agents, in order of their first agents; and `NetworkArena.paces`."""
    rules, labels, paces = _distinct_rules(game, rule)
    traits = [labels, game.sizes]
    if any(isinstance(own, RoundRule) for own in rules):
        if game.n_players <= OWN_SEATS:
            traits.append(np.arange(game.n_players))
        else:  # a cohort's defaults come from its range of payoffs, which must suit every member
            low, high, _ = agent_stakes(game)
            scales = np.frexp(high - low)[1]
            traits += [scales, np.rint(np.ldexp(low, -1 - scales))]
            if any(getattr(own, "alternating", False) for own in rules):
                traits.append(_turns(game))
    order = np.lexsort(traits)
    ends = np.flatnonzero(np.any([np.diff(trait[order]) for trait in traits], axis=0)) + 1
    cohorts = sorted(np.split(order, ends), key=lambda agents: int(agents[0]))
    return [(rules[labels[agents[0]]], agents) for agents in cohorts], paces


def agent_stakes(game: NetworkGame) -> Floats:
    """``(3, agents)``: the fields of each agent's `Stakes`."""
    sizes = game.group_sizes
    firsts, total = np.cumsum(sizes) - sizes, int(sizes.sum())
    low, high, typical = np.zeros(total), np.zeros(total), np.zeros(len(sizes))
    for bundle in game.bundles:
        for side, table in enumerate(bundle.own_tables()):
            own, other = game.links[bundle.links].T[[side, 1 - side]]
            weights = game.weights[bundle.links] * game.group_widths[other]
            ends = weights[:, None] * table.min(axis=2), weights[:, None] * table.max(axis=2)
            rows = (firsts[own, None] + np.arange(table.shape[1])).ravel()
            low += sum_by(rows, np.minimum(*ends).ravel(), total)
            high += sum_by(rows, np.maximum(*ends).ravel(), total)
            gaps = np.sort(np.abs(leads(table)).reshape(len(table), table[:1].size), axis=1)
            quartile = gaps.shape[1] - 1 - 3 * np.count_nonzero(gaps, axis=1) // 4
            np.maximum.at(typical, own, np.abs(weights) * gaps[np.arange(len(gaps)), quartile])
    least = np.minimum.reduceat(low, firsts)[game.groups] * game.rates
    most = np.maximum.reduceat(high, firsts)[game.groups] * game.rates
    usual = typical[game.groups] * np.abs(game.rates)
    return np.array([np.minimum(least, most), np.maximum(least, most), usual])


def _distinct_rules(game: NetworkGame, rule: Any) -> tuple[list[Rule], Ints, Floats]:
    """The rules, the number of each agent's, and the rates that were taken out of them."""
    count = game.n_players
    if isinstance(rule, list | tuple):
        given = rule_for_each(rule, count)
        objects = {id(own): own for own in given}
        place = {key: number for number, key in enumerate(objects)}
        rules, labels = list(objects.values()), np.array([place[id(own)] for own in given])
    else:
        rules, labels = list(rule_for_each(rule, 1)), np.zeros(count, np.int64)

    paced: list[Any] = [own if type(own) in (FTRL, Replicator) else None for own in rules]
    paces = np.ones(len(rules))
    if len({own.rate for own in paced if own}) > 1:
        paces = np.array([own.rate if own else 1.0 for own in paced], np.float64)
        rules = [
            dataclasses.replace(own, rate=1.0) if own else other
            for own, other in zip(paced, rules, strict=True)
        ]
    paces = paces[labels]

    numbers: dict[Rule, int] = {}
    labels = np.array([numbers.setdefault(own, len(numbers)) for own in rules])[labels]
    for own, number in list(numbers.items()):
        if isinstance(own, FTRL) and own.regulariser is None:
            unnamed = labels == number
            for name in REGULARISERS:
                named = dataclasses.replace(own, regulariser=name)
                labels[unnamed & (game.regularisers == name)] = numbers.setdefault(
                    named, len(numbers)
                )
    return list(numbers), labels, paces


def _turns(game: NetworkGame) -> Ints:
    """For each agent, the first turn that no earlier neighbour has."""
    earlier, later = np.sort(game.links, axis=1).T
    order = np.argsort(later, kind="stable")
    groups = len(game.group_widths)
    bounds = np.searchsorted(later[order], np.arange(groups + 1))
    turns = np.zeros(groups, np.int64)
    _colour(bounds, earlier[order], turns, np.full(groups + 1, -1))
    return turns[game.groups]


@kernel
def _colour(bounds: Ints, neighbours: Ints, colours: Ints, barred_to: Ints) -> None:
    for node in range(len(colours)):
        for k in range(bounds[node], bounds[node + 1]):
            barred_to[colours[neighbours[k]]] = node
        while barred_to[colours[node]] == node:
            colours[node] += 1
