"""Replicator orbits against diffrax and SciPy, and two threads against one.

Rivals are given rtol 1e-8. Solvers mean different things by it, so ours is given the rtol at which
its curve of errors crosses the rival's error, against a much tighter solution.
"""

from collections.abc import Callable, Iterator
from functools import partial

import diffrax
import jax
import numpy as np
from scipy.integrate import solve_ivp

from benchmarks.harness import Row, timed
from interplay.dynamics.rules import Replicator
from interplay.dynamics.simulate import simulate
from interplay.games.normal_form import Game

RTOL = 1e-8
TIMES = np.linspace(0, 100, 101)


def ours(game: Game, start: np.ndarray, rtol: float, threads: int | None = None) -> np.ndarray:
    return simulate(game, Replicator(), start, TIMES, rtol=rtol, threads=threads).strategies[0]


def with_scipy(A: np.ndarray, start: np.ndarray, method: str, rtol: float = RTOL) -> np.ndarray:
    def field(_: float, x: np.ndarray) -> np.ndarray:
        u = A @ x
        return x * (u - x @ u)

    return solve_ivp(field, (0, 100), start, method, TIMES, rtol=rtol, atol=rtol / 100).y.T


def with_diffrax(A: np.ndarray, solver: diffrax.AbstractSolver, rtol: float = RTOL) -> Callable:
    def field(_: float, x: jax.Array, __: None) -> jax.Array:
        u = A @ x
        return x * (u - x @ u)

    def orbit(start: jax.Array) -> jax.Array:
        return diffrax.diffeqsolve(
            diffrax.ODETerm(field),
            solver,
            t0=0.0,
            t1=100.0,
            dt0=None,
            y0=start,
            saveat=diffrax.SaveAt(ts=TIMES),
            stepsize_controller=diffrax.PIDController(rtol=rtol, atol=rtol / 100),
            adjoint=diffrax.ForwardMode(),
        ).ys

    compiled = jax.jit(jax.vmap(orbit))
    return lambda starts: np.asarray(compiled(starts))


def as_accurate(game: Game, start: np.ndarray, exact: np.ndarray, theirs: np.ndarray) -> tuple:
    """Our rtol that matches the rival's error, and a note of both errors.

    An orbit's error is its worst, and an ensemble's is that which 99% of orbits keep to. Ours is
    interpolated between tolerances, none of which is credited with less error than a tighter one.
    """

    def error(orbits: np.ndarray) -> float:
        return np.quantile(np.abs(orbits - exact).max(axis=(-2, -1)), 0.99)

    rtols = np.logspace(-10, -5, 16)
    errors = np.maximum.accumulate([error(ours(game, start, rtol)) for rtol in rtols])
    rtol = np.exp(np.interp(np.log(error(theirs)), np.log(errors), np.log(rtols)))
    mine = error(ours(game, start, rtol))
    return rtol, f"error {mine:.1e} at rtol {rtol:.1e}, theirs {error(theirs):.1e}"


def zero_sum(actions: int, rng: np.random.Generator) -> np.ndarray:
    """A random symmetric zero-sum game with the even mixture at rest, so that play never dies."""
    A = rng.normal(size=(actions, actions))
    A = A - A.T
    return A - A.mean(axis=0) - A.mean(axis=1, keepdims=True)


def run() -> Iterator[Row]:
    jax.config.update("jax_enable_x64", True)
    rng = np.random.default_rng(5)

    A, starts = zero_sum(4, rng), rng.dirichlet(np.ones(4), 4096)
    game = Game.symmetric(A)
    exact = with_diffrax(A, diffrax.Dopri8(), 1e-12)(starts)
    for solver in (diffrax.Tsit5(), diffrax.Dopri8()):
        rival_seconds, theirs = timed(partial(with_diffrax(A, solver), starts))
        rtol, check = as_accurate(game, starts, exact, theirs)
        seconds, _ = timed(partial(ours, game, starts, rtol))
        rival = f"diffrax {type(solver).__name__}"
        yield Row("4,096 replicator orbits, 4 actions", seconds, rival, rival_seconds, check)

    alone, same = timed(partial(ours, game, starts, RTOL, 1))
    seconds, mine = timed(partial(ours, game, starts, RTOL, 2))
    check = "identical" if np.array_equal(mine, same) else "DIFFERENT"
    yield Row("4,096 replicator orbits, two threads", seconds, "one thread", alone, check)

    for actions, methods in ((3, ("RK45", "DOP853")), (30, ("DOP853",)), (1000, ("DOP853",))):
        A, start = zero_sum(actions, rng), rng.dirichlet(np.ones(actions))
        game, exact = Game.symmetric(A), with_scipy(A, start, "DOP853", 1e-13)
        for method in methods:
            rival_seconds, theirs = timed(partial(with_scipy, A, start, method))
            rtol, check = as_accurate(game, start, exact, theirs)
            seconds, _ = timed(partial(ours, game, start, rtol))
            work = f"one replicator orbit, {actions:,} actions"
            yield Row(work, seconds, f"solve_ivp {method}", rival_seconds, check)
