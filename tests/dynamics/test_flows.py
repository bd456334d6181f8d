"""Rules in continuous time, against worked values and their textbook equations."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import softmax, xlogy

from interplay import Game, InputError, rules, simulate
from interplay.dynamics.flow import Flow
from interplay.dynamics.simulate import arena_of
from interplay.equilibria.responses import payoff_vectors
from tests.support import hard_cases

RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
PD = Game.symmetric([[3, 0], [5, 1]])
PENNIES = Game.zero_sum([[1, -1], [-1, 1]])


def velocity(game, rule, x, dt=1e-7):
    return (simulate(game, rule, x, times=[dt]).final[0] - x) / dt


@pytest.mark.parametrize("case", hard_cases("replicator"))
def test_hard_cases(case):
    given, expected = case["input"], case["expected"]
    run = simulate(Game.symmetric(given["A"]), rules.Replicator(), given["x0"], given["t"])
    assert np.log10(run.final[0]) == pytest.approx(expected["log10_x"], abs=1e-7)


def test_replicator_values():
    game, x = Game.symmetric(RPS), [0.5, 0.3, 0.2]
    assert velocity(game, rules.Replicator(), x) == pytest.approx([-0.05, 0.09, -0.04], abs=1e-6)
    end = simulate(game, rules.Replicator(), x, 10).final[0]
    assert end == pytest.approx([0.505043, 0.204529, 0.290428], abs=1e-6)
    x, y = simulate(Game.zero_sum([[3, -1], [-2, 1]]), rules.Replicator(), times=10).final
    assert (x[0], y[0]) == pytest.approx((0.546929, 0.135351), abs=1e-6)


def test_the_replicator_is_exponential_weights_on_the_mean_opponent():
    A = np.array([[3, -1], [-2, 1]])
    run = simulate(Game.zero_sum(A), rules.Replicator(), times=10)
    weights = softmax(run.times[:, None] * run.average[1] @ A.T, axis=1)
    assert run.strategies[0] == pytest.approx(weights, abs=1e-9)


def test_rock_paper_scissors_keeps_its_product():
    starts = [[0.5, 0.3, 0.2], [0.98, 0.01, 0.01]]
    run = simulate(Game.symmetric(RPS), rules.Replicator(), starts, 5000, save=2001)
    products = run.strategies[0].prod(axis=-1)
    assert np.abs(products / products[:, :1] - 1).max() < 1e-6


@pytest.mark.parametrize("rule", [rules.Replicator(), rules.FTRL("entropy")], ids=repr)
def test_a_share_of_1e_minus_800_comes_back(rule):
    game = Game.symmetric([[0, -2, 1], [1, 0, -2], [-2, 1, 0]])
    run = simulate(game, rule, [0.5, 0.3, 0.2], 20_000, save=2001)
    when, action = np.argwhere(run.states[0] < -800 * np.log(10))[0]
    assert run.strategies[0][when, action] == 0
    assert run.strategies[0][when:, action].max() > 0.99


@pytest.mark.parametrize(
    "rule",
    [
        rules.Replicator(),
        rules.FTRL("tsallis"),
        rules.BoltzmannQ(),
        rules.BoltzmannQ(frequency_adjusted=False),
    ],
    ids=repr,
)
def test_faces_are_invariant_whatever_the_absent_action_would_earn(rule):
    A = np.array([[0.1, 0.7, 5], [0.3, 0.2, -4], [1e12, 1e12, 0]])
    face = simulate(Game.symmetric(A), rule, [0.9, 0.1, 0], 30).strategies[0]
    alone = simulate(Game.symmetric(A[:2, :2]), rule, [0.9, 0.1], 30).strategies[0]
    assert not face[:, 2].any()
    assert face[:, :2] == pytest.approx(alone, abs=1e-9)


def test_boltzmann_values():
    x = [0.6, 0.4]
    rule = rules.BoltzmannQ(rate=0.1, temperature=0.5)
    assert velocity(PD, rule, x)[0] == pytest.approx(-0.086531, abs=1e-6)
    path = simulate(PD, rule, x, [10, 1000]).strategies[0]
    assert path[:, 0] == pytest.approx([0.183879, 0.099788], abs=1e-6)
    discounted = rules.BoltzmannQ(0.1, 0.5, discount=0.9)
    assert simulate(PD, discounted, x, 10).final[0][0] == pytest.approx(0.183879, abs=1e-6)
    plain = rules.BoltzmannQ(0.1, 0.5, frequency_adjusted=False)
    assert simulate(PD, plain, x, 10).final[0][0] == pytest.approx(0.257689, abs=1e-6)
    for cold, expected in ((0.1, -0.393731), (0.001, -0.384097)):
        assert velocity(PD, rules.BoltzmannQ(cold, cold), x)[0] == pytest.approx(expected, abs=1e-6)


def test_an_entropic_and_a_euclidean_learner_conserve_their_energy():
    pair = [rules.FTRL("entropy"), rules.FTRL("euclidean")]
    run = simulate(PENNIES, pair, [[0.95, 0.05], [0.5, 0.5]], 50, save=501)
    (x, z), y = run.strategies, run.states[1]
    entropic = (0.5 * np.log(0.5 / x)).sum(axis=1)
    euclidean = 0.25 + (y * (z - 0.5) - z * z / 2).sum(axis=1)
    assert (z == 0).any()
    assert entropic + euclidean == pytest.approx(0.830366, abs=1e-6)


def test_the_euclidean_choice_is_the_projection():
    choice = Flow(arena_of(Game.symmetric(RPS), rules.FTRL("euclidean"))).choice
    assert choice.map(np.array([0.8, 0.4, -1])) == pytest.approx([0.7, 0.3, 0], abs=1e-15)


def escort(q):
    def field(x, u):
        weights = x ** (2 - q)
        return weights * (u - weights @ u / weights.sum())

    return field


def smith(x, u):
    leads = np.maximum(u[:, None] - u, 0)
    return leads @ x - x * leads.sum(axis=0)


def excess(x, u):
    leads = np.maximum(u - x @ u, 0)
    return leads - x * leads.sum()


def boltzmann(x, u):
    return x * ((u - x @ u) / 0.3 - np.log(x) + xlogy(x, x).sum())


TEXTBOOK = {
    rules.Replicator(0.7): escort(1),
    rules.FTRL("tsallis", 0.7): escort(0.5),
    rules.FTRL("tsallis", 0.7, q=0.2): escort(0.2),
    rules.FTRL("tsallis", 0.7, q=1 + 1e-9): escort(1),
    rules.FTRL("tsallis", 0.7, q=1.2): escort(1.2),
    rules.BoltzmannQ(0.7, 0.3): boltzmann,
    rules.Logit(0.3, 0.7): lambda x, u: softmax(u / 0.3) - x,
    rules.Smith(0.7): smith,
    rules.BrownVonNeumannNash(0.7): excess,
}


def by_scipy(game, fields, start, times):
    cuts = np.cumsum(game.sizes)[:-1]

    def field(_, joined):
        xs = np.split(joined, cuts)
        triples = zip(fields, xs, payoff_vectors(game, xs), strict=True)
        return 0.7 * np.concatenate([own(x, u) for own, x, u in triples])

    span = (0, times[-1])
    return solve_ivp(
        field, span, np.concatenate(start), "DOP853", times, rtol=1e-11, atol=1e-13
    ).y.T


@pytest.mark.parametrize("rule", TEXTBOOK, ids=repr)
def test_each_rule_follows_its_equation(rule):
    game = Game(np.random.default_rng(1).normal(size=(2, 3, 4)))
    run = simulate(game, rule, "random", 3, seed=2)
    expected = by_scipy(game, [TEXTBOOK[rule]] * 2, [x[0] for x in run.strategies], run.times)
    assert run.profiles == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("shape", [(4,), (2, 3, 4), (2, 1, 3, 2), (17, 20), (7, 6, 8)])
def test_each_player_can_have_a_rule(shape):
    game = Game(np.random.default_rng(3).normal(size=(len(shape), *shape)))
    mixed = [rules.Logit(0.3, 0.7), rules.Replicator(0.7), rules.BoltzmannQ(0.7, 0.3)] * 2
    mixed = mixed[: len(shape)]
    run = simulate(game, mixed, "random", 3, runs=2, seed=4)
    start = [x[1, 0] for x in run.strategies]
    expected = by_scipy(game, [TEXTBOOK[rule] for rule in mixed], start, run.times)
    assert run.profiles[1] == pytest.approx(expected, abs=1e-8)
    assert simulate(game, mixed, start, 3).profiles == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("size", [3, 400])
def test_an_offset_changes_nothing(size):
    A = np.random.default_rng(5).integers(-5, 5, (size, size))
    plain, shifted = (
        simulate(Game.symmetric(A + offset), rules.Replicator(), times=3) for offset in (0, 1e9)
    )
    assert shifted.profiles == pytest.approx(plain.profiles, abs=1e-11)
    assert shifted.regret == pytest.approx(plain.regret, abs=1e-11)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rules.Replicator(0), "rate of Replicator"),
        (lambda: rules.Logit("cold"), "temperature of Logit"),
        (lambda: rules.Smith(np.nan), "rate of Smith"),
        (lambda: rules.FTRL("l2"), "entropy, euclidean, tsallis"),
        (lambda: rules.FTRL(q=0.5), "belongs to"),
        (lambda: rules.FTRL("tsallis", q=3), "at most 2"),
        (lambda: rules.BoltzmannQ(discount=1), "discount"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
