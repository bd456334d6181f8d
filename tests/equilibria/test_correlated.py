import itertools
from functools import reduce
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import interplay as ip
from interplay.equilibria import correlated
from interplay.equilibria.linear import cholesky
from interplay.equilibria.programmes import block_saddle, programme
from interplay.equilibria.programmes.incentives import Incentives
from tests.small_games import UNITS, in_units, own_units, seeds, shuffled, tied_games
from tests.support import hard_cases


def incentives(game, coarse):
    rows = []
    for p, size in enumerate(game.shape):
        gains = np.zeros((size, size, *game.shape))
        for at, k in itertools.product(np.ndindex(game.shape), range(size)):
            switched = game.payoffs[p][*at[:p], k, *at[p + 1 :]]
            gains[at[p], k][at] = switched - game.payoffs[p][at]
        rows.append((gains.sum(axis=0) if coarse else gains).reshape(-1, game.payoffs[0].size))
    return np.vstack(rows)


def greatest(score, game, coarse):
    G = incentives(game, coarse)
    return -linprog(-score.ravel(), G, np.zeros(len(G)), np.ones((1, score.size)), [1]).fun


def assert_correlated(game, joint, coarse):
    assert joint.min() >= 0
    assert joint.sum() == pytest.approx(1, abs=1e-13)
    assert (incentives(game, coarse) @ joint.ravel()).max() < 1e-9


def assert_greatest_entropy(game, joint, coarse):
    """No equilibrium plays anything else, and none lies uphill."""
    assert_correlated(game, joint, coarse)
    assert greatest(1.0 * (joint == 0), game, coarse) < 1e-7
    slope = -np.log(np.where(joint > 0, joint, 1))
    assert greatest(slope, game, coarse) == pytest.approx((slope * joint).sum(), abs=1e-6)


@pytest.mark.parametrize("case", hard_cases("ce"))
def test_hard_cases(case):
    game, expected = ip.Game([case["input"]["A"], case["input"]["B"]]), case["expected"]
    for kind, end in itertools.product(("ce", "cce"), ("max", "min")):
        found = ip.correlated_equilibrium(
            game, kind == "cce", "worst" if end == "min" else "welfare"
        )
        assert found.welfare == pytest.approx(expected[f"{kind}_{end}_welfare"], rel=1e-12, abs=0)


def test_chicken():
    found = ip.correlated_equilibrium(ip.Game.symmetric([[6, 2], [7, 0]], ["swerve", "dare"]))
    assert found.joint == pytest.approx(np.array([[0.5, 0.25], [0.25, 0]]))
    assert found.welfare == pytest.approx(10.5)
    assert found.marginals[1] == pytest.approx([0.75, 0.25])
    assert repr(found).splitlines()[2].split() == ["swerve", "swerve", "0.5"]


@given(tied_games(), st.sampled_from(UNITS), st.booleans(), st.sampled_from([1, -1]))
def test_welfare_matches_a_linear_programme(game, units, coarse, sign):
    scaled, welfare = in_units(game, [units] * 4), sign * game.payoffs.sum(axis=0)
    joint = ip.correlated_equilibrium(scaled, coarse, "welfare" if sign > 0 else "worst").joint
    assert_correlated(game, joint, coarse)
    assert (joint * welfare).sum() == pytest.approx(greatest(welfare, game, coarse), abs=1e-8)


@given(tied_games(), own_units, st.booleans(), seeds)
def test_any_score_with_each_player_in_their_own_units(game, units, coarse, seed):
    score = np.random.default_rng(seed).integers(0, 9, game.shape)
    scale, shift = units[-1]
    joint = ip.correlated_equilibrium(in_units(game, units), coarse, score * scale + shift).joint
    assert_correlated(game, joint, coarse)
    assert (joint * score).sum() == pytest.approx(greatest(score, game, coarse), abs=1e-8)


@given(tied_games(), own_units, st.booleans(), seeds)
def test_entropy_is_greatest_in_any_units_and_order(game, units, coarse, seed):
    joint = ip.correlated_equilibrium(game, coarse, "entropy").joint
    assert_greatest_entropy(game, joint, coarse)
    other, orders = shuffled(in_units(game, units), seed)
    moved = ip.correlated_equilibrium(other, coarse, "entropy").joint
    assert moved == pytest.approx(joint[np.ix_(*orders)], abs=1e-8)


@given(tied_games())
def test_nash_is_correlated_and_correlated_is_coarse(game):
    strategies = ip.nash_equilibrium(game).strategies * (2 if game.one_population else 1)
    product = reduce(np.multiply.outer, strategies)
    assert ip.ce_gap(game, product) < 1e-11
    fine, coarse = (ip.correlated_equilibrium(game, kind) for kind in (False, True))
    assert ip.cce_gap(game, fine.joint) < 1e-10
    assert (product * game.payoffs).sum() - 1e-9 <= fine.welfare <= coarse.welfare + 1e-9


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("kind", ["random", "opposed", "three players"])
def test_larger_games(kind, coarse):
    shape = (3, 6, 5, 6) if kind == "three players" else (2, 14, 15)
    payoffs = np.random.default_rng(5).normal(size=shape)
    if kind == "opposed":  # the equilibria have no interior
        payoffs[1] = -3 * payoffs[0]
    game = ip.Game(payoffs)
    for objective, sign in (("welfare", 1), ("worst", -1)):
        found = ip.correlated_equilibrium(game, coarse, objective)
        assert_correlated(game, found.joint, coarse)
        assert sign * found.welfare == pytest.approx(greatest(sign * payoffs.sum(0), game, coarse))
    assert_greatest_entropy(game, ip.correlated_equilibrium(game, coarse, "entropy").joint, coarse)


