from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from scipy.special import softmax

import interplay as ip
from interplay.equilibria import one_nash
from interplay.equilibria.paths import lemke_howson
from tests.small_games import earnings, in_units, own_units, seeds, shuffled, tied_games
from tests.support import data_files


def assert_nash(game, strategies, tolerance=1e-11):
    assert len(strategies) == len(game.sizes)
    for p, x in enumerate(strategies):
        earned = earnings(game, strategies, p)
        assert x.min() >= 0
        assert x.sum() == pytest.approx(1, abs=1e-14)
        assert earned[x > 0].min() >= earned.max() - tolerance


def without_pure(draw):
    while ip.pure_equilibria(game := draw()):
        pass
    return game


@given(tied_games(), own_units)
def test_pure_equilibria_match_a_search(game, units):
    expected = []
    for profile in np.ndindex(game.sizes):
        x = [np.eye(size)[a] for size, a in zip(game.sizes, profile, strict=True)]
        rivals = [np.delete(u := earnings(game, x, p), a) - u[a] for p, a in enumerate(profile)]
        if (lead := np.concatenate(rivals).max()) <= 0:
            expected.append((profile, lead < 0))
    scaled = in_units(game, units)
    found = ip.pure_equilibria(scaled)
    assert [(tuple(x.argmax() for x in e.strategies), e.strict) for e in found] == expected
    assert len(ip.pure_equilibria(scaled, strict=True)) == sum(strict for _, strict in expected)


def test_rounding_does_not_make_an_equilibrium_strict():
    game = ip.Game.symmetric([[0.1 + 0.2, 0], [0.3, 1]])
    assert [e.strict for e in ip.pure_equilibria(game)] == [False, True]


@given(tied_games(), own_units)
def test_solves_games_with_ties_in_any_units(game, units):
    found = ip.nash_equilibrium(in_units(game, units))
    assert_nash(game, found.strategies)
    plain = ip.nash_equilibrium(game)
    earned = [earnings(game, plain.strategies, p) @ x for p, x in enumerate(plain.strategies)]
    assert plain.payoffs == pytest.approx(earned)


@pytest.mark.parametrize("shape", [(3, 3), (6, 9), (2, 2, 2), (3, 3, 3), (2, 2, 2, 2)])
def test_generic_answers_depend_on_neither_order_nor_units(shape):
    rng = np.random.default_rng(1)
    for seed in range(8):
        game = without_pure(lambda: ip.Game(rng.normal(size=(len(shape), *shape))))
        found = ip.nash_equilibrium(game).strategies
        assert_nash(game, found)
        other, orders = shuffled(in_units(game, [(1e-9, 0), (1e9, 0), (1, 1e3), (3, 0)]), seed)
        for x, y, order in zip(found, ip.nash_equilibrium(other).strategies, orders, strict=True):
            assert y == pytest.approx(x[order], abs=1e-8)


@pytest.mark.parametrize("shape", [(4, 4), (7, 5), (2, 2, 2), (3, 3, 2), (2, 2, 2, 2)])
def test_degenerate_games_with_no_pure_equilibrium(shape):
    rng = np.random.default_rng(2)

    def draw():
        payoffs = rng.integers(-1, 2, (len(shape), *shape))
        payoffs[-1] = -payoffs[0] + (rng.random(shape) < 0.2)
        return ip.Game(payoffs)

    for _ in range(15):
        game = without_pure(draw)
        assert_nash(game, ip.nash_equilibrium(game).strategies)


@given(tied_games([(3, 3), (5, 5), (2, 4), (6, 4)]))
def test_every_path_ends_at_one_equilibrium_in_floats_and_in_fractions(game):
    labels = sum(game.sizes)
    for label in range(labels):
        ends = []
        for payoffs in (game.payoffs, np.frompyfunc(Fraction, 1, 1)(game.payoffs)):
            path = lemke_howson.Path(payoffs, labels, lambda done, total: None)
            path.start(label)
            assert path.advance(1000)
            ends.append(path.strategies())
        assert ends[0] == pytest.approx(ends[1])
        assert_nash(game, np.split(ends[1], [game.shape[0]])[: len(game.sizes)])


