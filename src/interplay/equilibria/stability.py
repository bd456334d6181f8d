"""Evolutionarily stable strategies (Maynard Smith and Price 1973), decided exactly.

x is an ESS if it is a best reply to itself and ``(y − x)ᵀA(y − x) < 0`` for every other mixture y
of best replies to x. On the support of x the difference may have either sign, and off it only one,
so the test is of definiteness on a subspace and then of copositivity on a cone (Bomze 1992).
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from interplay.core.arrays import Floats
from interplay.core.errors import InputError, LimitError
from interplay.core.interrupts import interruptible
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary
from interplay.equilibria.enumeration import (
    MAX_SYMMETRIC_ACTIONS,
    Equilibria,
    Found,
    extreme_equilibria,
    spelt,
)
from interplay.equilibria.equilibrium import Equilibrium, Fractions, whole_weights
from interplay.equilibria.linear.elimination import eliminate, equaliser
from interplay.equilibria.linear.integer_tables import by_rows, greatest
from interplay.equilibria.responses import as_strategies, require_game
from interplay.equilibria.vertices.complementary import Vertex
from interplay.games.exact import Exact, exact_number, read_floats
from interplay.games.normal_form import Game, Names

# Floats this near to an equilibrium, as six decimal places are, stand for it.
NEAR = 1e-6
# Past this many, floats are asked first, since elimination makes ever longer integers.
FEW_ACTIONS = 8


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Result):
    """Whether a strategy is evolutionarily stable. It is true or false as `stable` is.

    Attributes:
        stable: Whether it is an ESS.
        nash: Whether it is a best reply to itself.
        exact_strategy: The strategy that was judged.
        mutant: A strategy that, when rare, earns at least what the residents do; None for an ESS.
        exact_mutant: `mutant` as fractions.
        reason: The verdict in words.
        actions: The names of the actions.
    """

    stable: bool
    nash: bool
    exact_strategy: Fractions
    mutant: Floats | None
    exact_mutant: Fractions | None
    reason: str
    actions: Names

    def __bool__(self) -> bool:
        return self.stable

    def _summary(self) -> Summary:
        verdict = "An ESS" if self.stable else "Not an ESS"
        return Summary(
            f"{verdict}: {spelt(self.exact_strategy, self.actions)}", notes=[self.reason]
        )


def ess(game: Game, *, progress: Progress = False) -> Equilibria:
    """Every evolutionarily stable strategy of a symmetric game. There may be none.

    Args:
        game: A `Game.symmetric`, or two players with ``B = Aᵀ``, who then both play each ESS.
        progress: The share of the search that is done.

    Raises:
        InputError: The game is not symmetric.
        LimitError: As for `nash_equilibria` of one population.
    """
    _require_symmetric(game)
    seats = len(game.sizes)
    with track(progress, "Enumerating") as report:
        found = [
            Found.at(game, Vertex(weights * seats, best_reply * seats))
            for weights, best_reply in extreme_equilibria(game, 1, report)
            if _invading_direction(game.integer_payoffs[0].integers, weights, best_reply) is None
        ]
    return Equilibria.arranged(
        found, "evolutionarily stable strategy", "evolutionarily stable strategies"
    )


def is_ess(game: Game, strategy: Any) -> Stability:
    """Whether a strategy is evolutionarily stable and, if it is not, a mutant that invades.

    Args:
        game: A `Game.symmetric`, or two players with ``B = Aᵀ``.
        strategy: A probability for each action, or a symmetric `Equilibrium`. Fractions and
            strings such as ``"1/3"`` are exact. Floats within 1e-6 of an equilibrium mean it.

    Raises:
        InputError: The game is not symmetric, or the strategy is not one.
    """
    _require_symmetric(game)
    A, names = game.integer_payoffs[0].integers, game.actions[0]
    x = _resident(game, strategy)
    earned = _earned(A, x)
    best_reply = earned == earned.max()
    if not (nash := _is_nash(A, x)):
        mutant = _unit(len(x), int(earned.argmax()))
        advantage = "earns more against it than it does itself"
    elif (direction := _invading_direction(A, x, best_reply)) is not None:
        step = min(Fraction(w, -d) for w, d in zip(x, direction, strict=True) if d < 0)
        mutant = x + step * direction
        margin = "better" if direction @ _earned(A, direction) > 0 else "as well"
        advantage = f"does as well against it, and {margin} against mutants"
    else:
        reason = "Every rare mutant earns less than the residents."
        return Stability(True, True, _normalised(x), None, None, reason, names)
    exact = _normalised(mutant)
    reason = f"The mutant ({spelt(exact, names)}) {advantage}."
    return Stability(False, nash, _normalised(x), np.array(exact, float), exact, reason, names)


def _require_symmetric(game: Game) -> None:
    require_game(game)
    if game.one_population:
        return
    if game.n_players != 2 or game.shape[0] != game.shape[1]:
        cause = f"this one has {'×'.join(map(str, game.shape))} actions"
    elif len(unlike := np.argwhere(game.exact_payoffs[0] != game.exact_payoffs[1].T)):
        row, column = unlike[0].tolist()
        cause = f"A[{row}, {column}] differs from B[{column}, {row}]"
    else:
        return
    raise InputError(
        f"Evolutionary stability needs a symmetric two-player game, but {cause}. "
        "Use Game.symmetric(A), or Game([A, B]) with B the transpose of A."
    )


def _resident(game: Game, strategy: Any) -> Exact:
    """The whole weights that a user's strategy stands for."""
    A = game.integer_payoffs[0].integers
    if isinstance(strategy, Equilibrium):
        first, *others = strategy.strategies
        if any(y.shape != first.shape or np.abs(y - first).max() > NEAR for y in others):
            raise InputError("An ESS is one strategy, but the players of this equilibrium differ.")
        strategy = (strategy.exact_strategies or strategy.strategies)[0]
    entries = np.array(strategy, dtype=object)
    if entries.shape not in ((len(A),), (1, len(A))):
        raise InputError(f"The strategy needs the shape ({len(A)},), but has {entries.shape}.")
    numbers = [exact_number(entry, "The strategy") for entry in entries.flat]
    given = as_strategies(game, [np.array(numbers)] * len(game.sizes))[0]
    meant = [max(read_floats([p])[0] if isinstance(p, float) else p, 0) for p in numbers]
    x = np.array(whole_weights(meant), dtype=object)
    if any(isinstance(p, float) for p in numbers) and not _is_nash(A, x):
        for least in (0, NEAR):
            support = np.flatnonzero(given > least).tolist()
            near = equaliser(A, support, support)
            if near is None or not _is_nash(A, near):
                continue
            if np.abs(near / near.sum() - given).max() <= NEAR:
                return near
    return x


