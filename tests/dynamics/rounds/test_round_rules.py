"""Each rule against plain NumPy, and against values worked out independently."""

from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from interplay import Game, InputError, NetworkGame, rules, simulate
from interplay.equilibria.responses import cce_gap

RPS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
PD = np.array([[3.0, 0], [5, 1]])
G = np.array([[3.0, -1], [-2, 1]])
SHAPLEY = np.array([np.eye(3), np.roll(np.eye(3), 1, axis=1)])
FIRST = [[1, 0, 0]] * 2
RANDOM = np.random.default_rng(3).random((3, 2, 3, 4))
GAMES = {"two": Game(RANDOM[:2, 0]), "three": Game(RANDOM)}


def earned(game, moves, player):
    others = [x for p, x in enumerate(moves) if p != player]
    return reduce(np.dot, others[::-1], np.moveaxis(game.payoffs[player], player, 0))


def moves_of(run):
    """What each player played in each round of a run that saved them all."""
    return [np.diff(own * run.times[:, None], axis=-2) for own in run.average]


# Each oracle is sent (x, move, u, t) after round t, and yields its values.


def cross(start):
    p = start
    while True:
        _, move, u, _ = yield p
        p = p + 0.2 * (move @ u) * (move - p)


def erev_roth(start):
    theta = 2 * start
    while True:
        _, move, u, _ = yield theta
        theta = theta + move * u


def arthur(start):
    theta = 2 * start
    while True:
        _, move, u, t = yield theta
        theta = (theta + move * u) * 2 * (t + 1) / (2 * t + move @ u)


def q_learning(q, adjusted=False):
    while True:
        x, move, u, _ = yield q
        q = q + min(0.2 / (x @ move if adjusted else 1), 1) * move * (u + 0.5 * q.max() - q)


def weights(start, optimism=0, power=0):
    total, x = 0, start
    while True:
        _, _, u, t = yield x
        total = total + u
        x = softmax(np.log(start) + 0.3 * (t + 1) ** -power * (total + optimism * u))


def matching(start):
    regrets, x = 0, start
    while True:
        _, move, u, t = yield x
        regrets = regrets + np.outer(move, u - move @ u)
        x = np.maximum(move @ regrets, 0) / (t * 5)
        x += move * (1 - x.sum())


def unconditional(start):
    regrets, x = 0, start
    while True:
        _, move, u, _ = yield x
        regrets = regrets + u - move @ u
        x = np.maximum(regrets, 0) if regrets.max() > 0 else start


def proportional(values):
    return values / values.sum()


def greedy(values):
    return 0.7 * proportional(1.0 * (values == values.max())) + 0.3 / len(values)


CHOICES = [
    ({"choice": "proportional"}, proportional),
    ({"epsilon": 0.3}, greedy),
    ({"temperature": 0.7}, lambda values: softmax(values / 0.7)),
]
ORACLES = [
    *((rules.Cross(0.2, **how), cross, choose) for how, choose in CHOICES),
    *((rules.ErevRoth(2, **how), erev_roth, choose) for how, choose in CHOICES),
    *((rules.Arthur(2, **how), arthur, choose) for how, choose in CHOICES),
    *(
        (
            rules.QLearning(0.2, 0.5, adjusted, None if choose is proportional else 0, **how),
            q_learning,
            choose,
        )
        for how, choose in CHOICES
        for adjusted in (False, True)
    ),
    (rules.ExponentialWeights(0.3), weights, proportional),
    (rules.ExponentialWeights(0.3, sampled=True), weights, proportional),
    (rules.ExponentialWeights(0.3, optimistic=True), lambda x: weights(x, 1), proportional),
    (rules.ExponentialWeights(0.3, anytime=True), lambda x: weights(x, 0, 0.5), proportional),
    (rules.RegretMatching(5), matching, proportional),
    (rules.UnconditionalRegretMatching(), unconditional, proportional),
    (rules.UnconditionalRegretMatching(sampled=False), unconditional, proportional),
]


@pytest.mark.parametrize("kind", GAMES)
@pytest.mark.parametrize(("rule", "oracle", "choose"), ORACLES)
def test_a_rule_follows_its_formula(rule, oracle, choose, kind):
    game = GAMES[kind]
    starts = [proportional(np.arange(1.0, n + 1)) for n in game.sizes]
    run = simulate(game, rule, starts, steps=40, seed=2)
    moves = moves_of(run)
    if getattr(rule, "sampled", True):
        moves = [np.round(own) for own in moves]
    for p, start in enumerate(starts):
        if oracle is q_learning:
            learner = q_learning(run.states[p][0], rule.frequency_adjusted)
        else:
            learner = oracle(start)
        x = choose(next(learner))
        assert run.strategies[p][0] == pytest.approx(x)
        assert x.argmax() == start.argmax()
        for t in range(1, 41):
            played = [own[t - 1] for own in moves]
            x = choose(learner.send((x, played[p], earned(game, played, p), t)))
            assert np.abs(run.strategies[p][t] - x).max() < 1e-10


