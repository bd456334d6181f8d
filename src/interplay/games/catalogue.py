"""Well-known games. Call a function here, or `load` one by name.

Symmetric games have one population; ``Game(game.payoffs, game.actions)`` gives each player their
own. The synthetic games of skill follow Czarnecki et al., "Real World Games Look Like Spinning
Tops" (2020): they are antisymmetric, with payoffs in [-1, 1].
"""

import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, Ints, Seed, as_count, as_generator
from interplay.core.errors import InputError, name_some
from interplay.core.interrupts import interruptible
from interplay.core.limits import MAX_AGENTS, MAX_PAYOFFS, check_limit
from interplay.games.normal_form import MAX_PLAYERS, Game
from interplay.games.quadratic import QuadraticGame
from interplay.games.quadratic_control import tug_of_war

_BUILDERS: dict[str, Callable[..., Game]] = {}
_QUADRATIC: dict[str, Callable[..., QuadraticGame]] = {"tug-of-war": tug_of_war}


def names(*, quadratic: bool = False) -> tuple[str, ...]:
    """The names that `load` takes: of games in normal form, and with `quadratic` of those too."""
    return (*_BUILDERS, *(_QUADRATIC if quadratic else ()))


def load(name: str) -> Game | QuadraticGame:
    """A game by name, with any arguments after a colon: ``"stag-hunt"``, ``"blotto:5,3"``."""
    key, _, arguments = name.partition(":")
    builder = (_BUILDERS | _QUADRATIC).get(key.strip().lower().replace("_", "-").replace(" ", "-"))
    if builder is None:
        known = name_some(names(quadratic=True), most=99)
        raise InputError(f"The catalogue has no {key!r}. It has {known}.")
    if not arguments.strip():
        return builder()
    signature = inspect.signature(builder)
    try:
        numbers = [float(text) for text in arguments.split(",")]
        # A large whole number stays a float, since NumPy's integers would overflow.
        bound = signature.bind(*(int(x) if x == int(x) and abs(x) < 1e15 else x for x in numbers))
    except TypeError, ValueError, OverflowError:
        listed = (key for key, own in signature.parameters.items() if own.kind != own.KEYWORD_ONLY)
        expected = ", ".join(listed) or "no arguments"
        raise InputError(f"Cannot read {name!r}: {key} takes {expected}.") from None
    return builder(*bound.args)


def _listed[Builder: Callable[..., Game]](builder: Builder) -> Builder:
    _BUILDERS[builder.__name__.replace("_", "-")] = builder
    return builder


@_listed
def prisoners_dilemma(
    temptation: float = 5, reward: float = 3, punishment: float = 1, sucker: float = 0
) -> Game:
    """Defecting is best whatever the other does, yet both prefer mutual cooperation."""
    payoffs = [[reward, sucker], [temptation, punishment]]
    return Game.symmetric(payoffs, ["cooperate", "defect"], title="Prisoner's dilemma")


@_listed
def stag_hunt() -> Game:
    """One equilibrium pays more, and the other is safer."""
    return Game.symmetric([[4, 0], [3, 3]], ["stag", "hare"], title="Stag hunt")


@_listed
def chicken() -> Game:
    """Aumann's example, in which a correlated equilibrium beats every Nash equilibrium."""
    payoffs = np.array([[6, 2], [7, 0]])
    return Game([payoffs, payoffs.T], [["swerve", "dare"]] * 2, title="Chicken")


@_listed
def hawk_dove(value: float = 2, cost: float = 4) -> Game:
    """A contest for a resource. The stable share of hawks is ``min(value / cost, 1)``."""
    payoffs = [[(value - cost) / 2, value], [0, value / 2]]
    return Game.symmetric(payoffs, ["hawk", "dove"], title="Hawk-dove")


@_listed
def battle_of_the_sexes() -> Game:
    """Both want to meet, at different places."""
    payoffs = [np.diag([2, 1]), np.diag([1, 2])]
    return Game(payoffs, [["opera", "football"]] * 2, title="Battle of the sexes")


