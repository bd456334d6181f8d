"""Low-rank matrices held as one vector for each node of `Entries`.

Entry (i, j) is ``x[i] · partner(x)[j]``. For a general matrix `partner` changes nothing. For an
antisymmetric one the coordinates come in pairs, and it gives each pair a quarter turn, so that the
matrix is a sum of cross products: of disc games.
"""

import numpy as np

from interplay.core.arrays import Floats
from interplay.ranking.low_rank.entries import Entries

POWER_STEPS = 6
SPARE_DIRECTIONS = 4


def turn(vectors: Floats) -> Floats:
    """A quarter turn in every plane of the last axis: (x, y) becomes (y, -x)."""
    turned = np.empty(vectors.shape)
    turned[..., ::2], turned[..., 1::2] = vectors[..., 1::2], -vectors[..., ::2]
    return turned


def partner(entries: Entries, vectors: Floats) -> Floats:
    """What the vectors of the rows are multiplied by."""
    return turn(vectors) if entries.antisymmetric else vectors


def balanced(entries: Entries, vectors: Floats) -> tuple[Floats, Floats]:
    """The same matrix as singular vectors times √σ, and its singular values σ, largest first."""
    basis = orthonormal(entries, vectors)
    left, right = (b.T @ x for b, x in zip(*map(entries.sides, (basis, vectors)), strict=True))
    directions, sizes = diagonalised(entries, basis, left @ partner(entries, right).T)
    return directions * np.sqrt(sizes), sizes


def leading(
    entries: Entries, values: Floats, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """About the first singular vectors and values of the matrix with `values` and zeros elsewhere.

    Subspace iteration (Halko, Martinsson and Tropp 2011), which is ample for a starting point.
    """
    width = min(count + SPARE_DIRECTIONS, *entries.shape)
    basis = _leading_span(entries, values, width, rng)
    rows = entries.shape[0]
    core = basis[:rows].T @ entries.scatter(values, basis)[:rows]
    directions, sizes = diagonalised(entries, basis, core)
    return directions[:, :count], sizes[:count]


def _leading_span(entries: Entries, values: Floats, width: int, rng: np.random.Generator) -> Floats:
    if width == max(entries.shape):
        return np.vstack([np.eye(width)] * (entries.nodes // width))
    image, rows = rng.standard_normal((entries.nodes, width)), entries.shape[0]
    for _ in range(POWER_STEPS if width < min(entries.shape) else 1):  # else it spans everything
        image = entries.scatter(values, entries.scatter(values, orthonormal(entries, image)))
    if not entries.antisymmetric:  # the two sides converged apart: make them match
        image[:rows] = entries.scatter(values, orthonormal(entries, image))[:rows]
    return orthonormal(entries, image)


def orthonormal(entries: Entries, vectors: Floats) -> Floats:
    """An orthonormal basis for the rows' vectors, above one for the columns'."""
    sides = [vectors] if entries.antisymmetric else entries.sides(vectors)
    return np.vstack([np.linalg.qr(side)[0] for side in sides])


def diagonalised(entries: Entries, basis: Floats, core: Floats) -> tuple[Floats, Floats]:
    """Singular vectors and values of ``rows' basis @ core @ columns' basis.T``."""
    if not entries.antisymmetric:
        left, sizes, right = np.linalg.svd(core)
        rows, columns = entries.sides(basis)
        return np.vstack([rows @ left, columns @ right.T]), sizes
    # i·core is Hermitian with eigenvalues ±σ. The two parts of an eigenvector span one plane.
    values, eigenvectors = np.linalg.eigh(1j * core)
    planes = len(core) // 2
    parts = np.empty((len(core), 2 * planes))
    parts[:, ::2], parts[:, 1::2] = eigenvectors[:, :planes].real, eigenvectors[:, :planes].imag
    return basis @ parts * np.sqrt(2), np.abs(values[:planes]).repeat(2)
