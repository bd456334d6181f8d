"""Quadratic games, gradient play and decoupling, against the NumPy and SciPy that one would write.

A game is built inside the timed call wherever it would otherwise keep work from the call before.
"""

from functools import partial

import numpy as np
from scipy import sparse

import interplay as ip
from benchmarks import bench_decoupling, bench_gradient_play
from benchmarks.bench_gradient_play import NOISE, STEP, consensus_inputs
from benchmarks.wide.case import Call, Rival, case

SIDE, PAIR = "{0:,}×{0:,}", {"source": 0, "target": 1}


def dense_terms(size: int) -> tuple[np.ndarray, np.ndarray]:
    """J and r of scalar players who all affect each other, and whose play converges."""
    rng = np.random.default_rng(size)
    return rng.normal(size=(size, size)) / np.sqrt(size) + 3 * np.eye(size), rng.normal(size=size)


def close(ours: object, theirs: object) -> bool:
    return np.allclose(ours, theirs, rtol=1e-6, atol=1e-9)


@case("QuadraticGame", (3, 2_000, 6_300), SIDE)
def from_jacobian(size):
    return Call(partial(ip.QuadraticGame, *dense_terms(size)))


@case("QuadraticGame, from blocks", (3, 2_000, 20_000), "{:,} players")
def from_blocks(players):
    rng = np.random.default_rng(players)
    ring = {(p, (p + 1) % players): rng.normal(size=(2, 2)) for p in range(players)}
    return Call(partial(ip.QuadraticGame.from_blocks, [3 * np.eye(2)] * players, ring))


@case("LinearQuadraticGame", (3, 200, 630), "horizon {:,}", needs=32, covers=["tug_of_war"])
def steering(horizon):
    return Call(partial(ip.tug_of_war, horizon))


@case("bilinear_game", (3, 500, 1_600), SIDE)
def bilinear(size):
    return Call(partial(ip.bilinear_game, dense_terms(size)[0]))


@case("consensus_game", (3, 20_000, 200_000), "{:,} agents")
def consensus(agents):
    return Call(partial(ip.consensus_game, *consensus_inputs(agents)))


@case("nash_equilibrium, quadratic", (3, 1_000, 3_200), SIDE, needs=32)
def dense_equilibrium(size):
    J, r = dense_terms(size)
    solve = Rival("numpy.linalg.solve", partial(np.linalg.solve, J, -r), close)
    return Call(lambda: ip.nash_equilibrium(ip.QuadraticGame(J, r)).profile, [solve])


@case("nash_equilibrium, sparse quadratic", (3, 5_000, 50_000), "{:,} agents")
def sparse_equilibrium(agents):
    from scipy.sparse.linalg import bicgstab, gmres

    game = ip.consensus_game(*consensus_inputs(agents))
    J, r = game.jacobian, np.random.default_rng(0).normal(size=game.dimension)
    rivals = [
        Rival(f"SciPy {solve.__name__}", lambda solve=solve: solve(J, -r, rtol=1e-12)[0], close)
        for solve in (gmres, bicgstab)
    ]
    return Call(lambda: ip.nash_equilibrium(ip.QuadraticGame(J, r, game.sizes)).profile, rivals)


@case("spectral_radius", (3, 300, 950), SIDE, needs=32)
def radius(size):
    J, _ = dense_terms(size)

    def by_eigenvalues():
        return np.abs(np.linalg.eigvals(np.eye(size) - STEP * J)).max()

    rival = Rival("numpy.linalg.eigvals", by_eigenvalues, close)
    return Call(lambda: ip.spectral_radius(ip.QuadraticGame(J), STEP), [rival])


@case("converging_steps", (3, 300, 950), SIDE, needs=32)
def step_range(size):
    from scipy.optimize import minimize_scalar

    J, _ = dense_terms(size)

    def by_eigenvalues():
        rates = np.linalg.eigvals(J)
        largest = (2 * rates.real / np.abs(rates) ** 2).min()
        search = {"bounds": (0, largest), "options": {"xatol": 1e-10 * largest}}
        return largest, minimize_scalar(lambda t: np.abs(1 - t * rates).max(), **search).fun

    rival = Rival("eigvals and SciPy", by_eigenvalues, lambda a, b: close((a.largest, a.radius), b))
    return Call(lambda: ip.converging_steps(ip.QuadraticGame(J)), [rival])


