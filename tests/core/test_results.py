import numpy as np
import pytest

from interplay.core.results import plain


@pytest.mark.parametrize("shape", [(11,), (7, 2), (2, 3, 4), (1, 9)])
def test_a_long_array_becomes_lists_in_pieces(shape, monkeypatch):
    monkeypatch.setattr("interplay.core.results._CONVERTED_AT_ONCE", 5)
    values = np.arange(np.prod(shape)).reshape(shape)
    assert plain(values) == values.tolist()
