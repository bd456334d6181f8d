import pickle

import numpy as np
import pytest

from interplay.dynamics.routine import Routine
from interplay.dynamics.rules.simplex import choose_softmax


def test_a_routine_maps_points_in_chunks():
    scores = np.random.default_rng(0).normal(size=(3, 9000, 4))
    weights = np.exp(scores)
    shares = Routine(choose_softmax, rows=4, scratch=1).map(scores)
    assert np.abs(shares - weights / weights.sum(axis=-1, keepdims=True)).max() < 1e-15


def test_misuse_raises_and_does_not_crash():
    routine = Routine(choose_softmax, rows=2, scratch=1)
    with pytest.raises(TypeError, match="number of blocks"):
        routine(np.ones((2, 1)), np.ones((2, 1)))
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(routine)
