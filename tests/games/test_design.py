import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import interplay as ip
from interplay.games import design_uniqueness
from tests.networks import coins, random_edges, random_strategies

X, Y = [0.5, 0.3, 0.2], [0.25, 0.25, 0.5]
SEEDS = st.integers(0, 2**32)


def bordered(game):
    """The equations of a fully mixed equilibrium, whatever the level and the units."""
    A = game.payoffs[0] - game.value
    ones = np.ones((len(A), 1))
    return np.block([[A / np.abs(A).max(), ones], [ones.T, 0]])


def test_the_textbook_matrix():
    game = ip.design_game([X, Y])
    assert isinstance(game, ip.Game)
    assert game.payoffs[0].tolist() == [[1.4, -0.6, -0.4], [-1, 1, 0], [-2, 0, 1]]
    assert np.array_equal(game.payoffs[1], -game.payoffs[0])
    assert json.loads(json.dumps(game.to_dict()))["unique"] is True
    assert pickle.loads(pickle.dumps(game)).reason in repr(game)


def test_the_degenerate_value_gets_another_matrix():
    textbook = ip.Game.zero_sum([[0.4, 0.4, 0.6], [1, 1, 0], [0, 0, 1]])
    assert ip.exploitability(textbook, [X, [0.2, 0.3, 0.5]]) < 1e-15
    for target, value in ([X, Y], 0.5), ([[0.3, 0.7], ["1/3", "2/3"]], 1):
        (found,) = ip.nash_equilibria(ip.design_game(target, value))
        assert found.exact_strategies == tuple(tuple(Fraction(str(p)) for p in t) for t in target)
        assert found.exact_payoffs == (value, -value)


def test_unequal_sizes():
    game = ip.design_game([X, [0.25, 0.75]])
    assert game.payoffs[0].tolist() == [[3, -1], [-3, 1], [-3, 1]]
    assert game.unique is False
    assert "player 1 has more actions" in game.reason
    assert ip.exploitability(game, [[0.5, 0.1, 0.4], [0.25, 0.75]]) < 1e-15


def test_a_path_of_three_has_more_equilibria():
    game = ip.design_game(coins(0.5, 0.25, 0.6))
    assert game.edges.tolist() == [[0, 1], [1, 2]]
    assert game.unique is False
    assert ip.exploitability(game, coins(0.6, 0.25, 0.72)) < 1e-14


@given(SEEDS, st.sampled_from([0, 1, 0.5, 1 / 3, 0.3334, -2.5, 11, 1e9, -1e-9]), st.booleans())
def test_a_designed_game_has_its_equilibrium(seed, value, square):
    rng = np.random.default_rng(seed)
    m, n = rng.choice([1, 2, 3, 4, 7, 70], 2)
    x, y = (rng.dirichlet(np.full(size, 0.3)) + 1e-300 for size in (m, m if square else n))
    game = ip.design_game([x, y], value)
    A, slack = game.payoffs[0], 1e-11 * max(1, abs(value))
    assert A @ y == pytest.approx(value, abs=slack, rel=0)
    assert x @ A == pytest.approx(value, abs=slack, rel=0)
    assert game.unique == (len(x) == len(y))
    if game.unique:
        assert np.count_nonzero(A) <= 3 * m - 2


@pytest.mark.parametrize("value", [0, 1 / 3, 1 / 3 + 1e-12, 0.3, 0.42, -10, 1e12])
@pytest.mark.parametrize("tiny", [1e-3, 1e-12, 1e-200])
def test_tiny_shares_and_awkward_values_leave_it_well_conditioned(tiny, value):
    target = [[tiny, 0.3, 0.2, 0.5 - tiny], [tiny, tiny, 0.1, 0.9 - 2 * tiny]]
    game = ip.design_game(target, value)
    assert np.linalg.cond(bordered(game)) < 1e3
    (found,) = ip.nash_equilibria(game)
    assert np.array(found.strategies) == pytest.approx(np.array(target), rel=1e-12, abs=0)


