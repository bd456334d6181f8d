"""Find the regions of a sparse chain that are hard to leave, and open the small ones.

All of this is guesswork, on which only the speed and success of the certified solve depend.
"""

import numpy as np

from interplay.core.arrays import Bools, Ints
from interplay.ranking.stationary.chain import Chain, States, Weights, inflows, log_ratios
from interplay.ranking.stationary.pockets import Pocket, solve_pocket
from interplay.ranking.stationary.sinks import sink_labels

MAX_POCKET = 150
MAX_POCKETS = 100_000
MAX_ROUNDS = 100


def find_traps(chain: Chain, exits: Weights, threshold: float) -> tuple[Ints, dict[int, Pocket]]:
    """The busiest state of each region with no likely way out, once the pockets have shortcuts.

    A jump is likely if its chance is at least `threshold` times that of the state's likeliest.
    A region that is closed again with its shortcuts becomes a larger pocket in the next round.
    """
    zeros = np.zeros(len(chain.gain))
    # With gains negated, and nothing to weigh the far end, inflows are each state's own moves.
    jumps = inflows(chain._replace(gain=-chain.gain), zeros, Weights(zeros, zeros), exits, -60.0)
    likely = jumps >= threshold * jumps.max(axis=1, keepdims=True)
    targets, pockets = chain.neighbours.copy(), dict[int, Pocket]()
    region = sink_labels(targets, likely)
    reached = region >= 0
    for _ in range(MAX_ROUNDS):
        if region.max() == 0 or len(pockets) + region.max() > MAX_POCKETS:
            break
        if not (opened := _pockets_around(chain, exits, region, pockets)):
            break
        for centre, pocket in opened.items():  # its likeliest exits take the place of its moves
            chance = np.exp(
                log_ratios(chain, pocket.chance, Weights(*np.zeros_like(pocket.chance)))
            )
            best = np.argsort(-chance)[: jumps.shape[1]]
            jumps[centre] = 0
            jumps[centre, : len(best)] = chance[best]
            targets[centre, : len(best)] = pocket.exits[best]
            likely[centre] = jumps[centre] >= threshold * jumps[centre, 0]
        pockets |= opened
        region = _sinks_downstream(targets, likely, reached, np.array(list(opened)))

    step = chain._replace(neighbours=targets).matrix(jumps).T
    visits = np.ones(len(zeros))
    for _ in range(12):
        visits += 3 * np.asarray(step @ visits)  # staying put sometimes damps a periodic chain
    busiest_first = np.argsort(-visits)
    labels, first = np.unique(region[busiest_first], return_index=True)
    return busiest_first[first[labels >= 0]], pockets


def _sinks_downstream(targets: States, likely: Bools, reached: Bools, changed: Ints) -> Ints:
    """`sink_labels`, which all lie among the states `reached` by likely jumps from earlier ones.

    That set, often a small part of the chain, is first extended from the `changed` states.
    """
    while changed.size:
        ahead = targets[changed][likely[changed]]
        changed = np.unique(ahead[~reached[ahead]]).astype(np.int64)
        reached[changed] = True
    place = (reached.cumsum() - 1).astype(np.int32)
    region = np.full(len(reached), -1)
    region[reached] = sink_labels(place[targets[reached]], likely[reached])
    return region


def _pockets_around(
    chain: Chain, exits: Weights, region: Ints, pockets: dict[int, Pocket]
) -> dict[int, Pocket]:
    """A pocket for each small region, which takes in those that its states already have."""
    most = min(MAX_POCKET, len(region) // 2)
    trapped = np.flatnonzero(region >= 0)
    trapped = trapped[np.argsort(region[trapped], kind="stable")]
    opened = {}
    for members in np.split(trapped, np.bincount(region[trapped]).cumsum()[:-1]):
        if len(members) > most:
            continue
        inner = (pockets[state].states for state in members.tolist() if state in pockets)
        states = np.unique(np.concatenate([members, *inner]))
        if len(states) <= most:
            centre = int(members[exits.cost[members].argmax()])
            opened[centre] = solve_pocket(chain, states, centre)
    return opened
