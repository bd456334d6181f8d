"""Equilibria in which nobody mixes."""

from collections.abc import Sequence
from functools import cache, reduce

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.jit import kernel
from interplay.core.limits import check_limit
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.responses import TIE_TOLERANCE, population_names, require_game
from interplay.games.normal_form import Game

MAX_PURE_EQUILIBRIA = 1_000_000
MERIT_TOLERANCE = 1e-9  # so that rounding does not choose between equally good equilibria


def pure_equilibria(game: Game, *, strict: bool = False) -> tuple[Equilibrium, ...]:
    """Every pure Nash equilibrium, in the order of the actions; for one population, the symmetric.

    Ties are judged on `Game.exact_payoffs`. Each result's `strict` says whether every deviation
    loses, and ``strict=True`` keeps only those.
    """
    require_game(game)
    best = [_best_replies(game, player) for player in range(game.n_players)]
    alone = [mask & (mask.sum(axis=p, keepdims=True) == 1) for p, mask in enumerate(best)]
    is_strict = _for_everyone(game, alone)
    wanted = is_strict if strict else _for_everyone(game, best)
    check_limit(int(wanted.sum()), MAX_PURE_EQUILIBRIA, "pure equilibria", "Use nash_equilibrium.")

    @cache
    def shared(size: int, action: int) -> Floats:  # so that memory does not grow with the actions
        strategy = _certain(size, action)
        strategy.setflags(write=False)
        return strategy

    return tuple(
        _at(game, profile, tuple(map(shared, game.sizes, profile)), bool(is_strict[*profile]))
        for profile in np.argwhere(wanted).tolist()
    )


def best_pure_equilibrium(game: Game) -> Equilibrium | None:
    """The pure equilibrium, if any, that gives the players most of their ranges of payoff."""
    table = game.payoffs.reshape(game.n_players, -1)
    cell = _best_stable_cell(table, np.array(game.shape), game.one_population)
    if cell < 0:
        return None
    profile = list(map(int, np.unravel_index(cell, game.shape)))[: len(game.sizes)]
    return _at(game, profile, tuple(map(_certain, game.sizes, profile)), None)


def _best_replies(game: Game, player: int) -> Bools:
    """The profiles at which the player cannot gain. Only near ties need exact arithmetic."""
    payoffs = game.payoffs[player]
    doubt = TIE_TOLERANCE * np.abs(payoffs).max()
    close: Bools = payoffs >= payoffs.max(axis=player, keepdims=True) - doubt
    if np.count_nonzero(close) * game.shape[player] == close.size:
        return close
    integers = game.integer_payoffs[player].integers
    return np.asarray(integers == integers.max(axis=player, keepdims=True))


def _for_everyone(game: Game, masks: Sequence[Bools]) -> Bools:
    """Where every player's mask holds, with an axis for each population."""
    return masks[0].diagonal() if game.one_population else reduce(np.logical_and, masks)


def _certain(size: int, action: int) -> Floats:
    strategy = np.zeros(size)
    strategy[action] = 1.0
    return strategy


def _at(
    game: Game, profile: list[int], strategies: tuple[Floats, ...], strict: bool | None
) -> Equilibrium:
    count = len(profile)
    cell = tuple(profile * 2 if game.one_population else profile)
    payoffs = np.array([game.payoffs.item(player, *cell) for player in range(count)])
    return Equilibrium(strategies, payoffs, 0.0, *population_names(game), strict=strict)


@kernel
def _best_stable_cell(table: Floats, shape: Ints, symmetric: bool) -> int:
    """The flat index of the profile that `best_pure_equilibrium` wants, or −1."""
    players, profiles = table.shape
    merit, stride = np.zeros(profiles), profiles
    for player in range(players):
        own, block = table[player], stride
        stride //= shape[player]
        low = high = own[0]
        for payoff in own:
            low, high = payoff if payoff < low else low, payoff if payoff > high else high
        width = high - low if high > low else 1.0
        for start in range(0, profiles, block):
            for first in range(start, start + stride):
                best = own[first]
                for cell in range(first, start + block, stride):
                    best = own[cell] if own[cell] > best else best
                share = (best - low) / width
                for cell in range(first, start + block, stride):
                    merit[cell] += share if own[cell] == best else -np.inf
    chosen, greatest = -1, -1.0
    for cell in range(0, profiles, shape[0] + 1 if symmetric else 1):
        if merit[cell] > greatest + MERIT_TOLERANCE:
            chosen, greatest = cell, merit[cell]
    return chosen
