"""Rest points inside a face where three or more players mix, isolated by interval arithmetic.

The unknowns are each player's shares but the first, and the equations are multi-affine in them.
Boxes are halved until each is shown to hold no root or, by Krawczyk's test, exactly one.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.games.exact import Exact

# A face is left undecided after this many numbers' worth of boxes, or at boxes this small.
WORK = 30_000_000
SMALLEST = 1e-7
_CHUNK = 200_000
_ROUNDING = 1e-13
# Krawczyk's test is made on a wider box, so that a root on the border of two is still found.
_WIDER = 1.5
# A root with a share below this is the one on the smaller face.
_EDGE = 1e-11


def interior_roots(
    tables: Sequence[Exact], pulse: Callable[[], None]
) -> tuple[list[list[Floats]], bool]:
    """The fully mixed profiles at which all actions earn alike, and whether there are no others.

    Args:
        tables: Each player's whole payoffs, ``(n1, …, nN)``.
        pulse: Called now and then.
    """
    shape = tables[0].shape
    leads = [
        np.broadcast_to(table.take([action], player) - table.take([0], player), shape)
        for player, table in enumerate(tables)
        for action in range(1, shape[player])
    ]
    if any(lead.any() and not lead.min() < 0 < lead.max() for lead in leads):
        return [], True
    if not all(lead.any() for lead in leads):
        return [], False  # fewer equations than unknowns
    system = _System(leads)
    size = len(leads)
    boxes, roots = [(np.full((1, size), 0.5), np.full((1, size), 0.5))], list[Floats]()
    work, complete, chunk = 0, True, max(1, _CHUNK // system.terms.size)
    while boxes and work < WORK:
        centres, radii = boxes.pop(0)  # the large ones first, in case the work runs out
        if len(centres) > chunk:
            boxes.insert(0, (centres[chunk:], radii[chunk:]))
            centres, radii = centres[:chunk], radii[:chunk]
        work += len(centres) * system.terms.size + 2_000
        empty, single = system.judge(centres, radii)
        for root in system.polish(centres[single]):
            if all(np.abs(root - known).max() > _EDGE for known in roots):
                roots.append(root)
        centres, radii = centres[~(empty | single)], radii[~(empty | single)]
        if len(centres) and radii.max() < SMALLEST:
            complete = False
        elif len(centres):
            step = (np.arange(size) == radii[0].argmax()) * radii / 2
            halves = np.concatenate([centres - step, centres + step])
            boxes.append((halves, np.concatenate([radii - step] * 2)))
        pulse()
    profiles = [[np.r_[1 - own.sum(), own] for own in system.split(root)] for root in roots]
    inside = [x for x in profiles if all(own.min() > _EDGE for own in x)]
    return inside, complete and not boxes


class _System:
    """The equations, as coefficients of products that take 1 or an unknown from each player."""

    def __init__(self, leads: Sequence[Exact]) -> None:
        self.shape = leads[0].shape
        terms = np.array(leads, dtype=object)
        for axis in range(1, terms.ndim):
            along = np.moveaxis(terms, axis, 0)
            along[1:] -= along[0]
        scales = np.array([np.abs(own).max() for own in terms], dtype=object)
        self.terms = (terms.reshape(len(leads), -1) / scales[:, None]).astype(np.float64)
        self.order = np.count_nonzero(np.indices(self.shape), axis=0).ravel()
        strides = [math.prod(self.shape[p + 1 :]) for p in range(len(self.shape))]
        self.linear = [a * s for n, s in zip(self.shape, strides, strict=True) for a in range(1, n)]

    def split(self, points: Floats) -> list[Floats]:
        return np.split(points, np.cumsum([n - 1 for n in self.shape[:-1]]), axis=-1)

    def around(self, centres: Floats) -> Floats:
        """The Taylor coefficients at each centre: ``(boxes, equations, terms)``."""
        terms = np.tile(self.terms, (len(centres), 1, 1))
        for player, own in enumerate(self.split(centres)):
            before = len(self.terms) * math.prod(self.shape[:player])
            after = math.prod(self.shape[player + 1 :])
            view = terms.reshape(len(centres), before, self.shape[player], after)
            view[:, :, 0] += np.einsum("bias,ba->bis", view[:, :, 1:], own)
        return terms

    def judge(self, centres: Floats, radii: Floats) -> tuple[Bools, Bools]:
        """Which boxes hold no root in the simplices, and which lie around exactly one."""
        terms, reach = self.around(centres), self._products(radii)
        noise = _ROUNDING * np.abs(self.terms).sum(axis=1)
        empty = _excluded(terms, reach, noise)
        for low in self.split(centres - radii):
            empty |= low.sum(axis=1) >= 1
        # Any matrix is sound here, and the inverse of the Jacobian is the sharpest.
        inverse = np.linalg.inv(terms[:, :, self.linear] + 1e-12 * np.eye(len(self.linear)))
        terms, noise = inverse @ terms, np.abs(inverse) @ noise
        empty |= _excluded(terms, reach, noise)
        terms[:, :, self.linear] -= np.eye(len(self.linear))
        slopes = np.maximum(self.order, 1) * self._products(_WIDER * radii)
        moved = (np.abs(terms) @ slopes[:, :, None])[:, :, 0] + noise
        return empty, ~empty & (moved < _WIDER * radii).all(axis=1)

    def polish(self, centres: Floats) -> Floats:
        """The root near each centre that passed the test, by the contraction that it proves."""
        inverse = np.linalg.inv(self.around(centres)[:, :, self.linear])
        for _ in range(200 * (len(centres) > 0)):
            step = (inverse @ self.around(centres)[:, :, :1])[:, :, 0]
            centres = centres - step
            if np.abs(step).max() < 1e-16:
                break
        return centres

    def _products(self, radii: Floats) -> Floats:
        """How large each term's product of offsets can be in each box."""
        products = np.ones((len(radii), 1))
        for own in self.split(radii):
            factors = np.column_stack([np.ones(len(own)), own])
            products = (products[:, :, None] * factors[:, None]).reshape(len(radii), -1)
        return products


def _excluded(terms: Floats, reach: Floats, noise: Floats) -> Bools:
    swing = (np.abs(terms[:, :, 1:]) @ reach[:, 1:, None])[:, :, 0]
    return np.asarray((np.abs(terms[:, :, 0]) > swing + noise).any(axis=1))