def _earned(A: Exact, x: Exact) -> Exact:
    return np.asarray(by_rows(lambda rows: rows @ x, A))


def _is_nash(A: Exact, x: Exact) -> bool:
    earned = _earned(A, x)
    return bool((earned[x != 0] == earned.max()).all())


def _normalised(weights: Exact) -> Fractions:
    total = weights.sum()
    return tuple(Fraction(weight, total) for weight in weights)


def _invading_direction(A: Exact, x: Any, best_reply: Any) -> Exact | None:
    """A direction d from the equilibrium x, among its best replies, with ``dᵀA d ≥ 0``."""
    base, *free = (action for action, weight in enumerate(x) if weight)
    actions = free + [
        action for action, weight in enumerate(x) if best_reply[action] and not weight
    ]
    # In the coordinates t of d = Σ t[i] (e[i] − e[base]), this is the form −2 dᵀA d.
    form = np.empty((len(actions), len(actions)), object)
    edges = A[actions, base] + A[base, actions] - A[base, base]
    for i, action in enumerate(actions):
        form[i] = edges[i] + edges - A[action].take(actions) - A[:, action].take(actions)
    t = _nonpositive_point(form, len(free))
    if t is None:
        return None
    direction = np.zeros(len(A), dtype=object)
    direction[actions], direction[base] = t, -t.sum()
    return direction


def _nonpositive_point(form: Exact, free: int) -> Exact | None:
    """A t ≠ 0 with ``tᵀ form t ≤ 0`` that is not negative past its first `free` entries.

    Minimising over the free entries leaves the Schur complement, which elimination computes.
    """
    if len(form) > FEW_ACTIONS and _is_clearly_definite(form):
        return None
    determinant, done = 1, 0
    while done < free and form[done, done] > 0:
        determinant = eliminate(form, done, determinant)
        done += 1
    if done == len(form):
        return None
    rest = _unit(len(form) - done, 0) if done < free else _nonpositive_mix(form[done:, done:])
    if rest is None:
        return None
    return np.concatenate([-form[:done, done:] @ rest, determinant * rest])


def _is_clearly_definite(form: Exact) -> bool:
    """Whether the least eigenvalue is positive by far more than rounding could make it."""
    unit = greatest(form) or 1
    scaled = by_rows(lambda rows: (rows / unit).astype(np.float64), form)
    least = interruptible(lambda: np.linalg.eigvalsh(scaled)[0], len(form) ** 3)
    return bool(least > 1e-12 * len(form) ** 2)


def _nonpositive_mix(form: Exact) -> Exact | None:
    """Weights t ≥ 0 with ``tᵀ form t ≤ 0``; None if the form is strictly copositive."""
    if form.diagonal().min() <= 0:
        return _unit(len(form), int(form.diagonal().argmin()))
    needed = np.flatnonzero((form < 0).any(axis=1))  # weight on any other only adds
    core = form[np.ix_(needed, needed)]
    if _nonpositive_point(core.copy(), len(core)) is None:
        return None
    if len(core) > MAX_SYMMETRIC_ACTIONS:
        raise LimitError(
            f"{len(core):,} unplayed actions tie with the strategy, which is past the limit of "
            f"{MAX_SYMMETRIC_ACTIONS} for the exact test. Test it in a game with fewer of them."
        )
    # The least value on the simplex is taken at an extreme equilibrium of the game −form.
    for weights, _ in extreme_equilibria(Game.symmetric(-core), 1, lambda *_: None, once=True):
        t = np.zeros(len(form), dtype=object)
        t[needed] = np.array(weights, dtype=object)
        if t @ form @ t <= 0:
            return t
    return None


def _unit(size: int, position: int) -> Exact:
    return np.array([int(i == position) for i in range(size)], dtype=object)
