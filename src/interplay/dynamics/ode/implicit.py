"""Long steps through stiff stretches, by extrapolating the linearly implicit Euler method.

A step of length h is crossed in n substeps ``(I − (h/n) J) Δ = (h/n) f``, for each n up to `ORDER`,
and the ends are extrapolated to n = ∞ (Deuflhard; see Hairer and Wanner, *Solving Ordinary
Differential Equations II*). It needs no Newton iteration, and an inexact J costs it stability but
not order. Steps are few and the work is linear algebra, so this is NumPy, across runs.
"""

import math
from collections.abc import Iterator

import numpy as np

from interplay.core.arrays import Floats
from interplay.dynamics.ode.system import BEFORE, DUE, NOW, TAKEN, System
from interplay.dynamics.routine import Routine, run

ORDER = 6
MAX_STIFF_ROWS = 1_000
_COUNTS = np.arange(1, ORDER + 1)
_NUDGES = 2.0 ** -np.arange(18, 47, 7)
_MOST_SLACK = 30  # how far rounding may loosen the tolerance
_EPSILON = float(np.finfo(np.float64).eps)
_NUMBERS_AT_ONCE = 1 << 20


def _extrapolation(first: int) -> Floats:
    """The weights of the ends after `first` substeps and more that give their limit."""
    counts = range(first, ORDER + 1)
    weights = [math.prod(n / (n - m) for m in counts if m != n) for n in counts]
    return np.array([0.0] * (first - 1) + weights)


_LIMIT = _extrapolation(1)
_ERROR = _LIMIT - _extrapolation(2)


def break_even(system: System) -> float:
    """About how many explicit steps cost as much as one implicit step."""
    rows = len(system.absolute)
    return 100 + rows / 2 if rows <= MAX_STIFF_ROWS else math.inf


