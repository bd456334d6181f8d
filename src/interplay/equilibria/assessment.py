"""How far strategies are from a Nash equilibrium, judged at the game's own scale."""

import math
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from interplay.core.arrays import Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import VECTORISE, kernel
from interplay.games.normal_form import Game

PAYOFF_ROUNDING = 2 * float(np.finfo(np.float64).eps)
# A loss of this share of the terms summed, for an action and the leader, needs no closer look.
CLEAR_LOSS = 1e-6
HEADROOM = 8.0
MANY_PAYOFFS = 200_000  # from here on, BLAS repays the cost of calling it
CLEAR_SPREAD = 100 * CLEAR_LOSS
LEAST_NORM = 1e-100  # the squares that a smaller one sums may have underflowed
NO_PRODUCTS = np.empty((2, 0))

_norms: WeakKeyDictionary[Game, list[float]] = WeakKeyDictionary()


class Assessment(NamedTuple):
    """What `assess` finds.

    Attributes:
        x: The strategies, end to end.
        shortfalls: Each action's loss against a best reply, less what rounding of the payoffs
            explains, as a share of the terms that were summed to find it. So units do not matter,
            and nor does a huge payoff elsewhere. For a clear loss it is a lower bound.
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
    payoffs, populations = game.payoffs, 1 if game.one_population else len(game.payoffs)
    shares, expected = np.empty(len(x)), np.empty(populations)
    table, shape = payoffs.reshape(len(payoffs), -1), shape_array(payoffs.shape[1:])
    if table.size < MANY_PAYOFFS:
        worst, gap = _assess(table, shape, x, NO_PRODUCTS, shares, expected)
    else:
        worst, gap = interruptible(
            lambda: _assess(table, shape, x, _products(game, x), shares, expected), 5 * table.size
        )
    if not math.isfinite(worst + gap):  # the difference of two payoffs may have overflowed
        (smaller := table / HEADROOM).setflags(write=False)
        worst, gap = _assess(smaller, shape, x, NO_PRODUCTS, shares, expected)
        expected, gap = expected * HEADROOM, gap * HEADROOM
    return Assessment(x, shares, expected, worst, gap)


def _products(game: Game, x: Floats) -> Floats:
    """Two rows: what each action earns, by BLAS, and a bound on the terms of any one's lead.

    There are none unless most leads stand clear of that bound, as they do not beside an offset or
    one huge payoff. The differences of payoffs must then be summed instead.
    """
    if game.n_players != 2:
        return NO_PRODUCTS
    A, B = game.payoffs
    sides = [(A, x[-len(B.T) :]), (B.T, x[: len(A)])][: len(game.sizes)]
    products, end = np.empty((2, len(x)), np.float64), 0
    with np.errstate(all="ignore"):
        if game not in _norms:
            _norms[game] = [math.sqrt(np.vdot(own, own)) for own in game.payoffs[: len(sides)]]
        for (own, other), norm in zip(sides, _norms[game], strict=True):
            earned, terms = products[:, end : (end := end + len(own))]
            np.matmul(own, other, out=earned)
            terms[:] = bound = 2 * norm * math.sqrt(other @ other)  # by Cauchy and Schwarz
            if not LEAST_NORM < bound < np.ptp(earned) / CLEAR_SPREAD:
                return NO_PRODUCTS
    return products


@lru_cache(maxsize=64)
def shape_array(shape: tuple[int, ...]) -> Ints:
    """A game's shape as kernels take it, whatever its length. It must not be written to."""
    return np.array(shape)


@kernel
def _assess(
    payoffs: Floats, shape: Ints, x: Floats, products: Floats, shares: Floats, expected: Floats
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
                for s in range(count - 1, -1, -1):
                    for j in range(shape[other] - 1, -1, -1):
                        at = s * shape[other] + j
                        cells[at], chance[at] = cells[s] + j * step, chance[s] * x[seat + j]
                count *= shape[other]
            seat += 0 if one_population else shape[other]

        usual = 0
        for i in range(size):
            usual = i if x[own + i] > x[own + usual] else usual
        leads, sizes = np.zeros(size), np.zeros(size)
        if products.size:
            for i in range(size):
                leads[i] = products[0, own + i] - products[0, own + usual]
                sizes[i] = products[1, own + i]
        else:
            _compare_with(usual, table, stride, chance, leads, sizes)
        front, level, blur, count = 0, 0.0, 0.0, 0
        for i in range(size):
            front = i if leads[i] > leads[front] else front
        for s in range(len(cells)):
            if chance[s] != 0.0:
                cells[count], chance[count], count = cells[s], chance[s], count + 1
                level += chance[s] * table[cells[s] + usual * stride]
                blur += chance[s] * PAYOFF_ROUNDING * abs(table[cells[s] + usual * stride])

        # Those who may be best are compared afresh, with each other and term by term.
        leader = front
        for i in range(size):
            share = (leads[front] - leads[i] - 2 * blur) / (sizes[i] + sizes[front])
            shares[own + i], loss = share, 0.0
            for s in range(0 if share > CLEAR_LOSS else count):
                loss += chance[s] * (
                    table[cells[s] + leader * stride] - table[cells[s] + i * stride]
                )
            leader = i if loss < 0.0 else leader
        expected[player] = 0.0
        for i in range(size):
            share, earned, loss = shares[own + i], level + leads[i], leads[leader] - leads[i]
            if not share > CLEAR_LOSS:
                earned = loss = terms = rounding = 0.0
                for s in range(count):
                    best, payoff = table[cells[s] + leader * stride], table[cells[s] + i * stride]
                    earned += chance[s] * payoff
                    loss += chance[s] * (best - payoff)
                    terms += chance[s] * abs(best - payoff)
                    rounding += chance[s] * min(abs(best - payoff), PAYOFF_ROUNDING * abs(best))
                shares[own + i] = share = 0.0 if loss <= rounding else (loss - rounding) / terms
            worst = share if share != share else worst
            if x[own + i] != 0.0:
                worst = share if share > worst else worst
                expected[player] += x[own + i] * earned
                gap += x[own + i] * max(loss, 0.0)
        own += size
    return worst, gap


@kernel(fastmath=VECTORISE, no_cpython_wrapper=True)
def _compare_with(
    usual: int, table: Floats, stride: int, chance: Floats, leads: Floats, sizes: Floats
) -> None:
    """Add up each action's lead over `usual`, and the size of its terms, in the order of memory."""
    size = len(leads)
    for block in range(len(chance) // stride):
        part, odds = table[block * size * stride :], chance[block * stride :]
        if stride > 1:
            base = part[usual * stride :]
            for i in range(size):
                row, lead, terms = part[i * stride :], 0.0, 0.0
                for s in range(stride):
                    term = odds[s] * (row[s] - base[s])
                    lead, terms = lead + term, terms + abs(term)
                leads[i], sizes[i] = leads[i] + lead, sizes[i] + terms
        elif odds[0] != 0.0:
            weight, payoff = odds[0], part[usual]
            for i in range(size):
                term = weight * (part[i] - payoff)
                leads[i], sizes[i] = leads[i] + term, sizes[i] + abs(term)
