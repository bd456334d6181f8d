"""The chain of α-rank: how likely a mutant is to take over a population.

A mutant that gains d takes over m individuals with probability
``ρ(d) = (1 - exp(-αd)) / (1 - exp(-mαd))``. Since ``ρ(-d) = ρ(d) · exp(-(m - 1)αd)``, this is a
prefactor ``ρ(|d|)``, between 1/m and 1, times ``exp(-β · loss)`` with ``β = (m - 1)α``.
"""

import math

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.exponential import split_exp
from interplay.core.jit import kernel
from interplay.ranking.response_graph import Moves
from interplay.ranking.stationary.chain import Chain, row_slices


def fixation_chain(moves: Moves, alpha: float, population: float) -> Chain:
    """The chain at selection intensity `alpha`."""
    prefactor = np.empty_like(moves.gain)
    for rows in row_slices(*prefactor.shape):
        _fill_fixation(moves.gain[rows], alpha, population, prefactor[rows])
    return _chain(moves, prefactor, (population - 1) * alpha)


def stand_in_chain(moves: Moves, epsilon: float) -> Chain:
    """The chain in which a gain, a tie and a loss take over with probability 1 - ε, ½ and ε."""
    signs = Moves(moves.neighbours, np.sign(moves.gain), 0.0)
    prefactor = np.where(signs.gain == 0, 0.5, 1 - epsilon)
    return _chain(signs, prefactor, math.log1p(-epsilon) - math.log(epsilon))


def _chain(moves: Moves, prefactor: Floats, beta: float) -> Chain:
    if len(moves.neighbours) == 1:  # one population: no agent invades itself
        np.fill_diagonal(prefactor, 0)
    return Chain(moves.neighbours, moves.gain, prefactor, beta, moves.slack)


@kernel(fastmath={"contract"})
def _fill_fixation(gain: Floats, alpha: float, population: float, result: Floats) -> None:
    for i in range(gain.shape[0]):
        for k in range(gain.shape[1]):
            advantage = alpha * abs(gain[i, k])  # NaN for a tie at α = ∞
            power, rest = split_exp(-advantage)
            all_power, all_rest = split_exp(-population * advantage)
            chance = ((power - 1) + rest) / ((all_power - 1) + all_rest)
            result[i, k] = chance if advantage > 1e-100 else 1 / population