def test_falls_back_on_exact_pivoting(monkeypatch):
    monkeypatch.setattr(lemke_howson, "SLOP", 10.0)  # no pivot is large enough
    game = ip.catalogue.shapley()
    assert np.array(ip.nash_equilibrium(game).strategies) == pytest.approx(1 / 3)


def test_falls_back_on_biased_paths(monkeypatch):
    real = one_nash.LogitPath.points
    monkeypatch.setattr(
        one_nash.LogitPath, "points", lambda path, end: real(path, end if path.bias.any() else 1.0)
    )
    found = ip.nash_equilibrium(ip.catalogue.jordan_pennies())
    assert np.array(found.strategies) == pytest.approx(0.5)


def test_tiny_weights_are_kept():
    x, y = ip.nash_equilibrium(ip.Game([np.diag([1e9, 1]), -np.diag([1, 1e-9])])).strategies
    assert [x[0], y[0]] == pytest.approx([1 / (1e9 + 1)] * 2, rel=1e-12, abs=0)


@pytest.mark.parametrize("shape", [(4, 4), (3, 3, 3)])
def test_a_forbidden_action_hides_nothing(shape):
    rng = np.random.default_rng(3)

    def draw():
        payoffs = rng.normal(size=(len(shape), *shape))
        payoffs[0, 0] = -1e9
        return ip.Game(payoffs)

    for _ in range(3):
        game = without_pure(draw)
        assert_nash(game, ip.nash_equilibrium(game).strategies)


def test_large_games():
    A, B = np.random.default_rng(4).normal(size=(2, 150, 150))
    pure_free = A - 9 * np.eye(150)
    for game in (ip.Game([A, B]), ip.Game([A, 5 - 3 * A]), ip.Game.symmetric(pure_free)):
        found = ip.nash_equilibrium(game)
        assert ip.exploitability(game, found.strategies) < 1e-10


@pytest.mark.parametrize("path", data_files("nfg/*/*.nfg"))
def test_published_games(path):
    game = ip.read_game(path)
    assert_nash(game, ip.nash_equilibrium(game).strategies, 1e-9)


def test_logit_prisoners_dilemma():
    found = ip.logit_equilibrium(ip.Game.symmetric([[3, 0], [5, 1]]), 0.5)
    assert found.strategies[0][0] == pytest.approx(0.099788, abs=1e-6)


@given(tied_games(), seeds)
def test_logit_equilibria_are_fixed_points_in_any_units(game, seed):
    temperature = [10, 1, 0.1, 0.01][seed % 4]
    for scale, shift in ((1e-9, 0), (1, 1e9)):
        scaled = in_units(game, [(scale, shift)] * 4)
        found = ip.logit_equilibrium(scaled, scale * temperature).strategies
        for p, x in enumerate(found):
            assert x == pytest.approx(softmax(earnings(game, found, p) / temperature), abs=1e-9)


def test_logit_limits():
    game = ip.Game.zero_sum([[3, -1], [-2, 1]])
    assert ip.logit_equilibrium(game, np.inf).strategies[0] == pytest.approx([0.5, 0.5])
    assert ip.logit_equilibrium(game, 1e-14).strategies[0] == pytest.approx([3 / 7, 4 / 7])
    # Cooling selects the risk-dominant equilibrium, and not the one that pays more.
    hunt = ip.Game.symmetric([[4, 0], [3, 3]])
    assert ip.logit_equilibrium(hunt, 1e-3).strategies[0] == pytest.approx([0, 1])


@pytest.mark.parametrize("temperature", [0, -1, np.nan, "hot"])
def test_bad_temperatures(temperature):
    with pytest.raises(ip.InputError, match="positive"):
        ip.logit_equilibrium(ip.catalogue.chicken(), temperature)


def test_a_bare_matrix_is_refused():
    with pytest.raises(ip.InputError, match=r"Game\.zero_sum"):
        ip.nash_equilibrium(np.eye(2))
