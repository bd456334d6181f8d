import copy
import math
import pickle

import numpy as np
import pytest

import interplay as ip
from interplay.dynamics.rules import ExponentialWeights, RegretMatching, UnconditionalRegretMatching

G = np.array([[3.0, -1], [-2, 1]])
SETTINGS = {
    "no horizon": {},
    "horizon": {"horizon": 400},
    "past the horizon": {"horizon": 20},
    "own rate": {"rule": ExponentialWeights(rate=0.7)},
    "optimistic": {"rule": ExponentialWeights(optimistic=True)},
    "optimistic anytime": {"rule": ExponentialWeights(optimistic=True, anytime=True)},
    "matching": {"rule": UnconditionalRegretMatching()},
}
ADVERSARIES = {
    "rewards the least played": lambda t, x, rng: np.arange(len(x)) == x.argmin(),
    "punishes the most played": lambda t, x, rng: np.arange(len(x)) != x.argmax(),
    "switches late": lambda t, x, rng: np.arange(len(x)) == (t > 130),
    "tosses coins": lambda t, x, rng: rng.random(len(x)) < 0.5,
}


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
@pytest.mark.parametrize("adversary", ADVERSARIES.values(), ids=ADVERSARIES)
@pytest.mark.parametrize("actions", [1, 2, 7])
def test_regret_is_counted_rightly_and_stays_within_its_bound(settings, adversary, actions):
    learner = ip.OnlineLearner(actions, payoff_range=(-2, 3), **settings)
    rng, regrets = np.random.default_rng(0), np.zeros(actions)
    for t in range(400):
        x = learner.strategy
        payoffs = 5.0 * adversary(t, x, rng) - 2
        learner.update(payoffs)
        regrets += payoffs - x @ payoffs
        assert learner.regret <= learner.bound
    assert learner.regret == pytest.approx(regrets.max(), abs=1e-9)


def test_the_bounds_are_the_textbook_ones():
    bounds = {
        "horizon": math.sqrt(400 * math.log(5) / 2),
        "no horizon": math.sqrt(400 * math.log(5)),
        "matching": 40,
        "optimistic": 2 * math.log(5) + 1 / 16,  # steady payoffs surprise it only once
    }
    for name, bound in bounds.items():
        learner = ip.OnlineLearner(5, **SETTINGS[name])
        for _ in range(400):
            learner.update([1, 0, 0, 0, 0])
        assert learner.bound == pytest.approx(bound)


def test_in_self_play_the_gap_of_the_averages_is_the_sum_of_the_regrets():
    rounds = 10_000
    row = ip.OnlineLearner(2, payoff_range=(-2, 3), horizon=rounds)
    column = ip.OnlineLearner(2, payoff_range=(-3, 2), horizon=rounds)
    mean = np.zeros((2, 2))
    for _ in range(rounds):
        x, y = row.strategy, column.strategy
        mean += np.array([x, y]) / rounds
        row.update(G @ y)
        column.update(-x @ G)
    gap = (G @ mean[1]).max() - (mean[0] @ G).min()
    assert gap == pytest.approx(0.009902, abs=1e-6)
    assert gap == pytest.approx((row.regret + column.regret) / rounds)
    assert (row.bound + column.bound) / rounds == pytest.approx(0.058871, abs=1e-6)
    last = [(G @ b).max() - (a @ G).min() for a, b in [(x, y), (row.strategy, column.strategy)]]
    assert pytest.approx(1.716, abs=1e-3) in last


def test_maximin_strategies_are_no_equilibrium_of_a_general_game():
    A, B = np.diag([2.0, 1]), np.diag([1.0, 2])
    x, y = (ip.solve_zero_sum(M, method="self-play", tol=1e-9).strategies[0] for M in (A, B.T))
    assert np.allclose([x, y], [[1 / 3, 2 / 3], [2 / 3, 1 / 3]])
    assert (A @ y).max() - x @ A @ y == pytest.approx(2 / 3)


@pytest.mark.parametrize("name", ["no horizon", "horizon", "optimistic", "matching"])
@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e12)])
def test_units_do_not_matter(name, unit, offset):
    plain = ip.OnlineLearner(4, payoff_range=(0, 8), **SETTINGS[name])
    other = ip.OnlineLearner(4, payoff_range=(offset, offset + 8 * unit), **SETTINGS[name])
    for payoffs in np.random.default_rng(1).integers(0, 9, (50, 4)):
        plain.update(payoffs)
        other.update(offset + unit * payoffs)
    assert np.allclose(plain.strategy, other.strategy)
    assert np.allclose([plain.regret, plain.bound], [other.regret / unit, other.bound / unit])


@pytest.mark.parametrize(
    ("payoffs", "message"),
    [
        ([0.5, 1.001], "Action 1 earns 1.001"),
        ([np.nan, 0], "must be finite"),
        (0.5, "each of the 2 actions"),
        (["a", "b"], "real numbers"),
    ],
)
def test_refused_payoffs_change_nothing(payoffs, message):
    learner, twin = ip.OnlineLearner(2), ip.OnlineLearner(2)
    with pytest.raises(ip.InputError, match=message):
        learner.update(payoffs)
    learner.update([1 + 2e-16, 0])
    twin.update([1, 0])
    assert repr(learner) == repr(twin)
    assert learner.strategy.tolist() == twin.strategy.tolist()


@pytest.mark.parametrize(
    "settings", [{"rule": RegretMatching()}, {"payoff_range": (1, 1)}, {"horizon": 0}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ip.InputError):
        ip.OnlineLearner(3, **settings)


def test_draws_follow_the_strategy_and_a_copy_goes_on_alike():
    learner = ip.OnlineLearner(3, UnconditionalRegretMatching(), seed=0)
    learner.update([0, 1, 0.8])
    counts = np.bincount([learner.draw() for _ in range(2000)])
    assert counts[0] == 0
    assert np.allclose(counts / 2000, [0, 2 / 3, 1 / 3], atol=0.04)
    twins = [learner, copy.deepcopy(learner), pickle.loads(pickle.dumps(learner))]
    for twin in twins:
        twin.update([1, 0, 0.5])
    assert len({(repr(twin), twin.draw(), *twin.strategy) for twin in twins}) == 1


def test_single_precision_may_round_past_the_range():
    learner = ip.OnlineLearner(2, payoff_range=(-0.1, 0.1))
    learner.update(np.array([0.1, -0.1], np.float32))
    assert learner.regret == pytest.approx(0.1, abs=1e-15)
    with pytest.raises(ip.InputError, match="outside the payoff_range"):
        learner.update(np.array([0.10001, 0], np.float32))
