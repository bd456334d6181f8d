import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import interplay as ip
from tests.small_games import in_units, own_units, seeds, shuffled, tied_games


def is_dominated(leads, weak, mixed):
    if not mixed:
        return ((leads >= 0).all(1) & leads.any(1) if weak else (leads > 0).all(1)).any()
    m, n = leads.shape
    cost = np.append(-leads.sum(1), 0) if weak else np.append(np.zeros(m), -1)
    margin = linprog(cost, np.c_[-leads.T, np.ones(n)], np.zeros(n), [[1] * m + [0]], [1])
    return margin.fun < -1e-9


def survivors(game, weak, mixed):
    alive = [list(range(size)) for size in game.shape]
    while True:
        left = []
        for p, own in enumerate(game.payoffs):
            table = np.moveaxis(own[np.ix_(*alive)], p, 0).reshape(len(alive[p]), -1)
            rows = zip(alive[p], table, strict=True)
            left.append([a for a, row in rows if not is_dominated(table - row, weak, mixed)])
        if left == alive:
            return alive[: len(game.sizes)]
        alive = left


@given(tied_games(), own_units, seeds, st.booleans(), st.booleans())
def test_matches_linear_programmes_in_any_units_and_order(game, units, seed, weak, mixed):
    other, orders = shuffled(in_units(game, units), seed)
    left = ip.iterated_dominance(other, weak=weak, mixed=mixed).surviving
    found = [sorted(order[kept]) for order, kept in zip(orders, left, strict=False)]
    assert found == survivors(game, weak, mixed)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (0.1, 1e9), (np.pi, 1)])
@pytest.mark.parametrize(
    ("last", "strictly", "weakly"),
    [([1, 1, -1], True, True), ([1, 2, -1], False, True), ([1, 2, 0], False, False)],
)
def test_a_mixture_that_only_ties(last, strictly, weakly, scale, shift):
    A = np.array([[3, 0, 0], [0, 3, 0], last]) * scale + shift
    game = ip.Game([A, np.zeros((3, 3))])
    assert bool(ip.iterated_dominance(game).removed) == strictly
    assert bool(ip.iterated_dominance(game, weak=True).removed) == weakly
    assert not ip.iterated_dominance(game, weak=True, mixed=False).removed


@pytest.mark.parametrize("weak", [False, True])
def test_many_actions_in_few_situations(weak):
    rng = np.random.default_rng(0)
    A = rng.integers(0, 6, (12, 20))
    A = np.vstack([2 * A, A[:6] + A[6:] - rng.integers(0, 2, (6, 20)), A[:6] + A[6:] - 1])
    game = ip.Game([A, 0 * A])
    result = ip.iterated_dominance(game, weak=weak)
    assert [kept.tolist() for kept in result.surviving] == survivors(game, weak, True)
    for removal in result.removed:
        assert (removal.by @ A - A[removal.action]).min() > (-1e-12 if weak else 1e-3)


def test_the_reduced_game_keeps_names_and_exact_payoffs():
    big = 10**20
    game = ip.Game.symmetric([[big + 3, big], [big + 5, big + 1]], ["cooperate", "defect"])
    result = ip.iterated_dominance(game)
    assert result.game.one_population
    assert result.game.actions[0] == ("defect",)
    assert result.game.exact_payoffs[0, 0, 0] == big + 1
    assert result.to_dict()["removed"] == [{"round": 1, "population": 0, "action": 0, "by": [0, 1]}]
    assert "cooperate" in repr(result)


def test_travellers_dilemma_unravels():
    assert ip.iterated_dominance(ip.catalogue.travellers_dilemma(2, 30)).game.actions[0] == ("2",)


def test_a_lone_survivor_is_named():
    game = ip.Game([[[3, 0], [5, 1]], [[3, 5], [0, 1]]], [["keep quiet", "confess"]] * 2)
    assert "leaves 1×1: (confess; confess)" in str(ip.iterated_dominance(game))