@given(SEEDS, st.sampled_from([0, 0.5, 1, -3]))
def test_a_designed_network_has_its_equilibrium(seed, value):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 2, 3, 3, 3, 4], rng.integers(2, 8))
    edges, target = random_edges(rng, len(sizes)), random_strategies(rng, sizes)
    game = ip.design_game(target, value, edges=edges[rng.random(len(edges)) < 0.8])
    assert ip.exploitability(game, target) < 1e-12
    for edge, (i, j) in enumerate(game.edges):
        A, B = game.edge_payoffs(edge)
        assert (target[i] @ A @ target[j], target[i] @ B @ target[j]) == pytest.approx(
            (value, -value)
        )
    changes = np.linalg.svd(np.repeat(np.eye(len(sizes)), sizes, axis=1))[2][len(sizes) :]
    skew = changes @ game.link_matrix().toarray() @ changes.T
    assert game.unique == (np.linalg.svd(skew)[1] > 1e-9).all()


def test_a_designed_network_is_measured_from_its_target():
    rng = np.random.default_rng(0)
    target = rng.dirichlet([3, 3, 3], 5001)  # too many to solve, and one of many equilibria
    target[0] = [1e-20, 0.4, 0.6]
    order = rng.permutation(len(target))
    edges = {(min(pair), max(pair)) for pair in zip(order, np.roll(order, 1), strict=True)}
    game = ip.design_game(target, 0.5, edges=edges | {(k, k + 1) for k in range(5000)})
    assert ip.conservation(game).recurrent
    assert np.array(ip.nash_equilibrium(game).strategies) == pytest.approx(target, rel=1e-12, abs=0)
    run = ip.simulate(game, ip.rules.FTRL(), times=0.1, save=2)
    assert ip.energy(run) == pytest.approx([(target * np.log(3 * target)).sum()] * 2)


def test_uniqueness_of_long_paths_and_large_cycles(monkeypatch):
    target = np.random.default_rng(0).dirichlet([1, 1, 1], 5000)
    assert ip.design_game(target).unique is True
    assert ip.design_game(target[1:]).unique is False
    ring = [(0, 1), (1, 2), (2, 3), (0, 3)]
    assert ip.design_game(target[:4], edges=ring).unique is True
    assert ip.design_game(coins(*[0.5] * 4), edges=[(0, 1), (2, 1), (2, 3), (0, 3)]).unique is False
    monkeypatch.setattr(design_uniqueness, "MAX_DENSE_SHARES", 4)
    assert ip.design_game(target[:4], edges=ring).unique is None


def test_targets_go_by_name():
    target = {"cy": X, "ann": [0.1, 0.9], "bob": Y}
    game = ip.design_game(target, edges=[("ann", "bob"), ("bob", "cy")])
    assert ip.exploitability(game, [target[name] for name in game.players]) < 1e-14
    assert ip.design_game({"ann": X, "bob": Y}).players == ("ann", "bob")
    assert ip.design_game({2: X, 1: Y, 0: X}, edges=[(0, 1)]).edges.tolist() == [[2, 1]]


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ([X, [0.5, 0.5, 0]], {}, "agent 1 is not fully mixed: action 2"),
        ({"ann": X, "bob": [1.5, -0.5]}, {}, "agent 'bob' is not fully mixed"),
        ([X, [0.5, np.nan]], {}, "agent 1 is not fully mixed"),
        ([[1, 2], Y], {}, "agent 0 adds up to 3"),
        (X, {}, "agent 0 must be a list"),
        ([X], {}, "at least two"),
        ([X, Y], {"value": np.nan}, "value must be"),
        ([X, Y], {"edges": [(0, 2)]}, "3 agents, but 2 have a target"),
        ([X, Y], {"edges": [(0, 1), (1, 1)]}, r"edge 1 \(1, 1\) is a self-loop"),
    ],
)
def test_mistakes(target, options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.design_game(target, **options)
