"""The beliefs at which a player is indifferent between actions, or finds them best."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.errors import InputError, name_some
from interplay.core.interrupts import interruptible
from interplay.core.limits import check_limit
from interplay.equilibria.responses import TIE_TOLERANCE, by_action, require_game
from interplay.games.normal_form import Game, Names

MAX_CORNERS = 5_000

Corner = tuple[dict[int, int], int]
"""A whole weight for each situation that has any, and a bit for each inequality that is tight."""


def indifference_set(
    game: Game,
    actions: int | str | Iterable[int | str],
    player: int | str = 0,
    *,
    best: bool = False,
) -> Floats:
    """The corners of the set of beliefs against which some actions earn the same.

    A belief is a distribution over what the others do, so with two players or one population it
    is the opponent's strategy. The set is a polytope, found exactly from `Game.exact_payoffs`.

    Args:
        game: Any game.
        actions: The actions, by index or name.
        player: Whose actions they are, by index or name.
        best: Keep only the beliefs to which the actions are best replies. For a single action
            this gives its best-response region.

    Returns:
        An array of shape ``(corners, *the other players' action counts)``, with no corners if
        there is no such belief.
    """
    require_game(game)
    seat = _index(player, game.players, "player")
    listed = [actions] if isinstance(actions, str) or not isinstance(actions, Iterable) else actions
    chosen = [_index(action, game.actions[seat], "action") for action in listed]
    if not chosen:
        raise InputError("Name at least one action.")
    shape = game.shape[:seat] + game.shape[seat + 1 :]
    situations = math.prod(shape)
    _check_corners(situations)
    if len(chosen) > 1:  # the first cut has a corner for each two situations that it parts
        first, second = by_action(game.payoffs[seat], seat)[chosen[:2]] / 2
        doubt = TIE_TOLERANCE * np.abs(game.payoffs[seat]).max()
        _check_corners(int((first - second > doubt).sum() * (second - first > doubt).sum()))
    payoffs = by_action(game.integer_payoffs[seat].integers, seat)
    own = payoffs[chosen[0]]
    everywhere = (1 << situations) - 1
    corners: list[Corner] = [({s: 1}, everywhere ^ (1 << s)) for s in range(situations)]
    for action in chosen[1:]:
        corners = cut(corners, own - payoffs[action], 0)
    for action in range(len(payoffs) if best else 0):
        corners = cut(corners, own - payoffs[action], 1 << (situations + action))
    beliefs = np.zeros((len(corners), situations))
    for belief, (weights, _) in zip(beliefs, corners, strict=True):
        total = sum(weights.values())
        belief[list(weights)] = [weight / total for weight in weights.values()]
    order = interruptible(lambda: np.lexsort(-beliefs.T[::-1]), 30 * beliefs.size)
    return beliefs[order].reshape(-1, *shape)


def cut(corners: list[Corner], lead: Any, bit: int) -> list[Corner]:
    """The corners once ``lead · belief ≥ 0`` is imposed under this bit, or ``= 0`` if it is zero.

    This is a step of the double description method. New corners lie on the edges that cross the
    plane, and two corners span an edge if no third is tight wherever both are.
    """
    heights = [sum(lead[s] * weight for s, weight in weights.items()) for weights, _ in corners]
    above, on, below = (
        [
            (*corner, h)
            for corner, h in zip(corners, heights, strict=True)
            if (h > 0) - (h < 0) == sign
        ]
        for sign in (1, 0, -1)
    )
    kept = [(weights, tight | bit) for weights, tight, _ in on]
    kept += [(weights, tight) for weights, tight, _ in above if bit]
    # For each inequality, the corners at which it is tight, again as bits.
    members = [
        sum(1 << k for k, (_, tight) in enumerate(corners) if tight >> place & 1)
        for place in range(max((tight for _, tight in corners), default=0).bit_length())
    ]
    for upper, upper_tight, rise in above:
        for lower, lower_tight, fall in below:
            common, face = upper_tight & lower_tight, (1 << len(corners)) - 1
            for place, tight_there in enumerate(members):
                if common >> place & 1:
                    face &= tight_there
            if face.bit_count() == 2:
                mix = {s: rise * lower.get(s, 0) - fall * upper.get(s, 0) for s in upper | lower}
                factor = math.gcd(*mix.values())
                kept.append(({s: weight // factor for s, weight in mix.items()}, common | bit))
                _check_corners(len(kept))
    return kept


def _check_corners(count: int) -> None:
    check_limit(count, MAX_CORNERS, "corners", "To test one belief, use best_responses.")


def _index(wanted: object, names: Names, noun: str) -> int:
    if isinstance(wanted, str) and wanted in names:
        return names.index(wanted)
    if isinstance(wanted, int | np.integer) and 0 <= wanted < len(names):
        return int(wanted)
    raise InputError(
        f"There is no {noun} {wanted!r}. Give an index from 0 to {len(names) - 1}, or one of "
        f"{name_some(names)}."
    )
