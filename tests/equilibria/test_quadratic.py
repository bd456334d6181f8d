"""Equilibria of quadratic games, and the steps at which play finds them."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import invhilbert
from scipy.sparse.csgraph import connected_components

import interplay as ip
from interplay import NoEquilibriumError, QuadraticGame, converging_steps, spectral_radius
from interplay.equilibria.linear.components import component_labels
from interplay.equilibria.linear.solves import System
from interplay.equilibria.quadratic_dominance import proven


def test_a_rotating_game():
    game = QuadraticGame([[2, 1], [-1, 2]], [-3, -1])
    found = ip.nash_equilibrium(game)
    assert found.profile == pytest.approx([1, 1])
    assert found.unique
    assert found.to_dict()["costs"] == pytest.approx([-1, -1])
    assert spectral_radius(game, 0.1) == pytest.approx(0.806226, abs=1e-6)
    steps = converging_steps(game)
    assert (steps.largest, steps.fastest, steps.radius) == pytest.approx((0.8, 0.4, 0.2**0.5))


def test_an_exact_game_that_only_looks_singular():
    hilbert = [[Fraction(1, i + j + 1) for j in range(14)] for i in range(14)]
    found = ip.nash_equilibrium(QuadraticGame(hilbert, [-1] * 14))
    assert found.unique
    assert found.profile.tolist() == invhilbert(14, exact=True).sum(axis=1).tolist()
    big = 10**8
    found = ip.nash_equilibrium(QuadraticGame([[big + 1, big], [big, big - 1]], [1, 0]))
    assert found.profile.tolist() == [big - 1, -big]


def test_a_large_game_near_singular_has_one_equilibrium():
    rng = np.random.default_rng(0)
    axes, x = np.linalg.qr(rng.normal(size=(301, 301)))[0], rng.normal(size=301)
    J = axes * np.logspace(0, -12, 301) @ axes.T
    found = ip.nash_equilibrium(QuadraticGame(J, -J @ x))
    assert found.unique
    assert found.profile == pytest.approx(x, abs=1e-3)


def test_iterations_keep_the_digits_that_elimination_would():
    links = sparse.random_array((301, 301), density=0.03, rng=0)
    J, x = sparse.diags_array(links.sum(axis=1) + 1e-9) - links, np.cos(np.arange(301))
    assert ip.nash_equilibrium(QuadraticGame(J, -J @ x)).profile == pytest.approx(x, abs=1e-6)


def test_a_large_singular_game_is_refused_without_factors(monkeypatch):
    links = sparse.random_array((4000, 4000), density=0.005, rng=0)
    monkeypatch.setattr(System, "_by_factors", lambda *_: pytest.fail("They would fill in."))
    with pytest.raises(ip.LimitError, match="singular"):
        ip.nash_equilibrium(QuadraticGame(sparse.diags_array(links.sum(axis=1)) - links))


@pytest.mark.parametrize("hubs", [0, 100])
def test_a_long_chain_goes_straight_to_factors(hubs, monkeypatch):
    tails = np.arange(1, 4000)
    heads = np.where(tails > 2000, tails % hubs, tails - 1) if hubs else tails - 1
    links = sparse.coo_array((np.ones(3999), (tails, heads)), (4000, 4000))
    J = sparse.diags_array((links + links.T).sum(axis=1)) - links - links.T
    monkeypatch.setattr("interplay.equilibria.linear.solves.gmres", None)
    with pytest.raises(ip.LimitError, match="singular"):
        ip.nash_equilibrium(QuadraticGame(J))
    J, x = J + sparse.diags_array(np.eye(1, 4000)[0]), np.cos(np.arange(4000))
    assert ip.nash_equilibrium(QuadraticGame(J, -J @ x)).profile == pytest.approx(x, abs=1e-6)


def test_directions_stay_apart_in_units_far_apart():
    J, units = np.outer([1, 1, -2], [5, 1, -2]), np.array([1e20, 1e-25, 3.0])
    found = ip.nash_equilibrium(QuadraticGame(J * units, [2, 2, -4]))
    normal = J[0] * units
    assert found.profile == pytest.approx(-2 * normal / (normal @ normal), rel=1e-9, abs=1e-35)
    moves = found.directions * units
    assert (np.abs(moves @ J[0]) < 1e-12 * np.abs(moves).max(axis=1)).all()


@pytest.mark.parametrize("J", [[[1, -1], [1, -1]], [[0.2, 0.2], [-0.2, -0.2]]])
def test_play_of_a_nilpotent_jacobian_does_not_converge(J):
    assert converging_steps(QuadraticGame(J)).largest == 0


def test_huge_steps_in_turn():
    game = QuadraticGame([[2, 1, 0.3], [-1, 2, 0.1], [0.5, 0.2, 3]])
    first, second = (spectral_radius(game, step, alternating=True) for step in (1e30, 1e60))
    assert second / first == pytest.approx(1e90)
    with pytest.raises(ip.SolverError, match="range of floats"):
        spectral_radius(game, 1e200, alternating=True)


def test_components_are_those_of_scipy():
    for seed in range(30):
        links = sparse.random_array((40, 40), density=0.02 + seed / 500, rng=seed, format="csr")
        theirs = connected_components(links, connection="strong")[1]
        for ours in map(component_labels, (links, links.toarray())):
            assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


def test_reasons_for_none():
    for own in -1e-30, [[1, 2], [2, 1]], [[0, 1e-20], [1e-20, 1]]:
        with pytest.raises(NoEquilibriumError, match="cost of bob is unbounded"):
            ip.nash_equilibrium(QuadraticGame.from_blocks([1, own], players=["ann", "bob"]))
    with pytest.raises(NoEquilibriumError, match="no solution"):
        ip.nash_equilibrium(QuadraticGame([[1, 1], [1, 1]], [1, 2]))
    with pytest.raises(NoEquilibriumError, match="player 2 does not"):
        ip.nash_equilibrium(QuadraticGame([[1, 0], [0, 0]], [1, 1e-20]))


def test_many_equilibria():
    found = ip.nash_equilibrium(QuadraticGame([[0.1, 0.2], [0.3, 0.6]], [-0.5, -1.5]))
    assert not found.unique
    assert found.profile == pytest.approx([1, 2])
    assert np.abs(found.directions) == pytest.approx(np.array([[2, 1]]) / 5**0.5)
    assert len(ip.nash_equilibrium(QuadraticGame(np.zeros((3, 3)))).directions) == 3
    ring = np.roll(np.eye(250), 1, axis=0)
    laplacian = QuadraticGame(sparse.csr_array(0.1 * (2 * np.eye(250) - ring - ring.T)))
    assert len(ip.nash_equilibrium(laplacian).directions) == 1


@pytest.mark.parametrize("seed", [*range(40), 1364])
def test_units_change_no_verdict(seed):
    rng = np.random.default_rng(seed)
    J = rng.integers(-2, 3, (5, 5)) * (rng.random((5, 5)) < 0.5)
    np.fill_diagonal(J, np.abs(J.diagonal()))
    r = J @ rng.integers(-3, 4, 5) + (seed % 2) * rng.integers(-1, 2, 5)
    rank, costs, actions = np.linalg.matrix_rank(J), *10.0 ** rng.integers(-9, 10, (2, 5))
    game = QuadraticGame(costs[:, None] * J * actions, costs * r)
    if np.linalg.matrix_rank(np.c_[J, r]) > rank:
        with pytest.raises(NoEquilibriumError):
            ip.nash_equilibrium(game)
    else:
        found = ip.nash_equilibrium(game)
        assert len(found.directions) == 5 - rank
        x = found.profile * actions
        assert J @ x == pytest.approx(-r, abs=1e-9 * max(1, np.abs(x).max()))


@pytest.mark.parametrize("form", [sparse.csr_array, np.array])
def test_a_chain_that_amplifies_is_not_singular(form):
    J = np.eye(250) - 2 * np.eye(250, k=-1)
    found = ip.nash_equilibrium(QuadraticGame(form(J), -np.eye(250)[0]))
    assert found.unique
    assert found.profile == pytest.approx(2.0 ** np.arange(250))
    assert spectral_radius(QuadraticGame(form(J)), 0.25) == 0.75


def test_a_large_sparse_game():
    rng, agents = np.random.default_rng(0), 3000
    links = sparse.coo_array((np.ones(3 * agents), rng.integers(agents, size=(2, 3 * agents))))
    game = ip.consensus_game(1, 7, links + links.T)
    assert ip.nash_equilibrium(game).profile == pytest.approx(np.full(agents, 7))
    assert spectral_radius(game, 0.01) == pytest.approx(0.99)


def test_steps_in_the_tug_of_war():
    game = ip.tug_of_war()
    least, *_, most = np.linalg.eigvalsh(game.jacobian)
    assert (least, most, least / most**2) == pytest.approx((20, 93.320789, 0.00229654), rel=2e-6)
    assert spectral_radius(game, 0.00229654) == pytest.approx(0.954069, abs=1e-6)
    steps = converging_steps(game)
    assert steps.largest == pytest.approx(0.021431, abs=1e-6)
    assert steps.fastest == pytest.approx(2 / (least + most))


def test_zero_sum_bilinear_play_never_converges():
    game = ip.bilinear_game([[1, 1], [1, -1]])
    assert spectral_radius(game, 0.1) == pytest.approx(1.009950, abs=1e-6)
    assert spectral_radius(game, 0.1, alternating=True) == pytest.approx(1)
    assert spectral_radius(game, [1, 2.1], alternating=True) > 1.1
    for alternating in False, True:
        steps = converging_steps(game, alternating=alternating)
        assert (steps.largest, steps.fastest) == (0, None)
        assert "circles" in repr(steps)
    assert "singular" in converging_steps(QuadraticGame(np.ones((3, 3)))).reason
    assert "driven away" in converging_steps(QuadraticGame([[1, 2], [2, 1]])).reason


@pytest.mark.parametrize("alternating", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_play_converges_just_below_the_largest_step(seed, alternating):
    rng = np.random.default_rng(seed)
    game = QuadraticGame(rng.normal(size=(6, 6)) + 4 * np.eye(6), sizes=[1, 2, 3])
    ratios = rng.uniform(0.5, 2, 3)
    largest = converging_steps(game, ratios, alternating=alternating).largest
    for share in 0.98, 1.02:
        rule = ip.rules.GradientPlay(share * largest * ratios, alternating=alternating)
        run = ip.simulate(game, rule, "random", steps=5000, seed=0)
        assert run.diverged == (share > 1) == (np.abs(run.profiles[-1]).max() > 1e-6)


def test_steps_on_a_long_path_of_agents():
    agents = 2500
    path = sparse.eye_array(agents, k=1) + sparse.eye_array(agents, k=-1)
    steps, most = converging_steps(ip.consensus_game(1, 1, path)), 3 + 2 * np.cos(np.pi / agents)
    assert (steps.largest, steps.fastest) == pytest.approx((2 / most, 2 / (1 + most)), rel=1e-9)
    assert "singular" in converging_steps(ip.consensus_game(0, 1, path)).reason


@pytest.mark.parametrize("spread", [0, 9])
@pytest.mark.parametrize(("forth", "back"), [(0.9, 0.01), (0.01, 0.9), (9e8, 1e-11)])
def test_steps_on_a_chain_that_is_stronger_one_way(forth, back, spread):
    units = 10 ** np.random.default_rng(0).uniform(-spread, spread, 200)
    J = np.eye(200) + forth * np.eye(200, k=-1) + back * np.eye(200, k=1)
    game = ip.QuadraticGame(J * units / units[:, None])
    reach = 2 * np.sqrt(forth * back) * np.cos(np.pi / 201)  # the eigenvalues span 1 ± reach
    assert ip.spectral_radius(game, 0.5) == pytest.approx((1 + reach) / 2)
    assert ip.converging_steps(game).largest == pytest.approx(2 / (1 + reach))
    # Past the best step, successive over-relaxation has the radius step - 1 (Young, 1950).
    assert ip.spectral_radius(game, 1.5, alternating=True) == pytest.approx(0.5)


def test_steps_on_a_chain_with_one_way_links():
    J = np.eye(150) + 0.1 * np.eye(150, k=-2) + 0.1 * np.eye(150, k=1)
    skewed = np.eye(150) + 2.5 * np.eye(150, k=-2) + 0.02 * np.eye(150, k=1)  # in units of 5^k
    radii = [ip.spectral_radius(ip.QuadraticGame(each), 2) for each in (J, skewed)]
    assert radii == pytest.approx([1 + 0.6 / 4 ** (1 / 3)] * 2, rel=1e-3)  # the endless chain's


@pytest.mark.parametrize(("back", "step"), [(0.1, 1.0), (-0.225, 1.3)])
def test_the_radius_of_turns_along_a_chain(back, step):
    J = np.eye(150) - 0.4 * np.eye(150, k=1) - back * np.eye(150, k=-1)
    reach = 2 * np.sqrt(complex(0.4 * back)) * np.cos(np.pi / 151)
    young = np.abs(np.roots([1, -step * reach, step - 1])).max() ** 2
    assert spectral_radius(QuadraticGame(J), step, alternating=True) == pytest.approx(young, 1e-9)


def test_a_narrow_band_of_unstable_turns_is_found():
    game = QuadraticGame(
        [
            [4.202, 0.03, -0.331, 2.488, -0.294],
            [-1.129, 1.883, -1.249, -1.585, 0.965],
            [-0.557, 0.491, 0.692, -0.24, -1.229],
            [-0.943, 1.751, 0.751, 2.482, -0.021],
            [-0.347, -0.026, -0.43, 0.516, 1.706],
        ]
    )
    inside, beyond = (spectral_radius(game, step, alternating=True) for step in (0.46, 0.49))
    assert inside > 1 > beyond
    assert converging_steps(game, alternating=True).largest == pytest.approx(0.4527, abs=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_no_step_is_faster_than_the_fastest(seed):
    J = np.random.default_rng(seed).normal(size=(12, 12)) + 4.5 * np.eye(12)
    found = converging_steps(QuadraticGame(J))
    tried = np.linspace(0, found.largest, 2000)[:, None] * np.linalg.eigvals(J)
    assert 0 <= np.abs(1 - tried).max(axis=1).min() - found.radius + 1e-14 < 1e-3


@pytest.mark.parametrize("condition", [10, 1e5, 1e9])
def test_a_large_dense_game_is_solved_to_double_precision(condition):
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(220, 220)))[0]
    J, x = axes * np.geomspace(1, condition, 220) @ axes.T, rng.normal(size=220)
    found = ip.nash_equilibrium(QuadraticGame(J, -J @ x))
    assert np.abs(found.profile - x).max() < 1e-14 * condition


def test_dominance_never_proves_a_singular_game_regular():
    rng, shown = np.random.default_rng(0), 0
    for _ in range(200):
        J = rng.integers(-1, 2, (5, 5)) * (rng.random((5, 5)) < 0.5) + rng.integers(4) * np.eye(5)
        J[0, 1], J[2, 3] = J[1, 0], J[3, 2]
        if proven(QuadraticGame(J, sizes=[2, 2, 1]))[1]:
            shown += 1
            assert np.linalg.matrix_rank(J) == 5
    assert shown > 10
    assert proven(QuadraticGame([[1, -1], [-1, 1]])) == (True, False)
