"""The interior-point system of correlated equilibria, solved by the blocks of its constraints.

One dense system would have a row for each profile. Here the constraints are taken in three layers,
each by its Schur complement on those before:

1. Of two players, the blocks of the *leader*, who has more actions. They are independent.
2. The other constraints that are *heavy*, which is to say about to bind, in one dense system.
3. The rest, by conjugate gradients with each block as its own preconditioner.

So the dense system grows with the answer's support, and not with the game. Under the layers so far,
with θ and w as precisions, dp is a Gaussian; a constraint's *weight* is the variance of its row
beside its w, with the correlations left out.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
lazy from scipy.linalg import blas, qr

from interplay.core.arrays import Bools, Floats, Ints
from interplay.equilibria.linear.cholesky import BOOSTS, Cholesky, Rows, inner_products
from interplay.equilibria.programmes.incentives import Incentives, Seat
from interplay.equilibria.programmes.saddle import Partial, Solver, normal_equations, normalised

type Inverse = Callable[[Floats], Floats]

HEAVY = 10  # a constraint of more weight than this would slow conjugate gradients down
MOST_HEAVY = 30_000  # their factor then takes 3.6 GB
PROBES = 4  # draws from which variances are estimated
# Conjugate gradients stop at this share of the first residual. Refinement then squares it.
RESIDUAL, MOST_ITERATIONS = 1e-2, 500
TALL = 2  # a block with more rows than this for each column is not factorised by its rows


def by_blocks(G: Incentives, theta: Floats, w: Floats) -> Solver:
    """Solve closely enough for iterative refinement. The constraints must not be coarse."""
    weights = (terms := G**2 @ (1 / theta)) / w
    if len(G.seats) == 2:
        leader = max(G.seats, key=lambda seat: len(seat.payoffs))
        led = (leader.first_row <= G.rows) & (G.rows < leader.end_row)
        taken = led & _weightiest(G, leader, weights)
        solve, covariances = _leaders_blocks(G, leader, taken, theta, w)
        heavy = _heavy(~led * (G**2 @ _variances(solve, theta, w)) / w, MOST_HEAVY)
        if heavy.any():
            schur = Cholesky(_schur_complement(G[heavy], covariances), w[heavy], terms[heavy])
            solve, taken = _bordered(solve, G, heavy, schur), taken | heavy
    else:
        taken = _heavy(weights, MOST_HEAVY if len(theta) > MOST_HEAVY else len(w))
        solve = _among(taken, normal_equations(G[taken], theta, w[taken]))
    # The sum of the weights must be held in here: without it the system is all but singular along
    # p itself, which would swamp the error that conjugate gradients are allowed.
    inner = normalised(solve, theta, w)
    return inner if taken.all() else _iterated(inner, G, ~taken, _variances(solve, theta, w), w)


def _heavy(weights: Floats, most: int) -> Bools:
    """The rows that are heavy, or the `most` heaviest of them."""
    heavy = weights > HEAVY
    return weights > np.partition(weights, -most - 1)[-most - 1] if heavy.sum() > most else heavy


def _weightiest(G: Incentives, seat: Seat, weights: Floats) -> Bools:
    """All rows but the lightest of the seat's tall blocks, which the others must nearly span."""
    size, width = seat.payoffs.shape
    kept = np.ones(len(weights), bool)
    if size > TALL * width:
        for low, high in pairwise(G.rows.searchsorted(seat.first_row + size * np.arange(size + 1))):
            kept[low + np.argsort(-weights[low:high])[TALL * width :]] = False
    return kept


def _leaders_blocks(
    G: Incentives, seat: Seat, chosen: Bools, theta: Floats, w: Floats
) -> tuple[Partial, Floats]:
    """The first layer, and under it each block's covariances of dp, as ``[j, j', i]``."""
    size, width = seat.payoffs.shape
    variances, covariances = np.zeros(size * width), np.zeros((width, width, size))
    variances[G.cells] = 1 / theta
    covariances[np.diag_indices(width)] = variances[seat.profiles].T
    deviations, slacks, inverses = theta**-0.5, w[chosen], []
    for action, rows, columns, situations, entries in G[chosen].blocks():
        entries *= deviations[columns]
        # Cholesky would square the spread of the deviations, and leave the covariances indefinite.
        give = np.sqrt(slacks[rows] + BOOSTS[0] * np.square(entries).sum(axis=1))
        Q, R = qr(np.vstack([entries.T, np.diag(give)]), mode="economic", check_finite=False)
        inverses.append((rows, partial(_by_factor, np.asfortranarray(R))))
        explained = inner_products(Q[: len(columns)] * deviations[columns, None])
        covariances[situations[:, None], situations, action] -= explained(0, len(situations))

    def unconstrained(a: Floats, b: Floats) -> tuple[Floats, Floats]:
        return a / theta, np.zeros(len(b))

    return _bordered(unconstrained, G, chosen, partial(_blockwise, inverses)), covariances


