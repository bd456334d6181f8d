"""Closed convex sets for a mean vector payoff to approach."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.spatial import ConvexHull

from interplay.core.arrays import Floats, as_finite, as_floats
from interplay.core.errors import InputError, SolverError
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.equilibria.linear.nonnegative import ROUNDING, tight_faces
from interplay.games.exact import count_entries

__all__ = ["Ball", "Box", "Orthant", "Polytope", "Projection", "Target"]

PROJECTION_ERROR = 1e-7  # what a projection may leave of the excess over a face
FLAT = 1e-12  # corners this thin in some direction, beside their size, have no extent in it
FARTHEST = 1e100  # of a face, beside the worst excess: its square must not overflow
MAX_HULL_DIMENSIONS = 8
MAX_NUMBERS = 10**8


def __dir__() -> list[str]:
    return __all__


def length(vectors: Floats) -> Floats:
    """Euclidean lengths along the last axis, with no squares to overflow or vanish."""
    if vectors.size > 300:  # hypot is slow, and only extreme lengths need it
        squares = np.einsum("...i,...i", vectors, vectors)
        if squares.max() < 1e290 and not vectors[squares < 1e-290].any():
            return np.asarray(np.sqrt(squares))
    return np.asarray(np.hypot.reduce(vectors, axis=-1, initial=0.0))


class Target(ABC):
    """A closed convex set.

    Attributes:
        dimensions: How many coordinates its points have, or None if it suits any number.
    """

    dimensions: int | None = None

    @abstractmethod
    def project(self, point: Floats) -> Floats:
        """The point of the set that is nearest to this one."""

    def distances(self, points: Floats) -> Floats:
        """How far each row of `points` is from the set."""
        return length(points - np.array([self.project(point) for point in points]))

    def halfspaces(self, dimensions: int) -> tuple[Floats, Floats]:
        """Unit `normals` and `offsets` for which the set is ``normals @ z <= offsets``."""
        raise InputError(
            f"Only an Orthant, a Box or a Polytope can be decided, not a {type(self).__name__}. "
            "Decide a polytope inside it, or one around it."
        )

    def __repr__(self) -> str:
        fields = (f"{name}={value}" for name, value in vars(self).items() if name != "dimensions")
        return f"{type(self).__name__}({', '.join(fields)})"


class Box(Target):
    """``low <= z <= high``. Each end is a number or a vector, and may be infinite."""

    def __init__(self, low: ArrayLike = -np.inf, high: ArrayLike = np.inf) -> None:
        self.low, self.high = as_floats(low, "low"), as_floats(high, "high")
        self.dimensions = _dimensions(self.low, self.high)
        if not np.all((self.low <= self.high) & (self.low < np.inf) & (self.high > -np.inf)):
            raise InputError(f"The box from {self.low} to {self.high} is empty.")

    def project(self, point: Floats) -> Floats:
        """See `Target.project`."""
        return np.asarray(np.minimum(np.maximum(point, self.low), self.high))

    def distances(self, points: Floats) -> Floats:
        """See `Target.distances`."""
        return length(points - self.project(points))

    def halfspaces(self, dimensions: int) -> tuple[Floats, Floats]:
        """See `Target.halfspaces`."""
        offsets = np.concatenate([np.broadcast_to(e, dimensions) for e in (self.high, -self.low)])
        faces = np.flatnonzero(offsets < np.inf)
        check_limit(len(faces) * dimensions, MAX_NUMBERS, "faces × coordinates")
        normals = np.zeros((len(faces), dimensions))
        normals[np.arange(len(faces)), faces % dimensions] = np.where(faces < dimensions, 1, -1)
        return normals, offsets[faces]


class Orthant(Box):
    """``z <= corner``, or ``z >= corner`` if `above`. The default is the target for regrets."""

    def __init__(self, corner: ArrayLike = 0.0, *, above: bool = False) -> None:
        self.corner = as_finite(corner, "The corner")
        super().__init__(*((self.corner, np.inf) if above else (-np.inf, self.corner)))


class Ball(Target):
    """The points within `radius` of `centre`, which is a number or one for each coordinate."""

    def __init__(self, centre: ArrayLike, radius: float) -> None:
        self.centre, size = as_finite(centre, "The centre"), as_finite(radius, "The radius")
        if size.ndim or size < 0:
            raise InputError(f"The radius must be a number of at least 0, not {radius!r}.")
        self.radius, self.dimensions = float(size), _dimensions(self.centre)

    def project(self, point: Floats) -> Floats:
        """See `Target.project`."""
        away = point - self.centre
        distance = float(length(away))
        if distance <= self.radius:
            return point
        away *= self.radius / distance
        away += self.centre
        return away

    def distances(self, points: Floats) -> Floats:
        """See `Target.distances`."""
        return np.asarray(np.maximum(length(points - self.centre) - self.radius, 0.0))


class Polytope(Target):
    """``normals @ z <= offsets``, with a row for each face. It need not be bounded."""

    def __init__(self, normals: ArrayLike, offsets: ArrayLike) -> None:
        self._adopt(normals, offsets)
        try:
            self.project(np.zeros(self.normals.shape[1]))
        except SolverError:
            raise InputError("The polytope is empty: no z has normals @ z <= offsets.") from None

    def _adopt(self, normals: ArrayLike, offsets: ArrayLike) -> None:
        scale = partial(_unit_faces, normals, offsets)
        self.normals, self.offsets = interruptible(scale, 10 * count_entries(normals))
        self.dimensions = self.normals.shape[1]

    @classmethod
    def hull(cls, corners: ArrayLike) -> Self:
        """The convex hull of points, one in each row. It may be flat, as a segment is."""
        points = as_finite(corners, "The corners")
        if points.ndim != 2 or not points.size:
            raise InputError(f"Give corners of shape (points, coordinates), not {points.shape}.")
        width = points.shape[1]
        check_limit(2 * width**2, MAX_NUMBERS, "faces × coordinates")
        work = 1000 * len(points) * 4 ** min(width, MAX_HULL_DIMENSIONS) + width**3
        normals = interruptible(partial(_hull_normals, points), work)
        polytope = cls.__new__(cls)  # it cannot be empty
        polytope._adopt(normals, [(points @ normal).max() for normal in normals])
        return polytope

    def project(self, point: Floats) -> Floats:
        """The shortest move that removes every excess."""
        H, b = self.normals, self.offsets
        # Without slack, faces that meet in a single point could miss each other by rounding.
        slack = ROUNDING * (interruptible(lambda: np.abs(H) @ np.abs(point), H.size) + np.abs(b))
        excess = H @ point - b - slack
        worst = excess.max()
        if worst <= 0:
            return point
        tight, _ = tight_faces(H, np.maximum(excess, -FARTHEST * float(worst)) / worst)
        solve = partial(np.linalg.lstsq, H[tight], -excess[tight])
        move = interruptible(solve, 10 * len(point) * len(tight) ** 2)[0]
        if (excess + H @ move).max() > PROJECTION_ERROR * worst + slack.max():
            raise SolverError("No nearest point was found: the polytope's faces barely meet.")
        return np.asarray(point + move)

    def halfspaces(self, dimensions: int) -> tuple[Floats, Floats]:
        """See `Target.halfspaces`."""
        return self.normals, self.offsets


class Projection(Target):
    """Any closed convex set, given by a function from a point to the nearest point of the set."""

    def __init__(self, nearest: Callable[[Floats], ArrayLike]) -> None:
        if not callable(nearest):
            raise InputError(f"A projection must be a function of a point, not {nearest!r}.")
        self.nearest = nearest

    def project(self, point: Floats) -> Floats:
        """See `Target.project`."""
        found = as_finite(self.nearest(point.copy()), "The projection")
        if found.shape != point.shape:
            raise InputError(f"The projection must have shape {point.shape}, not {found.shape}.")
        return found


def _unit_faces(normals: ArrayLike, offsets: ArrayLike) -> tuple[Floats, Floats]:
    H = np.atleast_2d(as_finite(normals, "The normals"))
    b = np.atleast_1d(as_finite(offsets, "The offsets"))
    if H.ndim != 2 or not H.size or b.shape != H.shape[:1]:
        raise InputError(
            "Give normals of shape (faces, coordinates) and offsets of shape (faces,), "
            f"not {H.shape} and {b.shape}."
        )
    lengths = length(H)
    if not lengths.all():
        raise InputError(f"The normal of face {lengths.argmin()} is zero.")
    H /= lengths[:, None]
    return H, b / lengths


def _hull_normals(points: Floats) -> Floats:
    centred, thinnest = points - points.mean(axis=0), FLAT * length(points.ravel())
    # A few of the points are usually enough to refuse, and much quicker.
    for some in (centred[:: 1 + len(points) // 32], centred):
        complete = some is centred and len(points) < points.shape[1]
        _, extents, axes = np.linalg.svd(some, full_matrices=complete)
        rank = int(np.count_nonzero(extents > thinnest))
        what = "or more dimensions of a hull"
        check_limit(rank, MAX_HULL_DIMENSIONS, what, "Give its faces instead.")
    if rank <= 1:
        return np.vstack([axes, -axes])
    whiten = axes[:rank] / extents[:rank, None]
    faces = ConvexHull(centred @ whiten.T).equations[:, :-1]
    faces = faces[np.lexsort(faces.T[::-1])]  # `numpy.unique` would hold the GIL
    distinct = np.append(True, (faces[1:] != faces[:-1]).any(axis=1))
    return np.vstack([faces[distinct] @ whiten, axes[rank:], -axes[rank:]])


def _dimensions(*points: Floats) -> int | None:
    shapes = {point.shape for point in points} - {()}
    if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
        given = " and ".join(str(point.shape) for point in points)
        raise InputError(f"Give a number, or one for each coordinate, and not shape {given}.")
    return shapes.pop()[0] if shapes else None
