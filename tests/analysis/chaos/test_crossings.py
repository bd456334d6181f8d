import numpy as np
import pytest
from scipy.integrate import solve_ivp

import interplay as ip
from interplay import rules
from interplay.analysis.chaos import crossings
from tests.networks import coins, from_scores

REPLICATOR = rules.Replicator()
PENNIES = np.array([[1, -1], [-1, 1]])
A = np.array([[0.5, -1, 1], [1, 0.5, -1], [-1, 1, 0.5]])
SATO, START = ip.Game.zero_sum(A), [[0.5, 0.05, 0.45], [0.5, 0.25, 0.25]]
NORMAL = [[-1, 1, 0]] * 2


@pytest.mark.parametrize(("direction", "sign"), [("rising", 1), ("falling", -1), ("both", 0)])
def test_crossings_match_scipy(direction, sign):
    def field(_, shares):
        x, y = shares.reshape(2, 3)
        return np.append(x * (A @ y - x @ A @ y), y * (x @ A @ y - x @ A))

    def height(_, shares):
        return np.ravel(NORMAL) @ shares - 0.1

    height.direction = sign
    tight = {"rtol": 1e-12, "atol": 1e-13}
    exact = solve_ivp(field, (0, 60), np.ravel(START), "DOP853", events=height, **tight)
    plane = {"normal": NORMAL, "level": 0.1, "direction": direction}
    found = ip.poincare_section(SATO, REPLICATOR, START, 60, **plane)
    assert len(found) > 3
    assert found.times == pytest.approx(exact.t_events[0], abs=1e-7)
    assert np.hstack(found.strategies) == pytest.approx(exact.y_events[0], abs=1e-8)
    assert np.hstack(found.strategies) @ np.ravel(NORMAL) == pytest.approx(0.1, abs=1e-12)


def test_an_ensemble_is_its_runs_even_when_room_runs_out(monkeypatch):
    starts = np.random.default_rng(1).dirichlet([2, 2, 2], (2, 70))
    alone = ip.poincare_section(SATO, REPLICATOR, starts[:, 65], 100, normal=NORMAL)
    monkeypatch.setattr(crossings, "_FIRST_NUMBERS", 1)
    found = ip.poincare_section(SATO, REPLICATOR, starts, 100, normal=NORMAL)
    assert len(alone) > 2
    assert np.array_equal(found.times[found.run == 65], alone.times)
    assert np.array_equal(found.strategies[1][found.run == 65], alone.strategies[1])
    assert "70 runs" in repr(found)


def test_the_start_and_rest_on_the_plane_are_not_crossings():
    game, plane = ip.Game.zero_sum(PENNIES), {"normal": {"player 2": [1, 0]}, "level": 0.5}
    found = ip.poincare_section(game, REPLICATOR, coins(0.8, 0.5), 8, direction="both", **plane)
    assert found.times == pytest.approx([7.003015 / 2, 7.003015], abs=1e-6)
    settling = ip.poincare_section(game, rules.Logit(), coins(0.8, 0.5), 2000, **plane)
    assert 0 < settling.times.max() < 30
    never = ip.poincare_section(game, REPLICATOR, coins(0.5, 0.5), 10, **plane)
    assert never.strategies[0].shape == (0, 2)
    assert "0 crossings" in repr(never)


def test_a_network_with_unequal_sizes_is_cut_where_asked():
    game = ip.design_game([[0.5, 0.5], [0.2, 0.3, 0.5], [0.4, 0.6]])
    found = ip.poincare_section(game, REPLICATOR, None, 50, normal={2: [1, 0]}, level=0.4)
    assert len(found) > 1
    assert found.strategies[2][:, 0] == pytest.approx(0.4)
    replay = ip.simulate(game, REPLICATOR, None, found.times)
    assert found.strategies[1] == pytest.approx(replay.strategies[1], abs=1e-8)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_period_of_matching_pennies(unit):
    found = ip.recurrence(ip.Game.zero_sum(unit * PENNIES), REPLICATOR, coins(0.8, 0.5), 22 / unit)
    assert found.period * unit == pytest.approx(7.003015, abs=1e-6)
    assert found.times == pytest.approx(found.period * np.arange(1, 4))
    assert found.mean_time == pytest.approx(found.period)


def test_period_of_layers():
    game = ip.NetworkGame.layered(2, 2, PENNIES, scales=[[1, 2], [1, 0.5]])
    found = ip.recurrence(game, rules.FTRL(), from_scores(1, -0.5, 0.3, 0.8), 10)
    assert found.period == pytest.approx(3.412312, abs=1e-6)


def test_periods_of_small_orbits_faces_and_rest():
    game = ip.Game.zero_sum([[1, -1], [-1, 1], [9, 9]])
    rows = np.column_stack([coins(0.5001, 0.8, 0.5), np.zeros(3)])
    found = ip.recurrence(game, REPLICATOR, [rows, [0.5, 0.5]], 10)
    assert found.period == pytest.approx([2 * np.pi, 7.003015, np.nan], abs=1e-5, nan_ok=True)
    assert found.run.tolist() == [0, 1]


def test_a_torus_recurs_without_a_period():
    found = ip.recurrence(SATO, REPLICATOR, START, 2000, radius=0.03)
    assert len(found.times) > 2
    assert np.isnan(found.period)
    apart = np.abs(ip.simulate(SATO, REPLICATOR, START, found.times).profiles - np.ravel(START))
    assert found.distances == pytest.approx(apart.max(axis=1), abs=1e-7)
    assert found.distances.max() <= 0.03


def test_a_limit_cycle_has_a_period_after_its_transient():
    game, rule = ip.catalogue.rock_paper_scissors(loss=-2), rules.Logit(0.1)
    assert np.isnan(ip.recurrence(game, rule, [0.8, 0.1, 0.1], 50).period)
    period = ip.recurrence(game, rule, [0.8, 0.1, 0.1], 50, transient=200).period
    play = ip.simulate(game, rule, [0.8, 0.1, 0.1], 200 + period * np.array([0, 0.5, 1])).profiles
    assert np.abs(play[2] - play[0]).max() < 1e-6 < 0.1 < np.abs(play[1] - play[0]).max()


def test_the_mean_over_a_cycle_is_the_equilibrium():
    game, start = ip.design_game([[0.3, 0.7], [0.6, 0.4]], value=2), coins(0.8, 0.5)
    period = ip.recurrence(game, REPLICATOR, start, 100).period
    found = ip.time_average(game, REPLICATOR, start, period, transient=1.5)
    assert np.array(found.strategies) == pytest.approx(np.array(game.target), abs=1e-8)
    assert found.payoffs == pytest.approx([2, -2], abs=1e-8)


def test_chaos_averages_to_the_equilibrium_within_its_error():
    found = ip.time_average(SATO, REPLICATOR, "random", 2000, runs=3)
    misses = np.abs(np.hstack(found.strategies) - 1 / 3).max(axis=1)
    assert (misses < 2 * found.error).all()
    assert (found.error < 0.02).all()
    assert "means over the runs" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normal": [1, 0, 0]}, "for each of 2 players"),
        ({"normal": {0: [1, 0]}}, "normal of 'player 1' needs the shape"),
        ({"normal": {"ann": [1, 0, 0]}}, "'ann', who is not a player"),
        ({"normal": [[1, 1, 1], [0, 0, 0]]}, "unequally"),
        ({"normal": NORMAL, "direction": "up"}, "rising, falling, both"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.poincare_section(SATO, REPLICATOR, START, 1, **options)
