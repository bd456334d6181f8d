"""Rescale a matrix's coordinates so that its eigenvalues can be trusted.

Take a chain whose links are stronger one way than the other. Its eigenvectors fall off
geometrically, and rounding moves its eigenvalues in the first digit. LAPACK's balancing does not
help, since all rows but the two ends look balanced. In the right units the chain is symmetric.
"""

import numpy as np

from interplay.core.arrays import Floats

MOST_ROUNDS = 50
# Units that are off by less than this factor cost the eigenvalues no more than that.
CLOSE_ENOUGH = np.log(10)
RIDGE = 1e-10
# A link is strong from this share of the strongest. Mixing takes this share of all links to be so.
STRONG, MIXED = 0.01, 0.75


def evened(blocks: Floats) -> Floats:
    """``D⁻¹ A D`` for each matrix A of a stack, with about the least Frobenius norm.

    That is Osborne's balancing (1960). The norm is convex in the logarithms of the diagonal D, and
    Newton's method moves a whole chain at once.
    """
    if _is_well_mixed(blocks):
        return blocks
    with np.errstate(divide="ignore"):
        logs = np.log(np.abs(blocks))
    diagonal = np.eye(blocks.shape[1], dtype=bool)
    logs[:, diagonal] = -np.inf
    linked = np.isfinite(logs)
    if not (np.isfinite(blocks).all() and linked.any(axis=(1, 2)).all()):
        return blocks
    # The least squares of the logarithms are a start that is the same in any units.
    logs = _shrunk(logs, _shifts(linked.astype(float), np.where(linked, logs, 0.0)))
    for _ in range(MOST_ROUNDS):
        squares = _relative_squares(logs)
        shifts = _shifts(squares, squares / 2)
        if np.ptp(shifts, axis=1).max() < CLOSE_ENOUGH and not _is_lopsided(squares):
            break
        logs, before = _shrunk(logs, shifts), logs
        if np.array_equal(logs, before):
            break
    return np.where(diagonal, blocks, np.sign(blocks) * np.exp(logs))


def _is_well_mixed(blocks: Floats) -> bool:
    """Whether any two coordinates are joined by many strong paths of two links.

    Then a large change of units could only raise the norm, so these are near enough to the best.
    """
    size, links = blocks.shape[1], np.abs(blocks, order="C")
    links.reshape(len(blocks), -1)[:, :: size + 1] = 0.0
    strong = links > STRONG * links.max(axis=(1, 2), keepdims=True)
    if np.count_nonzero(strong) == len(blocks) * size * (size - 1):
        return True
    return bool(np.minimum(strong.sum(axis=1), strong.sum(axis=2)).min() >= MIXED * (size - 1))


def _relative_squares(logs: Floats) -> Floats:
    return np.asarray(np.exp(2 * (logs - logs.max(axis=(1, 2), keepdims=True))))


def _is_lopsided(squares: Floats) -> bool:
    """Whether a row outweighs its column, which Newton's method mends only by short steps."""
    rows, columns = squares.sum(axis=2), squares.sum(axis=1)
    return bool((np.abs(rows - columns) > (rows + columns) / 2 + RIDGE).any())


def _shifts(weights: Floats, pulls: Floats) -> Floats:
    """The p that minimises ``Σ weights_ij (p_j - p_i)² / 2 + pulls_ij (p_j - p_i)``."""
    links = weights + weights.transpose(0, 2, 1)
    degrees = links.sum(axis=2, keepdims=True) * (1 + RIDGE) + RIDGE**2
    laplacian = degrees * np.eye(links.shape[1]) - links
    excess = pulls.sum(axis=2) - pulls.sum(axis=1)
    return np.asarray(np.linalg.solve(laplacian, excess[:, :, None])[:, :, 0])


def _shrunk(logs: Floats, shifts: Floats) -> Floats:
    """The logarithms after as much of the shifts as makes each block's norm smaller."""

    def log_norms(logs: Floats) -> Floats:
        squares = _relative_squares(logs).sum(axis=(1, 2))
        return np.asarray(logs.max(axis=(1, 2)) + np.log(squares) / 2)

    change, before = shifts[:, None, :] - shifts[:, :, None], log_norms(logs)
    for _ in range(8):
        if not (worse := log_norms(logs + change) > before + 1e-12).any():
            return logs + change
        change[worse] /= 2
    change[worse] = 0
    return logs + change