@pytest.mark.parametrize(
    ("shape", "noise", "most_heavy"),
    [
        ((9, 8), 0.3, 999),
        ((8, 9), 0, 999),
        ((8, 8), 1, 10),
        ((3, 12), 1, 999),
        ((2, 3, 14), 1, 999),
    ],
)
def test_solving_by_blocks_alone(monkeypatch, shape, noise, most_heavy):
    def by_blocks(problem):
        yield problem._interior(block_saddle.by_blocks)

    monkeypatch.setattr(programme.Programme, "methods", by_blocks)
    monkeypatch.setattr(correlated, "SMALL_MATRIX", 0)
    monkeypatch.setattr(block_saddle, "MOST_HEAVY", most_heavy)
    monkeypatch.setattr(cholesky, "PANEL", 7)
    payoffs = np.random.default_rng(7).normal(size=(len(shape), *shape))
    payoffs[1] = noise * payoffs[1] - 2 * payoffs[0]
    game = ip.Game(payoffs)
    found = ip.correlated_equilibrium(game)
    assert_correlated(game, found.joint, False)
    assert found.welfare == pytest.approx(greatest(payoffs.sum(0), game, False))
    assert_greatest_entropy(game, ip.correlated_equilibrium(game, False, "entropy").joint, False)


@pytest.mark.parametrize("objective", ["welfare", "worst", "entropy"])
def test_a_forbidden_action_changes_nothing(objective):
    for payoffs in np.random.default_rng(6).normal(size=(5, 2, 5, 4)):
        payoffs[0, 0] = -1e9
        joint = ip.correlated_equilibrium(ip.Game(payoffs), objective=objective).joint
        without = ip.correlated_equilibrium(ip.Game(payoffs[:, 1:]), objective=objective).joint
        assert joint[1:] == pytest.approx(without, abs=1e-7)


@given(tied_games(), st.booleans(), seeds, st.booleans())
def test_each_last_resort_matches_a_linear_programme(game, coarse, seed, exact):
    score = np.random.default_rng(seed).integers(0, 3, game.shape)
    other = "fixed_point_distribution" if exact else "exact_distribution"
    with (
        mock.patch.object(correlated, "best_distribution", side_effect=ip.SolverError),
        mock.patch.object(correlated, other, return_value=None),
    ):
        joint = ip.correlated_equilibrium(game, coarse, score).joint
    assert_correlated(game, joint, coarse)
    assert (joint * score).sum() == pytest.approx(greatest(score, game, coarse), abs=1e-8)


@pytest.mark.parametrize("coarse", [False, True])
def test_the_precise_last_resort_finds_the_greatest_entropy(coarse):
    game = ip.Game([[[6, 2], [7, 0], [1, -1]], [[6, 7], [2, 0], [3, 3]]])
    with mock.patch.object(correlated, "best_distribution", side_effect=ip.SolverError):
        joint = ip.correlated_equilibrium(game, coarse, "entropy").joint
    assert_greatest_entropy(game, joint, coarse)


def test_a_game_too_large_for_exact_integers_is_solved_in_fixed_point(monkeypatch):
    rng = np.random.default_rng(2)
    game = ip.Game(rng.normal(size=(2, 5, 5)) * np.where(rng.random((2, 5, 5)) < 0.3, 1e9, 1))
    monkeypatch.setattr(correlated, "best_distribution", mock.Mock(side_effect=ip.SolverError))
    with mock.patch.object(correlated, "MOST_FIXED_CELLS", 0):
        exact = ip.correlated_equilibrium(game, objective="worst").joint
    monkeypatch.setattr(correlated, "SMALL_MATRIX", 0)
    joint = ip.correlated_equilibrium(game, objective="worst").joint
    assert joint == pytest.approx(exact, rel=1e-12, abs=0)


def test_payoffs_of_scattered_sizes():
    rng = np.random.default_rng(2)
    payoffs = rng.normal(size=(2, 5, 6)) * np.where(rng.random((2, 5, 6)) < 0.3, 1e9, 1)
    G = incentives(game := ip.Game(payoffs), coarse=False)
    p = ip.correlated_equilibrium(game, objective="worst").joint.ravel()
    assert (G @ p <= 1e-8 * np.abs(G) @ p).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "best"}, "'welfare', 'worst', 'entropy'"),
        ({"objective": [1, 2]}, "shape"),
        ({"coarse": "entropy"}, "objective="),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.correlated_equilibrium(ip.catalogue.chicken(), **options)


def test_blocks_keep_their_covariances_semidefinite():
    """A zero-sum game binds more constraints than it has profiles, on weights of unlike sizes."""
    rng = np.random.default_rng(0)
    G = Incentives.of([A := rng.normal(size=(30, 30)), -A], coarse=False)
    theta, w = np.where(rng.random(900) < 0.5, 1, 1e15), np.full(1800, 1e-20)
    leading = (G.rows < 900) & (abs(G) @ np.ones(900) > 0)
    _, covariances = block_saddle._leaders_blocks(G, G.seats[0], leading, theta, w)
    roots = np.sqrt(theta).reshape(30, 30)
    correlations = covariances.transpose(2, 0, 1) * roots[:, :, None] * roots[:, None]
    assert np.linalg.eigvalsh(correlations).min() > -1e-12