def stride(
    system: System,
    tolerances: Floats,
    recorder: Routine,
    blocks: tuple[Floats, Floats, Floats],
    worthwhile: Floats,
    end: float,
) -> Iterator[None]:
    """Advance each run for as long as its steps are not far below `worthwhile`. Yields often.

    A run whose first try fails is left untouched. Steps end at the times that are due, so no
    dense output is needed.

    Args:
        system: What to integrate.
        tolerances: The absolute and the relative error allowed in each row.
        recorder: It is called after every step.
        blocks: The recorder's arguments: the clock, the curve and the output.
        worthwhile: For each run, the step to try first, or infinity to leave it alone.
        end: When runs finish.
    """
    clock, curve, _ = blocks
    rows, steered = system.field.rows, tolerances.shape[1]
    state, curve[rows:] = curve[:rows], 0.0
    wanted = worthwhile.copy()
    lanes = np.flatnonzero(worthwhile < end - clock[NOW])
    started = clock[NOW].copy()
    at_once = max(1, _NUMBERS_AT_ONCE // (ORDER * steered * rows))
    while lanes.size:
        for some in np.split(lanes, range(at_once, len(lanes), at_once)):
            now, due = clock[NOW, some], clock[DUE, some]
            stop = np.where((due > now) & (due < end), due, end)
            step = np.minimum(wanted[some], stop - now)
            with np.errstate(all="ignore"):  # a step that overflows is rejected
                change, error = _attempt(system.field, tolerances, state[:, some], step)
                factor = np.fmin(np.fmax(0.8 * error ** (-1 / ORDER), 0.2), 5.0)
            good = error <= 1
            kept = some[good]
            state[:, kept] += change[:, good]
            clock[NOW, kept] = np.where(step == stop - now, stop, now + step)[good]
            # A step that was cut short to meet a due time is no reason to shorten the next.
            wanted[some] = np.where(good & (step < wanted[some]), wanted[some], step * factor)
            clock[BEFORE], clock[TAKEN] = clock[NOW], 0.0
            run(recorder.handle, *blocks)
            yield
        going = (clock[NOW] > started) & (clock[NOW] < end) & (wanted > worthwhile / 4)
        lanes = lanes[going[lanes]]


def _attempt(
    field: Routine, tolerances: Floats, state: Floats, step: Floats
) -> tuple[Floats, Floats]:
    """The change in a block of states over one step, and its error in units of what is allowed."""
    (rows, lanes), steered = state.shape, tolerances.shape[1]
    slope = field(state)
    jacobian = _jacobian(field, state, slope, steered)
    substeps = step / _COUNTS[:, None]
    matrices = np.eye(steered) - substeps[..., None, None] * jacobian[:, :steered]
    inverses = _inverses(matrices)

    # All the counts advance side by side, as further lanes: (count, run, row).
    changes = np.zeros((ORDER, lanes, rows))
    slopes = slope.T[None]
    for done in range(ORDER):
        if done:
            slopes = field.map(state.T + changes[done:])
        moves = substeps[done:, :, None] * slopes
        solved = inverses[done:] @ np.ascontiguousarray(moves[..., :steered, None])
        moves[..., :steered] = solved[..., 0]
        moves[..., steered:] += substeps[done:, :, None] * (jacobian[:, steered:] @ solved)[..., 0]
        changes[done:] += moves

    # Measured from the best end, the large weights multiply only small numbers.
    apart = changes - changes[-1]
    change = changes[-1] + (_LIMIT[:, None, None] * apart).sum(axis=0)
    error = np.abs((_ERROR[:, None, None] * apart[..., :steered]).sum(axis=0))
    size = np.abs(state[:steered].T)
    allowed = tolerances[0] + tolerances[1] * size
    # A velocity that is a difference of huge terms is known only to within their rounding, which
    # no step can remove.
    rounding = _EPSILON * step * np.abs(jacobian[:, :steered]).max(axis=(1, 2))
    allowed = np.clip(np.abs(_ERROR).sum() * rounding[:, None], allowed, _MOST_SLACK * allowed)
    # A Jacobian taken across a kink can be far too large. That freezes the run, and its error looks
    # small. But its ends then disagree by as much as they move.
    moved = np.abs(changes[-1, :, :steered]).max(axis=1)
    converged = np.abs(apart[-2, :, :steered]) <= 0.05 * moved[:, None] + _EPSILON * (1 + size)
    return change.T, np.where(converged, error / allowed, np.inf).max(axis=1)


def _jacobian(field: Routine, state: Floats, slope: Floats, steered: int) -> Floats:
    """``(runs, rows, steered)``, by differences of second order that never lower a share.

    Wide differences round least, so each run takes the widest over which its field is straight.
    """
    jacobian = np.empty((state.shape[1], len(state), steered))
    lanes, diagonal = np.arange(state.shape[1]), np.arange(steered)
    for nudge in _NUDGES:
        points = np.tile(state.T[lanes, None], (2, 1, steered, 1))
        own = state[:steered, lanes].T
        nudges = nudge * np.where(np.isfinite(own), np.maximum(np.abs(own), 1.0), 1.0)
        points[..., diagonal, diagonal] += np.array([nudges, 2 * nudges])
        near, far = (field.map(points) - slope.T[lanes, None]) / nudges[..., None]
        jacobian[lanes] = (2 * near - far / 2).transpose(0, 2, 1)
        bend = np.abs(far - 2 * near)[..., :steered].max(axis=(1, 2))
        lanes = lanes[bend > 1e-4 * np.abs(near[..., :steered]).max(axis=(1, 2))]
        if not lanes.size:
            break
    return jacobian


def _inverses(matrices: Floats) -> Floats:
    """The inverse of each matrix in a stack, or NaN where there is none."""
    try:
        return np.asarray(np.linalg.inv(matrices), np.float64)
    except np.linalg.LinAlgError:
        if matrices.ndim == 2:
            return np.full_like(matrices, np.nan)
        return np.array([_inverses(each) for each in matrices])
