"""Gradient play, against a loop in NumPy."""

import pickle

import numpy as np
import pytest
from scipy import sparse, special

import interplay as ip
from interplay import InputError, QuadraticGame, simulate
from interplay.dynamics.gradient.noise import fill
from interplay.dynamics.rounds.draws import stream_keys
from interplay.dynamics.rules import GradientPlay, Noise

TUG = ip.tug_of_war()


def looped(J, r, sizes, step_sizes, alternating, x, steps, push):
    owners, path = np.repeat(np.arange(len(sizes)), sizes), [x]
    turns = [owners == p for p in range(len(sizes))] if alternating else [owners >= 0]
    for k in range(steps):
        x, d = x.copy(), push(k, x)
        for own in turns:
            x[own] -= (step_sizes[owners] * (J @ x + r + d))[own]
        path.append(x)
    return np.array(path)


def test_the_first_step():
    game = QuadraticGame([[2, 1], [-1, 2]], [-3, -1])
    run = simulate(game, GradientPlay(0.1), steps=200, save=201)
    assert run.profiles[1] == pytest.approx([0.3, 0.1])
    assert run.errors[[0, -1]] == pytest.approx(np.array([[1, 1], [0, 0]]))
    assert run.costs[-1] == pytest.approx([-1, -1])
    assert (run.diverged, run.overflow) == (False, None)
    assert simulate(game, GradientPlay(), steps=1).step_sizes == pytest.approx([0.4, 0.4])
    assert pickle.loads(pickle.dumps(run)).to_dict() == run.to_dict()


@pytest.mark.parametrize("runs", [(), (3,)])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("alternating", [False, True])
def test_play_follows_the_formula(alternating, form, runs):
    rng, sizes, n = np.random.default_rng(0), [20, 1, 14], 35
    J = rng.normal(size=(n, n)) * (rng.random((n, n)) < 0.6) + 6 * np.eye(n)
    r, steps, start = rng.normal(size=n), rng.uniform(0.02, 0.1, 3), rng.normal(size=(*runs, n))
    listed, constant = rng.normal(size=7), rng.normal(size=14)

    def hostile(k, x):
        return np.sin(k + x[-20:])

    def push(k, x):
        return np.r_[hostile(k, x), listed[k] if k < 7 else 0, constant]

    game = QuadraticGame(form(J), r, sizes)
    pushes = {"player 3": constant, 0: hostile, 1: listed}
    rule = GradientPlay(steps, alternating=alternating, disturbance=pushes)
    run = simulate(game, rule, game.split(start), steps=20, save=5)
    assert run.times.tolist() == [4, 8, 12, 16, 20]
    assert [own.shape for own in run.strategies] == [(*runs, 5, size) for size in sizes]
    for index in np.ndindex(runs):
        path = looped(J, r, sizes, steps, alternating, start[index], 20, push)
        assert run.profiles[index] == pytest.approx(path[4::4], abs=1e-12)
        assert run.average[2][index][-1] == pytest.approx(path[:-1, 21:].mean(axis=0))


def test_each_player_may_have_a_rule():
    each = [GradientPlay(0.005, disturbance=2), *[GradientPlay(0.01)] * 3]
    one = GradientPlay([0.005, 0.01, 0.01, 0.01], disturbance=np.tile([2] * 9 + [0] * 27, (30, 1)))
    first, second = (simulate(TUG, rule, steps=30).profiles for rule in (each, one))
    assert first == pytest.approx(second, abs=1e-14)


def strayed(step_size, disturbance, **options):
    """Calm play in the tug of war, play with player 1 disturbed, and each player's distance."""
    calm = simulate(TUG, GradientPlay(step_size), steps=2000, save=2001)
    rule = GradientPlay(step_size, disturbance={0: disturbance})
    run = simulate(TUG, rule, steps=2000, save=2001, **options)
    return calm, run, TUG.norms(run.profiles - calm.profiles)


