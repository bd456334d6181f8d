import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from interplay.core.errors import InputError, SolverError
from interplay.equilibria.enumeration import nash_equilibria
from interplay.equilibria.programmes.precise_entropy import precise_distribution
from interplay.games.normal_form import Game
from interplay.ranking import nash_averaging
from interplay.ranking.nash_averaging import nash_average, nash_weights
from tests.equilibria import oracle
from tests.support import data_files

RPS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
seeds = st.integers(0, 2**32)


def tied_game(seed):
    """A game without clones, sparse or of low rank, which often has many equilibria."""
    rng = np.random.default_rng(seed)
    n = rng.integers(3, 14)
    if seed % 2:
        half = rng.integers(-2, 3, (n, 2)) @ rng.integers(-2, 3, (2, n))
    else:
        half = rng.integers(-2, 3, (n, n)) * (rng.random((n, n)) < 0.15)
    M = (half - half.T).astype(float)
    distinct = np.unique(M, axis=0, return_index=True)[1]
    return M[np.ix_(distinct, distinct)]


def assert_max_entropy(M, p):
    """Prove optimality with two linear programmes over the equilibria."""
    M = M / (np.abs(M).max() or 1)
    assert p.min() >= 0
    assert p.sum() == pytest.approx(1, abs=1e-13)
    assert (M @ p).max() <= 1e-12
    equilibria = {"A_ub": M, "b_ub": np.zeros(len(M)), "A_eq": np.ones((1, len(M))), "b_eq": [1]}
    # No equilibrium plays anyone else, and none lies uphill: entropy is concave.
    assert -linprog(-1.0 * (p == 0), **equilibria).fun <= 1e-8
    gradient = -np.log(np.where(p > 0, p, 1))
    assert -linprog(-gradient, **equilibria).fun <= gradient @ p + 1e-8


@given(seeds)
def test_has_the_greatest_entropy(seed):
    M = tied_game(seed)
    assert_max_entropy(M, nash_weights(M))


@pytest.mark.parametrize(("coins", "fields"), [(5, 3), (6, 3), (7, 4), (10, 3)])
def test_blotto(coins, fields):
    splits = itertools.product(range(coins + 1), repeat=fields)
    armies = np.array([split for split in splits if sum(split) == coins])
    M = np.sign(armies[:, None] - armies).sum(axis=2).astype(float)
    assert_max_entropy(M, nash_weights(M))


def test_an_unplayed_agent_can_bound_the_equilibrium():
    # The first two draw, but the third exploits any mixture with over a quarter of the second.
    M = np.array([[0.0, 0, 1], [0, 0, -3], [-1, 3, 0]])
    np.testing.assert_allclose(nash_weights(M), [0.75, 0.25, 0], rtol=1e-12)


@given(seeds, st.sampled_from([(1, 0), (1e-9, 0), (1e9, 0), (1 / 77, 0.5), (1, 1e9), (0.1, 1e4)]))
def test_order_and_units_do_not_matter(seed, units):
    M, (scale, offset) = tied_game(seed), units
    order = np.random.default_rng(seed).permutation(len(M))
    plain = nash_average(Game.symmetric(M))
    moved = nash_average(Game.symmetric(M[np.ix_(order, order)] * scale + offset))
    np.testing.assert_allclose(moved.weights, plain.weights[order], rtol=1e-7)
    np.testing.assert_allclose(moved.score / scale, plain.score[order], atol=1e-8)


@given(seeds)
def test_cloning_moves_nobody_else(seed):
    M, rng = tied_game(seed), np.random.default_rng(seed)
    agents = np.r_[np.arange(len(M)), rng.integers(len(M), size=4)]
    rounding = rng.normal(size=(len(agents), len(agents))) * 1e-16
    plain = nash_average(Game.symmetric(M))
    cloned = nash_average(Game.symmetric(0.5 + M[np.ix_(agents, agents)] / 40 + rounding))
    np.testing.assert_allclose(cloned.weights, (plain.weights / np.bincount(agents))[agents], 1e-9)
    np.testing.assert_allclose(cloned.score * 40, plain.score[agents], atol=1e-10)


@pytest.mark.parametrize("path", data_files("metagames/*.npz"))
def test_metagames(path):
    A = np.load(path)["payoffs"].astype(float)
    M = (A - A.T) / 2
    weights = nash_average(Game.symmetric(A)).weights
    if len(M) < 300:
        assert_max_entropy(M, weights)
    order = np.random.default_rng(0).permutation(len(M))
    win_rates = 0.5 + M[np.ix_(order, order)] / (2.2 * M.max())
    np.testing.assert_allclose(nash_weights(win_rates - win_rates.T), weights[order], rtol=1e-9)


