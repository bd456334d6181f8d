"""Games in normal form, for any number of players."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Floats
from interplay.core.errors import InputError, name_some
from interplay.core.interrupts import interruptible
from interplay.core.limits import MAX_PAYOFFS, check_limit
from interplay.core.results import Result, Summary
from interplay.games.exact import Exact, IntegerPayoffs, count_entries, integer_payoffs, split_exact

Names = tuple[str, ...]
MAX_PLAYERS = 32  # in a file, or a game made to a shape


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Game(Result):
    """A finite game in which every player maximises a payoff.

    ``Game([A, B])`` is the two-player game in which the row player gets ``A[row, column]`` and
    the column player ``B[row, column]``.

    Args:
        payoffs: Shape ``(players, n1, …, nN)``. It is copied, and the copy is read-only.
            Fractions, large integers and strings such as ``"1/3"`` are also kept exactly.
        actions: A list of names for each player; by default ``"0"``, ``"1"``, ….
        players: A name for each player.
        title: What the game is called.

    Attributes:
        one_population: True only for `Game.symmetric`, where one strategy describes everyone.
    """

    payoffs: Floats
    one_population: bool
    title: str

    def __init__(
        self,
        payoffs: ArrayLike,
        actions: Sequence[Iterable[object]] | None = None,
        *,
        players: Iterable[object] | None = None,
        title: str = "",
    ) -> None:
        self._adopt(*split_exact(payoffs), actions, players, title)

    def _adopt(
        self,
        tensor: Floats,
        given: Exact | None,
        actions: Sequence[Iterable[object]] | None,
        players: Iterable[object] | None,
        title: str,
    ) -> None:
        """Check and keep a tensor that nobody else holds, and the numbers it was rounded from."""
        if tensor.ndim < 2 or len(tensor) != tensor.ndim - 1:
            lone_matrix = " For one matrix, use Game.zero_sum(A) or Game.symmetric(A)."
            raise InputError(
                f"Payoffs need the shape (players, n1, …, nN), but have {tensor.shape}."
                + (lone_matrix if tensor.ndim == 2 else "")
            )
        if tensor.size == 0:
            raise InputError(
                f"Every player needs an action, but payoffs have shape {tensor.shape}."
            )
        tensor.setflags(write=False)
        fields = vars(self)  # the dataclass is frozen to everyone else
        fields["payoffs"], fields["one_population"], fields["title"] = tensor, False, title
        fields["_given"] = given
        if players is not None:
            fields["players"] = checked_names(players, len(tensor), "players")
        if actions is not None:
            if len(actions) != len(tensor):
                raise InputError(f"Give {len(tensor)} lists of actions, one for each player.")
            fields["actions"] = tuple(
                checked_names(names, size, f"actions of {player}")
                for names, size, player in zip(actions, self.shape, self.players, strict=True)
            )
        # The sum of squares is the quickest test, but it can overflow.
        if not (math.isfinite(np.vdot(tensor, tensor)) or np.isfinite(tensor).all()):
            player, *profile = np.argwhere(~np.isfinite(tensor))[0].tolist()
            raise InputError(
                f"Payoffs must be finite, but {self.players[player]} gets "
                f"{tensor[player, *profile]} at ({', '.join(self.profile_names(profile))})."
            )

    @classmethod
    def zero_sum(
        cls, A: ArrayLike, actions: Sequence[Iterable[object]] | None = None, *, title: str = ""
    ) -> Self:
        """Two players; the row player wins ``A[row, column]`` from the column player."""
        game = cls.__new__(cls)
        game._adopt(*both_players(A, symmetric=False), actions, None, title)
        return game

    @classmethod
    def symmetric(
        cls, A: ArrayLike, actions: Iterable[object] | None = None, *, title: str = ""
    ) -> Self:
        """One population, in which action i earns ``A[i, j]`` against action j.

        `actions` is one list of names, and `.payoffs` is ``[A, A.T]``.
        """
        tensor, given = both_players(A, symmetric=True)
        size = tensor.shape[1]
        names = None if actions is None else [checked_names(actions, size, "actions")] * 2
        game = cls.__new__(cls)
        game._adopt(tensor, given, names, None, title)
        vars(game)["one_population"] = True
        return game

    @property
    def n_players(self) -> int:
        """How many players meet in one play of the game."""
        return len(self.payoffs)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of actions of each player."""
        return self.payoffs.shape[1:]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of actions of each population: `shape`, or ``(n,)`` for one population."""
        return self.shape[:1] if self.one_population else self.shape

    @cached_property
    def actions(self) -> tuple[Names, ...]:
        """The names of each player's actions."""
        return tuple(map(numbered_actions, self.shape))

    @cached_property
    def players(self) -> Names:
        """The names of the players."""
        return _numbered_players(len(self.payoffs))

    @property
    def is_rounded(self) -> bool:
        """Whether it was given numbers, such as fractions, that `payoffs` may not determine."""
        return vars(self)["_given"] is not None

    @cached_property
    def integer_payoffs(self) -> tuple[IntegerPayoffs, ...]:
        """Each player's `exact_payoffs`, as Python integers with a unit and an offset."""
        given = vars(self)["_given"]
        return tuple(map(integer_payoffs, self.payoffs if given is None else given))

    @cached_property
    def exact_payoffs(self) -> Exact:
        """`payoffs` as fractions. A float within rounding of 0.1 or 1/3 means that fraction."""
        exact = np.stack([own.each() for own in self.integer_payoffs])
        exact.setflags(write=False)
        return exact

    def profile_names(self, profile: Iterable[int]) -> Names:
        """The action names of a pure profile, given as one index per player or population."""
        return tuple(self.actions[player][action] for player, action in enumerate(profile))

    def to_dict(self) -> dict[str, Any]:
        """The payoffs and names, ready for JSON."""
        names = {"players": list(self.players), "actions": list(map(list, self.actions))}
        return super().to_dict() | names

    def _summary(self) -> Summary:
        kind = "one population" if self.one_population else f"{self.n_players} players"
        title = f"{self.title or 'Game'}: {kind}, {'×'.join(map(str, self.sizes))} actions"
        if self.n_players == 2 and self.shape[1] <= 8:
            shown = self.payoffs[: len(self.sizes)]
            rows = (
                [name, *(", ".join(f"{u:.6g}" for u in cell) for cell in shown[:, row].T)]
                for row, name in enumerate(self.actions[0])
            )
            return Summary(title, ["", *self.actions[1]], rows)
        profiles = (
            [", ".join(self.profile_names(profile)), *self.payoffs[:, *profile]]
            for profile in np.ndindex(self.shape)
        )
        return Summary(title, ["profile", *self.players], profiles)


