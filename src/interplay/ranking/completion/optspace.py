"""OptSpace: Keshavan, Montanari and Oh, "Matrix Completion from a Few Entries" (2010).

It starts from the singular vectors of the trimmed, zero-filled matrix, and descends over
orthonormal X and Y on ``F(X, Y) = min over S of Σ weight · (M - X S Y')²``. For an antisymmetric
matrix Y is X, and S is antisymmetric. There is no ridge and no offset.
"""

import numpy as np

from interplay.core.arrays import Floats
from interplay.ranking.completion.fit import Fit
from interplay.ranking.completion.gauss_newton import conjugate_gradients
from interplay.ranking.low_rank.entries import Entries
from interplay.ranking.low_rank.vectors import diagonalised, leading, orthonormal

MOST_STEPS = 1000
SETTLED = 1e-5  # a step that gains less than this share of F is the last
EXACT = 1e-11
CORE_TOLERANCE = 0.03


def optspace(entries: Entries, rank: int, rng: np.random.Generator) -> Fit:
    """The fit of this rank, by conjugate gradients on the product of two Grassmann manifolds."""
    if rank == 0:
        return Fit.constant(entries)
    basis = orthonormal(entries, leading(entries, trimmed(entries), rank, rng)[0])
    core, errors = _best_core(entries, basis, np.zeros((rank, rank)))
    direction, previous = np.zeros(basis.shape), None
    for _ in range(MOST_STEPS):
        if (before := entries.rms(errors)) < EXACT:
            break
        downhill = entries.scatter(entries.weight * errors, _through(entries, basis, core))
        downhill = _tangent(entries, basis, downhill)
        if previous is not None:  # Polak-Ribière
            carried = np.vdot(downhill, downhill - previous) / np.vdot(previous, previous)
            direction = max(float(carried), 0.0) * _tangent(entries, basis, direction)
        direction, previous = direction + downhill, downhill
        moved = _descend(entries, basis, core, errors, direction)
        if moved is None:
            break
        basis, core, errors = moved
        if entries.rms(errors) ** 2 > (1 - SETTLED) * before**2:
            break
    directions, sizes = diagonalised(entries, basis, core)
    return Fit(directions * np.sqrt(sizes))


def trimmed(entries: Entries) -> Floats:
    """The values, with zeros in rows and columns that have over twice the average count."""
    graph = entries.graph
    counts = graph.opponents
    sides = [counts] if entries.antisymmetric else entries.sides(counts)
    crowded = np.concatenate([side > 2 * side.mean() for side in sides])
    return np.where(crowded[graph.first] | crowded[graph.second], 0.0, entries.value)


def _descend(
    entries: Entries, basis: Floats, core: Floats, errors: Floats, direction: Floats
) -> tuple[Floats, Floats, Floats] | None:
    """Halve the step that is best to first order until it lowers F; None if none does."""
    change = entries.graph.inner(direction, _through(entries, basis, core))
    change += entries.graph.inner(basis, _through(entries, direction, core))
    if (size := entries.weight @ change**2) == 0:
        return None
    for length in entries.weight @ (change * errors) / size * 0.5 ** np.arange(12):
        stepped = basis + length * direction
        trial = orthonormal(entries, stepped)
        left, right = (q.T @ x for q, x in zip(*map(entries.sides, (trial, stepped)), strict=True))
        trial_core, trial_errors = _best_core(entries, trial, left @ core @ right.T)
        if entries.rms(trial_errors) < entries.rms(errors):
            return trial, trial_core, trial_errors
    return None


def _best_core(entries: Entries, basis: Floats, start: Floats) -> tuple[Floats, Floats]:
    """The least-squares S for these X and Y, improved from `start`, and the errors it leaves."""
    rows = entries.shape[0]

    def fitted(core: Floats) -> Floats:
        return entries.graph.inner(basis, basis @ core.T)

    def pulled(errors: Floats) -> Floats:
        return basis[:rows].T @ entries.scatter(entries.weight * errors, basis)[:rows]

    target = pulled(entries.value - fitted(start))
    core = start + conjugate_gradients(lambda s: pulled(fitted(s)), target, 1.0, CORE_TOLERANCE)
    return core, entries.value - fitted(core)


def _through(entries: Entries, basis: Floats, core: Floats) -> Floats:
    """X S above Y S': what each side's vectors meet in the product."""
    if entries.antisymmetric:
        return basis @ core.T
    rows, columns = entries.sides(basis)
    return np.vstack([rows @ core, columns @ core.T])


def _tangent(entries: Entries, basis: Floats, move: Floats) -> Floats:
    """The part of `move` that changes the spans of X and Y."""
    sides = list(zip(entries.sides(basis), entries.sides(move), strict=True))
    return np.vstack([m - q @ (q.T @ m) for q, m in sides[: 1 if entries.antisymmetric else 2]])