@pytest.mark.parametrize("kind", GAMES)
@pytest.mark.parametrize(
    ("rule", "reply"),
    [
        (rules.FictitiousPlay(), lambda u: np.eye(len(u))[u.argmax()]),
        (rules.SmoothFictitiousPlay(0.1), lambda u: softmax(u / 0.1)),
        (rules.SmoothFictitiousPlay(0.1, sampled=False), lambda u: softmax(u / 0.1)),
    ],
)
def test_fictitious_play_replies_to_each_opponents_counts(rule, reply, kind):
    game = GAMES[kind]
    counts = [(p + 1) * np.arange(1.0, n + 1) for p, n in enumerate(game.sizes)]
    run = simulate(game, rule, counts, steps=100, seed=0)
    moves = moves_of(run)
    for t in range(100):
        beliefs = list(map(proportional, counts))
        for p, own in enumerate(run.strategies):
            assert np.abs(own[t] - reply(earned(game, beliefs, p))).max() < 1e-10
        counts = [before + own[t] for before, own in zip(counts, moves, strict=True)]


@given(st.integers(0, 10**6), st.sampled_from([1, 0.1, np.pi, 1e-200, 1e200]))
def test_fictitious_play_breaks_ties_as_integers_do_in_any_units(seed, unit):
    A, B = np.random.default_rng(seed).integers(0, 4, (2, 3, 4))
    rows, columns = np.ones(3, int), np.ones(4, int)
    game = Game(unit * (np.array([A, B]) + 7))
    run = simulate(game, rules.FictitiousPlay(), [rows, columns], steps=300, save=1)
    for _ in range(300):
        i, j = (A @ columns).argmax(), (rows @ B).argmax()
        rows[i] += 1
        columns[j] += 1
    assert np.round(300 * run.average[0][0]).tolist() == (rows - 1).tolist()
    assert np.round(300 * run.average[1][0]).tolist() == (columns - 1).tolist()


def test_ties_are_still_ties_after_a_million_rounds():
    game = Game.zero_sum([[0, -1, 3], [1, 0, -2], [-3, 2, 0]])
    whole, tenths = (
        simulate(Game(unit * game.payoffs), rules.FictitiousPlay(), FIRST, steps=10**6)
        for unit in (1, 0.1)
    )
    assert np.array_equal(whole.average, tenths.average)
    # States are found round by round, and play was found with lulls passed over.
    assert np.array_equal(whole.states[0].argmax(axis=1), whole.strategies[0].argmax(axis=1))
    assert np.array_equal(tenths.states[0][-1].round(6), (0.1 * whole.states[0][-1]).round(6))


def test_a_huge_penalty_makes_no_ties():
    game = Game.symmetric([[1, 1, 1], [1.001, 1.001, 1.001], [-1e15] * 3])
    assert simulate(game, rules.FictitiousPlay(), steps=10).average[0][-1].tolist() == [0, 1, 0]


def test_fictitious_play_can_always_miscoordinate():
    run = simulate(Game([np.eye(2)] * 2), rules.FictitiousPlay(), [[1, 1.5], [1.5, 1]], steps=1000)
    assert not run.average_payoffs[1:].any()
    assert run.cce_gap[-1] == pytest.approx(0.5)


def test_fictitious_play_in_shapleys_game():
    game = Game(SHAPLEY)
    run = simulate(game, rules.FictitiousPlay(), FIRST, steps=10**6, save=10**4)
    assert run.cce_gap[-1] == pytest.approx(1e-5, abs=5e-6)
    assert run.ce_gap[-1] == pytest.approx(0.0952, abs=5e-5)
    product = np.outer(run.average[0][-1], run.average[1][-1])
    assert cce_gap(game, product) == pytest.approx(0.1552, abs=5e-5)
    late = run.times > 10**4
    assert 0.4045 < run.average_payoffs[late].min() < run.average_payoffs[late].max() < 0.5955

    shifted = Game([SHAPLEY[0] - [3, 0, 0], SHAPLEY[1]])
    again = simulate(shifted, rules.FictitiousPlay(), FIRST, steps=10**6, save=10**4)
    assert np.array_equal(again.average, run.average)
    assert again.average_payoffs[late, 0].min() == pytest.approx(-1.189, abs=2e-3)


