"""Replicator orbits against diffrax and SciPy, and two threads against one.

Every solver is given rtol 1e-8, and each row states both errors against a much tighter solution.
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


def ours(game: Game, start: np.ndarray, threads: int | None = None) -> np.ndarray:
    return simulate(game, Replicator(), start, TIMES, rtol=RTOL, threads=threads).strategies[0]


def with_scipy(A: np.ndarray, start: np.ndarray, method: str, rtol: float = RTOL) -> np.ndarray:
    def field(_: float, x: np.ndarray) -> np.ndarray:
        u = A @ x
        return x * (u - x @ u)

    return solve_ivp(field, (0, 100), start, method, TIMES, rtol=rtol, atol=rtol / 100).y.T


def with_diffrax(A: np.ndarray, solver: diffrax.AbstractSolver) -> Callable:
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
            stepsize_controller=diffrax.PIDController(rtol=RTOL, atol=RTOL / 100),
            adjoint=diffrax.ForwardMode(),
        ).ys

    compiled = jax.jit(jax.vmap(orbit))
    return lambda starts: np.asarray(compiled(starts))


def errors(exact: np.ndarray, mine: np.ndarray, theirs: np.ndarray) -> str:
    return f"error {np.abs(mine - exact).max():.0e}, theirs {np.abs(theirs - exact).max():.0e}"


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
    exact = np.array([with_scipy(A, start, "DOP853", 1e-13) for start in starts[:32]])
    seconds, mine = timed(partial(ours, game, starts))
    for solver in (diffrax.Tsit5(), diffrax.Dopri8()):
        rival_seconds, theirs = timed(partial(with_diffrax(A, solver), starts))
        rival, check = f"diffrax {type(solver).__name__}", errors(exact, mine[:32], theirs[:32])
        yield Row("4,096 replicator orbits, 4 actions", seconds, rival, rival_seconds, check)

    alone, same = timed(partial(ours, game, starts, 1))
    seconds, mine = timed(partial(ours, game, starts, 2))
    check = "identical" if np.array_equal(mine, same) else "DIFFERENT"
    yield Row("4,096 replicator orbits, two threads", seconds, "one thread", alone, check)

    for actions, methods in ((3, ("RK45", "DOP853")), (30, ("DOP853",)), (1000, ("DOP853",))):
        A, start = zero_sum(actions, rng), rng.dirichlet(np.ones(actions))
        exact = with_scipy(A, start, "DOP853", 1e-13)
        seconds, mine = timed(partial(ours, Game.symmetric(A), start))
        for method in methods:
            rival_seconds, theirs = timed(partial(with_scipy, A, start, method))
            work, check = f"one replicator orbit, {actions:,} actions", errors(exact, mine, theirs)
            yield Row(work, seconds, f"solve_ivp {method}", rival_seconds, check)
