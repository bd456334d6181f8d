"""How far strategies are from a Nash equilibrium, judged at the game's own scale."""

from typing import NamedTuple

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.jit import kernel
from interplay.games.normal_form import Game

PAYOFF_ROUNDING = 2 * float(np.finfo(np.float64).eps)


class Assessment(NamedTuple):
    """What `assess` finds.

    Attributes:
        x: The strategies, end to end.
        shortfalls: Each action's loss against a best reply, less what rounding of the payoffs
            explains, as a share of the terms that were summed to find it. So units do not matter,
            and nor does a huge payoff elsewhere.
        payoffs: The expected payoff of each population.
        worst: The greatest shortfall of an action that is played.
        gap: As in `Equilibrium`.
    """

    x: Floats
    shortfalls: Floats
    payoffs: Floats
    worst: float
    gap: float


def assess(game: Game, x: Floats) -> Assessment:
    """Compare every action with the best reply to x, one strategy per population end to end."""
    shares, payoffs = np.empty(len(x)), np.empty(len(game.sizes))
    table = game.payoffs.reshape(game.n_players, -1)
    return Assessment(x, shares, payoffs, *_assess(table, np.array(game.shape), x, shares, payoffs))


@kernel
def _assess(
    payoffs: Floats, shape: Ints, x: Floats, shares: Floats, expected: Floats
) -> tuple[float, float]:
    players, profiles = payoffs.shape
    one_population = len(expected) < players
    own, stride, worst, gap = 0, profiles, 0.0, 0.0
    for player in range(len(expected)):
        table, size = payoffs[player], shape[player]
        stride //= size
        # The profiles that the others may bring about, with this player at action 0.
        cells, chance = np.zeros(profiles // size, np.int64), np.ones(profiles // size)
        count, seat, step = 1, 0, profiles
        for other in range(players):
            step //= shape[other]
            if other != player:
                grown = 0
                before, odds = cells[:count].copy(), chance[:count].copy()
                for j in range(shape[other]):
                    if x[seat + j] != 0.0:
                        for s in range(count):
                            cells[grown], chance[grown] = (
                                before[s] + j * step,
                                odds[s] * x[seat + j],
                            )
                            grown += 1
                count = grown
            seat += 0 if one_population else shape[other]
        leader = 0
        for i in range(size):
            loss = 0.0
            for s in range(count):
                loss += chance[s] * (
                    table[cells[s] + leader * stride] - table[cells[s] + i * stride]
                )
            leader = i if loss < 0.0 else leader
        expected[player] = 0.0
        for i in range(size):
            earned = loss = terms = rounding = 0.0
            for s in range(count):
                best, payoff = table[cells[s] + leader * stride], table[cells[s] + i * stride]
                earned += chance[s] * payoff
                loss += chance[s] * (best - payoff)
                terms += chance[s] * abs(best - payoff)
                rounding += chance[s] * min(abs(best - payoff), PAYOFF_ROUNDING * abs(best))
            shares[own + i] = share = 0.0 if loss <= rounding else (loss - rounding) / terms
            if x[own + i] != 0.0:
                worst = share if share > worst or share != share else worst
                expected[player] += x[own + i] * earned
                gap += x[own + i] * max(loss, 0.0)
        own += size
    return worst, gap
