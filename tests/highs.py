"""The value of a zero-sum game from HiGHS: an oracle for tests, and a rival in benchmarks."""

import numpy as np
from scipy.optimize import linprog


def highs_value(A, method="highs"):
    m, n = A.shape
    return linprog(
        np.r_[np.zeros(n), 1],
        A_ub=np.c_[A, -np.ones(m)],
        b_ub=np.zeros(m),
        A_eq=[np.r_[np.ones(n), 0]],
        b_eq=[1],
        bounds=[(0, None)] * n + [(None, None)],
        method=method,
    ).fun
