"""What each action earns against given play, and what deviating would gain.

`best_responses`, `exploitability`, `ce_gap` and `cce_gap` check what they are given; the other
functions take arrays as they are. Wherever a shape begins with ``...``, batch axes may lead.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.core.arrays import Floats, Ints, as_finite, as_floats
from interplay.core.errors import InputError
from interplay.core.interrupts import interruptible
from interplay.core.jit import kernel
from interplay.equilibria.assessment import assess
from interplay.equilibria.linear.integer_tables import to_floats
from interplay.games.exact import count_entries
from interplay.games.network import NetworkGame
from interplay.games.normal_form import Game, Names
from interplay.games.quadratic import QuadraticGame
lazy from interplay.equilibria.network_nash import network_exploitability
lazy from interplay.equilibria.network_profiles import as_stacked

# Probabilities kept in single precision, or typed to six places, add up to one only this closely.
SUM_TOLERANCE = 1e-5
# Payoffs tie if they differ by less than this share of the terms summed to find the difference.
TIE_TOLERANCE = 1e-12
PRODUCTS_AT_ONCE, ENTRIES_AT_ONCE = 4 * 10**9, 10**7  # between which Ctrl-C is heard


def payoff_vectors(game: Game, strategies: Sequence[Floats]) -> tuple[Floats, ...]:
    """What each action earns against the others' strategies: ``(Ay, Bᵀx)`` for two players.

    `strategies` and the result hold one ``(..., actions)`` array per population.
    """
    seats = _seated(game, strategies)
    return tuple(against(game.payoffs[p], seats, p) for p in range(len(game.sizes)))


def against(tensor: Floats, seats: Sequence[Floats], player: int) -> Floats:
    """Average an ``(n1, …, nN)`` tensor over the strategy of everyone but `player`."""
    others = [x for seat, x in enumerate(seats) if seat != player]
    if not others:
        return np.broadcast_to(tensor, seats[0].shape)
    if len(others) == 1:
        return others[0] @ (tensor if player else tensor.T)
    rest = others[0] @ np.moveaxis(tensor, player, -1).reshape(others[0].shape[-1], -1)
    for x in others[1:]:
        size = x.shape[-1]
        blocks = rest.reshape(*rest.shape[:-1], size, rest.shape[-1] // size)
        rest = (x[..., None, :] @ blocks)[..., 0, :]
    return rest


def advantages(game: Game, player: int) -> Floats:
    """The player's payoffs less the best reply's in each situation, so at most zero.

    No incentive changes, and a large offset is gone before any sum can round the rest away.
    """
    payoffs = game.payoffs[player]
    return np.asarray(payoffs - payoffs.max(axis=player, keepdims=True))


def tied_payoffs(game: Game, player: int) -> Floats:
    """The player's exact payoffs, shifted and scaled to floats within ±1. Ties are exact."""
    return to_floats(game.integer_payoffs[player].integers, game.payoffs[player])


def by_action(table: NDArray[Any], player: int) -> NDArray[Any]:
    """A table over the profiles as a matrix: the player's actions by the others' profiles."""
    others = (axis for axis in range(table.ndim) if axis != player)
    return table.transpose(player, *others).reshape(table.shape[player], -1)


def deviation_gains(game: Game, strategies: Sequence[Floats]) -> Floats:
    """What each population gains by switching alone to a best reply: ``(..., populations)``."""
    seats = _seated(game, strategies)
    gains = []
    for player, own in enumerate(strategies):
        earned = against(advantages(game, player), seats, player)
        gains.append(np.vecdot(own, earned.max(axis=-1, keepdims=True) - earned))
    return np.stack(gains, axis=-1)


