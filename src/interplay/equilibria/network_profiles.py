"""Check a user's strategies for the agents of a network."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from interplay.core.arrays import Floats, as_floats
from interplay.core.errors import InputError
from interplay.equilibria.responses import SUM_TOLERANCE, TIE_TOLERANCE
from interplay.games.network import NetworkGame


def as_stacked(game: NetworkGame, strategies: Any, counts: bool = False) -> Floats:
    """One ``(..., actions)`` strategy per agent, checked and put end to end: ``(..., Σ actions)``.

    With `counts`, each may have any positive sum, which it keeps.
    """
    stacked, sizes = _end_to_end(game, strategies), game.sizes
    firsts = np.cumsum(sizes) - sizes
    if (wrong := np.argwhere(~np.isfinite(stacked) | (stacked < -TIE_TOLERANCE))).size:
        who = game.describe_agent(int(np.searchsorted(firsts, wrong[0, -1], "right")) - 1)
        raise InputError(f"The strategy of {who} has the probability {stacked[*wrong[0]]:.6g}.")
    np.maximum(stacked, 0.0, out=stacked)
    totals = np.add.reduceat(stacked, firsts, axis=-1)
    if (wrong := np.argwhere(totals == 0 if counts else np.abs(totals - 1) > SUM_TOLERANCE)).size:
        remedy = "Give some action a positive count." if counts else "It must add up to 1."
        raise InputError(
            f"The strategy of {game.describe_agent(wrong[0, -1])} adds up to "
            f"{totals[*wrong[0]]:.6g}. {remedy}"
        )
    return stacked if counts else stacked / np.repeat(totals, sizes, axis=-1)


def _end_to_end(game: NetworkGame, strategies: Any) -> Floats:
    count, sizes = game.n_players, game.sizes
    strategies = _sized(_in_order(game, strategies))
    shape: tuple[int, ...] = getattr(strategies, "shape", ())
    if len(strategies) != count:
        turned = " The runs go on the second axis: use start.swapaxes(0, 1)."
        raise InputError(
            f"Give {count:,} strategies, one for each agent."
            + (turned if shape[1:-1] == (count,) else "")
        )
    if len(shape) > 1 and (sizes == shape[-1]).all():
        each = as_floats(np.moveaxis(strategies, 0, -2), "The strategies")
        return each.reshape(*each.shape[:-2], count * each.shape[-1])
    profile = []
    for agent, (given, size) in enumerate(zip(strategies, sizes.tolist(), strict=True)):
        what = f"The strategy of {game.describe_agent(agent)}"
        profile.append(own := as_floats(given, what))
        if own.shape[-1:] != (size,):
            raise InputError(f"{what} needs the shape ({size},), but has {own.shape}.")
    batches = {own.shape[:-1] for own in profile}
    try:
        batch = np.broadcast_shapes(*batches)
    except ValueError:
        raise InputError(f"The strategies' leading axes do not match: {sorted(batches)}.") from None
    if len(batches) > 1:
        profile = [np.broadcast_to(own, (*batch, own.shape[-1])) for own in profile]
    return np.concatenate(profile, axis=-1)


def _in_order(game: NetworkGame, strategies: Any) -> Any:
    """Strategies that are given by name, as a list. Any others stay as they are."""
    if not isinstance(strategies, Mapping):
        return strategies
    named = {str(key): own for key, own in strategies.items()}
    if strangers := named.keys() - set(game.players):
        raise InputError(f"There is a strategy for {min(strangers)!r}, who is not an agent.")
    for agent, name in enumerate(game.players):
        if name not in named:
            raise InputError(f"There is no strategy for {game.describe_agent(agent)}.")
    return [named[name] for name in game.players]


def _sized(strategies: Any) -> Any:
    """An array as an array, any other iterable as a list, and anything else as no strategies."""
    if not np.iterable(strategies):
        return []
    return np.asarray(strategies) if hasattr(strategies, "__array__") else list(strategies)
