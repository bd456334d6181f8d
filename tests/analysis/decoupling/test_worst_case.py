import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import shortest_path

import interplay as ip
from interplay.analysis.decoupling.gain import _convolution_norm
from interplay.analysis.decoupling.routes import between
from tests.analysis.decoupling.games import diamond, impulses

SIZES = [2, 1, 2]
PAIR = {"source": 0, "target": 2}


def random_game(seed):
    """Convex players with strong, unsymmetric couplings, and steps at which play converges."""
    rng, owners = np.random.default_rng(seed), np.repeat(range(3), SIZES)
    twist, root = rng.normal(size=(2, 5, 5))
    J = root @ root.T / 5 + np.eye(5) + 2 * (twist - twist.T) * (owners[:, None] != owners)
    M = np.pad(root[:3, :3] + root[:3, :3].T, (0, 2))
    extra = [None, None, (M, [1, 0, -1, 0, 0], 2)]
    game = ip.QuadraticGame(J, rng.normal(size=5), SIZES, externalities=extra)
    ratios = rng.uniform(0.8, 1, 3)
    return game, 0.9 * ip.converging_steps(game, ratios).largest * ratios


def toeplitz(response):
    zero, steps = 0 * response[0], range(len(response))
    return np.block([[response[t - s] if t >= s else zero for s in steps] for t in steps])


@pytest.mark.parametrize("alternating", [False, True])
@pytest.mark.parametrize("horizon", [1, 7, 260])
def test_the_gain_over_a_horizon_is_the_norm_of_the_simulated_map(horizon, alternating):
    game, steps = random_game(horizon)
    matrix = toeplitz(impulses(game.jacobian, SIZES, steps, alternating, horizon)[:, 3:, :2])
    found = ip.worst_case_gain(game, steps, **PAIR, horizon=horizon, alternating=alternating)
    assert found.gain == pytest.approx(np.linalg.norm(matrix, 2))
    assert np.linalg.norm(matrix @ found.disturbance.ravel()) == pytest.approx(found.gain)


@pytest.mark.parametrize("height", [0.0, 0.032, 0.034, 0.036])
def test_the_gain_is_that_of_the_better_of_two_resonances(height):
    """The sharper one is higher for all time, but may lose over this horizon."""
    lags, rounds = np.arange(200)[:, None, None], []
    response = 0.1 * 0.9**lags * np.cos(lags) + height * 0.97**lags * np.cos(2 * lags)
    gain, _ = _convolution_norm(response, lambda: rounds.append(1))
    assert gain == pytest.approx(np.linalg.norm(toeplitz(response), 2), rel=1e-10)
    assert 0 < len(rounds) < 40


def test_only_the_coordinates_between_two_players_count():
    for seed in range(30):
        links = sparse.random_array((30, 30), density=0.02 + seed / 500, rng=seed, format="csr")
        reach = np.isfinite(shortest_path(links))
        expected = reach[:, :2].any(axis=1) & reach[5:9].any(axis=0)
        for matrix in links, links.toarray():
            assert (between(matrix, np.arange(2), np.arange(5, 9)) == expected).all()


@pytest.mark.parametrize("seed", range(8))
def test_h_infinity_is_the_peak_of_the_simulated_spectrum(seed):
    (game, steps), alternating = random_game(seed), bool(seed % 2)
    response = impulses(game.jacobian, SIZES, steps, alternating, 3000)[:, 3:, :2]
    peak = np.linalg.norm(np.fft.rfft(response, 2**15, axis=0), 2, axis=(1, 2)).max()
    found = ip.worst_case_gain(game, steps, **PAIR, alternating=alternating)
    assert peak * (1 - 1e-7) <= found.gain <= peak * (1 + 1e-4)
    turns = np.exp(-1j * found.frequency * np.arange(3000))
    wave = found.disturbance[0] - 1j * found.disturbance[1]
    assert np.linalg.norm(np.tensordot(turns, response, 1) @ wave) == pytest.approx(found.gain)


def test_a_narrow_resonance_is_found_without_a_good_first_guess(monkeypatch):
    turn = np.array([[np.cos(1), -np.sin(1)], [np.sin(1), np.cos(1)]])
    J = np.zeros((4, 4))
    J[1:3, 1:3] = np.eye(2) - (1 - 1e-5) * turn
    J[0, 0], J[3, 3], J[1, 0], J[3, 1], J[3, 0] = 0.5, 1, 1e-3, 1, 1
    game = ip.QuadraticGame(J, sizes=[1, 2, 1])
    angles = 1 + np.linspace(-1e-4, 1e-4, 4001)
    brute = np.abs(np.linalg.inv(np.expm1(1j * angles)[:, None, None] * np.eye(4) + J)[:, 3, 0])
    monkeypatch.setattr("interplay.analysis.decoupling.gain.TRIED_ANGLES", 0)
    assert ip.worst_case_gain(game, 1, **PAIR).gain == pytest.approx(brute.max(), rel=1e-5)


