"""The worst-case gain from one player's disturbance to another's action."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import fft
lazy from scipy.optimize import minimize_scalar

from interplay.analysis.decoupling.channel import Channel, Complexes
from interplay.analysis.decoupling.decide import Decision
from interplay.analysis.decoupling.play import Play
from interplay.analysis.decoupling.rounding import plainly_leaks
from interplay.analysis.decoupling.walk_kernel import NEVER
from interplay.core.arrays import Floats, as_count
from interplay.core.errors import SolverError, counted
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.equilibria.linear.components import decomposed
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_matrices import dense

MAX_HORIZON = 10_000
DENSE_CELLS = 25_000
WIDEST_BASIS, MOST_PRODUCTS, RESIDUAL = 24, 3000, 1e-8
PRECISION = 1e-9
MOST_LEVELS = 30
TRIED_ANGLES = 12


@dataclass(frozen=True, eq=False, repr=False)
class WorstCaseGain(Result):
    """The most that a disturbance of `source` can move `target`, each as a root sum of squares.

    Attributes:
        horizon: How many steps count, or None for all time.
        disturbance: One of norm 1 that has this gain, ``(horizon, size)``. For all time it is the
            two rows u and v of ``d(k) = u cos(k frequency) + v sin(k frequency)``.
        frequency: In radians per step, for all time.
    """

    source: str
    target: str
    gain: float
    horizon: int | None
    disturbance: Floats
    frequency: float | None = None

    def _summary(self) -> Summary:
        span = f"over {counted(self.horizon, 'step')}" if self.horizon else "over all time (H∞)"
        title = f"The worst-case gain from {self.source} to {self.target} {span} is {self.gain:.6g}"
        if self.gain and self.frequency is not None:
            swing = f"of {self.frequency:.4g} radians a step"
            title += f", for a swing {swing}" if self.frequency else ", for a steady push"
        return Summary(f"{title}.")


def worst_case_gain(
    game: QuadraticGame,
    step_size: ArrayLike,
    *,
    source: int | str,
    target: int | str,
    horizon: int | None = None,
    alternating: bool = False,
    progress: Progress = False,
) -> WorstCaseGain:
    """The induced ℓ₂ norm from a disturbance of one player's gradient to another's action.

    It is exactly 0 for a pair that `decoupling` finds decoupled.

    Args:
        game: The game.
        step_size: One step, or one for each player.
        source: The disturbed player, by name or index.
        target: The watched player.
        horizon: Take the disturbances at steps 0 to horizon - 1, and the actions at steps 1 to
            horizon. None takes all time, which gives the H∞ norm and needs play that settles.
        alternating: The players move in turn.
        progress: Counts the rounds of a search whose length is not known.
    """
    play = Play.checked(game, step_size, alternating)
    i, j = play.pair(source, target)
    names, steps = (game.players[i], game.players[j]), read_horizon(horizon)
    with track(progress, "Seeking the worst case") as report:
        rounds = itertools.count()

        def pulse(*_: object) -> None:
            report(next(rounds), None)

        if not plainly_leaks(play, i, j):
            decision = Decision(play, step_size, game.owners, np.array([i]), pulse, enough=j)
            if decision.lengths[j, 0] == NEVER:
                return WorstCaseGain(*names, 0.0, steps, _first_unit((steps or 2, game.sizes[i])))
        channel = Channel.between(play, play.coordinates(i), play.coordinates(j), not steps)
        if steps:
            gain, disturbance = _convolution_norm(channel.impulse_response(steps), pulse)
            return WorstCaseGain(*names, gain, steps, disturbance)
        angle = _peak(channel, pulse)
    _, gains, directions = np.linalg.svd(channel.frequency_response(angle))
    wave = directions[0] * np.exp(-1j * np.angle(directions[0, np.abs(directions[0]).argmax()]))
    return WorstCaseGain(*names, float(gains[0]), None, np.stack([wave.real, wave.imag]), angle)


def read_horizon(horizon: object) -> int | None:
    """A user's number of steps, or None for all time."""
    if horizon is None:
        return None
    steps = as_count(horizon, "The horizon")
    check_limit(steps, MAX_HORIZON, "steps in a horizon", "Leave it out to take all time.")
    return steps


def _first_unit(shape: tuple[int, int]) -> Floats:
    return np.eye(1, shape[0] * shape[1]).reshape(shape)


def _convolution_norm(response: Floats, pulse: Callable[[], None]) -> tuple[float, Floats]:
    """The top singular value and right vector of the block Toeplitz matrix of a response."""
    steps, outputs, inputs = response.shape
    scale = float(np.abs(response).max())
    if not scale:
        return 0.0, _first_unit((steps, inputs))
    response = response / scale
    if steps == 1 or steps**2 * outputs * inputs <= DENSE_CELLS:
        lags = np.arange(steps)[:, None] - np.arange(steps)
        blocks = response[lags] * (lags >= 0)[:, :, None, None]
        matrix = blocks.transpose(0, 2, 1, 3).reshape(steps * outputs, -1)
        _, gains, directions = decomposed(np.linalg.svd, matrix, full_matrices=False)
        gain, direction = gains[0], directions[0]
    else:
        gain, direction = _by_davidson(response, pulse)
    direction = direction * np.sign(direction[np.abs(direction).argmax()])
    return scale * float(gain), direction.reshape(steps, inputs)


