"""Non-negative least squares, in the form of a polytope's nearest point.

The shortest move with ``excess + H move ≤ 0`` reduces to non-negative least squares: blend the
vectors ``(-H_j, excess_j)`` to come as near as may be to ``(0, …, 0, 1)``. The faces with any
weight are the tight ones (Lawson and Hanson, "Solving Least Squares Problems", 1974). SciPy's
`nnls` cannot be interrupted, nor go on from an earlier answer.
"""

import math
from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import VECTORISE, kernel

ROUNDING = 16 * float(np.finfo(np.float64).eps)
FACES_AT_ONCE = 32
SLICE_WORK = 100_000_000


class Blend(NamedTuple):
    """The faces that have weight. Only the first rows of each array are in use.

    Attributes:
        faces: Their indices.
        weights: Each is positive.
        basis: Orthonormal rows that span their vectors.
        factor: The vectors are ``factor @ basis``. It is lower triangular.
        residual: What is left of the goal outside that span.
        spare: A row to work in.
    """

    faces: Ints
    weights: Floats
    basis: Floats
    factor: Floats
    residual: Floats
    spare: Floats


def nonnegative_least_squares(A: Floats, target: Floats) -> Floats:
    """The x ≥ 0 that minimises ``|A x - target|``, for A of any shape and rank."""
    x, reach, lengths = np.zeros(A.shape[1]), np.linalg.norm(target), np.linalg.norm(A, axis=0)
    if not reach:
        return x
    # Householder's reflection lays the target along the last axis.
    lengths[lengths == 0], mirror = 1.0, target / reach
    mirror[-1] += (sign := math.copysign(1.0, mirror[-1]))
    columns = np.ascontiguousarray(A.T) / lengths[:, None]
    columns -= np.outer(columns @ mirror, mirror / abs(mirror[-1]))
    used, weights = tight_faces(sign * columns[:, :-1], -sign * columns[:, -1])
    x[used] = weights * reach / lengths[used]
    return x


def tight_faces(H: Floats, excess: Floats) -> tuple[Ints, Floats]:
    """The faces with weight, and their weights. No normal or excess may much exceed 1."""
    size = H.shape[1] + 1
    room = min(len(H), size) + 1
    faces, (weights, spare) = np.empty(room, np.int64), np.empty((2, room))
    residual = np.zeros(size)
    residual[-1] = 1.0
    blend = Blend(faces, weights, np.empty((room, size)), np.empty((room, room)), residual, spare)
    # Few faces decide the answer. Try the worst, and then those that the move still crosses.
    count, pulls, batch = 0, excess, min(len(H), FACES_AT_ONCE + size // 2)
    tries = min(2 * batch, 1 + SLICE_WORK // ((batch + 4 * room) * size))
    for _ in range(100 + 30 * room):
        count, admitted = _admit(
            H, excess, pulls.argpartition(-batch)[-batch:], blend, count, tries
        )
        if not admitted or (batch == len(H) and admitted < tries):
            break
        pulls = excess * residual[-1] - H @ residual[:-1]
    return faces[:count], weights[:count]


@kernel(_nrt=False, fastmath=VECTORISE)
def _admit(
    H: Floats, excess: Floats, offered: Ints, blend: Blend, count: int, most: int
) -> tuple[int, int]:
    """Admit up to `most` offered faces. Return how many have weight, and how many came in."""
    faces, weights, basis, factor, residual, spare = blend
    last, admitted = H.shape[1], 0
    while True:
        left = _orthogonalise(residual, basis, count, spare)
        if admitted == most or left <= ROUNDING:
            return count, admitted
        best, strongest = -1, ROUNDING * left
        for place in range(len(offered)):
            face = offered[place]
            if face >= 0:
                pull = excess[face] * residual[last]
                for k in range(last):
                    pull -= H[face, k] * residual[k]
                if pull > strongest:
                    best, strongest = place, pull
        if best < 0:
            return count, admitted
        face, vector = offered[best], basis[count]
        for k in range(last):
            vector[k] = -H[face, k]
        vector[last] = excess[face]
        fresh = _orthogonalise(vector, basis, count, factor[count])
        if not fresh > ROUNDING * (1 + abs(excess[face])):  # its pull was only rounding
            offered[best] = -1
            continue
        gained = vector[last] / fresh
        for k in range(last + 1):
            vector[k] /= fresh
            residual[k] -= gained * vector[k]
        faces[count], weights[count], factor[count, count] = face, 0.0, fresh
        count, admitted = _settle(blend, count + 1), admitted + 1


@kernel(_nrt=False, fastmath=VECTORISE, no_cpython_wrapper=True)
def _orthogonalise(vector: Floats, basis: Floats, count: int, parts: Floats) -> float:
    """Move the vector's part along each row into `parts`, and return the length of the rest."""
    for i in range(count):
        parts[i] = 0.0
    kept = 0.0
    for _ in range(3):
        removed = kept = 0.0
        for i in range(count):
            part = 0.0
            for k in range(len(vector)):
                part += basis[i, k] * vector[k]
            for k in range(len(vector)):
                vector[k] -= part * basis[i, k]
            parts[i] += part
            removed += part * part
        for k in range(len(vector)):
            kept += vector[k] * vector[k]
        if removed <= kept:  # else the rounding of what went spoils what is left
            break
    return math.sqrt(kept)


@kernel(_nrt=False, no_cpython_wrapper=True)
def _settle(blend: Blend, count: int) -> int:
    """Move the weights to the best blend, dropping each face whose weight runs out on the way."""
    faces, weights, basis, factor, residual, aims = blend
    while True:
        for i in range(count):
            aims[i] = basis[i, -1]
        share, spent = 1.0, -1
        for i in range(count - 1, -1, -1):
            aims[i] = aim = aims[i] / factor[i, i]
            for j in range(i):
                aims[j] -= aim * factor[i, j]
            if aim < 0 and weights[i] < share * (weights[i] - aim):
                share, spent = weights[i] / (weights[i] - aim), i
        for i in range(count):
            weights[i] = max(weights[i] + share * (aims[i] - weights[i]), 0.0)
        if spent < 0:
            return count
        count -= 1
        # Each later row moves up, and a rotation clears its entry past the diagonal.
        for i in range(spent, count):
            faces[i], weights[i] = faces[i + 1], weights[i + 1]
            radius = math.hypot(factor[i + 1, i], factor[i + 1, i + 1])
            cos, sin = factor[i + 1, i] / radius, factor[i + 1, i + 1] / radius
            for j in range(i + 1, count + 1):
                a, b = factor[j, i], factor[j, i + 1]
                factor[j, i], factor[j, i + 1] = cos * a + sin * b, cos * b - sin * a
            for k in range(len(residual)):
                a, b = basis[i, k], basis[i + 1, k]
                basis[i, k], basis[i + 1, k] = cos * a + sin * b, cos * b - sin * a
            for j in range(i + 1):
                factor[i, j] = factor[i + 1, j]
        for k in range(len(residual)):
            residual[k] += basis[count, -1] * basis[count, k]