def test_gains_of_known_size():
    tug = ip.tug_of_war()
    assert ip.worst_case_gain(tug, 0.01, source=0, target=3).gain == 0
    steady = np.linalg.norm(np.linalg.inv(tug.jacobian)[9:18, :9], 2)
    assert ip.worst_case_gain(tug, 1e-9, source=0, target=1).gain >= steady * (1 - 1e-9)
    chain = ip.QuadraticGame(np.eye(40) + 0.01 * np.eye(40, k=-1))
    found = ip.worst_case_gain(chain, 0.1, source=0, target=39)
    assert (found.gain, found.frequency) == (pytest.approx(1e-78, rel=1e-9, abs=0), 0)


def test_unstable_play_needs_a_horizon():
    game, pair = ip.bilinear_game([[1, 1], [1, -1]]), {"source": 0, "target": 1}
    with pytest.raises(ip.InputError, match=r"radius is 1\.00995\. Give a horizon"):
        ip.worst_case_gain(game, 0.1, **pair)
    with pytest.raises(ip.InputError, match="does not settle"):
        ip.worst_case_cost(game, 0.1, **pair, alternating=True)
    with pytest.raises(ip.InputError, match="diverges"):
        ip.worst_case_gain(game, 10, **pair, horizon=1000)
    with pytest.raises(ip.InputError, match="both player 1"):
        ip.worst_case_gain(game, 0.1, source=0, target="player 1")


@pytest.mark.parametrize(("seed", "horizon"), list(enumerate([None, None, 1, 2, 4, 4])))
def test_the_range_of_a_cost_is_that_of_a_brute_search(seed, horizon):
    (game, steps), rng = random_game(seed), np.random.default_rng(seed)
    alternating, norm = bool(seed % 2), 10.0 ** (seed % 3)
    rest = np.linalg.solve(game.jacobian, -game.offset)
    response = impulses(game.jacobian, SIZES, steps, alternating, horizon or 1)[::-1, :, :2]
    reach = np.hstack(list(response)) if horizon else -np.linalg.inv(game.jacobian)[:, :2]

    def change(d):
        return game.costs(rest + d @ reach.T)[..., 2] - game.costs(rest)[2]

    found = ip.worst_case_cost(
        game, steps, **PAIR, norm=norm, horizon=horizon, alternating=alternating
    )
    draws = rng.normal(size=(2000, reach.shape[1]))
    for sign, extreme, d in ((1, found.rise, found.raising), (-1, found.fall, found.lowering)):

        def loss(u, sign=sign):
            return -sign * change(norm * u / np.maximum(np.linalg.norm(u, axis=-1), 1)[..., None])

        assert np.linalg.norm(d) <= norm * (1 + 1e-9)
        assert change(d.ravel()) == pytest.approx(extreme)
        best = draws[loss(draws).argmin()]
        brute = max(-minimize(loss, u / np.linalg.norm(u) / 2).fun for u in (best, -best))
        assert brute - 1e-9 <= sign * extreme <= 1.01 * brute + 1e-9
    assert abs(found.change) == max(found.rise, -found.fall)


def test_a_cost_with_no_slope_still_has_a_worst_case():
    game = ip.QuadraticGame([[1, 0], [1, 1]])  # play settles at x_2 = d, with the cost -d²/2
    found = ip.worst_case_cost(game, 0.1, source=0, target=1, norm=3)
    assert (found.rise, found.fall, abs(found.lowering[0])) == pytest.approx((0, -4.5, 3))
    assert ip.worst_case_cost(game, 0.1, source=1, target=0).change == 0


def test_the_shielded_player_of_the_tug_of_war_still_pays():
    found = ip.worst_case_cost(ip.tug_of_war(), 0.01, source=0, target=3, norm=50)
    assert found.cost == pytest.approx(23.116777)
    assert found.rise >= 25.221056 - 23.116777  # which an even push of that norm costs
    tug = ip.tug_of_war(3, start=(1, -2))
    found = ip.worst_case_cost(tug, 0.01, source=0, target=3, norm=50, horizon=5)
    rest = ip.nash_equilibrium(tug).profile
    rule = ip.rules.GradientPlay(0.01, disturbance={0: found.raising})
    paid = ip.simulate(tug, rule, start=rest, steps=5).costs[-1, 3]
    assert paid == pytest.approx(found.cost + found.rise)


def design(J, couplings, step=1, **options):
    game = ip.QuadraticGame(J)
    return ip.design_decoupling(game, step, source=0, target=3, couplings=couplings, **options)