@pytest.mark.parametrize("copies", [1, 2])
def test_tiny_weights_are_kept(copies):
    stiff = np.array([[0, 1e9, -1], [-1e9, 0, 2], [1, -2, 0]])
    expected = np.tile(np.array([2, 1, 1e9]) / (1e9 + 3) / copies, copies)
    np.testing.assert_allclose(nash_weights(np.kron(np.eye(copies), stiff)), expected, rtol=1e-9)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_large_disc_game(dtype):
    u, v = np.random.default_rng(0).normal(size=(2, 400))
    M = (np.outer(u, v) - np.outer(v, u)).astype(dtype)
    weights = nash_weights(M)
    assert (M @ weights).max() <= 1e-6
    if dtype is np.float64:  # the weights are an exponential tilt of the uniform ones
        assert np.linalg.lstsq(np.c_[u, v, np.ones(400)], np.log(weights))[1] < 1e-20


def test_large_league_with_a_small_support():
    rng = np.random.default_rng(0)
    skill, luck = rng.normal(size=(1200, 1)), rng.normal(size=(1200, 1200))
    M = np.tanh(skill - skill.T) + luck - luck.T
    weights = nash_weights(M)
    assert (M @ weights).max() < 1e-13
    assert np.array_equal(weights > 0, M @ weights > -1e-9)


def test_all_draws():
    assert nash_average(Game.symmetric(np.full((4, 4), 0.5))).weights.tolist() == [0.25] * 4
    assert nash_average(Game.symmetric([[7]])).weights.tolist() == [1]


def test_scores_and_display():
    A = np.block([[0.5 + RPS / 2, np.full((3, 1), 0.7)], [np.full((1, 3), 0.3), 0.5]])
    result = nash_average(Game.symmetric(A, ["rock", "paper", "scissors", "weak"]))
    np.testing.assert_allclose(result.score, [0, 0, 0, -0.2])
    assert "3 of 4 agents" in repr(result)
    assert repr(result).split()[-3:] == ["weak", "0", "-0.2"]


def test_two_seats_are_averaged_and_matched_by_name():
    M = np.array([[0.0, -1, 2], [1, 0, -3], [-2, 3, 0]])
    first_move_advantage = np.array([[1.0, 2, 3], [2, 0, 5], [3, 5, 1]])
    game = Game.zero_sum((M + first_move_advantage)[:, ::-1], ["abc", "cba"])
    np.testing.assert_allclose(nash_average(game).weights, [1 / 2, 1 / 3, 1 / 6])


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (RPS, "Game.symmetric"),
        (Game.zero_sum(np.zeros((2, 3))), "2×3"),
        (Game(np.zeros((3, 2, 2, 2))), "2×2×2"),
        (Game.zero_sum(RPS, ["abc", "abd"]), "only the first has 'c'"),
    ],
)
def test_refuses_other_games(game, message):
    with pytest.raises(InputError, match=message):
        nash_average(game)


@pytest.mark.parametrize("outlier", [1e6, 1e15])
def test_one_huge_payoff_hides_no_win_and_order_does_not_matter(outlier):
    rng = np.random.default_rng(1)
    for _ in range(4):
        n = rng.integers(5, 9)
        half = np.triu(rng.integers(-1, 2, (n, n)), 1).astype(float)
        half[0, 1] = outlier
        M, order = half - half.T, rng.permutation(n)
        weights = nash_average(Game.symmetric(M)).weights
        corners = np.array([one.strategies[0] for one in nash_equilibria(Game.symmetric(M))])
        assert np.array_equal(weights > 0, (corners > 0).any(axis=0))
        assert (M @ weights <= 1e-12 * (np.abs(M) @ weights)).all()
        np.testing.assert_allclose(nash_weights(M[np.ix_(order, order)]), weights[order], 1e-9)


def test_a_near_tie_in_the_twelfth_digit_is_no_tie():
    # Against the cycle of the first three, the last agent loses by one part in 10¹².
    M = np.zeros((4, 4))
    M[:3, :3], M[3, :3] = RPS, [1e12, -1e12, -1]
    M[:3, 3] = -M[3, :3]
    (only,) = oracle.symmetric_equilibria(M.astype(int).tolist())
    np.testing.assert_allclose(nash_average(Game.symmetric(M)).weights, np.array(only, float))


def test_long_decimals_take_over_where_pivoting_fails():
    M = np.pad(RPS, (0, 1))
    with mock.patch.object(nash_averaging, "solve_matrix", side_effect=SolverError):
        np.testing.assert_allclose(nash_weights(M), np.full(4, 1 / 4))


def test_long_decimals_are_not_begun_if_they_would_take_hours():
    powers = 10 ** np.random.default_rng(0).integers(0, 200, (60, 60)).astype(object)
    with pytest.raises(SolverError, match="fewer digits"):
        precise_distribution(powers - powers.T, lambda *_: pytest.fail("It took a step."))
