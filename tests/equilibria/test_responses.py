import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given

import interplay as ip
from interplay.equilibria import responses
from interplay.equilibria.assessment import assess
from interplay.equilibria.responses import payoff_vectors
from tests.small_games import earnings, in_units, own_units, seeds, tied_games

RPS = ip.Game.symmetric([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], ["rock", "paper", "scissors"])


def test_an_equilibrium_has_its_exploitability_as_gap():
    floats = np.array([0.5, 0.3, 0.2])
    assert ip.Equilibrium.of(RPS, [floats]).gap == pytest.approx(0.3)
    assert ip.Equilibrium.of(RPS, [[5, 3, 2]]).gap == pytest.approx(0.3)
    assert assess(RPS, floats).gap == pytest.approx(0.3)
    warm = ip.logit_equilibrium(game := ip.Game.symmetric([[3, 0], [5, 1]]), 1.0)
    assert warm.gap == pytest.approx(ip.exploitability(game, warm.strategies))


def test_known_gaps():
    assert ip.exploitability(ip.Game.symmetric([[3, 0], [5, 1]]), [1, 0]) == 2
    assert ip.cce_gap(RPS, np.eye(3) / 3) == 0
    assert ip.ce_gap(RPS, np.eye(3) / 3) == pytest.approx(1 / 3)
    assert ip.cce_gap(ip.Game([np.eye(2)] * 2), [[0, 0.5], [0.5, 0]]) == 0.5
    battle = ip.Game([np.diag([2, 1]), np.diag([1, 2])])
    assert ip.exploitability(battle, [[1 / 3, 2 / 3], [2 / 3, 1 / 3]]) == pytest.approx(4 / 3)


@given(tied_games(), seeds)
def test_batches_match_sums_over_profiles(game, seed):
    rng = np.random.default_rng(seed)
    batch = [rng.dirichlet(np.ones(size), (2, 3)) for size in game.sizes]
    last = [x[1, 2] for x in batch]
    earned = [earnings(game, last, p) for p in range(len(last))]
    for ours, expected in zip(payoff_vectors(game, batch), earned, strict=True):
        assert ours[1, 2] == pytest.approx(expected)
    gain = sum(u.max() - u @ x for u, x in zip(earned, last, strict=True))
    assert ip.exploitability(game, batch)[1, 2] == pytest.approx(gain)
    shifted = in_units(game, [(1, 1e9)] * 4)
    assert ip.exploitability(shifted, last) == pytest.approx(gain, abs=1e-13)


@given(tied_games(), seeds)
def test_joint_gaps_match_sums_over_profiles(game, seed):
    joints = np.random.default_rng(seed).dirichlet(np.ones(game.payoffs[0].size), 2)
    joints = joints.reshape(2, *game.shape)
    fine = coarse = 0
    for p, size in enumerate(game.shape):
        gains = np.zeros((size, size))
        for at, k in itertools.product(np.ndindex(game.shape), range(size)):
            switched = game.payoffs[p][*at[:p], k, *at[p + 1 :]]
            gains[at[p], k] += joints[1][at] * (switched - game.payoffs[p][at])
        fine, coarse = max(fine, gains.max()), max(coarse, gains.sum(axis=0).max())
    assert ip.ce_gap(game, joints)[1] == pytest.approx(fine)
    with mock.patch.object(responses, "PRODUCTS_AT_ONCE", 0):
        assert ip.ce_gap(game, joints)[1] == pytest.approx(fine)
    assert ip.cce_gap(game, joints)[1] == pytest.approx(coarse)


