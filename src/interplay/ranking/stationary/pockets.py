"""Shortcuts out of small traps, so that a game with thousands of them needs few sparse solves.

A *pocket* is a few states around a centre. Whenever the chain reaches the centre, it is moved at
once to the state where it would first have left the pocket, and the time that it would have spent
inside is added afterwards. That is exact for any choice of pockets, which may even overlap: only
the jumps from the centres change, and they no longer lead straight back.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Ints
from interplay.ranking.stationary.chain import Chain, Weights, total_by
from interplay.ranking.stationary.elimination import eliminate


class Pocket(NamedTuple):
    """From its centre: the mean `time` in each of its `states`, and the `chance` of each exit."""

    states: Ints
    time: Weights
    exits: Ints
    chance: Weights


class Shortcuts(NamedTuple):
    """The jumps from all centres, sorted by centre: from, to, and the chance as a weight."""

    centres: Ints
    exits: Ints
    chance: Weights


NO_SHORTCUTS = Shortcuts(np.arange(0), np.arange(0), Weights(np.empty(0), np.empty(0)))


def solve_pocket(chain: Chain, states: Ints, centre: int) -> Pocket:
    """The pocket of these sorted, connected states, from the chain that restarts on leaving it."""
    size, there = len(states), chain.neighbours[states].astype(np.int64)
    rates = Weights(np.maximum(-chain.gain[states], 0), np.log(chain.prefactor[states]))
    place = np.searchsorted(states, there).clip(max=size - 1)
    leaving = states[place] != there
    place[leaving] = np.searchsorted(states, centre)
    cells = place + size * np.arange(size)[:, None]
    cost, log = total_by(chain, cells.ravel(), Weights(*map(np.ravel, rates)), size * size)
    square = Weights(cost.reshape(size, size), log.reshape(size, size))
    time = eliminate(square, chain.beta, chain.slack, lambda done, total: None)
    exits, exit_index = np.unique(there[leaving], return_inverse=True)
    outflows = Weights(*((t[:, None] + r)[leaving] for t, r in zip(time, rates, strict=True)))
    outflows = total_by(chain, exit_index, outflows, len(exits))
    escapes = total_by(chain, np.zeros_like(exits), outflows, 1)
    return Pocket(states, time.over(escapes), exits, outflows.over(escapes))


def shortcuts_of(pockets: Mapping[int, Pocket]) -> Shortcuts:
    """The jumps out of these pockets, which are keyed by their centres."""
    if not pockets:
        return NO_SHORTCUTS
    centres = sorted(pockets)
    exits = [pockets[centre].exits for centre in centres]
    return Shortcuts(
        np.repeat(centres, [len(each) for each in exits]),
        np.concatenate(exits),
        _joined(pockets[centre].chance for centre in centres),
    )


def time_spent(
    chain: Chain, pockets: Mapping[int, Pocket], flows: Weights, exits: Weights
) -> Weights:
    """The stationary weights, given the `flows` into all states of the chain with shortcuts."""
    direct = flows.over(exits)
    if not pockets:
        return direct
    direct.log[list(pockets)] = -np.inf
    states, times = [np.arange(len(direct.log))], [direct]
    for centre, (members, (cost, log), _, _) in pockets.items():
        states.append(members)
        times.append(Weights(cost + flows.cost[centre], log + flows.log[centre]))
    return total_by(chain, np.concatenate(states), _joined(times), len(direct.log))


def _joined(parts: Iterable[Weights]) -> Weights:
    return Weights(*map(np.concatenate, zip(*parts, strict=True)))
