"""The Nash equilibria of a quadratic game: the solutions of ``J x = -r``, if costs are convex."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.errors import SolverError, counted
from interplay.core.limits import check_limit
from interplay.core.results import Result, Summary
from interplay.equilibria.linear.components import Components, components, decomposed
from interplay.equilibria.linear.elimination import eliminate
from interplay.equilibria.linear.solves import System, residual
from interplay.equilibria.linear.units import balance
from interplay.equilibria.quadratic_dominance import proven
from interplay.games.normal_form import Names
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_matrices import as_fractions, dense, times
from interplay.games.quadratic_rows import ROUNDING

MAX_DECOMPOSED = 3_000
MAX_EXACT = 60
# Up to this many rows, singular values are quick to find.
SMALL = 200
# The largest gradient of a certified answer, as a share of the terms that were summed for it.
WORST_RESIDUAL = 1e-10
# Unless its diagonal dominates, J may magnify a residual, which is then refined as far as this.
ROUNDED_RESIDUAL = 4e-15
REACHED = 1e-5  # a standard normal vector that is missed by no more than this is in the range
SHOWN_COORDINATES = 4
_EPSILON = np.finfo(float).eps

type Candidate = tuple[Floats, float, Floats]
"""A profile, its residual, and the directions in which equilibria extend."""


class NoEquilibriumError(SolverError):
    """The game has no Nash equilibrium. The message says why."""


@dataclass(frozen=True, eq=False, repr=False)
class QuadraticEquilibrium(Result):
    """Actions at which every player's cost is least, given the others'.

    Attributes:
        strategies: Each player's action.
        costs: What each pays.
        residual: The largest gradient, as a share of the terms that were summed for it.
        unique: Whether there is no other equilibrium. If there is, this is the nearest to zero.
        players: Their names.
        profile: `strategies` side by side.
        directions: Orthonormal rows. The equilibria are `profile` plus their combinations.
    """

    strategies: tuple[Floats, ...]
    costs: Floats
    residual: float
    unique: bool
    players: Names
    directions: Floats
    profile: Floats = field(repr=False)

    def _summary(self) -> Summary:
        title = "The only equilibrium" if self.unique else "The equilibrium nearest to zero"
        rows = zip(self.players, map(spelt_action, self.strategies), self.costs, strict=True)
        note = f"The equilibria fill a flat set of {counted(len(self.directions), 'dimension')}."
        title += f": residual {self.residual:.2g}"
        return Summary(title, ["player", "action", "cost"], rows, [note] * (not self.unique))


def spelt_action(action: Floats) -> str:
    """The first few coordinates of an action, for a table."""
    shown = [f"{value + 0.0:.6g}" for value in action[:SHOWN_COORDINATES]]
    return ", ".join(shown + ["…"] * (len(action) > SHOWN_COORDINATES))


def quadratic_equilibrium(game: QuadraticGame) -> QuadraticEquilibrium:
    """What `nash_equilibrium` gives for a quadratic game.

    Raises:
        NoEquilibriumError: A cost is unbounded below, or the gradients never vanish together.
        SolverError: No answer could be certified.
    """
    game.require_costs()
    convex, dominant = proven(game)
    if not convex:
        _require_convex(game)
    with np.errstate(all="ignore"):  # what overflows fails its certificate
        whole = System(game.jacobian)
        regular = dominant or all(_is_regular(part, whole) for part in components(game.jacobian))
        goal = WORST_RESIDUAL if dominant else ROUNDED_RESIDUAL
        candidates = _of_regular(game, whole, goal) if regular else _of_singular(game)
        for x, error, directions in candidates:
            if error <= WORST_RESIDUAL and np.isfinite(x).all():
                unique = not len(directions)
                return QuadraticEquilibrium(
                    game.split(x), game.costs(x), error, unique, game.players, directions, x
                )
    raise SolverError(
        "No equilibrium could be certified: the Jacobian is within rounding of a singular one, or "
        "the actions pass the range of floats."
    )


def _require_convex(game: QuadraticGame) -> None:
    for part in components(game.own_blocks):
        check_limit(part.size, MAX_DECOMPOSED, "linked coordinates of one player")
        blocks = part.blocks()
        root = np.sqrt(np.abs(np.diagonal(blocks, axis1=1, axis2=2)))
        scale = np.where(root > 0, root, 1.0)
        least = decomposed(np.linalg.eigvalsh, blocks / scale[:, :, None] / scale[:, None])[:, 0]
        # A coordinate that is linked to another, and has no curvature itself, makes a saddle.
        saddle = (root == 0).any(axis=1) & (part.size > 1)
        for coordinate in part.members[saddle | (least < -ROUNDING * part.size), 0][:1]:
            raise NoEquilibriumError(
                f"There is no equilibrium: the cost of {game.players[game.owners[coordinate]]} is "
                "unbounded below, as their own block has a negative eigenvalue."
            )


def _is_regular(part: Components, whole: System) -> bool:
    """Whether none of these blocks, once balanced, is within rounding of a singular one."""

    def verdicts(system: System) -> Iterator[bool]:
        """The answer, if these units can show it."""
        if part.size <= SMALL:
            blocks = part._replace(matrix=system.matrix).blocks()
            values = decomposed(np.linalg.svd, blocks, compute_uv=False)
            if (values[:, -1] > 4 * part.size * _EPSILON * values[:, 0]).all():
                yield True
            return
        # Almost no vector is in the range of a singular matrix.
        probe = np.random.default_rng(0).standard_normal(part.members.size)

        def miss(y: Floats) -> float:
            return float(np.abs(times(system.matrix, y) - probe).max())

        tries = system.solutions(probe, 1e-6 / np.linalg.norm(probe), miss, REACHED)
        for failures, (_, missed) in enumerate(tries):
            if missed <= REACHED:
                yield True
            elif not failures and system.has_null_vector():
                yield False

    quick = whole if part.size == len(whole.left) else System(part.matrix)
    for verdict in verdicts(quick):
        return verdict
    return next(verdicts(System(part.matrix, thorough=True)), False)


def _of_regular(game: QuadraticGame, system: System, goal: float) -> Iterator[Candidate]:
    wanted, none = -system.left * game.offset, np.empty((0, game.dimension))
    measure = partial(residual, system.matrix, wanted=wanted)
    for x, error in system.solutions(wanted, 1e-12, measure, goal):
        yield x * system.right + 0.0, error, none


def _of_singular(game: QuadraticGame) -> Iterator[Candidate]:
    remedy = "A singular Jacobian has no equilibrium or many, and telling which is a dense problem."
    check_limit(size := game.dimension, MAX_DECOMPOSED, "coordinates", remedy)
    if size <= MAX_EXACT and (x := _solved_exactly(game)) is not None:
        yield x, residual(game.jacobian, x, -game.offset), np.empty((0, size))
        return
    # The offset is balanced as one more column, so that none of it is small by its units alone.
    balanced, _, factors = balance(np.c_[dense(game.jacobian), -game.offset], thorough=True)
    both, units = dense(balanced), factors[:-1] / factors[-1]
    matrix, wanted = both[:, :-1], both[:, -1]
    left, values, right = decomposed(np.linalg.svd, matrix)
    rank = int((values > 4 * size * _EPSILON * values[0]).sum())  # a close call may be regular
    x = right[:rank].T @ (left[:, :rank].T @ wanted / values[:rank])
    if residual(matrix, x, wanted) > WORST_RESIDUAL:
        player = game.players[game.owners[np.abs(matrix @ x - wanted).argmax()]]
        raise NoEquilibriumError(
            "There is no equilibrium: the Jacobian is singular, to within rounding, and J x = -r "
            f"has no solution. Wherever the other gradients vanish, that of {player} does not."
        )
    # With the largest units first, and each direction spared as many of them as can be, the
    # directions stay apart however far apart the units are.
    order = np.argsort(-units, kind="stable")
    back, noise = np.argsort(order), 4 * size * _EPSILON
    null = decomposed(np.linalg.qr, right[rank:, order], mode="r").T
    null[np.abs(null) < noise] = 0.0
    axes, lengths = decomposed(np.linalg.qr, units[order, None] * null)
    nearest = x.copy()
    for _ in range(3):
        shift = decomposed(np.linalg.solve, lengths, b=(units * nearest)[order] @ axes)
        nearest -= (null @ shift)[back]
    for y in nearest, x:
        y[np.abs(y) < noise * np.abs(y).max()] = 0.0  # lest units magnify rounding
        yield units * y + 0.0, residual(matrix, y, wanted), axes[back].T


def _solved_exactly(game: QuadraticGame) -> Floats | None:
    """The solution, if J was given in whole numbers or fractions, and only looks singular."""
    rows, columns, values = game.given_entries
    if any(isinstance(u, float) and not (u.is_integer() and abs(u) < 2**53) for u in values):
        return None
    size, determinant = game.dimension, 1
    system = np.zeros((size, size + 1), object)
    system[rows, columns] = as_fractions(values)
    system[:, size] = -as_fractions(np.array(game.given_offset, object))
    for equation in system:
        multiple = math.lcm(*(u.denominator for u in equation))
        equation[:] = [int(u * multiple) for u in equation]
    for k in range(size):
        if not len(usable := k + np.flatnonzero(system[k:, k])):
            return None
        system[[k, usable[0]]] = system[[usable[0], k]]
        determinant = eliminate(system, k, determinant)
    try:
        return np.asarray(system[:, size] / determinant, np.float64) + 0.0
    except OverflowError:
        return np.full(size, np.inf)
