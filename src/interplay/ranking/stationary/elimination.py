"""State reduction on weights of any size: right for every chain, but cubic and without BLAS.

This is the elimination of Grassmann, Taksar and Heyman (1985). It takes each pivot as the sum of
the rates that leave a state, so it never subtracts, and every mass has a small relative error
however nearly the chain falls apart.
"""

import math

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.core.progress import Report
from interplay.ranking.stationary.chain import EPSILON, Chain, Solution, Weights, add, row_slices

MAX_ELIMINATED = 3_000


def rounding_bound(states: int) -> float:
    """The worst that rounding can do to a log ratio in subtraction-free elimination.

    A step changes the rates of a k-state chain by about k roundings each, and by the Markov chain
    tree theorem that moves a ratio of masses by 2k times as much (O'Cinneide 1993).
    """
    return (states + 8) ** 3 * EPSILON


def solve_by_elimination(chain: Chain, report: Report) -> Solution:
    """Solve any chain of up to `MAX_ELIMINATED` states."""
    n = len(chain.gain)
    rates = Weights(np.zeros((n, n)), np.full((n, n), -np.inf))
    moves = np.arange(n)[:, None], chain.neighbours
    rates.cost[moves] = np.maximum(-chain.gain, 0)
    with np.errstate(divide="ignore"):
        rates.log[moves] = np.log(chain.prefactor)
    weights = eliminate(rates, chain.beta, chain.slack, report)
    return Solution(weights, rounding_bound(n), "elimination")


def eliminate(rates: Weights, beta: float, slack: float, report: Report) -> Weights:
    """Stationary weights for a square matrix of rates from row to column, which is overwritten."""
    n = len(rates.cost)
    exits = Weights(np.zeros(n), np.full(n, -np.inf))
    order = np.arange(n)
    for steps in row_slices(n - 1, n * n):
        _censor(*rates, *exits, beta, slack, order, steps.start, steps.stop)
        report(n**3 - (n - steps.stop) ** 3, n**3 - 1)
    weights = Weights(np.zeros(n), np.full(n, -np.inf))
    weights.log[-1] = 0
    _substitute(*rates, *exits, beta, slack, *weights)
    place = order.argsort()
    return Weights(weights.cost[place], weights.log[place])


@kernel
def _censor(
    cost: Floats,
    log: Floats,
    exit_cost: Floats,
    exit_log: Floats,
    beta: float,
    slack: float,
    order: Ints,
    first: int,
    last: int,
) -> None:
    """Remove the states `first` to `last`, sending the flow into each on to where it goes next."""
    n = len(cost)
    onward_cost, onward_log = np.empty(n), np.empty(n)
    for k in range(first, last):
        _bring_forward_shallowest(cost, log, order, k)
        for j in range(k + 1, n):
            if log[k, j] > -math.inf:
                exit_cost[k], exit_log[k] = add(
                    exit_cost[k], exit_log[k], cost[k, j], log[k, j], beta, slack
                )
        for j in range(n - k - 1):
            onward_cost[j] = cost[k, k + 1 + j] - exit_cost[k]
            onward_log[j] = log[k, k + 1 + j] - exit_log[k]
        for i in range(k + 1, n):
            if log[i, k] == -math.inf:
                continue
            into_cost, into_log = cost[i, k], log[i, k]
            for j in range(n - k - 1):
                at = np.uint64(k + 1 + j)  # unsigned, to skip the test for a negative index
                via_cost, via_log = into_cost + onward_cost[j], into_log + onward_log[j]
                cost[i, at], log[i, at] = add(
                    cost[i, at], log[i, at], via_cost, via_log, beta, slack
                )


@kernel
def _bring_forward_shallowest(cost: Floats, log: Floats, order: Ints, k: int) -> None:
    """Swap state k with the remaining state that is cheapest to leave.

    The deepest traps then go last. Otherwise their costs could be measured from a state with an
    enormous penalty, and lose their digits.
    """
    n = len(cost)
    least, shallowest = math.inf, k
    for i in range(k, n):
        for j in range(k, n):
            if cost[i, j] < least and log[i, j] > -math.inf and i != j:
                least, shallowest = cost[i, j], i
        if least <= 0:
            break
    order[k], order[shallowest] = order[shallowest], order[k]
    for matrix in (cost, log):
        for j in range(n):
            matrix[k, j], matrix[shallowest, j] = matrix[shallowest, j], matrix[k, j]
        for i in range(n):
            matrix[i, k], matrix[i, shallowest] = matrix[i, shallowest], matrix[i, k]


@kernel
def _substitute(
    cost: Floats,
    log: Floats,
    exit_cost: Floats,
    exit_log: Floats,
    beta: float,
    slack: float,
    mass_cost: Floats,
    mass_log: Floats,
) -> None:
    """Put the states back, last first: the mass of each is its inflow over its rate of exit."""
    for k in range(len(cost) - 2, -1, -1):
        for i in range(k + 1, len(cost)):
            if log[i, k] > -math.inf:
                flow_cost, flow_log = mass_cost[i] + cost[i, k], mass_log[i] + log[i, k]
                mass_cost[k], mass_log[k] = add(
                    mass_cost[k], mass_log[k], flow_cost, flow_log, beta, slack
                )
        mass_cost[k] -= exit_cost[k]
        mass_log[k] -= exit_log[k]
