import numpy as np
import pytest

from interplay.ranking.paths import path_moments


@pytest.mark.parametrize(("size", "density"), [(12, 0.5), (320, 0.9), (400, 0.02)])
def test_agrees_with_the_plain_product(size, density):
    rng = np.random.default_rng(size)
    first, second = np.nonzero(np.triu(rng.random((size, size)) < density, 1))
    outward, backward = rng.uniform(-0.5, 1, (2, 3, len(first)))
    X = np.zeros((3, size, size))
    X[:, first, second], X[:, second, first] = outward, backward
    paths = X @ X.mT * (1 - np.eye(size))
    expected = np.transpose([np.sum(paths**power, axis=(1, 2)) for power in (2, 3)])
    assert path_moments(size, first, second, outward, backward) == pytest.approx(expected, rel=1e-5)