def alone(*rewards):
    """A game in which the first player's actions earn these, whatever the other does."""
    return Game([np.array(rewards)[:, None]] * 2)


def test_a_step_of_cross_learning():
    start = np.array([0.5, 0.3, 0.2])
    run = simulate(alone(0.2, 0.8, 0.5), rules.Cross(0.1), [start, [1]], steps=1, runs=99, seed=0)
    played = run.average[0][:, -1].argmax(axis=1)
    after = np.array([run.final[0][played == a][0] for a in range(3)])
    assert after[1] == pytest.approx([0.46, 0.356, 0.184])
    assert start @ after - start == pytest.approx([-0.012, 0.0108, 0.0012])


def test_two_steps_of_arthurs_rule():
    run = simulate(alone(2, 1), rules.Arthur(2), steps=2, runs=99, seed=0)
    wanted = (moves_of(run)[0] == np.eye(2)).all(axis=(1, 2))
    assert run.states[0][wanted][0] == pytest.approx(np.array([[1, 1], [3, 1], [3.6, 2.4]]))


def test_softmax_choice():
    rule = rules.ErevRoth(6, temperature=0.5)
    run = simulate(alone(0, 0, 0), rule, [np.array([1, 2, 3]) / 6, [1]], steps=1)
    assert run.final[0] == pytest.approx([0.015876, 0.117310, 0.866813], abs=1e-6)


@pytest.mark.parametrize(
    ("adjusted", "discount", "share"),
    [(True, 0, 0.183879), (True, 0.9, 0.183879), (False, 0, 0.257689)],
)
def test_small_steps_of_q_learning_follow_its_flow(adjusted, discount, share):
    rule = rules.QLearning(2e-4, discount, adjusted, initial=0, temperature=0.5)
    run = simulate(Game.symmetric(PD), rule, [0.6, 0.4], steps=5000, runs=256, seed=0)
    assert run.final[0][:, 0].mean() == pytest.approx(share, abs=3e-3)


def test_mean_cross_learning_follows_the_replicator():
    game, start = Game.symmetric(RPS + 1), [0.5, 0.3, 0.2]
    run = simulate(game, rules.Cross(5e-4), start, steps=20_000, runs=256, seed=0)
    assert run.final[0].mean(axis=0) == pytest.approx([0.505043, 0.204529, 0.290428], abs=0.012)


def test_a_step_of_regret_matching():
    game, start = Game.zero_sum(RPS), np.eye(3)[:2]
    assert simulate(game, rules.RegretMatching(5), start, steps=1).final[0] == pytest.approx(
        [0.4, 0.2, 0.4]
    )
    with pytest.raises(InputError, match="mu above 4 "):
        simulate(game, rules.RegretMatching(2), start, steps=1)


def test_regret_matching_approaches_the_correlated_equilibria():
    run = simulate(Game(SHAPLEY), rules.RegretMatching(), steps=10**5, save=100, runs=64, seed=0)
    early, late = np.median(run.ce_gap[:, [0, -1]], axis=0)
    assert early == pytest.approx(0.089, rel=0.25)
    assert late == pytest.approx(0.017, rel=0.25)
    assert run.ce_gap[:, -1].max() < 0.04


def test_unconditional_regrets_stay_within_blackwells_bound():
    rule = [rules.UnconditionalRegretMatching(sampled=False), rules.FictitiousPlay()]
    run = simulate(Game.zero_sum(RPS), rule, [[0.5, 0.3, 0.2]] * 2, steps=10**4)
    assert 0 < (run.regret[:, 0] * np.sqrt(run.times)).max() <= np.sqrt(5)


def test_exponential_weights_prove_the_minimax_theorem():
    run = simulate(Game.zero_sum(G), rules.ExponentialWeights(), steps=10**4)
    assert run.average_nash_gap[-1] == pytest.approx(0.009902, abs=1e-6)
    assert run.average_nash_gap == pytest.approx(run.regret.sum(axis=1))
    last_played = simulate(Game.zero_sum(G), rules.ExponentialWeights(), steps=10**4, save=10**4)
    assert last_played.nash_gap[-2:] == pytest.approx(1.716, abs=0.02)


