"""Sums over the two-step paths of a league, from which `cycles` counts loops of four agents."""

import numpy as np
from numpy.typing import NDArray

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import VECTORISE, kernel
from interplay.ranking.laplacian import SLICE_OPERATIONS
from interplay.ranking.stationary.chain import row_slices

type Singles = NDArray[np.float32]

KINDS = 3
# BLAS does about this many multiplications in the time that the kernel takes to follow one path.
DENSE_ADVANTAGE = 30
# Up to this size the choice hardly matters, and the dense way compiles nothing.
ALWAYS_DENSE = 300


def path_moments(size: int, first: Ints, second: Ints, outward: Floats, backward: Floats) -> Floats:
    """The sums of the squares and of the cubes of ``X X'`` off its diagonal, for each of three X.

    Each has a row of `outward` at the sorted pairs ``first < second``, and one of `backward` at
    their mirror images. The result has shape ``(KINDS, 2)``.
    """
    rows, columns = np.concatenate([second, first]), np.concatenate([first, second])
    values = np.hstack([backward, outward], dtype=np.float32)
    degree = np.bincount(rows, minlength=size)
    paths = int(degree @ degree)
    if size <= ALWAYS_DENSE or DENSE_ADVANTAGE * paths > size**3:
        return np.array([_of_dense(size, rows, columns, kind) for kind in values])
    order, starts = np.argsort(rows, kind="stable"), np.append(0, degree.cumsum())
    steps, returns = (each.T.take(order, 0) for each in (values, np.roll(values, len(first), 1)))
    columns, moments = columns[order], np.zeros((KINDS, 2))
    for some in row_slices(size, (size + paths // size) // 20):
        _add_sparse(starts, columns, steps, returns, some.start, some.stop, moments)
    return 2 * moments


def _of_dense(size: int, rows: Ints, columns: Ints, values: Singles) -> Floats:
    matrix, moments = np.zeros((size, size), np.float32), np.zeros(2)
    matrix[rows, columns] = values
    height = min(max(SLICE_OPERATIONS // size**2, 32), 256)
    for start in range(0, size, height):
        paths = (matrix[start : start + height] @ matrix[: start + height].T).astype(np.float64)
        paths[:, start:] = np.tril(paths[:, start:], -1)
        squares = paths * paths
        moments += squares.sum(), np.vdot(squares, paths)
    return 2 * moments


@kernel(fastmath=VECTORISE)
def _add_sparse(
    starts: Ints,
    columns: Ints,
    steps: Singles,
    returns: Singles,
    first: int,
    last: int,
    moments: Floats,
) -> None:
    """Add the paths from these rows to earlier ones. `returns` is X' laid out like `steps`."""
    totals = np.empty((last, KINDS), np.float32)
    for row in range(first, last):
        for end in range(row):
            for kind in range(KINDS):
                totals[end, kind] = 0
        for step in range(starts[row], starts[row + 1]):
            a, b, c = steps[step, 0], steps[step, 1], steps[step, 2]
            onward = np.uint64(starts[columns[step]])
            while columns[onward] < row:  # the way back to `row` ends this
                at = np.uint64(columns[onward])
                totals[at, 0] += a * returns[onward, 0]
                totals[at, 1] += b * returns[onward, 1]
                totals[at, 2] += c * returns[onward, 2]
                onward += np.uint64(1)
        for kind in range(KINDS):
            squares = cubes = 0.0
            for end in range(row):
                total = np.float64(totals[end, kind])
                squares += total * total
                cubes += total * total * total
            moments[kind, 0] += squares
            moments[kind, 1] += cubes
