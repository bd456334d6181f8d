import numpy as np
from numpy.testing import assert_allclose

from interplay.core.exponential import split_exp


def test_matches_libm():
    small = np.geomspace(1e-200, 1, 2000)
    x = np.concatenate([np.linspace(-660, 700, 5001), np.linspace(-2, 2, 2001), small, -small])
    power, rest = np.transpose([split_exp(value) for value in x])
    assert_allclose(power + rest, np.exp(x), rtol=5e-16)
    assert_allclose((power - 1) + rest, np.expm1(x), rtol=5e-16)


def test_infinities_are_clamped():
    assert split_exp(-np.inf) == split_exp(-700.0)
    assert split_exp(np.inf) == split_exp(700.0)
