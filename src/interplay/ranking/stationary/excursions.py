"""The flow through a sparse chain between leaving its traps and falling into one again.

The flows y solve ``y = source + A y``, where A holds the jump probabilities of all states but the
traps. Each unknown is rescaled by its current estimate, so that y ≈ 1 and small flows are found
as accurately as large ones.

The certificate. A is not negative. If some w > 0 has ``w - A w ≥ margin > 0``, then
``(I - A)⁻¹`` is not negative either, and a residual of at most r proves an error of at most
``r · max(w) / margin``. The best w is the mean number of jumps since a trap was left, which is
huge if a slow region was missed: a small residual alone cannot pass.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse.linalg import LinearOperator, bicgstab

from interplay.core.arrays import Floats, Ints, sum_by
from interplay.core.errors import SolverError
from interplay.core.exponential import split_exp
from interplay.core.jit import VECTORISE, kernel
from interplay.ranking.stationary.chain import (
    EPSILON,
    Chain,
    States,
    Weights,
    excess,
    inflows,
    log_ratios,
    row_slices,
)
from interplay.ranking.stationary.pockets import Shortcuts
from interplay.ranking.stationary.scaling import estimate_flows

# The log of a share of a state's inflow that is far below rounding.
NEGLIGIBLE_LOG = -45.0
MAX_ROUNDS = 8
MAX_SWEEPS = 200
MAX_ITERATIONS = 1_500


def exit_rates(chain: Chain, base: Floats | None = None) -> Weights:
    """The total rate out of each state; its cost is the least loss of any move.

    With `base`, each loss is rounded just as it will be when added to the state's base cost.
    Rates and their total then agree, so rounding cannot create or destroy flow.
    """
    n = len(chain.gain)
    exits = Weights(np.maximum(-chain.gain.max(axis=1), 0), np.empty(n))
    base = np.zeros(n) if base is None else base
    for rows in row_slices(*chain.gain.shape):
        _fill_exit_rates(
            chain.gain[rows], chain.prefactor[rows], chain.beta, chain.slack,
            base[rows], exits.cost[rows], exits.log[rows],
        )  # fmt: skip
    return exits


def follow_excursions(
    chain: Chain,
    exits: Weights,
    shortcuts: Shortcuts,
    traps: Ints,
    released: Weights,
    tolerance: float,
) -> tuple[Weights, float]:
    """The flow into every state, traps included, when `released` flow leaves the traps.

    Returns the flows and a bound on the error of their logs, or raises if that bound would be
    above `tolerance`.
    """
    flows, order = estimate_flows(chain, exits, shortcuts, traps, released)
    sent = Weights(flows.cost.copy(), flows.log.copy())
    sent.cost[traps] = released.cost
    exits = exit_rates(chain, sent.cost)
    terms = chain.gain.shape[1] + np.bincount(shortcuts.exits).max(initial=0)
    for _ in range(MAX_ROUNDS):
        sent.log[:] = flows.log
        sent.log[traps] = released.log
        bypasses = _bypasses(chain, shortcuts, sent, flows)
        sent.log[:] -= exits.log
        sent.log[shortcuts.centres] = -np.inf
        rates = inflows(chain, exits.cost, sent, flows, NEGLIGIBLE_LOG)
        system = _System.of(rates, chain.neighbours, bypasses, traps, order)
        del rates
        # Rounding in a row's sum, and in the exponents of its entries.
        noise = EPSILON * (terms + 8 + 2 * np.abs(flows.log[order]).max())
        residual = system.source - system.net(np.ones(len(order)))
        imbalance = float(np.abs(residual).max())
        if imbalance <= 4 * noise:
            error = (imbalance + noise) * system.amplification(noise)
            if error <= tolerance:
                return flows, -math.log1p(-error)
            break
        flows.log[order] += system.log_correction(residual, noise)
        del system
    raise SolverError("The chain mixes too slowly between its traps.")


class _Bypasses(NamedTuple):
    """The share of each row's inflow that comes from a column by a shortcut."""

    rows: Ints
    columns: Ints
    shares: Floats


def _bypasses(chain: Chain, shortcuts: Shortcuts, sent: Weights, flows: Weights) -> _Bypasses:
    centres, exits, chance = shortcuts
    if not centres.size:
        return _Bypasses(exits, centres, chance.log)
    base = Weights(sent.cost[centres], np.zeros(len(centres)))
    cost = base.cost + chance.cost
    # As in `exit_rates`, the chances must sum to 1 after their costs were rounded.
    total = sum_by(centres, np.exp(log_ratios(chain, Weights(cost, chance.log), base)))
    carried = Weights(cost, sent.log[centres] + chance.log - np.log(total[centres]))
    with np.errstate(invalid="ignore"):  # neither end was reached
        log = log_ratios(chain, carried, Weights(flows.cost[exits], flows.log[exits]))
    kept = log > NEGLIGIBLE_LOG
    return _Bypasses(exits[kept], centres[kept], np.exp(log[kept]))