def joint_gap(game: Game, joint: Floats, coarse: bool) -> Any:
    """`cce_gap` if `coarse`, and else `ce_gap`, of a ``(..., n1, …, nN)`` array."""
    gap: Any = 0.0
    batch = joint.shape[: -game.n_players]

    def seen_by(player: int) -> tuple[Floats, Floats]:
        own = by_action(advantages(game, player), player)
        return own, np.moveaxis(joint, len(batch) + player, len(batch)).reshape(*batch, *own.shape)

    for player in range(game.n_players):
        own, told = interruptible(partial(seen_by, player), 10 * joint.size)
        if coarse:
            gain = (told.sum(axis=-2) @ own.T).max(axis=-1) - np.einsum("...is,is", told, own)
            gap = np.maximum(gap, gain)
            continue
        step = min(PRODUCTS_AT_ONCE // max(told.size, 1), ENTRIES_AT_ONCE // len(own)) + 1
        for low in range(0, len(own), step):
            # At [..., i, k], by playing k whenever the joint says low + i.
            earned = told[..., low : low + step, :] @ own.T
            gain = (earned.max(axis=-1) - earned.diagonal(low, -2, -1)).max(axis=-1)
            gap = np.maximum(gap, gain)
    return gap


def split(game: Game, joined: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Cut an array with an entry for every action into one array per population."""
    end = 0
    return tuple([joined[end : (end := end + size)] for size in game.sizes])


def best_responses(game: Game, strategies: ArrayLike | Sequence[ArrayLike]) -> tuple[Ints, ...]:
    """For each population, every action that earns most against the others' strategies.

    Actions tie if rounding, of the strategies or of the payoffs, can explain their difference.

    Args:
        game: Any game.
        strategies: One strategy per population, or for one population just the strategy.
    """
    profile = as_strategies(game, strategies)
    if profile[0].ndim > 1:
        raise InputError("best_responses takes one strategy per population, not a batch of them.")
    tied = assess(game, np.concatenate(profile)).shortfalls <= TIE_TOLERANCE
    return tuple([own.nonzero()[0] for own in split(game, tied)])


def exploitability(game: Game | NetworkGame, strategies: ArrayLike | Sequence[ArrayLike]) -> Any:
    """What the populations together could gain, each by switching alone to a best reply.

    It is in payoff units and is zero exactly at a Nash equilibrium. It is also called NashConv.
    For one population it is ``max(Ax) − xᵀAx``.

    Args:
        game: Any game.
        strategies: One ``(..., actions)`` array per population, or for one population just that.

    Returns:
        A float, or an array with the shape of the leading axes.
    """
    if isinstance(game, NetworkGame):
        return network_exploitability(game, as_stacked(game, strategies))
    profile = as_strategies(game, strategies)
    if profile[0].ndim == 1:
        return np.float64(assess(game, np.concatenate(profile)).gap)
    work = game.payoffs.size * (10 + math.prod(profile[0].shape[:-1]))
    return interruptible(lambda: deviation_gains(game, profile).sum(axis=-1), work)


def ce_gap(game: Game, joint: ArrayLike) -> Any:
    """The most that a player gains by replacing one recommended action with another.

    For the row player it is ``max over i, k of Σⱼ Pᵢⱼ (Aₖⱼ − Aᵢⱼ)``. It is zero exactly at a
    correlated equilibrium. `joint` is ``(..., n1, …, nN)``, and the result has its leading axes.
    """
    return joint_gap(game, as_joint(game, joint), coarse=False)


def cce_gap(game: Game, joint: ArrayLike) -> Any:
    """The most that a player gains by playing one action whatever is recommended, or zero.

    For the row player it is ``maxₖ Σᵢⱼ Pᵢⱼ (Aₖⱼ − Aᵢⱼ)``. It is zero exactly at a coarse
    correlated equilibrium. `joint` is ``(..., n1, …, nN)``, and the result has its leading axes.
    """
    return joint_gap(game, as_joint(game, joint), coarse=True)


def as_strategies(game: Game, strategies: Any, counts: bool = False) -> tuple[Floats, ...]:
    """Check a user's strategies; return one array per population, with like leading axes.

    With `counts`, each may have any positive sum, which it keeps.
    """
    require_game(game)
    if game.one_population:
        wrapped = isinstance(strategies, tuple | list) and len(strategies) == 1
        strategies = strategies if wrapped and np.ndim(strategies[0]) else [strategies]
    sizes = game.sizes
    given = list(strategies) if np.iterable(strategies) else []
    if len(given) != len(sizes):
        raise InputError(f"Give {len(sizes)} strategies, one for each player.")
    owners = ["the population"] if game.one_population else game.players
    profile, batched = [], False
    for seat, size in enumerate(sizes):
        x = _as_distribution(given[seat], (size,), f"The strategy of {owners[seat]}", counts)
        profile.append(x)
        batched |= x.ndim > 1
    if not batched:
        return tuple(profile)
    try:
        batch = np.broadcast_shapes(*(x.shape[:-1] for x in profile))
    except ValueError:
        shapes = ", ".join(str(x.shape) for x in profile)
        raise InputError(f"The strategies' leading axes do not match: {shapes}.") from None
    return tuple(np.broadcast_to(x, (*batch, x.shape[-1])) for x in profile)


def as_joint(game: Game, joint: ArrayLike) -> Floats:
    """Check a user's distribution over the pure profiles."""
    require_game(game)
    check = partial(_as_distribution, joint, game.shape, "The joint distribution")
    return interruptible(check, 10 * count_entries(joint))


def population_names(game: Game) -> tuple[tuple[Names, ...], Names]:
    """The names of each population's actions, and of the populations."""
    if game.one_population:
        return game.actions[:1], ("everyone",)
    return game.actions, game.players


def require_game(game: object) -> None:
    """Refuse bare arrays: one matrix could be a zero-sum game or a symmetric one."""
    if isinstance(game, Game):
        return
    if isinstance(game, NetworkGame):
        raise InputError("This needs a game in normal form. Give game.to_normal_form().")
    if isinstance(game, QuadraticGame):
        raise InputError(
            "This needs a game with finitely many actions. A quadratic game goes to "
            "nash_equilibrium, simulate or decoupling."
        )
    raise InputError(
        f"Expected a Game, but got {type(game).__name__}. Use Game([A, B]), or for one "
        "matrix Game.zero_sum(A) or Game.symmetric(A)."
    )


def _as_distribution(
    values: ArrayLike, shape: tuple[int, ...], what: str, counts: bool = False
) -> Floats:
    weights = as_floats(values, what)
    if weights.shape[-len(shape) :] != shape:
        raise InputError(f"{what} needs the shape {shape}, but has {weights.shape}.")
    sound, total = _normalise(weights.ravel(), math.prod(shape), counts)
    if sound:
        return weights
    if (least := as_finite(values, what).min()) < -TIE_TOLERANCE:
        raise InputError(f"{what} has the negative probability {least:.6g}.")
    if counts and not total:
        raise InputError(f"{what} is all zeros. Give some action a positive count.")
    raise InputError(f"{what} adds up to {total:.6g}, not 1. Divide it by its sum.")


@kernel
def _normalise(weights: Floats, size: int, counts: bool) -> tuple[bool, float]:
    """Tidy each run of `size` weights in place. Return whether all are sound, or a wrong sum."""
    for start in range(0, len(weights), size):
        own, total, least = weights[start:], 0.0, 0.0
        for i in range(size):
            least, own[i] = min(least, own[i]), 0.0 if own[i] < 0.0 else own[i]
            total += own[i]
        fits = 0.0 < total < np.inf if counts else abs(total - 1.0) <= SUM_TOLERANCE
        if not fits or least < -TIE_TOLERANCE:
            return False, total
        for i in range(0 if counts else size):
            own[i] /= total
    return True, 1.0


def _seated(game: Game, strategies: Sequence[Floats]) -> Sequence[Floats]:
    """One strategy per player: a single population sits in both seats."""
    return [strategies[0]] * 2 if game.one_population else strategies
