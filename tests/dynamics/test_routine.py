import pickle

import numba
import numpy as np
import pytest
from scipy.special import expit, softmax

from interplay import Game, rules
from interplay.dynamics.routine import Routine, routine
from interplay.dynamics.rules.simplex import choose_softmax
from interplay.dynamics.simulate import arena_of


def test_a_routine_maps_points_in_chunks():
    scores = np.random.default_rng(0).normal(size=(3, 9000, 4))
    weights = np.exp(scores)
    shares = Routine(choose_softmax, rows=4, scratch=1).map(scores)
    assert np.abs(shares - weights / weights.sum(axis=-1, keepdims=True)).max() < 1e-15


def test_misuse_raises_and_does_not_crash():
    choice = Routine(choose_softmax, rows=2, scratch=1)
    with pytest.raises(TypeError, match="number of blocks"):
        choice(np.ones((2, 1)), np.ones((2, 1)))
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(choice)


def test_softmax_is_accurate_in_every_share_down_to_its_floor():
    lags = np.concatenate([np.linspace(0, 699, 20_001), [710, 1e300, np.inf]])
    shares = Routine(choose_softmax, rows=2, scratch=1)(np.array([np.zeros_like(lags), -lags]))
    assert shares[:, -3:].tolist() == [[1, 1, 1], [0, 0, 0]]
    error = np.abs(shares[1, :-3] / expit(-lags[:-3]) - 1)
    assert (error <= (4 + lags[:-3]) * np.finfo(float).eps).all()  # a score's own rounding


@pytest.mark.parametrize("actions", range(1, 10))
def test_loops_that_take_several_rows_a_pass_count_each_once(actions):
    random = np.random.default_rng(actions)
    A, x = random.normal(size=(actions, actions)), random.dirichlet(np.ones(actions), 7).T
    arena = arena_of(Game.symmetric(A), rules.Replicator())
    assert arena.payoffs(relative=False)(x) == pytest.approx(A @ x, abs=1e-14)
    moves = random.integers(actions, size=(2, 7))
    assert np.array_equal(arena.pure_payoffs(relative=False)(moves), A[:, moves[1]])
    shares = Routine(choose_softmax, rows=actions, scratch=1)(5_000 * x)
    assert shares == pytest.approx(softmax(5_000 * x, axis=0), rel=1e-12)


def test_integer_constants_do_not_compile_a_routine_again():
    @routine
    def double(number):
        return 2 * number

    assert numba.njit(lambda: double(1) + double(2))() == 6
    assert double.signatures == [(numba.int64,)]
