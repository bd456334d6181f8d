"""Equilibria in which nobody mixes."""

from collections.abc import Sequence
from functools import cache, reduce

import numpy as np

from interplay.core.arrays import Bools, Floats
from interplay.core.limits import check_limit
from interplay.equilibria.equilibrium import Equilibrium
from interplay.equilibria.responses import TIE_TOLERANCE, population_names, require_game
from interplay.games.normal_form import Game

MAX_PURE_EQUILIBRIA = 1_000_000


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
    best = [own == own.max(axis=p, keepdims=True) for p, own in enumerate(game.payoffs)]
    stable = _for_everyone(game, best)
    cells = stable.ravel().nonzero()[0]
    if not len(cells):
        return None
    cell = cells[0]
    if len(cells) > 1:
        table = game.payoffs.reshape(game.n_players, -1)
        low, high = table.min(axis=1, keepdims=True), table.max(axis=1, keepdims=True)
        earned = table[:, cells * (len(stable) + 1) if game.one_population else cells]
        shares = ((earned - low) / np.where(high > low, high - low, 1)).sum(axis=0)
        cell = cells[np.argmax(shares >= shares.max() - TIE_TOLERANCE)]
    profile = list(map(int, np.unravel_index(cell, stable.shape)))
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
    payoffs = game.payoffs[:count, *(profile * 2 if game.one_population else profile)].copy()
    return Equilibrium(strategies, payoffs, 0.0, *population_names(game), strict=strict)
