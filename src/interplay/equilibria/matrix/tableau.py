"""The simplex tableau of a matrix game, and the ways to start, advance and correct it."""

from functools import partial

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.progress import Report
from interplay.equilibria.matrix.pivoting import border, pivot, read_strategies, start_pure
from interplay.equilibria.matrix.warm_start import choose_basis, estimate_strategies

EPSILON = float(np.finfo(np.float64).eps)
CELLS_PER_SLICE = 10**8
PIVOTS_PER_ACTION = 20
# Single precision cannot see a row or column that is this much smaller than the largest.
WARM_START_SPREAD = 1e-6
JITTER = 0.01  # the share of their mean that is added to perturbations, so that none is zero
# The infeasibility that mending leaves, as a share of what it found.
MENDING_SLOP = 1e-8


class Tableau:
    """The game ``A − shift`` at one basis. `pivoting` describes K, T and the labels."""

    __slots__ = ("K", "T", "first", "labels", "m", "n", "report", "stalled")

    def __init__(self, A: Floats, shift: float, report: Report | None) -> None:
        self.m, self.n = m, n = A.shape
        self.K, self.T = np.empty((m + 1, n + 1)), np.empty((m + 2, n + 2))
        self.labels = np.empty(m + n, np.int64)
        self.first = interruptible(partial(border, A, shift, self.K), 10 * A.size)
        self.report = report
        self.stalled = False  # whether rounding has sent the pivots round in circles

    def solve_cold(self, slop: float) -> None:
        """Pivot from a pure profile until nothing is infeasible by more than `slop`."""
        row, column, feasible = self.first
        start = partial(start_pure, self.K, row, column, self.T, self.labels)
        interruptible(start, 5 * self.K.size)
        if feasible:
            self._pivot(slop, slop, True)
        self._pivot(slop, slop, False)

    def solve_warm(self, A: Floats, slop: float) -> None:
        """Like `solve_cold`, but from the basis of an approximate solution if there is one."""
        K, T, labels, m, n = self.K, self.T, self.labels, self.m, self.n
        if max(K[:m, n].max(), K[m, :n].max()) > -WARM_START_SPREAD:
            return self.solve_cold(slop)
        if (estimate := estimate_strategies(A)) is None:
            return self.solve_cold(slop)
        x, y = estimate[0] / -K[:m, n], estimate[1] / -K[m, :n]
        if not self._start_at(*choose_basis(K, x, y)):
            return self.solve_cold(slop)
        # With the estimate itself as the perturbation, the path leads from it straight to the
        # solution, and pivots are needed only where the estimate has the support wrong.
        row_payoffs, column_payoffs = K[:m, :n] @ y, x @ K[:m, :n]
        value = x @ row_payoffs
        slacks = np.abs(value * K[:m, n] + row_payoffs), np.abs(value * K[m, :n] + column_payoffs)
        draw = np.random.default_rng(0).uniform
        x, y, row_slacks, column_slacks = (
            sizes + draw(1, 2, len(sizes)) * max(JITTER * sizes.mean(), EPSILON)
            for sizes in (x, y, *slacks)
        )
        T[:m, n + 1] = -np.concatenate([row_slacks, [0], y])[labels[:m]]
        T[m + 1, :n] = -np.concatenate([x, [0], column_slacks])[labels[m:]]
        return self._pivot(slop, slop, False)

    def strategies(self, noise: float) -> tuple[Floats, float]:
        """The row and column strategies end to end, and their least weight above `noise`."""
        both = np.empty(self.m + self.n)
        return both, read_strategies(self.K, self.T, self.labels, noise, both)

    def rebuild(self) -> bool:
        """Shed the rounding errors that pivots have piled up; False if the basis is singular."""
        basic, nonbasic = self.labels[: self.m], self.labels[self.m :]
        return self._start_at(nonbasic[nonbasic < self.m], basic[basic > self.m] - self.m - 1)

    def refine(self, denoise: bool) -> None:
        """Make even the tiny entries of the basic solution right, after `rebuild`.

        With `denoise`, those that rounding alone could explain become zero.
        """
        labels, m, n = self.labels, self.m, self.n
        transposed = np.where(labels > m, labels - m - 1, labels + n + 1)
        for K, T, basic, nonbasic in (
            (self.K, self.T, labels[:m], labels[m:]),
            (self.K.T, self.T.T, transposed[m:], transposed[:m]),
        ):
            interruptible(partial(_refine_side, K, T, basic, nonbasic, denoise), T.size * min(m, n))

    def mend(self, rng: np.random.Generator) -> bool:
        """Pivot away the infeasibility at its own scale, however small; False if there is none."""
        T, m, n = self.T, self.m, self.n
        primal, dual = T[:m, n].max(), T[m, :n].max()
        if not (worst := max(primal, dual)) > 0:
            return False
        primal, dual = (size if size > 0 else worst for size in (primal, dual))
        T[:m, n + 1] = -primal * rng.uniform(1, 2, m)
        T[m + 1, :n] = -dual * rng.uniform(1, 2, n)
        self._pivot(MENDING_SLOP * primal, MENDING_SLOP * dual, False)
        return True

    def _pivot(self, primal_slop: float, dual_slop: float, greedy: bool) -> None:
        """Pivot in slices, between which Ctrl-C is heard."""
        most = PIVOTS_PER_ACTION * (10 + (self.m if self.m < self.n else self.n))
        per_slice = CELLS_PER_SLICE // self.T.size + 1
        per_slice = most if most < per_slice else per_slice
        done, self.stalled = 0, True
        while self.stalled and done < most:
            made = pivot(self.T, self.labels, primal_slop, dual_slop, greedy, per_slice)
            done, self.stalled = done + made, made == per_slice
            if self.report:
                self.report(done, None)

    def _start_at(self, rows: Ints, columns: Ints) -> bool:
        """Move to the basis with these supports, unperturbed; False if it is singular."""
        return interruptible(partial(self._fill, rows, columns), self.T.size * len(rows))

    def _fill(self, rows: Ints, columns: Ints) -> bool:
        K, T, m, n = self.K, self.T, self.m, self.n
        idle_rows, idle_columns = np.delete(np.arange(m), rows), np.delete(np.arange(n), columns)
        a, b = len(idle_rows), len(idle_columns)
        ordered = K.take(np.r_[idle_rows, rows, m], 0).take(np.r_[idle_columns, columns, n], 1)
        basis = ordered[a:, b:]
        # Multiplying by the inverse would be faster, but is unstable on an ill-conditioned basis.
        try:
            T[a:-1, :-1] = np.linalg.solve(basis, np.hstack([ordered[a:, :b], np.eye(len(basis))]))
            T[:a, b:-1] = -np.linalg.solve(basis.T, ordered[:a, b:].T).T
        except np.linalg.LinAlgError:
            return False
        T[:a, :b] = ordered[:a, :b] - ordered[:a, b:] @ T[a:-1, :b]
        T[-1] = T[:, -1] = 0
        self.labels[:] = np.r_[idle_rows, m + 1 + columns, m + 1 + idle_columns, rows]
        return True


