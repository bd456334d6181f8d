import numpy as np
import pytest
from scipy.optimize import nnls

from interplay.equilibria.linear.nonnegative import nonnegative_least_squares


@pytest.mark.parametrize(
    ("rows", "rank", "columns"), [(1, 1, 3), (30, 9, 9), (8, 8, 30), (20, 4, 20)]
)
def test_fits_as_well_as_scipy(rows, rank, columns):
    rng = np.random.default_rng(rows)
    for _ in range(20):
        A = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns))
        A[:, 0] = A[:, -1]
        target = rng.normal(size=rows)
        x = nonnegative_least_squares(A, target)
        assert x.min() >= 0
        assert (
            np.linalg.norm(A @ x - target) <= np.linalg.norm(A @ nnls(A, target)[0] - target) + 1e-9
        )
