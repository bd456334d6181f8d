import numpy as np
import pytest

from interplay.equilibria.linear import integer_tables


@pytest.mark.parametrize("at_once", [5, 1000])
@pytest.mark.parametrize("bits", [0, 61, 62, 200])
def test_ranks_keep_order_and_ties(monkeypatch, at_once, bits):
    monkeypatch.setattr(integer_tables, "AT_ONCE", at_once)
    high, low = np.random.default_rng(0).integers(0, 4, (2, 6, 7)).astype(object)
    integers = (high << bits) + low
    expected = np.unique(integers, return_inverse=True)[1]
    assert np.array_equal(integer_tables.ranks(integers), expected)
