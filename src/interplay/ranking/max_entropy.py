"""The equilibrium of greatest entropy in a symmetric zero-sum game that may have many.

The equilibria of an antisymmetric M are the distributions p with ``M p ≤ 0``. The agents fall in
two classes (Tucker's theorem): the *support*, whom some equilibrium plays and who score zero
against all of them, and the rest, whom none plays and some equilibrium beats. Entropy is greatest
at a point that plays the whole support. So the support is found first, which gives exact zeros
and leaves a smooth problem on which Newton's method converges fast.
"""

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.equilibria.linear.nonnegative import nonnegative_least_squares
from interplay.equilibria.matrix.interior import central_path

MAX_STEPS = 200
# The interior-point method stops when each agent's weight and deficit differ by this factor, or
# when their mean product is so small that rounding would begin to break ties.
SEPARATION = 1e7
LEAST_PRODUCT = 1e-15
NEWTON_TOLERANCE = 1e-13


def maximise_entropy(M: Floats, tied: Ints, played: Bools, noise: float) -> Floats | None:
    """The maximum-entropy equilibrium of M, given one equilibrium; None if near ties defeat it.

    Args:
        M: Antisymmetric payoffs.
        tied: The agents who score zero against the known equilibrium. A few more do no harm.
        played: Which of `tied` it clearly plays.
        noise: Differences between payoffs up to this size are rounding.
    """
    block, scale, block_noise = _balance(M[np.ix_(tied, tied)], noise)
    span = _column_span(block, block_noise)
    # If the columns of those played span the others, any tied agent can be mixed in.
    if _column_span(block[:, played], block_noise).shape[1] < span.shape[1]:
        kept = _find_support(block, block_noise) | played
        tied, scale = tied[kept], scale[kept]
        span = _column_span(block[np.ix_(kept, kept)], block_noise)
    rivals = np.delete(np.arange(len(M)), tied)
    on_support = _project_uniform(span / scale[:, None], M[np.ix_(rivals, tied)], noise)
    if on_support is None:
        return None
    weights = np.zeros(len(M))
    weights[tied] = on_support
    return weights


def _balance(M: Floats, noise: float) -> tuple[Floats, Floats, float]:
    """Overwrite M with DMD, whose rows are of like size; return it, D and the noise it now has.

    DMD has the equilibria of M, divided by D, so it has the same support.
    """
    scale = np.ones(len(M))
    for _ in range(MAX_STEPS):
        sizes = np.maximum(M.max(axis=1), -M.min(axis=1))
        factor = np.where(sizes > 0, sizes, 1) ** -0.5
        M *= factor
        M *= factor[:, None]
        scale *= factor
        if factor.min() > 0.25 and factor.max() < 4:
            break
    largest_partner = np.max(np.broadcast_to(scale, M.shape), axis=1, where=M != 0, initial=0)
    return M, scale, noise * float((scale * largest_partner).max())


def _column_span(M: Floats, noise: float) -> Floats:
    """An orthonormal basis of M's columns. Random sketches make it cheap if the rank is low."""
    rng = np.random.default_rng(0)
    width = 64
    while True:
        whole = 2 * width >= M.shape[1]
        sketch = M if whole else M @ (rng.standard_normal((M.shape[1], width)) / width**0.5)
        basis, sizes, _ = np.linalg.svd(sketch, full_matrices=False)
        rank = np.count_nonzero(sizes > noise * len(M) ** 0.5)
        if whole or rank <= width - 8:
            return np.asarray(basis[:, :rank])
        width *= 4


def _find_support(M: Floats, noise: float) -> Bools:
    """Who is played by some equilibrium.

    An agent still in doubt is kept: the next stage can shrink a weight, but not bring one back.
    """
    for weight, deficit in central_path(M):
        separation = np.maximum(weight / deficit, deficit / weight).min()
        if separation > SEPARATION or weight @ deficit / len(M) < max(LEAST_PRODUCT, noise / 100):
            break
    return np.asarray(weight > deficit / 1000)


def _project_uniform(equal: Floats, below: Floats, noise: float) -> Floats | None:
    """The distribution of greatest entropy with ``equalᵀ p = 0`` and ``below p ≤ 0``, or None.

    It is proportional to ``exp(−equal a − belowᵀ λ)``, where a and λ ≥ 0 minimise the sum of that
    vector. A Newton step for them is a non-negative least-squares problem. Only the rows of
    `below` that have been violated take part.
    """
    logits = np.zeros(len(equal))
    watched, multipliers = np.empty(0, np.int64), np.empty(0)
    for _ in range(MAX_STEPS):
        if not logits.max() > -np.log(2 * len(logits)):
            break  # their sum bounds exp(entropy), so below 1 nothing is feasible
        p = np.exp(np.maximum(logits - logits.max(), -500))
        p /= p.sum()
        excess = below @ p
        excess[watched] = 0
        violated = np.argsort(-excess)[: min(np.count_nonzero(excess > noise), len(p))]
        watched = np.append(watched, violated)
        multipliers = np.append(multipliers, np.zeros(len(violated)))
        rows = below[watched]
        rows /= np.abs(rows).max(axis=1, keepdims=True)
        change, proposed = _newton_step(p, equal, rows.T, multipliers)
        decrement = p @ change**2
        # A full step can overshoot where it raises a weight by much more than its own size.
        step = 1.0
        while decrement > 1e-10 and step > 1e-12:
            trial = np.minimum(step * change, 700)
            if p @ np.expm1(trial) <= -0.1 * step * decrement:
                break
            step /= 2
        if not len(violated) and np.abs(p * change).max() <= NEWTON_TOLERANCE:
            p *= np.exp(np.clip(change, -1, 1))
            return np.asarray(p / p.sum())
        logits += step * change
        multipliers += step * (proposed - multipliers)
    return None


def _newton_step(
    p: Floats, equal: Floats, bounded: Floats, multipliers: Floats
) -> tuple[Floats, Floats]:
    """The change δ of the logits that minimises ``Σ p (1 + δ)²``, and its new multipliers."""
    root = np.sqrt(p)[:, None]
    columns = np.column_stack([np.ones(len(p)), bounded])
    weighted = root * equal
    equal = equal / np.linalg.norm(weighted, axis=0)
    fitted = equal @ np.linalg.lstsq(root * equal, root * columns)[0]
    free = columns[:, 1:] - fitted[:, 1:]
    if not len(multipliers):
        return -fitted[:, 0], multipliers
    target = 1 - fitted[:, 0] + free @ multipliers
    proposed = nonnegative_least_squares(root * free, root[:, 0] * target)
    return free @ (multipliers - proposed) - fitted[:, 0], proposed
