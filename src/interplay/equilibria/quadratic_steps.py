"""The step sizes at which gradient play converges to a quadratic game's equilibrium.

A step maps the distance from equilibrium by ``W = I - (I + ΓL)⁻¹ ΓJ``. Γ holds the step sizes, and
L the blocks of J through which a player sees moves made earlier in the same step: none, unless
play alternates. Play converges from every start if and only if W's spectral radius is below 1.
"""

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.sparse import linalg

from interplay.core.arrays import Bools, Floats
from interplay.core.errors import SolverError
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.equilibria.linear.components import (
    Components,
    component_labels,
    components,
    decomposed,
)
from interplay.equilibria.linear.similarity import evened
from interplay.equilibria.quadratic_searches import fastest_share, first_unstable, least
from interplay.games.quadratic import QuadraticGame, require_quadratic
from interplay.games.quadratic_matrices import scaled

MAX_SPECTRUM = 2_000
MAX_SEARCHED = 300
MAX_BLOCK_ENTRIES = 200_000_000
# A rate below this share of the greatest in its component may be a zero that was rounded.
NEGLIGIBLE = 1e-13
# Units that are off by this factor cost a radius no digit that matters.
HARMLESS_UNITS = 1e4
MOST_RESCALINGS, FARTHEST_SUITED = 20, 1e8

Spectrum = NDArray[np.complex128]


@dataclass(frozen=True, eq=False, repr=False)
class StepRange(Result):
    """The multiples of some ratios of steps at which gradient play converges from every start.

    Attributes:
        largest: Every smaller multiple converges. It is 0 if small steps do not.
        fastest: The one of those that converges fastest, or None.
        radius: The factor by which each such step shrinks the error in the long run, or None.
        reason: Why small steps do not converge, or None.
    """

    largest: float
    fastest: float | None = None
    radius: float | None = None
    reason: str | None = None

    def _summary(self) -> Summary:
        if self.reason:
            return Summary(
                f"Gradient play does not converge, however small the steps: {self.reason}."
            )
        return Summary(
            f"Gradient play converges at steps below {self.largest:.6g}, and fastest at "
            f"{self.fastest:.6g}, where the spectral radius is {round(self.radius or 0, 9):.6g}."
        )


def spectral_radius(
    game: QuadraticGame,
    step_size: ArrayLike,
    *,
    alternating: bool = False,
    progress: Progress = False,
) -> float:
    """The factor by which a step of gradient play multiplies the error, in the long run.

    Args:
        game: A quadratic game.
        step_size: One number, or one for each player.
        alternating: Whether players move in turn.
        progress: True for a bar, or a function of ``(done, total)``.
    """
    require_quadratic(game)
    rates = _Rates(game, game.step_sizes(step_size))
    with track(progress, "Finding eigenvalues") as report, np.errstate(over="ignore"):
        report(0, None)
        radius = _radius(rates.in_turn(1.0) if alternating else rates.together())
        report(1, 1)
    return radius


def converging_steps(
    game: QuadraticGame,
    ratios: ArrayLike = 1.0,
    *,
    alternating: bool = False,
    progress: Progress = False,
) -> StepRange:
    """For which t gradient play with the steps ``t * ratios`` converges from every start.

    Simultaneous play does so just if ``t < 2 Re λ / |λ|²`` for every eigenvalue λ of
    ``diag(ratios) J``. Alternating play has no such formula: its first unstable step is searched
    for, in strides that shorten wherever an eigenvalue heads for the unit circle. `progress`
    counts the spectra that were found.
    """
    require_quadratic(game)
    rates = _Rates(game, game.step_sizes(ratios))
    if alternating:
        check_limit(rates.widest, MAX_SEARCHED, "linked coordinates", "Try spectral_radius.")
    with track(progress, "Finding eigenvalues") as report, np.errstate(over="ignore"):
        spectra = itertools.count()
        report(next(spectra), None)
        found = _step_range(rates, alternating, lambda: report(next(spectra), None))
        report(done := next(spectra), done)
    return found


def _step_range(rates: _Rates, alternating: bool, pulse: Callable[[], None]) -> StepRange:
    together = rates.together()
    if together.real.min() < 0:
        return StepRange(0.0, reason="it is driven away from where the gradients vanish")
    if np.count_nonzero(together) < len(together):
        return StepRange(0.0, reason="the Jacobian is singular, so no one point attracts it")

    def moduli(t: float) -> Floats:
        pulse()
        return np.sort(np.abs(1 - rates.in_turn(t)))

    sizes = np.abs(together)
    largest = float((2 * together.real / sizes / sizes).min())
    if alternating:
        largest = first_unstable(moduli, [t for t in (largest / 16, 1e-3 / sizes.max()) if t])
    if not largest:
        return StepRange(0.0, reason="it circles the equilibrium, or spirals out")
    if alternating:
        return StepRange(largest, *least(lambda t: float(moduli(t)[-1]), largest))
    fastest = largest * fastest_share(largest * together)
    return StepRange(largest, fastest, _radius(fastest * together))


