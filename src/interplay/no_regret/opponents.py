"""The ways to describe an opponent, each turned into a function of the round and our strategy."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats, as_finite
from interplay.core.errors import InputError

type Opponent = ArrayLike | Iterator[ArrayLike] | Callable[[int, Floats], ArrayLike]

SUM_ERROR = 1e-6


def as_moves(opponent: Any, actions: int) -> Callable[[int, Floats], Floats]:
    """A function from the round, counted from 0, and our strategy to the opponent's mixture."""
    if callable(opponent):
        return lambda played, strategy: _mixture(opponent(played, strategy.copy()), actions)
    moves = opponent if isinstance(opponent, Iterator) else _repeated(opponent, actions)

    def move(played: int, _: Floats) -> Floats:
        given = next(moves, None)
        if given is None:
            raise InputError(f"The opponent ran out of moves after {played:,}. Play fewer rounds.")
        return _mixture(given, actions)

    return move


def _repeated(opponent: Any, actions: int) -> Iterator[Floats]:
    if isinstance(opponent, str):
        raise InputError(f'The only opponent with a name is "adversary", not {opponent!r}.')
    moves = as_finite(opponent, "The opponent's moves")
    if moves.ndim == 0 or (moves.ndim == 1 and np.asarray(opponent).dtype.kind == "f"):
        return itertools.repeat(moves)
    if moves.shape == (actions,) and actions > 1 and moves.min() == 0 and moves.sum() == 1:
        raise InputError(
            f"The opponent {moves.astype(int).tolist()} could be a mixture or a sequence of "
            "actions. Write a mixture in floats, or a sequence as itertools.cycle(actions)."
        )
    return itertools.cycle(moves)


def _mixture(move: Any, actions: int) -> Floats:
    given = as_finite(move, "The opponent's move")
    if given.ndim == 0 and 0 <= given < actions and given % 1 == 0:
        return np.eye(1, actions, int(given)).ravel()
    if given.shape == (actions,) and given.min() >= 0 and abs(given.sum() - 1) <= SUM_ERROR:
        return np.asarray(given / given.sum())
    raise InputError(
        f"The opponent must play an action from 0 to {actions - 1}, or {actions} probabilities "
        f"that add up to 1, not {given}."
    )
