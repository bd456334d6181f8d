"""Oversized analyses are refused before they allocate, and long ones report their progress."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

import interplay as ip
from tests.guards import refuses_under_cap

TUG, STAG, RULE = ip.tug_of_war(), ip.catalogue.stag_hunt(), ip.rules.Replicator()
PAIR = {"source": 0, "target": 1}


def ring(size):
    """Scalar players who each hear the one before."""
    links = sparse.eye_array(size, k=-1) + sparse.eye_array(size, k=size - 1)
    return ip.QuadraticGame(3 * sparse.eye_array(size) - links)


def one_player(size):
    links = sparse.eye_array(size, k=1)
    return ip.QuadraticGame(3 * sparse.eye_array(size) + links + links.T, sizes=[size])


def rings(count, size):
    return ip.QuadraticGame(sparse.block_diag([ring(size).jacobian] * count))


def long_chain(agents):
    A = np.random.default_rng(0).normal(size=(3, 3))
    return ip.NetworkGame.zero_sum(np.arange(agents - 1)[:, None] + [0, 1], A)


def lopsided(actions):
    return ip.Game.zero_sum(np.random.default_rng(0).normal(size=(actions, 2)))


def wide_source(size):
    return ip.QuadraticGame(ring(2 * size).jacobian, sizes=[size, size])


@pytest.mark.parametrize(
    ("call", "match"),
    [
        (lambda: ip.QuadraticGame({(10**9, 0): 1}), "coordinates"),
        (lambda: ip.tug_of_war(10**9), "controls"),
        (lambda: ip.consensus_game(np.ones((1, 10**4)), 1, np.ones((2, 2))), "entries"),
        (lambda: ip.nash_equilibrium(one_player(20_000)), "of one player"),
        (lambda: ip.nash_equilibrium(ip.QuadraticGame({(20_000, 0): 1})), "singular"),
        (lambda: ip.spectral_radius(ring(20_000), 0.1), "linked"),
        (lambda: ip.spectral_radius(rings(60, 2_000), 0.1), "pairs of linked"),
        (lambda: ip.converging_steps(ring(1_999), alternating=True), "linked"),
        (lambda: ip.noise_response(TUG, ip.rules.GradientPlay(0.01), 0, 1, runs=10**9), "saved"),
        (lambda: ip.decoupling(ring(20_000)), "pairs"),
        (lambda: ip.worst_case_gain(TUG, 0.01, **PAIR, horizon=10**9), "horizon"),
        (lambda: ip.worst_case_gain(ring(20_000), 0.1, **PAIR), "between the two"),
        (lambda: ip.worst_case_gain(wide_source(20_000), 0.1, **PAIR, horizon=2), "response"),
        (lambda: ip.design_decoupling(ring(20_000), 0.1, **PAIR), "in a design"),
        (lambda: ip.rest_points(ip.Game.symmetric(np.eye(100))), "faces"),
        (lambda: ip.linear_invariants(long_chain(120_000)), "or more interdependent"),
        (lambda: ip.linear_invariants(lopsided(3_000)), "or more interdependent"),
        (lambda: ip.conservation(long_chain(40_000)), "to solve"),
        (lambda: ip.basins(STAG, runs=10**9), "saved"),
        (lambda: ip.lyapunov_spectrum(STAG, RULE, runs=10**9), "saved"),
        (lambda: ip.sweep(max, dict.fromkeys("abc", range(1_000))), "points"),
        (lambda: ip.chaos_map(STAG, RULE, max, dict.fromkeys("abc", range(1_000))), "points"),
    ],
)
def test_too_much_is_refused(call, match):
    refuses_under_cap(call, match)


@pytest.mark.parametrize(
    "call",
    [
        partial(ip.spectral_radius, TUG, 0.01),
        partial(ip.converging_steps, TUG),
        partial(ip.worst_case_gain, TUG, 0.01, **PAIR),
        partial(ip.worst_case_cost, TUG, 0.01, **PAIR),
        partial(ip.linear_invariants, ip.catalogue.matching_pennies()),
        lambda progress: ip.outcomes(ip.simulate(STAG, RULE, times=1), progress=progress),
    ],
)
def test_progress_is_reported_and_never_falls(call):
    seen = []
    call(progress=lambda done, _: seen.append(done))
    assert seen[-1] > 0
    assert seen == sorted(seen)
