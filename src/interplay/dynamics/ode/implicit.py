"""Long steps through stiff stretches, by extrapolating the linearly implicit Euler method.

A step of length h is crossed in n substeps ``(I − (h/n) J) Δ = (h/n) f``, for each n up to `ORDER`,
and the ends are extrapolated to n = ∞ (Deuflhard; see Hairer and Wanner, *Solving Ordinary
Differential Equations II*). It needs no Newton iteration, and an inexact J costs it stability but
not order. Steps are few and the work is linear algebra, so this is NumPy, across runs.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.dynamics.ode.system import BEFORE, DUE, NOW, TAKEN, System, check_pace
from interplay.dynamics.routine import Routine, run

ORDER = 6
MAX_STIFF_ROWS = 1_000
MAX_JACOBIAN = 50_000_000
MAX_IMPLICIT_STEPS = 10**7
_CHECK_EVERY = 4096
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
    return 100 + rows / 2 if rows <= MAX_STIFF_ROWS and not system.renew else math.inf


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
    clock, curve = blocks[:2]
    rows, steered = system.field.rows, tolerances.shape[1]
    state, curve[rows:] = curve[:rows], 0.0
    steering, wanted = system.steering or system.field, worthwhile.copy()
    lanes = np.flatnonzero(worthwhile < end - clock[NOW])
    started = clock[NOW].copy()
    at_once = max(1, _NUMBERS_AT_ONCE // (ORDER * steered * rows))
    attempts = 0
    while lanes.size:
        for some in np.split(lanes, range(at_once, len(lanes), at_once)):
            now, due = clock[NOW, some], clock[DUE, some]
            stop = np.where((due > now) & (due < end), due, end)
            step = np.minimum(wanted[some], stop - now)
            with np.errstate(all="ignore"):  # a step that overflows is rejected
                change, error = _attempt(steering, tolerances, state[:steered, some], step)
                factor = np.fmin(np.fmax(0.8 * error ** (-1 / ORDER), 0.2), 5.0)
            good = error <= 1
            kept = some[good]
            if rows > steered and kept.size:
                check_limit(rows * steered, MAX_JACOBIAN, "derivatives of a stiff run's statistic")
                carried, _ = _attempt(system.field, tolerances, state[:, kept], step[good])
                state[steered:, kept] += carried[steered:]
            state[:steered, kept] += change[:, good]
            clock[NOW, kept] = np.where(step == stop - now, stop, now + step)[good]
            # A step that was cut short to meet a due time is no reason to shorten the next.
            wanted[some] = np.where(good & (step < wanted[some]), wanted[some], step * factor)
            clock[BEFORE], clock[TAKEN] = clock[NOW], 0.0
            run(recorder.handle, *blocks)
            yield
        going = (clock[NOW] > started) & (clock[NOW] < end) & (wanted > worthwhile / 4)
        lanes, attempts = lanes[going[lanes]], attempts + 1
        if attempts % _CHECK_EVERY == 0:
            pace = (clock[NOW] - started)[lanes] / attempts
            check_pace(pace, clock[NOW, lanes], end, MAX_IMPLICIT_STEPS)


def _attempt(
    field: Routine, tolerances: Floats, state: Floats, step: Floats
) -> tuple[Floats, Floats]:
    """The change in a block of states over one step, and its error in units of what is allowed."""
    steered, slope = tolerances.shape[1], field(state)
    jacobian = _jacobian(field, state, slope, steered)
    size, sensitivity = np.abs(state[:steered].T), np.abs(jacobian[:, :steered])
    held = _held(slope[:steered].T, size, sensitivity)
    changes, jolts = _cross(field, state.T, slope.T, jacobian, held, step)

    # Measured from the best end, the large weights multiply only small numbers.
    apart = changes - changes[-1]
    correction = _weigh(_LIMIT, apart)
    # No substep looks at the end of the step, where a rare action may have come back. If the field
    # is smooth up to there, the jolt that one more would meet has the limit zero.
    error = np.maximum(np.abs(_weigh(_ERROR, apart)), np.abs(_weigh(_LIMIT, jolts)) / ORDER)

    # A velocity that is a difference of huge terms is known only to within their rounding.
    allowed = tolerances[0] + tolerances[1] * size
    rounding = np.abs(_ERROR).sum() * _EPSILON * step * sensitivity.max(axis=(1, 2))
    allowed = np.clip(rounding[:, None], allowed, _MOST_SLACK * allowed)
    # A Jacobian taken across a kink can be far too large. That freezes the run, and its error looks
    # small. But its ends then disagree by as much as they move.
    moved = np.abs(changes[-1, :, :steered]).max(axis=1, keepdims=True)
    converged = np.abs(apart[-2, :, :steered]) <= 0.05 * moved + 16 * _EPSILON * (1 + size)
    worst = np.where(converged, error[:, :steered] / allowed, np.inf).max(axis=1)
    # Extrapolation magnifies rounding, which would keep a run from ever coming to rest.
    plain_error = ORDER * np.abs(apart[-2]) + np.abs(jolts[-1])
    plain = np.where(converged, plain_error[:, :steered] / allowed, np.inf).max(axis=1)
    correction[plain <= np.maximum(worst, 0.1)] = 0.0
    return (changes[-1] + correction).T, np.minimum(plain, worst)


def _held(slope: Floats, size: Floats, sensitivity: Floats) -> Bools:
    """The rows to keep still: where only rounding moves a run, long steps would magnify it."""
    matters = sensitivity.any(axis=1)
    rounding = 4 * _EPSILON * (sensitivity * np.where(matters, 1 + size, 0)[:, None]).sum(axis=2)
    still = np.abs(slope) <= rounding
    return np.asarray(still & (still | ~matters).all(axis=1, keepdims=True))


def _cross(
    field: Routine, state: Floats, slope: Floats, jacobian: Floats, held: Bools, step: Floats
) -> tuple[Floats, Floats]:
    """Cross a step with each count of substeps, side by side; arrays are ``(count, run, row)``.

    Returns the changes, and the jolts: how the pace of one more substep differs from the last's.
    """
    steered = jacobian.shape[2]
    substeps = (step / _COUNTS[:, None])[..., None]
    matrices = np.eye(steered) - substeps[..., None] * jacobian[:, :steered]
    inverses = interruptible(partial(_inverses, matrices), matrices.size * steered)
    # The score of an extinct action moves far and acts on nothing. Pivoting must not let it leak.
    inverses = np.where(jacobian[:, :steered].any(axis=1, keepdims=True), inverses, np.eye(steered))
    changes, jolts = np.zeros((2, ORDER, *state.shape))
    for done in range(ORDER + 1):
        live = slice(max(done - 1, 0), None)
        moves = substeps[live] * (field.map(state + changes[live]) if done else slope)
        pushes = moves[..., :steered]
        if held.any():  # for as long as nothing else disturbs them
            pushes = np.where(held & (pushes == substeps[live] * slope[:, :steered]), 0.0, pushes)
        solved = inverses[live] @ np.ascontiguousarray(pushes[..., None])
        moves[..., :steered] = solved[..., 0]
        moves[..., steered:] += substeps[live] * (jacobian[:, steered:] @ solved)[..., 0]
        if done:
            jolts[done - 1] += done * moves[0]
            moves = moves[1:]
        if done < ORDER:
            changes[done:] += moves
            jolts[done] -= (done + 1) * moves[0]
    return changes, jolts


def _weigh(weights: Floats, values: Floats) -> Floats:
    """A weighted sum over the counts, rounded alike for any number of runs."""
    return np.asarray((weights[:, None, None] * values).sum(axis=0))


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
        lanes = lanes[bend > 1e-3 * np.abs(near[..., :steered]).max(axis=(1, 2))]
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
