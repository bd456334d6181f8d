"""An interior-point method for matrix games. It ends amid the equilibria, not at a corner."""

from collections.abc import Iterator
from functools import partial

import numpy as np
lazy from scipy.linalg import lapack

from interplay.core.arrays import Floats
from interplay.core.interrupts import interruptible

MAX_STEPS = 60


def central_path(M: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Positive ``(weight, deficit)`` that approach ``deficit = −M weight`` and a product of zero.

    M is antisymmetric. In the limit the weights are a multiple of an equilibrium, and exactly one
    of the two is positive for each action. The steps are Mehrotra's predictor-corrector ones on
    the homogeneous system; the caller decides when to stop.
    """
    weight, deficit = np.ones(len(M)), np.ones(len(M))
    for _ in range(MAX_STEPS):
        factorise = partial(lapack.dgetrf, (np.diag(deficit / weight) - M).T, overwrite_a=True)
        lu, swaps, singular = interruptible(factorise, len(M) ** 3)
        if singular:
            return
        product, residual = weight @ deficit / len(M), deficit + M @ weight
        centring, second_order = 0.0, np.zeros(len(M))
        for _stage in ("predict", "correct"):
            wanted = (centring * product - second_order) / weight - deficit
            d_weight = lapack.dgetrs(lu, swaps, wanted + (1 - centring) * residual, trans=1)[0]
            d_deficit = wanted - deficit / weight * d_weight
            step = 1 / max(1, (-d_weight / weight).max(), (-d_deficit / deficit).max())
            centring, second_order = max((1 - step) ** 3, 1e-3), d_weight * d_deficit
        weight, deficit = weight + 0.99 * step * d_weight, deficit + 0.99 * step * d_deficit
        yield weight, deficit


def interior_strategies(A: Floats) -> Iterator[Floats]:
    """Ever better row and column strategies, end to end, for a matrix that is not all zeros."""
    m, n = A.shape
    # Gale, Kuhn and Tucker's symmetric game, which needs a positive value.
    M = np.zeros((m + n + 1, m + n + 1))
    M[:m, m:-1] = (A - A.min(axis=1).max()) / np.abs(A).max() + 1
    M[:m, -1], M[m:-1, -1] = -1, 1
    for weight, deficit in central_path(M - M.T):
        if weight @ deficit < 1e-8 * len(M):
            for both in (np.where(weight > deficit, weight, 0), weight):
                yield np.concatenate([both[:m] / both[:m].sum(), both[m:-1] / both[m:-1].sum()])
