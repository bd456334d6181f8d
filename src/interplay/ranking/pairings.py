"""The passes over a league's pairings on which every Newton step of its ratings rests."""

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.exponential import split_exp
from interplay.core.jit import kernel


def leads(first: Ints, second: Ints, values: Floats) -> Floats:
    """``values[first] - values[second]``."""
    result = np.empty(len(first))
    _fill_leads(first, second, values, result)
    return result


def totals(first: Ints, second: Ints, values: Floats, sign: float, size: int) -> Floats:
    """Add each pairing's value to its first agent, and `sign` times it to its second."""
    result = np.zeros(size)
    _add_totals(first, second, values, sign, result)
    return result


def moments(log_odds: Floats, played: Floats, score: Floats) -> tuple[Floats, Floats, Floats]:
    """For each pairing: p, the score less its expectation, and the weight ``n p (1 - p)``."""
    win, surplus, weight = np.empty(len(score)), np.empty(len(score)), np.empty(len(score))
    _fill_moments(log_odds, played, score, win, surplus, weight)
    return win, surplus, weight


@kernel
def _fill_leads(first: Ints, second: Ints, values: Floats, result: Floats) -> None:
    for k in range(len(first)):
        result[k] = values[np.uint64(first[k])] - values[np.uint64(second[k])]


@kernel
def _add_totals(first: Ints, second: Ints, values: Floats, sign: float, result: Floats) -> None:
    for k in range(len(first)):
        result[np.uint64(first[k])] += values[k]
        result[np.uint64(second[k])] += sign * values[k]


@kernel
def _fill_moments(
    log_odds: Floats, played: Floats, score: Floats, win: Floats, surplus: Floats, weight: Floats
) -> None:
    for k in range(len(score)):
        power, rest = split_exp(-log_odds[k])
        win[k] = chance = 1 / (1 + (power + rest))
        loss = (power + rest) * chance  # not 1 - chance, which loses the digits of a near certainty
        surplus[k] = score[k] * loss - (played[k] - score[k]) * chance
        weight[k] = played[k] * chance * loss