@dataclass(frozen=True)
class _System:
    """``y = source + A y`` on the states reached, in the order of their flows.

    A is in CSR form, except for its `bypasses`.
    """

    source: Floats
    starts: Ints
    columns: NDArray[np.uint32]
    shares: Floats
    bypasses: _Bypasses

    @classmethod
    def of(
        cls, rates: Floats, neighbours: States, bypasses: _Bypasses, traps: Ints, order: Ints
    ) -> _System:
        position = np.zeros(len(rates), dtype=np.int32)
        position[order] = np.arange(len(order))
        into = position[bypasses.rows].astype(np.int64)
        position[traps] = -1
        out_of = position[bypasses.columns].astype(np.int64)
        source = sum_by(into, bypasses.shares * (out_of < 0), len(order))
        count = np.count_nonzero(rates)
        starts = np.zeros(len(order) + 1, dtype=np.int64)
        arrays = source, starts, np.empty(count, dtype=np.uint32), np.empty(count)
        for rows in row_slices(len(order), rates.shape[1]):
            _compress(rates, neighbours, order, position, rows.start, rows.stop, *arrays)
        inner = out_of >= 0
        return cls(*arrays, _Bypasses(into[inner], out_of[inner], bypasses.shares[inner]))

    def _bypassing(self, y: Floats) -> Floats:
        rows, columns, shares = self.bypasses
        return sum_by(rows, shares * y[columns], len(y))

    def net(self, y: Floats) -> Floats:
        """``y - A y``."""
        arriving = np.empty_like(y)
        _propagate(self.starts, self.columns, self.shares, self._bypassing(y), y, arriving)
        return y - arriving

    def sweep(self, y: Floats, source: Floats) -> Floats:
        """One Gauss-Seidel pass over ``y = source + A y``."""
        y = y.copy()
        _propagate(self.starts, self.columns, self.shares, source + self._bypassing(y), y, y)
        return y

    def solve(self, source: Floats, reduction: float) -> Floats:
        """Solve ``y = source + A y`` by BiCGSTAB, with Gauss-Seidel as the preconditioner."""
        zeros = np.zeros_like(source)
        operator = LinearOperator(
            (len(source), len(source)), lambda y: y - self.sweep(y, zeros), dtype=np.float64
        )
        unit = np.abs(source).max() or 1.0  # BiCGSTAB's tests for breakdown are absolute
        with np.errstate(all="ignore"):
            target = self.sweep(zeros, source / unit)
            y, status = bicgstab(operator, target, rtol=reduction, maxiter=MAX_ITERATIONS)
        if status > 0 or not np.isfinite(y).all():
            raise SolverError("The chain mixes too slowly between its traps.")
        return np.asarray(y * unit)

    def log_correction(self, residual: Floats, noise: float) -> Floats:
        """The log of a better solution than all ones, whose residual is given."""
        imbalance = np.abs(residual).max()
        y = np.ones_like(residual)
        if imbalance < 1e-3:
            y += self.solve(residual, max(noise / imbalance / 100, 1e-10))
            return np.log(np.maximum(y, 0.01))
        # A Krylov method cannot resolve unknowns of very different sizes, whereas sweeps only add.
        for _ in range(MAX_SWEEPS):
            before, y = y, self.sweep(y, self.source)
            if (y / before).max() < 1.5 or y.max() > 1e100:
                break
        if y.max() < 1e8 * y.min():
            # From the bare source, which is nearly all zeros, BiCGSTAB tends to break down.
            better = y + self.solve(self.source - self.net(y), 1e-10)
            y = self.sweep(np.maximum(better, y / 100), self.source)
        return np.log(np.clip(y, 1e-200, 1e200))

    def amplification(self, noise: float) -> float:
        """A proven bound on the largest row sum of ``(I - A)⁻¹``, or infinity."""
        ones = np.ones_like(self.source)
        age = np.zeros_like(ones)
        for _ in range(3):
            age += self.solve(ones - self.net(age), 0.02 / math.sqrt(len(age)))
            margin = (self.net(age) - noise * age).min()
            if margin > 0.5 and age.min() > 0:
                return float(age.max() / margin)
        return math.inf


@kernel(fastmath={"contract"})
def _fill_exit_rates(
    gain: Floats,
    prefactor: Floats,
    beta: float,
    slack: float,
    base: Floats,
    least_loss: Floats,
    log_exit: Floats,
) -> None:
    rates = np.empty(gain.shape[1])
    for i in range(gain.shape[0]):
        own, least = base[i], least_loss[i]
        for k in range(gain.shape[1]):
            loss = -gain[i, k] if gain[i, k] < 0 else 0.0
            power, rest = split_exp(-excess(own + (loss - least), own, beta, slack))
            rates[k] = prefactor[i, k] * (power + rest)
        total = 0.0
        for rate in rates:  # apart, as a running sum would stop the loop above from vectorising
            total += rate
        log_exit[i] = math.log(total)


@kernel
def _compress(
    rates: Floats,
    neighbours: States,
    order: Ints,
    position: States,
    first: int,
    last: int,
    source: Floats,
    starts: Ints,
    columns: NDArray[np.uint32],
    shares: Floats,
) -> None:
    """Pack the rates that are not zero; those from traps, at position -1, form the source."""
    at = starts[first]
    for row in range(first, last):
        j = order[row]
        for k in range(rates.shape[1]):
            if rates[j, k] > 0:
                column = position[neighbours[j if len(neighbours) > 1 else 0, k]]
                if column < 0:
                    source[row] += rates[j, k]
                else:
                    columns[at], shares[at] = column, rates[j, k]
                    at += 1
        starts[row + 1] = at


@kernel(fastmath=VECTORISE)
def _propagate(
    starts: Ints,
    columns: NDArray[np.uint32],
    shares: Floats,
    source: Floats,
    y: Floats,
    result: Floats,
) -> None:
    """``result = source + A y``, row by row, so that `result` may be `y` itself."""
    for row in range(len(y)):
        total = source[row]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += shares[at] * y[columns[at]]
        result[row] = total
