"""Linear-quadratic games over a finite horizon, in which players steer one shared state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.core.arrays import Floats, as_count
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.games.normal_form import Names
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_blocks import (
    alike,
    read_block,
    shaped_block,
    square_block,
    symmetric_block,
)
from interplay.games.quadratic_players import player_names

MAX_CONTROLS = 10_000
MAX_RESPONSES = 100_000_000
# Fractions are multiplied out exactly if that takes no more products than this.
EXACT_PRODUCTS = 2_000_000
_CANCELLED = 4 * np.finfo(float).eps


class Plant(NamedTuple):
    """The checked arguments of `LinearQuadraticGame`, with an entry for each player in a list."""

    A: NDArray[Any]
    B: list[NDArray[Any]]
    Q: list[NDArray[Any]]
    R: list[NDArray[Any]]
    horizon: int
    start: NDArray[Any]
    targets: list[NDArray[Any]]


@dataclass(frozen=True, eq=False, repr=False, init=False)
class LinearQuadraticGame(QuadraticGame):
    """Players steer the state ``z(t+1) = A z(t) + Σ B_i u_i(t)`` towards their targets ``c_i``.

    Player i pays ``½ (z - c_i)'Q_i (z - c_i)`` at each time from 0 to T, and ``½ u_i'R_i u_i`` for
    each control. An action is all T controls, earliest first, so an equilibrium is open-loop.

    Args:
        A: A square matrix.
        B: For each player a ``(state, controls)`` matrix, or a vector for a single control.
        Q: A symmetric matrix, or a number for that multiple of the identity. One serves all
            players; a list gives each their own.
        R: Likewise.
        horizon: T.
        start: ``z(0)``; by default zero.
        targets: One state for all players, or one for each; by default zero.
        players: A name for each player.
        title: What the game is called.
    """

    plant: Plant

    def __init__(
        self,
        A: ArrayLike,
        B: Sequence[Any] | NDArray[Any],
        Q: Any,
        R: Any,
        horizon: int,
        *,
        start: ArrayLike | None = None,
        targets: Any = None,
        players: Iterable[object] | None = None,
        title: str = "",
    ) -> None:
        if not isinstance(B, list | tuple | np.ndarray) or not _axes(B) or not len(B):
            raise InputError("B must list a matrix for each player.")
        names = player_names(players, len(B))
        plant = _read_plant(A, B, Q, R, horizon, start, targets, names)
        sizes = [plant.horizon * len(own) for own in plant.R]
        check_limit(sum(sizes), MAX_CONTROLS, "controls", "Shorten the horizon.")
        responses = sum(sizes) * (plant.horizon + 1) * len(plant.A)
        check_limit(responses, MAX_RESPONSES, "responses of a state to a control")
        worked = _converted(plant, exact=responses * sum(sizes) <= EXACT_PRODUCTS)
        with np.errstate(over="ignore", invalid="ignore"):
            jacobian, offset = _gradient_terms(worked, sizes)
        if jacobian.dtype != object and not all(np.isfinite(x).all() for x in (jacobian, offset)):
            raise InputError(
                "The state or its cost overflows within the horizon. Shorten it, or scale down A "
                "or Q."
            )
        super().__init__(jacobian, offset, sizes, players=names, title=title)
        vars(self).update(plant=plant, _floats=_converted(plant, exact=False))

    def controls(self, profile: Any) -> tuple[Floats, ...]:
        """Each player's controls, ``(…, horizon, controls)``, in a profile as `stack` takes it."""
        parts = self.split(self.stack(profile))
        horizon = self.plant.horizon
        return tuple(u.reshape(*u.shape[:-1], horizon, u.shape[-1] // horizon) for u in parts)

    def states(self, profile: Any) -> Floats:
        """The path of the state, ``(…, horizon + 1, state)``, that a profile steers."""
        plant, controls = vars(self)["_floats"], self.controls(profile)
        pushes = np.concatenate(controls, axis=-1) @ np.hstack(plant.B).T
        path = np.empty((*pushes.shape[:-2], plant.horizon + 1, len(plant.A)))
        path[..., 0, :] = plant.start
        for t in range(plant.horizon):
            path[..., t + 1, :] = path[..., t, :] @ plant.A.T + pushes[..., t, :]
        return path

    def _costs(self, profiles: Floats) -> Floats:
        plant, path = vars(self)["_floats"], self.states(profiles)
        terms = zip(plant.Q, plant.R, plant.targets, self.controls(profiles), strict=True)
        return np.stack([_half_form(path - c, Q) + _half_form(u, R) for Q, R, c, u in terms], -1)


def tug_of_war(
    horizon: int = 9,
    effort: float = 20,
    *,
    start: ArrayLike = (0, 0),
    targets: ArrayLike = ((1, 0), (1, 1), (-1, 1), (0, -1)),
) -> LinearQuadraticGame:
    """Four players pull a point in the plane: east, north-east, north-west and north.

    Each pays half the squared distance to their target, and ``½ effort u²`` for a pull u. With
    equal steps, those who pull at right angles are decoupled. After Li, Ratliff and Açıkmeşe,
    "Disturbance Decoupling for Gradient-Based Multi-Agent Learning with Quadratic Costs" (2021).
    """
    slant = np.sqrt(0.5)
    pulls = [(1, 0), (slant, slant), (-slant, slant), (0, 1)]
    return LinearQuadraticGame(
        np.eye(2), pulls, 1, effort, horizon, start=start, targets=targets, title="Tug of war"
    )


def _half_form(vectors: Floats, matrix: Floats) -> Floats:
    """``½ Σ_t v(t)'M v(t)`` for ``(…, times, size)`` vectors."""
    return np.asarray(0.5 * ((vectors @ matrix) * vectors).sum(axis=(-2, -1)))


def _gradient_terms(plant: Plant, sizes: list[int]) -> tuple[NDArray[Any], NDArray[Any]]:
    """``J_ij = G_i'Q_i G_j + [i = j] R_i`` and ``r_i = G_i'Q_i (free path - c_i)``.

    G is the response of the stacked states to the stacked controls.
    """
    horizon, size, kind = plant.horizon, sum(sizes), plant.A.dtype
    spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]))]
    G = np.zeros((horizon + 1, len(plant.A), size), kind)
    free = np.tile(plant.start, (horizon + 1, 1))
    for t in range(horizon):
        G[t + 1], free[t + 1] = plant.A @ G[t], plant.A @ free[t]
        for span, B in zip(spans, plant.B, strict=True):
            first = span.start + t * B.shape[1]
            G[t + 1, :, first : first + B.shape[1]] = B
    stacked = G.reshape(-1, size)
    magnitudes = np.abs(stacked)
    jacobian, offset = np.zeros((size, size), kind), np.zeros(size, kind)
    for own, Q, R, target in zip(spans, plant.Q, plant.R, plant.targets, strict=True):
        weighted = (Q @ G[..., own]).reshape(len(stacked), -1).T
        jacobian[own], offset[own] = _product(weighted, stacked), weighted @ (free - target).ravel()
        if kind.kind == "f":
            # What rounding leaves of a cancelled sum would be an edge of the game graph.
            gross = (np.abs(Q) @ np.abs(G[..., own])).reshape(len(stacked), -1).T
            bound = _product(gross, magnitudes)
            jacobian[own][np.abs(jacobian[own]) < _CANCELLED * bound] = 0.0
        block = jacobian[own, own] + np.kron(np.eye(horizon, dtype=kind), R)
        jacobian[own, own] = np.triu(block) + np.triu(block, 1).T
    return jacobian, offset