def _by_davidson(response: Floats, pulse: Callable[[], None]) -> tuple[float, Floats]:
    """The same without the matrix T: a product with it is a convolution, done by FFT.

    Over a long horizon the top singular values crowd together, and Lanczos needs ever more steps.
    But T is a corner of a circulant C, for which ``(shift - C'C)⁻¹`` is known at each frequency.
    Davidson's method (1975) with that preconditioner takes about as many steps at any horizon.
    """
    steps, _, inputs = response.shape
    padded = fft.next_fast_len(2 * steps, real=True)
    spectrum = interruptible(lambda: fft.rfft(response, padded, axis=0), 100 * response.size)
    gains, axes = decomposed(np.linalg.svd, spectrum, full_matrices=False)[1:]
    squares, ceiling = gains**2, gains.max() ** 2

    def filtered(blocks: Complexes, signal: Floats, between: Callable[[Any], Any]) -> Floats:
        """The signal through the blocks, then `between`, and back through their adjoints."""
        there = np.matvec(blocks, fft.rfft(signal.reshape(steps, inputs), padded, axis=0))
        back = np.vecmat(between(there), blocks).conj()
        return np.asarray(fft.irfft(back, padded, axis=0)[:steps].ravel())

    def cut_at_horizon(waves: Complexes) -> Any:
        return fft.rfft(fft.irfft(waves, padded, axis=0)[:steps], padded, axis=0)

    basis, images = np.empty((2, WIDEST_BASIS, steps * inputs))
    projected, count = np.empty((WIDEST_BASIS, WIDEST_BASIS)), 0
    fresh, square = np.random.default_rng(0).standard_normal(steps * inputs), ceiling
    for _ in range(MOST_PRODUCTS):
        pulse()
        shift = ceiling + max(ceiling - square, PRECISION * ceiling) if count else 1.01 * ceiling
        fresh += filtered(axes, fresh, partial(np.multiply, squares / (shift - squares)))
        for _ in range(2):
            fresh -= basis[:count] @ fresh @ basis[:count]
        basis[count] = fresh / np.linalg.norm(fresh)
        images[count] = filtered(spectrum, basis[count], cut_at_horizon)
        count += 1
        projected[count - 1, :count] = basis[:count] @ images[count - 1]
        values, vectors = np.linalg.eigh(projected[:count, :count])
        square, best = values[-1], vectors[:, -1] @ basis[:count]
        fresh = vectors[:, -1] @ images[:count] - square * best
        if np.linalg.norm(fresh) <= RESIDUAL * square:
            return float(np.sqrt(square)), best
        if count == WIDEST_BASIS:
            count //= 3
            kept, projected[:count, :count] = vectors[:, -count:].T, np.diag(values[-count:])
            basis[:count], images[:count] = kept @ basis, kept @ images
    raise SolverError("The gain did not converge. Try a shorter horizon, or none.")


def _peak(channel: Channel, pulse: Callable[[], None]) -> float:
    """The angle at which the frequency response is largest.

    The angles where the response crosses a level are eigenvalues of a Hamiltonian matrix. The
    level is raised to the best response between crossings, until none is higher (Bruinsma and
    Steinbuch, 1990). So no narrow resonance slips through, as it would through a grid.
    """

    def height(angle: float) -> float:
        pulse()
        return float(np.linalg.norm(channel.frequency_response(angle), 2))

    poles = channel.require_stable()
    sharpest = poles[np.argsort(-np.abs(1 + poles))[:TRIED_ANGLES]]
    grid = np.geomspace(min(np.abs(poles).min(), 1) / 3, np.pi, TRIED_ANGLES)
    angles = np.unique([0, *grid, *np.abs(np.angle(1 + sharpest))])
    best, level = 0.0, 0.0
    for _ in range(MOST_LEVELS):
        heights = [height(angle) for angle in angles]
        top = int(np.argmax(heights))
        if heights[top] <= level * (1 + PRECISION):
            return best
        best, level = float(angles[top]), heights[top]
        if 0 < top < len(angles) - 1:
            low, high = angles[top - 1], angles[top + 1]
            found = minimize_scalar(
                lambda a: -height(a), bounds=(low, high), options={"xatol": PRECISION * high}
            )
            if -found.fun > level:
                best, level = float(found.x), -float(found.fun)
        edges = np.unique([0, np.pi, *_crossings(channel, level * (1 + PRECISION))])
        angles = np.union1d(edges, (edges[1:] + edges[:-1]) / 2)
    raise SolverError("The peak of the frequency response was not found. Give a horizon.")


def _crossings(channel: Channel, level: float) -> Floats:
    """The angles at which a singular value of the response may equal a level above that at π."""
    # With z = (1 + s) / (1 - s), the response is C (s - A)⁻¹ B + D in continuous time.
    identity, watch = np.eye(channel.size), dense(channel.watch)
    both = np.hstack([channel.drift, channel.hear(channel.entry)])
    A, B = np.hsplit(np.linalg.solve(2 * identity + channel.drift, both), [channel.size])
    C = watch @ (identity - A)
    B, C = B / np.sqrt(level), C / np.sqrt(level)
    D = -(watch @ B) / np.sqrt(level)
    fed = np.linalg.solve(np.eye(D.shape[1]) - D.T @ D, np.hstack([D.T @ C, B.T]))
    plain = np.block([[A, np.zeros_like(A)], [-C.T @ C, -A.T]])
    roots = decomposed(np.linalg.eigvals, plain + np.vstack([B, -C.T @ D]) @ fed)
    # A generous test costs only a few more evaluations.
    imaginary = roots.imag[np.abs(roots.real) < 1e-3 * roots.imag]
    return np.asarray(2 * np.arctan(imaginary))