def _refine_side(K: Floats, T: Floats, basic: Ints, nonbasic: Ints, denoise: bool) -> None:
    """Correct the basic variables by their residuals; on the transposes, the reduced costs."""
    m, n = K.shape[0] - 1, K.shape[1] - 1
    basic, nonbasic = np.append(basic, m + n + 1), np.append(nonbasic, m)
    is_slack, is_tight = basic < m, nonbasic <= m
    played = K[:, basic[~is_slack] - m - 1]
    tight = played[nonbasic[is_tight]]
    inverse = T[:-1, :-1][np.ix_(~is_slack, is_tight)]
    weights = -inverse[:, -1]
    for _ in range(3):
        residual = tight @ weights
        residual[-1] += 1
        weights = weights - np.linalg.solve(tight, residual)
    rounding = 4 * EPSILON * (np.abs(played) @ np.abs(weights))
    doubt = rounding[nonbasic[is_tight]] + np.abs(residual)
    values, noise = np.empty(m + 1), np.abs(T[:-1, :-1][:, is_tight]) @ doubt
    values[~is_slack], values[is_slack] = weights, -(played @ weights)[basic[is_slack]]
    noise[is_slack] += rounding[basic[is_slack]]
    T[:m, n] = np.where(np.abs(values) > noise * denoise, -values, 0)[:m]