def test_design_finds_the_nearest_diamond():
    J = diamond(d=-0.25)
    one = design(J, [(3, 2)])
    assert one.game.jacobian == pytest.approx(diamond())
    assert (one.norm, one.changes[0][:2]) == (pytest.approx(0.05), ("player 4", "player 3"))
    a, b, c = np.meshgrid(*(x + np.linspace(-0.03, 0.03, 61) for x in (0.2, 0.2, 0.3)))
    brute = np.sqrt((a - 0.2) ** 2 + (b - 0.2) ** 2 + (c - 0.3) ** 2 + (0.25 - a * c / b) ** 2)
    assert 0.999 * brute.min() <= design(J, None).norm <= brute.min()


def test_design_cuts_paths_that_cannot_cancel_or_says_that_it_found_nothing():
    J = diamond(a=0.1, d=-0.15, w=(0.5, 0.5, 0.6, 0.5))
    cut = design(J, None)
    assert (cut.verdict.reason, cut.norm) == ("no path", pytest.approx(np.hypot(0.1, 0.15)))
    assert design(J, [(1, 1), (2, 2)]).norm == pytest.approx(0.1 / np.sqrt(2))
    for couplings in ([(3, 2)], [(0, 3)], []):
        nothing = design(J, couplings)
        assert (nothing.found, nothing.game) == (False, None)
        assert repr(nothing).startswith("Found no change")
    assert design(diamond(), None).norm == 0
    with pytest.raises(ip.InputError, match="pairs of players"):
        design(J, (3, 2))


@pytest.mark.parametrize("seed", range(4))
def test_a_design_is_decoupled_in_simulation_and_no_larger_than_the_damage(seed):
    rng, alternating = np.random.default_rng(seed), bool(seed % 2)
    J = diamond(*rng.uniform(0.5, 1, 4)) + np.triu(rng.normal(size=(4, 4)), 2) * [0, 0, 0, 1]
    J[1, 3], J[3, 2] = 0, -J[3, 1] * J[1, 0] / J[2, 0]
    damage = 0.01 * rng.normal(size=(4, 4)) * (np.tril(J, -1) != 0)
    found = design(J + damage, None, 0.3, alternating=alternating)
    assert found.norm <= np.linalg.norm(damage)
    assert found.norm == pytest.approx(np.linalg.norm(found.game.jacobian - J - damage))
    moved = impulses(found.game.jacobian, [1] * 4, [0.3] * 4, alternating, 30)
    assert np.abs(moved[:, 3, 0]).max() < 1e-14


def test_design_repairs_the_tug_of_war():
    tug = ip.tug_of_war(horizon=3)
    J = tug.jacobian.copy()
    J[9:, 6:9] += 0.1 * np.random.default_rng(0).normal(size=(3, 3))
    game = ip.QuadraticGame(J, sizes=tug.sizes)
    found = ip.design_decoupling(game, 0.01, source=0, target=3, couplings=[(3, 2)])
    assert found.game.jacobian == pytest.approx(tug.jacobian)
    cut = ip.design_decoupling(tug, 0.01, source=0, target=1, couplings=[(1, 0), (1, 3)])
    profile = np.arange(12.0)
    assert cut.game.costs(profile)[2:] == pytest.approx(tug.costs(profile)[2:])


def test_design_makes_up_for_an_uneven_step():
    tug, steps = ip.tug_of_war(4), [0.01, 0.01, 0.005, 0.01]
    couplings = [(2, 0), (2, 2), (2, 3), (3, 2)]
    found = ip.design_decoupling(tug, steps, source=0, target=3, couplings=couplings)
    assert found.norm <= np.linalg.norm(tug.jacobian[8:12]) * (1 + 1e-9)  # doubling those rows
    moved = impulses(found.game.jacobian, tug.sizes, steps, count=200)
    assert np.abs(moved[:, 12:, :4]).max() < 1e-14


def test_stable_play_is_not_refused_for_its_units():
    J = np.eye(120) + 1.5 * np.eye(120, k=-1) + 1e-3 * np.eye(120, k=1)
    found = ip.worst_case_gain(ip.QuadraticGame(J), 0.9, source=0, target=119)
    assert found.gain == pytest.approx(abs(np.linalg.inv(J)[119, 0]))
    stiff = ip.QuadraticGame([[1e-9, 0], [1, 1e9]])
    assert ip.worst_case_gain(stiff, 1e-10, source=0, target=1).gain == pytest.approx(1)


@pytest.mark.parametrize("size", [50, 120])
def test_a_gain_past_the_range_of_floats_is_named(size):
    game = ip.QuadraticGame(np.eye(size) + 1e9 * np.eye(size, k=-1))
    with pytest.raises(ip.InputError, match="range of floats"):
        ip.worst_case_gain(game, 0.1, source=0, target=size - 1)
