import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from interplay.ranking.components import components


@pytest.mark.parametrize("kind", ["weak", "strong"])
@pytest.mark.parametrize("size", [1, 2, 3, 4, 6, 34, 64, 65, 500])
def test_agrees_with_scipy(size, kind):
    rng = np.random.default_rng(size)
    ring = np.array([np.arange(size), np.roll(np.arange(size), 1)])
    random = [rng.integers(size, size=(2, int(d * size))) for d in np.linspace(0, 3, 13)]
    for edges in [ring, ring[:, 1:], *random]:
        found = components(*edges, size, strong=kind == "strong")
        graph = coo_array((np.ones(edges.shape[1]), edges), (size, size))
        expected = connected_components(graph, connection=kind)[1]
        assert np.array_equal(found[:, None] == found, expected[:, None] == expected)
        assert list(dict.fromkeys(found)) == list(range(expected.max() + 1))
