"""The replicator linearised at a rest point, and how many of its eigenvalues lie on each side."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interplay.analysis.rest.linear import Weights
from interplay.equilibria.equilibrium import whole_weights
from interplay.equilibria.responses import against
from interplay.games.exact import Exact
from interplay.games.normal_form import Game

# A real part below this share of the Jacobian's size is checked in exact arithmetic. At a point
# that is known only in floats, one below the second share is taken for zero.
DOUBTFUL = 1e-3
NEGLIGIBLE = 1e-9


class Spectrum(NamedTuple):
    """Eigenvalues along the simplices, by falling real part, and exact counts of their kinds."""

    eigenvalues: NDArray[np.complex128]
    growing: int
    decaying: int
    zero: int
    nash: bool


def spectrum(game: Game, profile: Sequence[Weights], exact: bool) -> Spectrum:
    """Linearise at a rest point, which unless `exact` is only good to rounding.

    Each unplayed action has its lead over the mean as an eigenvalue. The others are those of the
    motion within the face.
    """
    leads: list[Fraction] = []
    for p, (own, payoffs) in enumerate(zip(profile, game.integer_payoffs, strict=False)):
        earned, scale = _earned(game, profile, p)
        floor = 0 if exact else Fraction(NEGLIGIBLE) * payoffs.integers.max() * scale
        level = earned[next(a for a, weight in enumerate(own) if weight)]
        ahead = (earned[a] - level for a, weight in enumerate(own) if not weight)
        leads += [
            payoffs.unit * lead / scale if abs(lead) > floor else Fraction() for lead in ahead
        ]
    jacobian = _within_face(game, profile)
    size = np.abs(jacobian).max(initial=0) or 1
    values = np.linalg.eigvals((jacobian / size).astype(np.float64)).astype(np.complex128)
    if exact and (np.abs(values.real) < DOUBTFUL).any():
        growing, decaying, zero = inertia(jacobian)
    else:
        growing, decaying = (int((sign * values.real > NEGLIGIBLE).sum()) for sign in (1, -1))
        zero = int((np.abs(values) <= NEGLIGIBLE).sum())
    values.real[np.argsort(np.abs(values.real))[: len(values) - growing - decaying]] = 0.0
    values[np.argsort(np.abs(values))[:zero]] = 0.0
    values = np.concatenate([values * float(size), np.array(leads, np.float64)])
    gaining = sum(lead > 0 for lead in leads)
    return Spectrum(
        np.sort(values)[::-1],
        growing + gaining,
        decaying + sum(lead < 0 for lead in leads),
        zero + leads.count(Fraction()),
        nash=not gaining,
    )


def is_at_rest(game: Game, profile: Sequence[Weights]) -> bool:
    """Whether all the actions that each population plays earn exactly the same."""
    return all(
        len(set(_earned(game, profile, p)[0][np.flatnonzero(own)])) == 1
        for p, own in enumerate(profile)
    )


def _earned(game: Game, profile: Sequence[Weights], player: int) -> tuple[Any, int]:
    """What each action earns in whole units, times the second number."""
    seats = [*profile] * (2 if game.one_population else 1)
    mixes: list[Any] = [np.array(own, dtype=object) for own in seats]
    integers: Any = game.integer_payoffs[player].integers
    scale = math.prod(sum(own) for seat, own in enumerate(seats) if seat != player)
    return against(integers, mixes, player), scale


def _within_face(game: Game, profile: Sequence[Weights]) -> Exact:
    """The Jacobian in the coordinates ``ln(x[a] / x[first])`` of the other played actions."""
    played = [[a for a, weight in enumerate(own) if weight] for own in profile]
    axes = [(p, a) for p, own in enumerate(played) for a in own[1:]]
    jacobian = np.zeros((len(axes), len(axes)), dtype=object)
    for column, (q, b) in enumerate(axes):
        # That coordinate moves x by x[b] (e_b − x), and against x the played actions earn alike.
        moved = [
            *profile[:q],
            tuple(int(a == b) for a in range(len(profile[q]))),
            *profile[q + 1 :],
        ]
        for p, own in enumerate(played):
            if len(own) > 1 and (p != q or game.one_population):
                earned, scale = _earned(game, moved, p)
                unit = game.integer_payoffs[p].unit * profile[q][b] / (scale * sum(profile[q]))
                top = axes.index((p, own[1]))
                jacobian[top : top + len(own) - 1, column] = (
                    earned[own[1:]] - earned[own[0]]
                ) * unit
    return jacobian


def inertia(matrix: Exact) -> tuple[int, int, int]:
    """How many eigenvalues of a rational matrix have real part above 0, have it below, and are 0.

    This is the Routh-Hurwitz theorem in Sturm's form (Gantmacher, *Theory of Matrices*, ch. 15).
    """
    whole: Any = np.array(whole_weights(matrix.ravel().tolist()), object).reshape(matrix.shape)
    polynomial, power = [1], np.zeros_like(whole)  # by Faddeev and LeVerrier, highest power first
    for k in range(1, len(whole) + 1):
        power = whole @ power + polynomial[-1] * whole
        polynomial.append(-np.trace(power) // k)
    degree = len(_stripped(polynomial[::-1])) - 1
    # On the imaginary axis the polynomial is, but for a power of i, `even − i odd`.
    signed = [c * (-1) ** (k // 2) for k, c in enumerate(polynomial[: degree + 1])]
    even, odd = ([c * (k % 2 == parity) for k, c in enumerate(signed)] for parity in (0, 1))
    excess, shared = _cauchy_index(even, _stripped(odd))
    imaginary = 0
    while len(shared) > 1:  # its real roots, each counted once more in every common factor
        slope = [c * (len(shared) - 1 - k) for k, c in enumerate(shared[:-1])]
        distinct, shared = _cauchy_index(shared, slope)
        imaginary += distinct
    off_axis = degree - imaginary
    return (off_axis - excess) // 2, (off_axis + excess) // 2, len(whole) - degree


def _cauchy_index(below: list[int], above: list[int]) -> tuple[int, list[int]]:
    """The Cauchy index of ``above / below`` over the real line, and their common factor."""
    chain = [below]
    while above:
        chain.append(above)
        rest, sign = chain[-2], 1 if above[0] > 0 else -1
        while len(rest) >= len(above):
            padded = above + [0] * (len(rest) - len(above))
            pairs = zip(rest, padded, strict=True)
            rest = _stripped([sign * (a * above[0] - b * rest[0]) for a, b in pairs])
        factor = math.gcd(*rest)
        above = [-c // factor for c in rest]
    steps = ((f, g) for f, g in pairwise(chain) if (len(f) - len(g)) % 2)
    return sum(1 if f[0] * g[0] > 0 else -1 for f, g in steps), chain[-1]


def _stripped(coefficients: list[int]) -> list[int]:
    return coefficients[next((k for k, c in enumerate(coefficients) if c), len(coefficients)) :]