@given(tied_games(), own_units)
def test_best_responses_keep_ties_in_any_units(game, units):
    uniform = [np.full(size, 1 / size) for size in game.sizes]
    for p, replies in enumerate(ip.best_responses(in_units(game, units), uniform)):
        earned = earnings(game, uniform, p)
        assert replies.tolist() == np.flatnonzero(earned > earned.max() - 1e-9).tolist()


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e15), (1e-170, 0), (1e300, 0)])
@pytest.mark.parametrize("one_population", [False, True])
def test_a_large_game_is_judged_as_closely(scale, shift, one_population):
    rng = np.random.default_rng(0)
    A, B = rng.integers(-9, 10, (2, 400, 400 if one_population else 300))
    A[:2], B[:, :2] = rng.integers(1, 9, A.shape[1]), rng.integers(1, 9, (400, 1))  # tied for best
    x, y = (rng.integers(1, 9, size) for size in A.shape)
    sides = [(A @ x, x, x)] if one_population else [(A @ y, x, y), (x @ B, y, x)]
    payoffs = np.array([A, B]) * scale + shift
    game = ip.Game.symmetric(payoffs[0]) if one_population else ip.Game(payoffs)
    strategies = [own / own.sum() for _, own, _ in sides]
    gain = sum((u.max() - u) @ own / own.sum() / other.sum() for u, own, other in sides)
    assert ip.exploitability(game, strategies) / scale == pytest.approx(gain, rel=1e-13)
    assert [own.tolist() for own in ip.best_responses(game, strategies)] == [[0, 1]] * len(sides)


def test_a_huge_penalty_does_not_blur_best_responses():
    game = ip.Game.symmetric([[1, 1, 0], [1, 1.0001, 0], [-1e15, -1e15, 0]])
    assert ip.best_responses(game, [0.5, 0.5, 0])[0].tolist() == [1]


@pytest.mark.parametrize(
    ("strategies", "message"),
    [
        ([[1, 0]], "Give 2 strategies"),
        ([[1, 0], [1, 0, 0]], "player 2 needs the shape"),
        ([[1, 1], [1, 0]], "adds up to 2"),
        ([[2, -1], [1, 0]], "negative"),
        ([[np.nan, 1], [1, 0]], "finite"),
        ([[[1, 0]] * 2, [[1, 0]] * 3], "leading axes"),
    ],
)
def test_bad_strategies_are_explained(strategies, message):
    with pytest.raises(ip.InputError, match=message):
        ip.exploitability(ip.Game.zero_sum(np.eye(2)), strategies)


def test_indifference_sets_of_rock_paper_scissors():
    line = ip.indifference_set(RPS, ["rock", "paper"])
    assert line == pytest.approx(np.array([[2, 0, 1], [0, 2, 1]]) / 3)
    region = ip.indifference_set(RPS, "rock", best=True)
    assert region == pytest.approx(np.array([[2, 0, 1], [1, 1, 1], [0, 1, 2], [0, 0, 3]]) / 3)
    assert ip.indifference_set(ip.Game.symmetric([[3, 0], [5, 1]]), [0, 1]).shape == (0, 2)
    with pytest.raises(ip.InputError, match="no action 'lizard'"):
        ip.indifference_set(RPS, "lizard")


@given(tied_games([(3, 3), (4, 4), (4, 3), (3, 2, 2)]), own_units, seeds)
def test_indifference_sets_have_every_corner_once(game, units, seed):
    chosen = [0, 1][: 1 + seed % 2]
    payoffs = game.payoffs[0].reshape(game.shape[0], -1)
    n = payoffs.shape[1]
    walls = np.vstack([np.eye(n), payoffs[0] - payoffs])
    expected = set()
    for tight in itertools.combinations(walls, n - 1):
        if abs(np.linalg.det(system := np.vstack([*tight, np.ones(n)]))) > 1e-9:
            belief = np.linalg.inv(system)[:, -1]
            if (walls @ belief).min() > -1e-9 and np.ptp(payoffs[chosen] @ belief) < 1e-9:
                expected.add(tuple(belief.round(9)))
    corners = ip.indifference_set(in_units(game, units), chosen, best=True)
    assert sorted(map(tuple, corners.reshape(-1, n).round(9))) == sorted(expected)


def test_payoffs_whose_differences_overflow():
    game = ip.Game.zero_sum(np.array([[1, -1], [-1, 1], [-1, -1]]) * 1.5e308)
    x, y = [0.5, 0.5, 0], [0.5, 0.5]
    assert [own.tolist() for own in ip.best_responses(game, [x, y])] == [[0, 1], [0, 1]]
    assert ip.exploitability(game, [x, [0.75, 0.25]]) == pytest.approx(0.75e308)