def _by_factor(R: Floats, sides: Floats) -> Floats:
    return blas.dtrsv(R, blas.dtrsv(R, sides, trans=1))


def _schur_complement(G: Incentives, covariances: Floats) -> Rows:
    """The covariances of ``G dp``, for rows of the player who is not the leader.

    Each row meets each of the leader's blocks in one profile, so an entry costs one short sum.
    """
    ((seat, _, own),) = G.by_seat
    told, switched = np.divmod(own, len(seat.payoffs))
    gains = (seat.payoffs[switched] - seat.payoffs[told]) * G.scale[:, None]

    def rows(low: int, high: int) -> Floats:
        panel = np.empty((high - low, high), order="F")
        for action in np.unique(told[low:high]):
            alike = np.flatnonzero(told[low:high] == action)
            others = covariances[action][told[:high]]
            others *= gains[:high]
            panel[alike[0] : alike[-1] + 1] = blas.dgemm(1, gains[low + alike], others.T)
        return panel

    return rows


def _iterated(inner: Solver, G: Incentives, chosen: Bools, variances: Floats, w: Floats) -> Solver:
    """Add the chosen rows to a solver that ignores them, by conjugate gradients on their dy."""
    rows, zeros = np.flatnonzero(chosen), np.zeros(len(w))
    G, w = G[rows], w[rows]
    inverses = [
        (block.rows, _block_inverse(block.entries * variances[block.columns] ** 0.5, w[block.rows]))
        for block in G.blocks()
    ]

    def solve(a: Floats, b: Floats, c: float) -> tuple[Floats, Floats, float]:
        residual = G @ inner(a, b, c)[0] - b[rows]
        more, direction = np.zeros(len(w)), _blockwise(inverses, residual)
        size = first = (residual * direction).sum()  # not NumPy's BLAS, which contends with SciPy's
        for _ in range(MOST_ITERATIONS):
            if not size > RESIDUAL**2 * first:
                break
            image = w * direction + G @ inner(G.T @ direction, zeros, 0)[0]
            step = size / (direction * image).sum()
            more, residual = more + step * direction, residual - step * image
            downhill = _blockwise(inverses, residual)
            before, size = size, (residual * downhill).sum()
            direction = downhill + size / before * direction
        dp, dy, dnu = inner(a - G.T @ more, b, c)
        dy[rows] = more
        return dp, dy, dnu

    return solve


def _block_inverse(entries: Floats, w: Floats) -> Inverse:
    """Solves with ``entries entriesᵀ + diag(w)``."""
    height, width = entries.shape
    if height <= TALL * width:
        return Cholesky(inner_products(entries), w)
    solve = normal_equations(entries, np.ones(width), w)
    return lambda sides: solve(np.zeros(width), -sides)[1]


def _blockwise(inverses: Sequence[tuple[slice, Inverse]], sides: Floats) -> Floats:
    solution = np.empty(len(sides))
    for rows, inverse in inverses:
        solution[rows] = inverse(sides[rows])
    return solution


def _variances(solve: Partial, theta: Floats, w: Floats) -> Floats:
    """Rough variances of dp, from random sides whose own variances are θ and w."""
    draw = np.random.default_rng(0).normal
    probes = [solve(draw(0, theta**0.5), draw(0, w**0.5))[0] for _ in range(PROBES)]
    return np.asarray(np.square(probes).mean(axis=0))


def _bordered(inner: Partial, G: Incentives, chosen: Bools, schur: Inverse) -> Partial:
    """Add the chosen rows to a solver that ignores them, given their Schur complement's inverse."""
    rows: Ints = np.flatnonzero(chosen)
    border = G[rows]

    def solve(a: Floats, b: Floats) -> tuple[Floats, Floats]:
        more = schur(border @ inner(a, b)[0] - b[rows])
        dp, dy = inner(a - border.T @ more, b)
        dy[rows] = more
        return dp, dy

    return solve


def _among(chosen: Bools, inner: Partial) -> Partial:
    """A solver of the chosen rows, as one of all rows that ignores the others."""

    def solve(a: Floats, b: Floats) -> tuple[Floats, Floats]:
        dy = np.zeros(len(b))
        dp, dy[chosen] = inner(a, b[chosen])
        return dp, dy

    return solve