def test_optimism_makes_the_strategies_themselves_converge():
    run = simulate(Game.zero_sum(G), rules.ExponentialWeights(optimistic=True), steps=10**4)
    assert np.array(run.final) == pytest.approx(np.array([[3, 4], [2, 5]]) / 7)


def test_alternating_players_see_the_new_strategies_before_them():
    run = simulate(Game.zero_sum(G), rules.ExponentialWeights(0.3, alternating=True), steps=50)
    x = y = np.full(2, 0.5)
    for _ in range(50):
        x = softmax(np.log(x) + 0.3 * G @ y)
        y = softmax(np.log(y) - 0.3 * x @ G)
    assert np.array(run.final) == pytest.approx(np.array([x, y]))


DEFAULTS = [
    *(rules.Cross(), rules.ErevRoth(), rules.Arthur(), rules.QLearning()),
    *(rules.QLearning(choice="epsilon-greedy"), rules.QLearning(choice="proportional")),
    *(rules.SmoothFictitiousPlay(), rules.ExponentialWeights(), rules.RegretMatching()),
    rules.UnconditionalRegretMatching(),
]


@pytest.mark.parametrize("rule", DEFAULTS, ids=repr)
def test_defaults_ignore_the_units_of_the_payoffs(rule):
    plain, scaled = (
        simulate(Game(unit * RANDOM), rule, steps=200, seed=1).profiles for unit in (1, 3e-9)
    )
    assert np.abs(plain - scaled).max() < 1e-9


@pytest.mark.parametrize(
    "rule", [rules.QLearning(discount=0.5), rules.QLearning(epsilon=0.1)], ids=repr
)
def test_q_learning_ignores_a_shift_of_the_payoffs(rule):
    plain, shifted = (
        simulate(Game(RANDOM + shift), rule, steps=200, seed=1).profiles for shift in (0, 1000)
    )
    assert np.abs(plain - shifted).max() < 1e-9


def test_an_agents_default_rate_ignores_the_offsets_of_other_agents():
    edges, game = np.arange(80).reshape(40, 2), np.array([RPS, -RPS]) + np.eye(3)[0]
    offsets = np.where(np.arange(40) % 2, 1000.0, 0.0)[:, None, None]
    plain, shifted = (
        simulate(NetworkGame(edges, *(game[:, None] + shift)), rules.ExponentialWeights(), steps=50)
        for shift in (0 * offsets, offsets)
    )
    assert shifted.final[0] == pytest.approx(plain.final[0])


@pytest.mark.parametrize("rule", [*DEFAULTS, rules.FictitiousPlay()], ids=repr)
@pytest.mark.parametrize("shape", [(1, 3), (2, 1, 1), (2, 2, 3)])
def test_nothing_at_stake(rule, shape):
    run = simulate(Game(np.zeros(shape)), rule, steps=20_000, save=2, seed=0)
    assert run.profiles.sum(axis=1) == pytest.approx(shape[0])
    assert not run.regret.any()


@pytest.mark.parametrize(
    "rule",
    [rules.Cross(), rules.ErevRoth(), rules.Arthur(), rules.QLearning(choice="proportional")],
)
def test_negative_rewards_are_refused_with_a_remedy_that_works(rule):
    game = Game([PD, PD.T - 1.25], players=["Ann", "Bob"])
    with pytest.raises(InputError, match=r"Bob can get -1\.25\. Add 1\.25 or more"):
        simulate(game, rule, steps=5)
    assert simulate(Game(game.payoffs + 1.25), rule, steps=5).profiles.min() >= 0


def test_too_long_a_step_of_cross_learning_is_refused():
    with pytest.raises(InputError, match=r"Lower rate to 0\.2 or less"):
        simulate(Game.symmetric(PD), rules.Cross(0.5), steps=5)


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (rules.Cross, {"rate": 0}, "positive"),
        (rules.Cross, {"choice": "best"}, "one of proportional"),
        (rules.ErevRoth, {"epsilon": 0.1, "temperature": 1}, "belongs to"),
        (rules.Arthur, {"epsilon": 2}, "from 0 to 1"),
        (rules.QLearning, {"rate": 2}, "at most 1"),
        (rules.QLearning, {"discount": 1}, "below 1"),
        (rules.QLearning, {"initial": np.nan}, "a number"),
        (rules.RegretMatching, {"mu": "big"}, "positive"),
        (rules.SmoothFictitiousPlay, {"temperature": -1}, "positive"),
    ],
)
def test_bad_settings(kind, settings, message):
    with pytest.raises(InputError, match=message):
        kind(**settings)