@_listed
def coordination(actions: int = 2) -> Game:
    """Both earn 1 if they choose alike."""
    count = _agents(actions)
    return _patiently(lambda: Game([np.eye(count)] * 2, title="Coordination"), count**2)


@_listed
def matching_pennies() -> Game:
    """The row player wins if the coins match."""
    return Game.zero_sum([[1, -1], [-1, 1]], [["heads", "tails"]] * 2, title="Matching pennies")


@_listed
def rock_paper_scissors(win: float = 1, loss: float = -1, tie: float = 0) -> Game:
    """Zero-sum by default. The centre attracts the replicator if ``win + loss > 2 tie``."""
    payoffs = [[tie, loss, win], [win, tie, loss], [loss, win, tie]]
    return Game.symmetric(payoffs, ["rock", "paper", "scissors"], title="Rock-paper-scissors")


@_listed
def shapley() -> Game:
    """Shapley's game, in which fictitious play cycles for ever."""
    return Game([np.eye(3), np.roll(np.eye(3), 1, axis=1)], title="Shapley's game")


@_listed
def travellers_dilemma(lowest: int = 2, highest: int = 100, bonus: float = 2) -> Game:
    """Both are paid the lower claim, and `bonus` passes to whoever made it."""
    if not abs(lowest) < 1e15:  # past it, claims would round to each other
        raise InputError(f"The lowest claim must be within ±1e15, not {lowest:g}.")
    first = int(lowest) if lowest % 1 == 0 else lowest  # the claims are also the names
    claims = first + np.arange(_agents(highest - lowest + 1))

    def payoffs() -> ArrayLike:
        lower: Floats = np.minimum.outer(claims, claims)
        return lower - bonus * np.sign(_leads(claims.astype(float)))

    return _population(payoffs, len(claims), "Traveller's dilemma", claims)


@_listed
def jordan_pennies() -> Game:
    """Two of three players want to match the next; the third wants to differ from the first."""
    a, b, c = 1 - 2 * np.indices((2, 2, 2))
    return Game([a * b, b * c, -c * a], [["heads", "tails"]] * 3, title="Jordan's pennies")


@_listed
def public_goods(players: int = 3, multiplier: float = 2) -> Game:
    """Contributions of 1 are multiplied, and shared among all."""
    return _two_way_choices(
        players,
        lambda gives: multiplier * gives.mean(axis=0) - gives,
        ["keep", "give"],
        "Public goods",
    )


@_listed
def volunteers_dilemma(players: int = 3, benefit: float = 2, cost: float = 1) -> Game:
    """Everyone benefits if anyone volunteers, and volunteers bear a cost."""
    return _two_way_choices(
        players,
        lambda volunteers: benefit * volunteers.max(axis=0) - cost * volunteers,
        ["wait", "volunteer"],
        "Volunteer's dilemma",
    )


@_listed
def blotto(soldiers: int = 10, fields: int = 5) -> Game:
    """Colonel Blotto: fields won less fields lost, for every split in lexicographic order."""
    soldiers, fields = _whole(soldiers, "soldiers"), _whole(fields, "fields")
    check_limit(soldiers, MAX_AGENTS, "soldiers")
    check_limit(fields, MAX_AGENTS, "fields")
    slots = soldiers + fields - 1
    size = _agents(math.comb(slots, min(fields - 1, soldiers, 64)))  # 64 is far past the limit
    splits = np.empty((size, fields), np.int16)
    for row, dividers in enumerate(itertools.combinations(range(slots), fields - 1)):
        splits[row] = [end - start - 1 for start, end in itertools.pairwise((-1, *dividers, slots))]

    def payoffs() -> ArrayLike:
        wins = np.zeros((size, size), np.int16)
        for field in splits.T:
            # Only the splits that man a field can win it, and with many fields those are few.
            manned = np.flatnonzero(field)
            wins[manned] += field[manned, None] > field
        return wins - wins.T

    names = ["-".join(map(str, split.tolist())) for split in splits]
    return _population(payoffs, size, "Blotto", names)


@_listed
def triangular(agents: int = 100) -> Game:
    """Every agent beats all those before it."""
    skill = np.arange(_agents(agents), dtype=float)
    return _population(lambda: np.sign(_leads(skill)), len(skill), "Triangular")