class _Rates:
    """The eigenvalues of ``I - W``, component by component."""

    def __init__(self, game: QuadraticGame, steps: Floats) -> None:
        self._game, self._own_steps = game, steps
        self._labels = component_labels(game.jacobian)
        self._sizes = np.bincount(self._labels)
        self.widest = int(self._sizes.max())

    def together(self) -> Spectrum:
        """Under simultaneous play. Of a large potential game, only the least and the greatest."""
        if self._game.is_potential:
            return np.concatenate([self._of_potential(part) for part in self._parts])
        spectra = [_cleaned(decomposed(np.linalg.eigvals, own), own) for own in self._moves]
        return np.concatenate(spectra)

    def in_turn(self, scale: float) -> Spectrum:
        """Under alternating play, with all steps multiplied by `scale`."""
        spectra = []
        for unscaled, part in zip(self._moves, self._parts, strict=True):
            owners = self._game.owners[part.members]
            spectra.append(_in_turn(scale * unscaled, owners[:, :, None] > owners[:, None, :]))
        return np.concatenate(spectra, axis=None).astype(complex)

    def _of_potential(self, part: Components) -> Spectrum:
        # ΓJ is similar to a symmetric matrix, whose eigenvalues are real.
        root = np.sqrt(self._steps[part.members.ravel()])
        similar = scaled(part.matrix, root, root)
        _in_range(similar if isinstance(similar, np.ndarray) else similar.data)
        if part.size <= MAX_SPECTRUM:
            return _cleaned(decomposed(np.linalg.eigvalsh, part._replace(matrix=similar).blocks()))
        return _cleaned(_extremes(similar)[None])

    @cached_property
    def _steps(self) -> Floats:
        return self._own_steps[self._game.owners]

    @cached_property
    def _parts(self) -> list[Components]:
        return components(self._game.jacobian, self._labels)

    @cached_property
    def _moves(self) -> list[Floats]:
        """The blocks of ΓJ, in units that keep their eigenvalues from rounding."""
        remedy = "Only simultaneous play of a potential game can have more."
        check_limit(self.widest, MAX_SPECTRUM, "linked coordinates", remedy)
        entries = int(self._sizes @ self._sizes)
        check_limit(entries, MAX_BLOCK_ENTRIES, "pairs of linked coordinates", remedy)
        blocks = (self._steps[p.members][:, :, None] * p.blocks() for p in self._parts)
        return [evened(_in_range(own)) for own in blocks]


def _in_turn(moves: Floats, heard: Bools) -> NDArray[np.inexact]:
    """The eigenvalues of ``(I + L)⁻¹ moves`` for a stack, where L has the entries that are `heard`.

    An eigenvalue z of W makes singular the matrix that has ``z L`` in place of L, so the units that
    suit it depend on its size. Along a chain they differ by many powers of ten. The radius is
    therefore found again in the units that suit the last estimate, until it holds still.
    """
    size = moves.shape[1]

    def rates(moves: Floats) -> Floats:
        # Turned about, I + L is upper triangular, and so no pivoting mixes its rows.
        upper = (np.eye(size) + moves * heard)[:, ::-1, ::-1]
        solve = partial(np.linalg.solve, upper, moves[:, ::-1])
        return _in_range(interruptible(solve, moves.size * size)[:, ::-1])

    suited = np.ones((len(moves), 1, 1))
    spectra: NDArray[np.inexact] = decomposed(np.linalg.eigvals, rates(moves))
    for _ in range(MOST_RESCALINGS):
        radii = (
            np.abs(1 - spectra)
            .max(axis=1)[:, None, None]
            .clip(1 / FARTHEST_SUITED, FARTHEST_SUITED)
        )
        if (size - 1) * np.abs(np.log(radii / suited)).max() < 2 * np.log(HARMLESS_UNITS):
            break
        weights, suited = np.where(heard, radii, 1.0), radii
        weighted = moves * weights
        if (even := evened(weighted)) is weighted:
            break
        spectra = decomposed(np.linalg.eigvals, rates(even / weights))
    return spectra


def _in_range(moves: Any) -> Floats:
    if not np.isfinite(moves).all():
        raise SolverError("One step of play passes the range of floats. Use smaller steps.")
    return np.asarray(moves)


def _cleaned(spectra: NDArray[np.inexact], blocks: Floats | None = None) -> Spectrum:
    """``(components, size)`` eigenvalues in a row, with parts that are only rounding made zero.

    The entries of `blocks` that are not symmetric can be far larger than any eigenvalue.
    """
    scales = spectra if blocks is None else np.hstack([spectra, blocks.reshape(len(blocks), -1)])
    noise = NEGLIGIBLE * np.abs(scales).max(axis=1, keepdims=True)
    parts = spectra.astype(complex, order="C").view(float)
    parts[np.abs(parts) <= noise] = 0.0
    return parts.view(complex).ravel()


def _extremes(matrix: Any) -> Floats:
    """The least and the greatest eigenvalue of a large symmetric matrix."""
    start = np.random.default_rng(0).standard_normal(matrix.shape[0])

    def found(count: int, **options: Any) -> Floats:
        search = partial(linalg.eigsh, matrix, count, v0=start, ncv=40, **options)
        # A shift is inverted by one long call. Otherwise the iterations return to Python.
        return np.asarray(interruptible(search, matrix.shape[0] ** 3 * ("sigma" in options))[0])

    with contextlib.suppress(linalg.ArpackError):
        return found(2, which="BE", maxiter=20, tol=1e-6)
    # In a chain or a grid they are crowded, but factors stay sparse. So close in on each from
    # outside, by the inverse of a shifted matrix.
    try:
        shifted = abs(matrix).sum(axis=1).max() * np.array([-1.001, 1.001])
        for _ in range(4):
            ends = np.concatenate(
                [found(1, sigma=shift, maxiter=50, tol=1e-3) for shift in shifted]
            )
            shifted = ends + 0.005 * (shifted - ends)
    except linalg.ArpackError:
        raise SolverError("The extreme eigenvalues of the Jacobian did not converge.") from None
    return ends


def _radius(rates: Spectrum) -> float:
    return float(np.abs(1 - rates).max())