def test_a_constant_push_in_the_tug_of_war():
    calm, run, gaps = strayed(0.01, 50 / 3)
    assert gaps[-1, :3] == pytest.approx([1.643070, 0.646054, 0.646054], abs=1e-6)
    assert gaps[-1, 3] < 1e-14
    assert (calm.costs[-1, 3], run.costs[-1, 3]) == pytest.approx((23.116777, 25.221056), abs=1e-6)
    assert strayed([0.005, 0.01, 0.01, 0.002], 50 / 3)[2][:, 3].max() < 1e-12
    gaps = strayed([0.01, 0.01, 0.005, 0.01], 50 / 3)[2][:, 3]
    assert gaps.max() == pytest.approx(0.056004, abs=1e-6)
    assert gaps[-1] < 1e-12


@pytest.mark.parametrize("law", ["normal", "uniform", "sphere"])
def test_noise_moves_the_cost_of_player_4_and_not_the_action(law):
    calm, run, gaps = strayed(0.01, Noise(50, law), seed=0, runs=3)
    assert gaps[..., 3].max() < 1e-12
    assert gaps[..., :3].max(axis=1).min() > 0.1
    assert (run.costs - calm.costs)[..., 3].mean() > 0.3
    assert not run.diverged.any()


def test_the_laws_of_noise():
    game = QuadraticGame(np.eye(5), sizes=[2, 3])  # with a step of 1, x is minus the last push
    normal, uniform, sphere = (
        simulate(
            game, GradientPlay(1, disturbance=Noise(3, law)), steps=500, save=500, runs=70, seed=0
        ).profiles
        for law in ("normal", "uniform", "sphere")
    )
    assert (normal.std(), uniform.std(), np.abs(uniform).max()) == pytest.approx(
        (3, 3**0.5, 3), 0.01
    )
    assert np.abs(game.norms(sphere) - 3).max() < 1e-12
    assert np.abs(np.corrcoef(normal.reshape(70, -1)) - np.eye(70)).max() < 0.1


def test_normal_noise_has_the_normal_shape_and_tails():
    table = np.empty((2_000, 2_000))
    fill(table, stream_keys(0, slice(0, 2_000), 1).ravel(), 0, True, 1.0)
    edges = np.r_[-np.inf, np.linspace(-4.25, 4.25, 171), np.inf]
    expected = table.size * np.diff(special.ndtr(edges))
    misfit = ((np.histogram(table, edges)[0] - expected) ** 2 / expected).sum()
    assert special.chdtrc(len(expected) - 1, misfit) > 1e-3


def test_pushes_on_one_player_add_up():
    each = [GradientPlay(0.01, disturbance={1: [[push] * 9] * 5}) for push in (1, 2, 3, 4)]
    first, second = (
        simulate(TUG, rule, steps=5).profiles
        for rule in (each, GradientPlay(0.01, disturbance={1: 10}))
    )
    assert first == pytest.approx(second, abs=1e-14)


def test_only_the_seed_changes_the_noise():
    rule = GradientPlay(0.01, disturbance={2: Noise(1), 0: Noise(5, "sphere")})

    def last(**options):
        return simulate(TUG, rule, "random", steps=200, runs=150, **options).profiles[:, -1]

    assert np.array_equal(last(seed=1, threads=1, save=1), last(seed=1, threads=3, save=7))
    assert not np.array_equal(last(seed=1), last(seed=2))


@pytest.mark.parametrize("step_size", [0.03, 1e90, 1e308])
def test_overflow_ends_play_with_finite_numbers(step_size):
    run = simulate(TUG, GradientPlay(step_size), steps=10**12, runs=70, save=4)
    assert run.diverged.all()
    assert run.times[-1] == run.overflow - 1
    assert all(np.isfinite(own).all() for own in (run.profiles, run.average[0], run.costs))
    assert "Play diverged in 70 runs" in repr(run)


@pytest.mark.parametrize("copies", [1, 100])
def test_slow_divergence_is_told_from_cycles_and_rest(copies):
    game = ip.bilinear_game(np.kron(np.eye(copies), [[1, 1], [1, -1]]))
    starts = np.outer([1, 0], np.ones(game.dimension))
    run = simulate(game, GradientPlay(0.1), starts, steps=300)
    assert (run.diverged.tolist(), run.overflow) == ([True, False], None)
    rule = GradientPlay(0.1, alternating=True, disturbance=Noise(1))
    assert not simulate(game, rule, starts, steps=1000, seed=0).diverged.any()