@_listed
def transitive(agents: int = 100, seed: Seed = 0) -> Game:
    """The payoff is the difference of two skills, uniform on [0, 1]. It has rank 2."""
    skill = as_generator(seed).random(_agents(agents))
    return _population(lambda: _leads(skill), len(skill), "Transitive")


@_listed
def elo_game(agents: int = 100, noise: float = 0, seed: Seed = 0) -> Game:
    """Twice the win rate less 1, from normal strengths, with `noise` on each pair's log-odds."""
    log_odds = _noisy_leads(agents, noise, seed)
    return _population(lambda: np.tanh(log_odds / 2), len(log_odds), "Elo game")


@_listed
def disc(agents: int = 100, seed: Seed = 0) -> Game:
    """The cross product of two points of the unit disc: cycles and nothing else, at rank 2."""
    area, turn = as_generator(seed).random((2, _agents(agents)))
    x, y = np.sqrt(area) * np.cos(2 * np.pi * turn), np.sqrt(area) * np.sin(2 * np.pi * turn)
    return _population(lambda: np.outer(x, y) - np.outer(y, x), len(x), "Disc")


@_listed
def random_game_of_skill(agents: int = 100, noise: float = 1, seed: Seed = 0) -> Game:
    """A difference of standard normal skills plus `noise` for each pair, scaled into [-1, 1]."""
    leads = _noisy_leads(agents, noise, seed)
    return _population(lambda: leads / (leads.max() or 1.0), len(leads), "Random game of skill")


def random_game(shape: Sequence[int], seed: Seed = 0) -> Game:
    """Independent standard normal payoffs, for players with these numbers of actions."""
    check_limit(len(shape), MAX_PLAYERS, "players")
    sizes = [_whole(size, "actions") for size in shape]
    check_limit(count := len(sizes) * math.prod(sizes), MAX_PAYOFFS, "payoffs")
    rng, payoffs = as_generator(seed), np.empty((len(sizes), *sizes))
    for part in np.array_split(payoffs.ravel(), 1 + count // 10**6):
        rng.standard_normal(out=part)
    return _patiently(lambda: Game(payoffs, title="Random"), count)


__all__ = ["load", "names", "random_game", *(builder.__name__ for builder in _BUILDERS.values())]


def __dir__() -> list[str]:
    return __all__


def _patiently[T](build: Callable[[], T], entries: int) -> T:
    """Fill tables of this size, in which one step of NumPy's can take seconds, and hear Ctrl-C."""
    return interruptible(build, 10 * entries)


def _population(
    payoffs: Callable[[], ArrayLike], size: int, title: str, actions: Iterable[object] | None = None
) -> Game:
    return _patiently(lambda: Game.symmetric(payoffs(), actions, title=title), size**2)


def _leads(skill: Floats) -> Floats:
    leads: Floats = np.subtract.outer(skill, skill)
    return leads


def _noisy_leads(agents: int, noise: float, seed: Seed) -> Floats:
    rng, agents = as_generator(seed), _agents(agents)
    skill = rng.standard_normal(agents)
    leads = _patiently(lambda: _leads(skill), agents**2)
    for agent in range(agents if noise else 0):
        luck = noise * rng.standard_normal(agents)[agent + 1 :]
        leads[agent, agent + 1 :] += luck
        leads[agent + 1 :, agent] -= luck
    return leads


def _two_way_choices(
    players: int, payoffs: Callable[[Ints], ArrayLike], actions: list[str], title: str
) -> Game:
    """`payoffs` gets each player's choice, 0 or 1, in every profile."""
    check_limit(count := _whole(players, "players"), 24, "players")
    return _patiently(
        lambda: Game(payoffs(np.indices((2,) * count)), [actions] * count, title=title),
        count << count,
    )


def _agents(count: int) -> int:
    check_limit(count := _whole(count, "actions"), MAX_AGENTS, "actions")
    return count


def _whole(count: int, what: str) -> int:
    return as_count(count, f"The number of {what}")
