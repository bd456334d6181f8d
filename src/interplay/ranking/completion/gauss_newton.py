"""Completion by Gauss-Newton steps along a path of vanishing ridges.

With ridge λ, and p the share of the matrix that is observed, the fit minimises

    ½ Σ weight · error²  +  Σ_k (cλ²/p) · ln(1 + p σ_k / (cλ))

over matrices with singular values σ. Near σ = 0 this is the nuclear norm times λ, so a component
enters when the errors have a singular value above λ, and λ sets the rank. Unlike the nuclear norm
it hardly shrinks a large component, so few spurious ones enter to make up for the shrinkage. Each
step replaces the logarithm by its tangent, which is a ridge for each component of the factors.
"""

from collections.abc import Callable

import numpy as np

from interplay.core.arrays import Floats
from interplay.ranking.completion.fit import Fit
from interplay.ranking.low_rank.entries import Entries
from interplay.ranking.low_rank.vectors import balanced, leading, partner

KNEE = 1.0  # c above
# Components enter early on the path. The rest of it only takes the shrinkage away.
RIDGE_RATIOS = (1.0,) + (0.7,) * 16 + (0.4,) * 12
LEAST_RIDGE = 1e-9
STEPS_PER_RIDGE = 6
SETTLED = 3e-3  # a step that gains less than this share of the objective is the last
MOST_CG_STEPS = 60
CG_TOLERANCE = 0.1
DEAD = 0.02  # a component is dropped when p σ falls below this share of λ


def ridge_path(entries: Entries, rng: np.random.Generator) -> Floats:
    """Ridges from where the first component is about to enter down to where none is shrunk."""
    pull = entries.weight * Fit.constant(entries).errors(entries)
    first = leading(entries, pull, entries.rank_step, rng)[1].max(initial=LEAST_RIDGE)
    return np.asarray(first * np.cumprod(RIDGE_RATIOS))


def refit(
    entries: Entries, start: Fit, ridge: float, most_rank: int, rng: np.random.Generator
) -> Fit:
    """The fit at this ridge, from one at a nearby ridge. Components enter and leave."""
    share = entries.weight.sum() * entries.rank_step / np.prod(entries.shape)
    vectors, offset = start
    if room := min(most_rank - start.rank, 4 + start.rank // 4 * 2):
        directions, pull = leading(entries, entries.weight * start.errors(entries), room, rng)
        new = pull > ridge
        sizes = (pull[new] - ridge) / share
        vectors = np.hstack([vectors, directions[:, new] * np.sqrt(sizes)])
    settled = False
    for step in range(STEPS_PER_RIDGE + 1):
        vectors, sizes = balanced(entries, vectors)
        alive = share * sizes > DEAD * ridge
        vectors, sizes = vectors[:, alive], sizes[alive]
        if settled or step == STEPS_PER_RIDGE:
            break
        ridges = ridge / (1 + share * sizes / (KNEE * ridge))
        (vectors, offset), gain = _step(entries, Fit(vectors, offset), sizes, ridges)
        settled = gain < SETTLED
    return Fit(vectors, offset)


def _step(entries: Entries, fit: Fit, sizes: Floats, ridges: Floats) -> tuple[Fit, float]:
    """One damped Gauss-Newton step, and the share of the objective that it gained."""
    vectors, weight = fit.vectors, entries.weight
    turned = partner(entries, vectors)
    mean = weight / weight.sum()

    def centred(errors: Floats) -> Floats:
        # The best offset is the mean error, so it is projected out rather than solved for.
        return errors if entries.antisymmetric else errors - mean @ errors

    def objective(trial: Floats) -> tuple[float, Floats]:
        errors = Fit(trial).errors(entries)
        return float(weight @ centred(errors) ** 2 + np.sum(trial**2 @ ridges)), errors

    def curvature(move: Floats) -> Floats:
        change = entries.graph.inner(move, turned) + entries.graph.inner(
            vectors, partner(entries, move)
        )
        return entries.scatter(weight * centred(change), turned) + ridges * move

    before, errors = objective(vectors)
    downhill = entries.scatter(weight * centred(errors), turned) - ridges * vectors
    # Balanced factors have orthogonal columns, so the curvature is diagonal on average.
    others = np.repeat(entries.shape[::-1], entries.shape)[: entries.nodes]
    diagonal = np.outer(entries.graph.credit(weight, 1.0) / others, sizes) + ridges
    move = conjugate_gradients(curvature, downhill, diagonal, CG_TOLERANCE)
    gain = 0.0
    for length in 0.5 ** np.arange(8):
        after, trial_errors = objective(vectors + length * move)
        if after < before:
            vectors, errors, gain = vectors + length * move, trial_errors, 1 - after / before
            break
    return Fit(vectors, 0.0 if entries.antisymmetric else float(mean @ errors)), gain


def conjugate_gradients(
    times: Callable[[Floats], Floats], target: Floats, diagonal: Floats | float, tolerance: float
) -> Floats:
    """Solve ``times(x) = target`` until the residual has shrunk by `tolerance`, or nearly."""
    solution, residual = np.zeros(target.shape), target.copy()
    direction = residual / diagonal
    size = np.vdot(residual, direction)
    goal = size * tolerance**2
    for _ in range(MOST_CG_STEPS):
        if size <= goal:
            break
        image = times(direction)
        if (bend := np.vdot(direction, image)) <= 0:
            break
        solution += size / bend * direction
        residual -= size / bend * image
        scaled = residual / diagonal
        size, previous = np.vdot(residual, scaled), size
        direction = scaled + size / previous * direction
    return solution
