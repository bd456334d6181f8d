"""Choose the route to a chain's stationary distribution."""

import contextlib

import numpy as np

from interplay.core.errors import SolverError
from interplay.core.progress import Report
from interplay.ranking.stationary.chain import Chain, Solution, Weights
from interplay.ranking.stationary.complete import solve_complete
from interplay.ranking.stationary.elimination import MAX_ELIMINATED, solve_by_elimination
from interplay.ranking.stationary.potential import solve_potential
from interplay.ranking.stationary.sparse import solve_from_root, solve_sparse

# Up to these sizes, elimination is about as quick as setting up the other solvers.
SMALL_COMPLETE = 32
SMALL = 100
# Above this, the excursions of a complete chain, which take quadratic time, beat elimination.
LARGE_COMPLETE = 2_000


def solve(chain: Chain, report: Report) -> Solution:
    """The stationary weights of a chain with a bound on their error, or `SolverError`."""
    n = len(chain.gain)
    if n == 1:
        return Solution(Weights(np.zeros(1), np.zeros(1)), 0.0, "elimination")
    if len(chain.neighbours) == 1 and n > LARGE_COMPLETE:
        with contextlib.suppress(SolverError):
            return solve_from_root(chain, report)
    try:
        if len(chain.neighbours) == 1 and n > SMALL_COMPLETE:
            return solve_complete(chain, report)
        if n > SMALL:
            return solve_potential(chain) or solve_sparse(chain, report)
    except SolverError:
        if n > MAX_ELIMINATED:
            raise
    return solve_by_elimination(chain, report)
