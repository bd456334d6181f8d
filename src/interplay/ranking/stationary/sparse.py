"""Large sparse chains, by censoring on their traps.

A game with several pure equilibria gives a metastable chain: the split of mass between them is
set by flows far below rounding, which no residual of the whole chain can see. So one state is
taken from each region that is hard to leave. Following the excursions from each of these *traps*
gives the small chain of which trap is met next. That is solved by elimination, and the excursions
from all traps at once, so weighted, give every other state. Nothing is approximated: the choice
of traps affects only whether the excursions can be certified.

Excursions count jumps, not time. So an equilibrium needs no trap of its own, however long it holds
the chain, unless leaving it nearly always leads straight back.
"""

from collections.abc import Iterator

import numpy as np

from interplay.core.arrays import Ints
from interplay.core.errors import SolverError
from interplay.core.progress import Report
from interplay.ranking.stationary.chain import Chain, Solution, Weights, inflows
from interplay.ranking.stationary.elimination import eliminate, rounding_bound
from interplay.ranking.stationary.excursions import exit_rates, follow_excursions
from interplay.ranking.stationary.sinks import sink_labels

TOLERANCE = 1e-6
MAX_TRAPS = 1_000
# Each trap costs one sparse solve, so this bounds the time.
MAX_TRAPS_TIMES_MOVES = 5 * 10**9
# A move counts as a way out if it is this likely beside a state's likeliest. Raising the
# threshold gives more traps, and shorter excursions.
THRESHOLDS = (1e-3, 0.05, 0.5, 0.999)


def solve_sparse(chain: Chain, report: Report) -> Solution:
    """Solve a chain to within `TOLERANCE`, or raise `SolverError`."""
    exits = exit_rates(chain)
    most = min(MAX_TRAPS, MAX_TRAPS_TIMES_MOVES // chain.gain.size)
    cause = "its chain mixes too slowly"
    for traps in _choices_of_traps(chain, exits):
        if len(traps) > most:
            cause = f"its chain has {len(traps):,} traps, and at this size the limit is {most:,}"
            break
        try:
            return _solve_around(chain, exits, traps, report)
        except SolverError:
            continue
    raise SolverError(
        f"The α-rank of this game could not be certified: {cause}. "
        "Use a smaller alpha, or fewer actions."
    )


def _choices_of_traps(chain: Chain, exits: Weights) -> Iterator[Ints]:
    """Ever larger sets of traps: the busiest state of each region with no likely way out."""
    tried = 0
    for threshold in THRESHOLDS:
        traps = _traps(chain, exits, threshold)
        if len(traps) > tried:
            tried = len(traps)
            yield traps


def _traps(chain: Chain, exits: Weights, threshold: float) -> Ints:
    n = len(chain.gain)
    zeros = np.zeros(n)
    # With gains negated, and nothing to weigh the far end, inflows are each state's own moves.
    outward = chain._replace(gain=-chain.gain)
    jumps = inflows(outward, zeros, Weights(zeros, zeros), exits, -60.0)
    del outward
    region = sink_labels(chain.neighbours, jumps >= threshold * jumps.max(axis=1, keepdims=True))
    step = chain.matrix(jumps).T
    visits = np.ones(n)
    for _ in range(12):
        visits += 3 * np.asarray(step @ visits)  # staying put sometimes damps a periodic chain
    busiest_first = np.argsort(-visits)
    labels, first = np.unique(region[busiest_first], return_index=True)
    return busiest_first[first[labels >= 0]]


def _solve_around(chain: Chain, exits: Weights, traps: Ints, report: Report) -> Solution:
    count = len(traps)
    released, error = Weights(np.zeros(1), np.zeros(1)), 0.0
    if count > 1:
        hops = Weights(np.empty((count, count)), np.empty((count, count)))
        error = rounding_bound(count)
        for index in range(count):
            alone = Weights(np.zeros(count), np.where(np.arange(count) == index, 0, -np.inf))
            flows, row_error = follow_excursions(chain, exits, traps, alone, TOLERANCE)
            hops.cost[index], hops.log[index] = flows.cost[traps], flows.log[traps]
            # A spanning tree takes one entry from each row, and a mass is a ratio of sums of trees.
            error += 2 * row_error
            report(index + 1, count + 1)
        cost, log = eliminate(hops, chain.beta, chain.slack, lambda done, total: None)
        released = Weights(cost - cost.min(), log - log.max())
    flows, last_error = follow_excursions(chain, exits, traps, released, TOLERANCE)
    error += 2 * last_error
    if error > TOLERANCE:
        raise SolverError("The chain mixes too slowly between its traps.")
    report(count + 1, count + 1)
    return Solution(Weights(flows.cost - exits.cost, flows.log - exits.log), error, "sparse")
