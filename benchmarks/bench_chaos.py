"""Lyapunov exponents, sections and a chaos map of Sato's rock-paper-scissors, against SciPy.

The rival integrates the variational equation with its exact Jacobian, and calls QR at intervals.
Chaotic orbits cannot be compared point by point, so accuracy is matched on a regular one: ours gets
the loosest rtol at which the conserved energy drifts no more than the rival's.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.integrate import solve_ivp

import interplay as ip
from benchmarks.harness import Row, timed

TIE = 0.5
A = np.array([[TIE, -1, 1], [1, TIE, -1], [-1, 1, TIE]])
GAME, RULE = ip.Game.zero_sum(A), ip.rules.Replicator()
# From the six shares to the velocity of z = ln(share / last share), and from z to the six scores.
PAYOFFS = np.block([[np.zeros((2, 3)), A[:2] - A[2]], [A.T[2] - A.T[:2], np.zeros((2, 3))]])
SCORES = np.eye(6)[:, [0, 1, 3, 4]]
SAME_PLAYER = np.kron(np.eye(2), np.ones((3, 3)))
NORMAL = np.array([[-1, 1, 0], [-1, 1, 0]])
TOLERANCE = {"method": "DOP853", "rtol": 1e-9, "atol": 1e-9}
INTERVAL = 50


def start(k: float) -> np.ndarray:
    return np.array([[0.5, 0.01 * k, 0.5 - 0.01 * k], [0.5, 0.25, 0.25]])


def dual(shares: np.ndarray) -> np.ndarray:
    return np.log(shares[:, :2] / shares[:, 2:]).ravel()


def primal(z: np.ndarray) -> np.ndarray:
    weights = np.exp(SCORES @ z)
    return weights / (SAME_PLAYER @ weights)


def variational(_: float, state: np.ndarray) -> np.ndarray:
    x = primal(state[:4])
    moved = x[:, None] * (SCORES @ state[4:].reshape(4, -1))
    moved -= x[:, None] * (SAME_PLAYER @ moved)
    return np.concatenate([PAYOFFS @ x, (PAYOFFS @ moved).ravel()])


def scipy_spectrum(shares: np.ndarray, time: float, count: int = 4) -> tuple:
    """The exponents, and the last shares."""
    z, frame, growth = dual(shares), np.eye(4, count), np.zeros(count)
    for _ in range(round(time / INTERVAL)):
        end = solve_ivp(variational, (0, INTERVAL), np.append(z, frame), **TOLERANCE).y[:, -1]
        z, (frame, triangle) = end[:4], np.linalg.qr(end[4:].reshape(4, count))
        growth += np.log(np.abs(triangle.diagonal()))
    return np.sort(growth)[::-1] / time, primal(z)


def scipy_section(shares: np.ndarray, time: float) -> np.ndarray:
    def height(_: float, z: np.ndarray) -> float:
        return NORMAL.ravel() @ primal(z)

    height.direction = 1
    span, z = (0, time), dual(shares)
    solved = solve_ivp(lambda _, z: PAYOFFS @ primal(z), span, z, events=height, **TOLERANCE)
    return solved.t_events[0]


def drift(last: np.ndarray, first: np.ndarray) -> float:
    return abs(np.log(last).sum() - np.log(first).sum()) / 3


def matching_rtol(target: float) -> float:
    """It is judged without the vectors, whose own errors only ever shorten the steps."""
    for rtol in np.logspace(-7, -12, 16):
        last = ip.simulate(GAME, RULE, start(5), [1e4], rtol=rtol).final
        if drift(np.array(last), start(5)) <= target:
            break
    return rtol


def run() -> Iterator[Row]:
    once = partial(timed, budget=0, warm=False)
    for k, kind in (5, "regular"), (1, "chaotic"):
        rival_seconds, (theirs, last) = once(partial(scipy_spectrum, start(k), 1e4))
        if kind == "regular":
            rtol = matching_rtol(drift(last, start(k)))
        seconds, mine = timed(partial(ip.lyapunov_spectrum, GAME, RULE, start(k), 1e4, rtol=rtol))
        check = f"{mine.exponents[0]:.4f} at rtol {rtol:.0e}, theirs {theirs[0]:.4f}"
        yield Row(f"Sato spectrum to 10⁴, {kind}", seconds, "solve_ivp", rival_seconds, check)

    rival_seconds, theirs = once(partial(scipy_section, start(5), 3e3))
    section = partial(ip.poincare_section, GAME, RULE, start(5), 3e3, normal=NORMAL, rtol=rtol)
    seconds, mine = timed(section)
    check = f"{len(mine)} crossings, times within {np.abs(mine.times - theirs).max():.0e}"
    yield Row("Sato section to 3,000", seconds, "solve_ivp events", rival_seconds, check)

    grid = {"k": np.linspace(1, 25, 256)}
    rival_seconds, _ = once(lambda: [scipy_spectrum(start(k), 1e3, 1) for k in grid["k"][::64]])
    seconds, mine = timed(partial(ip.chaos_map, GAME, RULE, start, grid, time=1e3, rtol=rtol))
    check = f"{(mine.verdict == 'chaotic').sum()} chaotic; the rival is timed on 4"
    yield Row("chaos map of 256 starts", seconds, "solve_ivp", 64 * rival_seconds, check)
