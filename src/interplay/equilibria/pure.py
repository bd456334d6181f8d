"""Equilibria in which nobody mixes."""

from functools import partial

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.core.limits import check_limit
from interplay.equilibria.assessment import shape_array
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.linear.integer_tables import ranks
from interplay.equilibria.responses import population_names, require_game
from interplay.games.normal_form import Game

MAX_PURE_EQUILIBRIA = 1_000_000
# Payoffs this close, as a share of the largest, may be read as equal, unless they are whole.
DOUBT, LARGEST_WHOLE = 1e-12, 2.0**53
MERIT_TOLERANCE = 1e-9  # so that rounding does not choose between equally good equilibria
WEAK, STRICT = 1, 2

Strategies = dict[tuple[int, int], Floats]
"""The strategy for each number of actions and choice among them."""


def pure_equilibria(game: Game, *, strict: bool = False) -> tuple[Equilibrium, ...]:
    """Every pure Nash equilibrium, in the order of the actions; for one population, the symmetric.

    Ties are judged on `Game.exact_payoffs`. Each result's `strict` says whether every deviation
    loses, and ``strict=True`` keeps only those.
    """
    require_game(game)
    cells, alone, _, doubtful = _stable_cells(game, game.payoffs, DOUBT)
    if doubtful:
        exact = np.array([ranks(own.integers) for own in game.integer_payoffs], np.float64)
        exact.setflags(write=False)
        cells, alone, _, _ = _stable_cells(game, exact, 0.0)
    if strict:
        cells, alone = cells[alone], alone[alone]
    check_limit(len(cells), MAX_PURE_EQUILIBRIA, "pure equilibria", "Use nash_equilibrium.")
    shared: Strategies = {}  # so that memory does not grow with the actions
    marked = zip(cells.tolist(), alone.tolist(), strict=True)
    return tuple([_at(game, cell, is_strict, shared) for cell, is_strict in marked])


def best_pure_equilibrium(game: Game) -> Equilibrium | None:
    """The pure equilibrium, if any, that gives the players most of their ranges of payoff."""
    best = _stable_cells(game, game.payoffs, 0.0)[2]
    return None if best < 0 else _at(game, best, None, None)


def _at(game: Game, cell: int, strict: bool | None, shared: Strategies | None) -> Equilibrium:
    """The equilibrium at a flat index. Strategies that may be `shared` are read-only."""
    sizes, payoffs, strategies = game.sizes, game.payoffs, []
    stride = profiles = payoffs.size // len(payoffs)
    for size in sizes:
        stride //= size
        key = size, cell // stride % size
        if shared is None or (strategy := shared.get(key)) is None:
            strategy = np.zeros(size)
            strategy[key[1]] = 1.0
            if shared is not None:
                strategy.setflags(write=False)
                shared[key] = strategy
        strategies.append(strategy)
    earned = payoffs.ravel()[cell : cell + len(sizes) * profiles : profiles].copy()
    return Equilibrium(tuple(strategies), earned, 0.0, *population_names(game), None, None, strict)


def _stable_cells(game: Game, payoffs: Floats, doubt: float) -> tuple[Ints, Bools, int, bool]:
    table, shape = payoffs.reshape(len(payoffs), -1), shape_array(payoffs.shape[1:])
    scan = partial(_scan, table, shape, game.one_population, doubt, game.is_rounded)
    return interruptible(scan, 10 * table.size)


@kernel
def _scan(
    table: Floats, shape: Ints, symmetric: bool, doubt: float, rounded: bool
) -> tuple[Ints, Bools, int, bool]:
    """The flat index of each profile at which nobody gains more than `doubt` of their payoffs.

    With them come whether each is strict, the best or −1, and whether any turns on a near tie.
    """
    players, profiles = table.shape
    standing, stride = np.empty(profiles, np.int8), profiles
    standing[:] = STRICT
    widths, exact = np.empty(players), not rounded
    for player in range(players):
        own, block = table[player], stride
        stride //= shape[player]
        low = high = own[0]
        for payoff in own:
            low, high = payoff if payoff < low else low, payoff if payoff > high else high
            exact = exact and abs(payoff) < LARGEST_WHOLE and payoff == np.floor(payoff)
        widths[player] = high - low if high > low else 1.0
        slack = 0.0 if exact else doubt * max(high, -low)
        # Neighbouring situations are taken together, so that memory is read in its order.
        best, second = np.empty(stride), np.empty(stride)
        for start in range(0, profiles, block):
            for s in range(stride):
                best[s] = second[s] = -np.inf
            for first in range(start, start + block, stride):
                for s in range(stride):
                    payoff = own[first + s]
                    second[s], best[s] = max(second[s], min(best[s], payoff)), max(best[s], payoff)
            for first in range(start, start + block, stride):
                for s in range(stride):
                    grade = STRICT if second[s] < best[s] - slack else WEAK
                    grade *= own[first + s] >= best[s] - slack
                    standing[first + s] = min(standing[first + s], grade)
    count, step = 0, shape[0] + 1 if symmetric else 1
    for cell in range(0, profiles, step):
        count += standing[cell] > 0
    cells, alone = np.empty(count, np.int64), np.empty(count, np.bool_)
    count, chosen, greatest, tied = 0, -1, 0.0, False
    for cell in range(0, profiles, step):
        if standing[cell]:
            cells[count], alone[count], count = cell, standing[cell] == STRICT, count + 1
            tied |= standing[cell] == WEAK
            merit = 0.0
            for player in range(players):
                merit += (table[player, cell] - table[player, cells[0]]) / widths[player]
            if chosen < 0 or merit > greatest + MERIT_TOLERANCE:
                chosen, greatest = cell, merit
    return cells, alone, chosen, tied and not exact
