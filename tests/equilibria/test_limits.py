import numpy as np
import pytest
from scipy import sparse

import interplay as ip
from tests.guards import refuses_under_cap


def random_game(*shape):
    return ip.Game(np.random.default_rng(0).normal(size=(len(shape), *shape)))


def population(size):
    return ip.Game.symmetric(random_game(size, size).payoffs[0])


@pytest.mark.parametrize(
    ("call", "make", "message"),
    [
        (ip.nash_equilibria, lambda: random_game(400, 400), "undominated actions"),
        (ip.ess, lambda: population(400), "undominated actions"),
        (ip.pure_equilibria, lambda: ip.Game(np.zeros((2, 1001, 1001))), "pure equilibria"),
        (ip.correlated_equilibrium, lambda: random_game(300, 300), "profiles × actions"),
        (
            lambda game: ip.correlated_equilibrium(game, objective="entropy"),
            lambda: random_game(247, 247),
            "profiles × actions",
        ),
        (lambda game: ip.logit_equilibrium(game, 1), lambda: random_game(2, 10**5), "actions"),
        (lambda game: ip.indifference_set(game, [0, 1]), lambda: random_game(9, 4000), "corners"),
        (ip.solve_zero_sum, lambda: sparse.coo_array((10**5, 10**5)), "payoffs"),
    ],
)
def test_is_refused_before_payoffs_are_read_exactly(call, make, message):
    game = make()
    refuses_under_cap(lambda: call(game), message)
    assert "integer_payoffs" not in vars(game)
