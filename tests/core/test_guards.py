import numpy as np
import pytest

from interplay.core.limits import check_limit
from tests.guards import refuses_under_cap


def test_the_cap_catches_a_refusal_that_comes_after_the_allocation():
    def too_late():
        check_limit(np.empty(10**9).size, 10, "payoffs")

    with pytest.raises(MemoryError):
        refuses_under_cap(too_late, "payoffs")
