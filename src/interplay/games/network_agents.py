"""Things of which a network has one per agent, without a Python object for each."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.core.arrays import Floats, Ints, as_floats
from interplay.core.errors import InputError
from interplay.games.network_edges import Describe
from interplay.games.normal_form import Names, checked_names


class PerAgent[Item](Sequence[Item]):
    """A read-only sequence whose items are made when they are asked for."""

    def __init__(self, count: int, item: Callable[[int], Item]) -> None:
        self._agents, self._item = range(count), item

    def __len__(self) -> int:
        return len(self._agents)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(map(self._item, self._agents[index]))
        return self._item(self._agents[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"({', '.join([*map(repr, self[:6]), *'…' * (len(self) > 6)])})"


def one_or_each(values: ArrayLike, count: int, what: str, owner: Describe) -> Floats:
    """One finite number, or `count` of them, as a read-only array of `count`."""
    array = as_floats(values, what)
    if array.shape not in ((), (count,)):
        raise InputError(f"{what} must be one number or {count:,}, not shape {array.shape}.")
    each = np.broadcast_to(array, (count,))
    require_each(np.isfinite(each), each, f"{what} must be finite", owner)
    return each


def checked_actions(actions: Sequence[Any], sizes: Ints, agent: Describe) -> tuple[Names, ...]:
    """Each agent's names for its actions, from one list for all or one for each."""
    if not any(map(np.ndim, actions)):
        require_each(
            sizes == len(actions), sizes, f"There are names for {len(actions)} actions", agent
        )
        return (checked_names(actions, len(actions), "actions"),) * len(sizes)
    if len(actions) != len(sizes):
        raise InputError(f"Give one list of actions, or one per agent ({len(sizes):,}).")
    return tuple(
        checked_names(own, size, f"actions of {agent(number)}")
        for number, (own, size) in enumerate(zip(actions, sizes, strict=True))
    )


def require_each(
    holds: NDArray[np.bool_], values: NDArray[Any], rule: str, owner: Describe
) -> None:
    """Raise `InputError`, naming the first agent or edge whose value breaks a rule."""
    if not holds.all():
        first = int(holds.argmin())
        raise InputError(f"{rule}, but {owner(first)} has {values[first].item()!r}.")