def _product(left: NDArray[Any], right: NDArray[Any]) -> Any:
    return interruptible(lambda: left @ right, len(left) * right.size)


def _converted(plant: Plant, exact: bool) -> Plant:
    """The plant in floats or, if `exact` and it was given any fraction, in fractions."""
    groups = [[plant.A], plant.B, plant.Q, plant.R, [plant.start], plant.targets]
    arrays = iter(alike([array for group in groups for array in group], exact))
    (A,), B, Q, R, (start,), targets = ([next(arrays) for _ in group] for group in groups)
    return Plant(A, B, Q, R, plant.horizon, start, targets)


def _read_plant(
    A: Any, B: Any, Q: Any, R: Any, horizon: int, start: Any, targets: Any, names: Names
) -> Plant:
    motion = square_block(A, "A")
    state, inputs = len(motion), []
    for name, own in zip(names, B, strict=True):
        block = read_block(own, f"B of {name}")
        width = block.shape[1] if block.ndim == 2 else block.size if state == 1 else 1
        inputs.append(shaped_block(block, (state, width or 1), f"B of {name}"))
    Qs = _for_each(Q, _axes(Q) in (0, 2), names, "Q")
    Rs = _for_each(R, _axes(R) in (0, 2), names, "R")
    origin = np.zeros(state)
    targets = origin if targets is None else targets
    shared = _axes(targets) == 0 or (_axes(targets) == 1 and (state > 1 or len(targets) == 1))
    goals = _for_each(targets, shared, names, "target")
    return Plant(
        motion,
        inputs,
        [symmetric_block(own, state, f"Q of {name}") for name, own in Qs.items()],
        [
            symmetric_block(own, block.shape[1], f"R of {name}")
            for (name, own), block in zip(Rs.items(), inputs, strict=True)
        ],
        as_count(horizon, "The horizon"),
        origin if start is None else shaped_block(start, (state,), "The start"),
        [shaped_block(own, (state,), f"The target of {name}") for name, own in goals.items()],
    )


def _for_each(values: Any, shared: bool, names: Names, what: str) -> dict[str, Any]:
    if shared:
        return dict.fromkeys(names, values)
    if len(values) != len(names):
        raise InputError(
            f"Give one {what}, or one for each of the {counted(len(names), 'player')}, "
            f"not {len(values)}."
        )
    return dict(zip(names, values, strict=True))


def _axes(values: Any) -> int:
    """How many axes an array has; -1 if its parts differ in shape."""
    try:
        return int(np.ndim(values))
    except ValueError:
        return -1