def played(game, steps, **options):
    ours, theirs, gap = bench_gradient_play.contest(game, steps, **options)
    return Call(ours, [Rival("NumPy loop", theirs, lambda a, b: gap(a, b) < 1e-9)])


@case("rules.GradientPlay", (100, 100_000, 1_000_000), "{:,} steps")
def tug_of_war(steps):
    return played(ip.tug_of_war(), steps)


@case("rules.GradientPlay, alternating", (100, 30_000, 300_000), "{:,} steps")
def in_turn(steps):
    return played(ip.tug_of_war(), steps, alternating=True)


@case("rules.GradientPlay, dense", (3, 600, 1_900), SIDE)
def dense_play(size):
    return played(ip.QuadraticGame(*dense_terms(size)), 1_000)


@case("rules.GradientPlay, sparse", (3, 10_000, 100_000), "{:,} agents")
def sparse_play(agents):
    return played(ip.consensus_game(*consensus_inputs(agents)), 500)


@case("rules.Noise", (3, 1_000, 10_000), "{:,} runs")
def noisy_play(runs):
    return played(ip.tug_of_war(), 500, runs=runs, noise=NOISE)


@case("noise_response", (3, 300, 3_000), "{:,} runs")
def response(runs):
    tug, sizes, steps = ip.tug_of_war(), np.linspace(0, NOISE, 6), 300
    rule, loop = ip.rules.GradientPlay(STEP), partial(bench_gradient_play.loop, tug, steps)

    def by_loops():
        gaps = [loop(runs, size, False) - loop(None, 0, False) for size in sizes]
        return np.sqrt((tug.norms(np.array(gaps)) ** 2).mean(axis=1))

    def agrees(ours, theirs):  # the draws differ
        return np.allclose(ours.errors, theirs, rtol=2 / np.sqrt(runs), atol=1e-9)

    ours = partial(ip.noise_response, tug, rule, 0, sizes, steps=steps, runs=runs, law="normal")
    return Call(ours, [Rival("NumPy loop", by_loops, agrees)])


@case("decoupling", (3, 100, 320), "{:,} players")
def all_pairs(players):
    J = bench_decoupling.linked(np.random.default_rng(players), players)
    sizes = [bench_decoupling.SIZE] * players
    powers = partial(bench_decoupling.by_powers, J)
    rival = Rival("NumPy matrix powers", powers, lambda a, b: np.array_equal(a.decoupled, b))
    return Call(lambda: ip.decoupling(ip.QuadraticGame(J, sizes=sizes)), [rival] * (players <= 100))


@case("decoupling, one source", (3, 20_000, 200_000), "{:,} players")
def one_source(players):
    rng, shape = np.random.default_rng(players), (players, players)
    J = sparse.eye_array(players) + sparse.random_array(shape, density=3 / players, rng=rng)
    return Call(lambda: ip.decoupling(ip.QuadraticGame(J), sources=0))


@case("worst_case_gain", (3, 200, 2_000), "horizon {:,}")
def gain_over_horizon(horizon):
    tug = ip.tug_of_war()

    def by_toeplitz():
        W, change = np.eye(36) - STEP * tug.jacobian, -STEP * np.eye(36, 9)
        matrix = np.zeros((horizon, 9, horizon, 9))
        for lag in range(horizon):
            matrix[np.arange(lag, horizon), :, np.arange(horizon - lag)] = change[9:18]
            change = W @ change
        return np.linalg.norm(matrix.reshape(9 * horizon, -1), 2)

    rival = Rival("NumPy Toeplitz matrix", by_toeplitz, lambda a, b: close(a.gain, b))
    ours = partial(ip.worst_case_gain, tug, STEP, **PAIR, horizon=horizon)
    return Call(ours, [rival] * (horizon <= 200))


@case("worst_case_gain, all time", (3, 100, 320), SIDE, needs=32)
def gain_over_all_time(size):
    return Call(partial(ip.worst_case_gain, ip.QuadraticGame(*dense_terms(size)), 0.1, **PAIR))


@case("worst_case_cost", (3, 200, 630), SIDE, needs=32)
def cost(size):
    return Call(partial(ip.worst_case_cost, ip.QuadraticGame(*dense_terms(size)), 0.1, **PAIR))


@case("design_decoupling", (3, 5, 16), SIDE, needs=100)
def design(size):
    return Call(partial(ip.design_decoupling, ip.QuadraticGame(*dense_terms(size)), 0.1, **PAIR))