@lru_cache(maxsize=32)
def numbered_actions(count: int) -> Names:
    """The names of actions that were given none."""
    return tuple(map(str, range(count)))


@lru_cache(maxsize=32)
def _numbered_players(count: int) -> Names:
    return tuple(f"player {number}" for number in range(1, count + 1))


def both_players(values: ArrayLike, *, symmetric: bool) -> tuple[Floats, Exact | None]:
    """`split_exact` of the first player's matrix, with its transpose or negative after it."""
    check_limit(2 * count_entries(values), MAX_PAYOFFS, "payoffs")
    ready = type(values) is np.ndarray and values.dtype == np.float64
    matrix, given = (np.asarray(values), None) if ready else split_exact(values)
    if matrix.ndim != 2:
        raise InputError(f"Expected a matrix of payoffs, but got shape {matrix.shape}.")
    if symmetric and matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A symmetric game needs a square matrix, not shape {matrix.shape}.")

    def paired(own: Any) -> Any:
        tensor = np.empty((2, *own.shape), own.dtype)
        tensor[0] = own
        if symmetric:
            tensor[1] = own.T
        else:
            np.subtract(0, own, tensor[1])  # negating would give −0
        return tensor

    tensor = interruptible(lambda: paired(matrix), 10 * matrix.size)
    return tensor, None if given is None else paired(given)


def checked_names(given: Iterable[object], count: int, what: str) -> Names:
    """A user's names for `count` of `what`, which must be distinct."""
    names = tuple(map(str, given))
    if len(names) != count:
        raise InputError(f"There are {count} {what}, but {len(names)} names.")
    if len(set(names)) < count:
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise InputError(f"The {what} need distinct names: {name_some(repeated)} repeated.")
    return names
