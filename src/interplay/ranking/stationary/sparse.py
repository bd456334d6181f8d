"""Large sparse chains, by censoring on their traps.

A game with several pure equilibria gives a metastable chain: the split of mass between them is
set by flows far below rounding, which no residual of the whole chain can see. So one state is
taken from each region that is hard to leave. Following the excursions from each of these *traps*
gives the small chain of which trap is met next. That is solved by elimination, and the excursions
from all traps at once, so weighted, give every other state. Nothing is approximated: the choice
of traps affects only whether the excursions can be certified.

Excursions count jumps, not time. So an equilibrium needs no trap of its own, however long it holds
the chain, unless leaving it nearly always leads straight back. Small regions of that kind get
shortcuts instead (see `pockets`), as each trap costs a solve of the whole chain.
"""

import contextlib
from collections.abc import Iterator

import numpy as np

from interplay.core.arrays import Ints
from interplay.core.errors import SolverError
from interplay.core.progress import Report
from interplay.ranking.stationary.chain import Chain, Solution, Weights
from interplay.ranking.stationary.complete import find_root
from interplay.ranking.stationary.elimination import eliminate, rounding_bound
from interplay.ranking.stationary.excursions import exit_rates, follow_excursions
from interplay.ranking.stationary.pockets import NO_SHORTCUTS, Pocket, shortcuts_of, time_spent
from interplay.ranking.stationary.traps import find_traps

TOLERANCE = 1e-6
MAX_TRAPS = 1_000
# Each trap costs one sparse solve, so this bounds the time.
MAX_TRAPS_TIMES_MOVES = 5 * 10**9
# A move counts as a way out if it is this likely beside a state's likeliest. A higher threshold
# gives more traps and pockets, and shorter excursions.
THRESHOLDS = (0.3, 1e-3, 0.999)
FEW_TRAPS = 8


def solve_sparse(chain: Chain, report: Report) -> Solution:
    """Solve a chain to within `TOLERANCE`, or raise `SolverError`."""
    exits = exit_rates(chain)
    most = min(MAX_TRAPS, MAX_TRAPS_TIMES_MOVES // chain.gain.size)
    cause = "its chain mixes too slowly"
    for traps, pockets in _choices_of_traps(chain, exits):
        if len(traps) > most:
            cause = f"its chain has {len(traps):,} traps, and at this size the limit is {most:,}"
            continue
        with contextlib.suppress(SolverError):
            return _solve_around(chain, exits, pockets, traps, report)
    raise SolverError(
        f"The α-rank of this game could not be certified: {cause}. "
        "Use a smaller alpha, or fewer actions."
    )


def solve_from_root(chain: Chain, report: Report) -> Solution:
    """Solve a complete chain by the excursions from its root, or raise `SolverError`."""
    root, exits, released = find_root(chain), exit_rates(chain), Weights(np.zeros(1), np.zeros(1))
    flows, error = follow_excursions(
        chain, exits, NO_SHORTCUTS, np.array([root]), released, TOLERANCE / 2
    )
    # If the root beats everyone, its rate of exit is off, but only serves as a unit.
    flows.cost[root] = flows.log[root] = 0
    report(1, 1)
    return Solution(flows.over(exits), 2 * error, "sparse")


def _choices_of_traps(chain: Chain, exits: Weights) -> Iterator[tuple[Ints, dict[int, Pocket]]]:
    """The distinct outcomes of the thresholds, with the dear ones last."""
    seen, dear = set(), []
    for threshold in THRESHOLDS:
        traps, pockets = find_traps(chain, exits, threshold)
        if (counts := (len(traps), len(pockets))) in seen:
            continue
        seen.add(counts)
        if len(traps) > FEW_TRAPS:
            dear.append((traps, pockets))
        else:
            yield traps, pockets
    yield from sorted(dear, key=lambda choice: len(choice[0]))


def _solve_around(
    chain: Chain, exits: Weights, pockets: dict[int, Pocket], traps: Ints, report: Report
) -> Solution:
    count, shortcuts = len(traps), shortcuts_of(pockets)
    released = Weights(np.zeros(1), np.zeros(1))
    # A spanning tree takes one entry from each row, and a mass is a ratio of sums of trees.
    error = 4 * sum(rounding_bound(len(pocket.states)) for pocket in pockets.values())
    if count > 1:
        hops = Weights(np.empty((count, count)), np.empty((count, count)))
        error += rounding_bound(count)
        for index in range(count):
            alone = Weights(np.zeros(count), np.where(np.arange(count) == index, 0, -np.inf))
            flows, row_error = follow_excursions(chain, exits, shortcuts, traps, alone, TOLERANCE)
            hops.cost[index], hops.log[index] = flows.cost[traps], flows.log[traps]
            error += 2 * row_error
            report(index + 1, count + 1)
        cost, log = eliminate(hops, chain.beta, chain.slack, lambda done, total: None)
        released = Weights(cost - cost.min(), log - log.max())
    flows, last_error = follow_excursions(chain, exits, shortcuts, traps, released, TOLERANCE)
    error += 2 * last_error
    weights = time_spent(chain, pockets, flows, exits)
    if error > TOLERANCE or not np.isfinite(weights.log).all():
        raise SolverError("The chain mixes too slowly between its traps.")
    report(count + 1, count + 1)
    return Solution(weights, error, "sparse")
