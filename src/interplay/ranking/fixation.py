"""The chain of α-rank: how likely a mutant is to take over a population.

A mutant that gains d takes over m individuals with probability
``ρ(d) = (1 - exp(-αd)) / (1 - exp(-mαd))``. Since ``ρ(-d) = ρ(d) · exp(-(m - 1)αd)``, this is a
prefactor ``ρ(|d|)``, between 1/m and 1, times ``exp(-β · loss)`` with ``β = (m - 1)α``.
"""

import math

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.jit import kernel
from interplay.ranking.response_graph import Moves
from interplay.ranking.stationary.chain import TIE, Chain, row_slices
from interplay.ranking.stationary.exponential import split_exp


def fixation_chain(moves: Moves, payoffs: Floats, alpha: float, population: float) -> Chain:
    """The chain at selection intensity `alpha`, for moves that come from `payoffs`."""
    prefactor = np.empty_like(moves.gain)
    for rows in row_slices(*prefactor.shape):
        _fill_fixation(moves.gain[rows], alpha, population, prefactor[rows])
    beta = (population - 1) * alpha
    slack = 0.0
    if (beta == math.inf or len(moves.neighbours) > 1) and moves.gain.any():
        # The median, so that one enormous penalty does not make everything else a tie.
        slack = TIE * float(np.quantile(np.abs(payoffs[payoffs != 0]), 0.5, method="lower"))
        if beta == math.inf:  # a move that does not tie must not pass for one
            slack = min(slack, float(moves.gain[moves.gain > 0].min()) / 2)
    return _chain(moves, prefactor, beta, slack)


def stand_in_chain(moves: Moves, epsilon: float) -> Chain:
    """The chain in which a gain, a tie and a loss take over with probability 1 - ε, ½ and ε."""
    signs = Moves(moves.neighbours, np.sign(moves.gain))
    prefactor = np.where(signs.gain == 0, 0.5, 1 - epsilon)
    return _chain(signs, prefactor, math.log1p(-epsilon) - math.log(epsilon), 0.0)


def _chain(moves: Moves, prefactor: Floats, beta: float, slack: float) -> Chain:
    if len(moves.neighbours) == 1:  # one population: no agent invades itself
        np.fill_diagonal(prefactor, 0)
    return Chain(moves.neighbours, moves.gain, prefactor, beta, slack)


@kernel(fastmath={"contract"})
def _fill_fixation(gain: Floats, alpha: float, population: float, result: Floats) -> None:
    for i in range(gain.shape[0]):
        for k in range(gain.shape[1]):
            advantage = alpha * abs(gain[i, k])  # NaN for a tie at α = ∞
            power, rest = split_exp(-advantage)
            all_power, all_rest = split_exp(-population * advantage)
            chance = ((power - 1) + rest) / ((all_power - 1) + all_rest)
            result[i, k] = chance if advantage > 1e-100 else 1 / population