def test_the_response_to_noise():
    found = ip.noise_response(TUG, GradientPlay(0.01), 0, [0, 10, 50], steps=100, runs=64, seed=0)
    assert found.errors[:, 3].max() < 1e-12
    rule = GradientPlay(0.01, disturbance={0: Noise(10, "sphere")})
    costs = simulate(TUG, rule, steps=100, runs=64, seed=0).costs[:, -1]
    assert found.costs[1] == pytest.approx(costs.mean(axis=0), rel=1e-12)
    assert found.errors[2, :3] == pytest.approx(5 * found.errors[1, :3])
    assert found.costs[0] == pytest.approx(found.calm_costs)
    assert found.cost_spread[2, 3] > 0.5
    with pytest.raises(ip.SolverError, match="diverges"):
        ip.noise_response(TUG, GradientPlay(0.1), 0, [1], steps=10)


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        (GradientPlay([1, 1, -1, 1]), {}, "player 3 is -1"),
        (GradientPlay([1, 1]), {}, "each of the 4 players"),
        (GradientPlay(1, disturbance={1: [1, 2]}), {}, "of player 2 must be 9 numbers"),
        (GradientPlay(1, disturbance={4: 1}), {}, "no player 4"),
        (GradientPlay(1, disturbance={0: lambda k, x: x}), {}, "player 1 must return 9"),
        (GradientPlay(1, disturbance=lambda k, x: np.nan), {}, "at step 0 must be finite"),
        (GradientPlay(1), {"start": [1, 2]}, "start needs 36 numbers"),
        (GradientPlay(1), {"times": 3}, "no times="),
        (GradientPlay(1), {"steps": None}, "give steps="),
        (GradientPlay(1), {"runs": 10**9}, "limit"),
        (ip.rules.Replicator(), {}, "the rule is gradient play"),
    ],
)
def test_mistakes_are_named(rule, options, message):
    with pytest.raises(InputError, match=message):
        simulate(TUG, rule, **{"steps": 5} | options)


def test_other_games_are_refused():
    with pytest.raises(InputError, match="needs a quadratic game"):
        simulate(ip.catalogue.stag_hunt(), GradientPlay(0.1), steps=5)
    with pytest.raises(InputError, match=r"Give a step size.*circles"):
        simulate(ip.bilinear_game(1), GradientPlay(), steps=5)


def test_a_large_gradient_that_settles_hides_no_divergence():
    game = ip.QuadraticGame([[1, 0], [0, -1]], [100, 0.001])
    assert simulate(game, GradientPlay(0.1), steps=100).diverged


def test_a_hostile_function_makes_stable_play_diverge():
    def diverged(push):
        game = ip.QuadraticGame([[2, 1], [-1, 2]], [-3, -1])
        return simulate(game, GradientPlay(0.1, disturbance={0: push}), steps=50).diverged

    assert diverged(lambda _, x: -100 * x[0])
    assert not diverged(lambda step, _: 1e9 * (step > 20))


@pytest.mark.parametrize("runs", [None, 3])
def test_threads_share_the_turns_of_a_large_sparse_game(runs):
    rng, half = np.random.default_rng(0), 2_000
    J = sparse.random_array((2 * half, 2 * half), density=0.015, rng=rng, format="csr")
    J, r = J + 40 * sparse.eye_array(2 * half), rng.normal(size=2 * half)
    game, rule = QuadraticGame(J, r, [half, half]), GradientPlay(0.01, alternating=True)
    alone, shared = (simulate(game, rule, steps=20, runs=runs, threads=n) for n in (1, 3))
    x = np.zeros(2 * half)
    for own in [slice(half), slice(half, None)] * 20:
        x[own] -= 0.01 * (J @ x + r)[own]
    assert np.array_equal(alone.profiles, shared.profiles)
    assert np.abs(shared.profiles[..., -1, :] - x).max() < 1e-14
