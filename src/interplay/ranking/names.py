"""From the names of agents to their numbers."""

import difflib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from interplay.core.arrays import Ints
from interplay.core.errors import InputError, name_some
from interplay.core.limits import MAX_AGENTS, check_limit

RUN = 2**17


def check_agents(count: int) -> None:
    """Refuse a log with too many distinct names."""
    check_limit(count, MAX_AGENTS, "agents", "Are these really the columns of names?")


def number_agents(*sides: Iterable[object]) -> tuple[list[str], list[Ints]]:
    """The sorted names, with ``7.0`` and ``7`` as one, and each side as indices into them."""
    seen: defaultdict[object, int] = defaultdict(itertools.count().__next__)
    try:
        codes = [_codes(side, seen) for side in sides]
    except TypeError as error:
        raise InputError(
            f"Each side must be a list of names, one for each match: {error}."
        ) from None
    spelled = []
    for code, agent in enumerate(seen):
        name = str(agent)
        if not name.strip() or (not isinstance(agent, str) and name in ("None", "nan", "<NA>")):
            match = next(match for side in codes for match in np.flatnonzero(side == code))
            raise InputError(f"Match {match} has {agent!r} for a name. Fill it in, or remove it.")
        spelled.append(name.removesuffix(".0") if isinstance(agent, float | np.floating) else name)
    names = sorted(set(spelled))
    index = {name: position for position, name in enumerate(names)}
    numbers = np.array([index[name] for name in spelled], np.int64)
    return names, [numbers[side] for side in codes]


def _codes(side: Iterable[object], seen: defaultdict[object, int]) -> Ints:
    codes = [np.empty(0, np.int64)]
    for run in _runs(side):
        codes.append(np.fromiter(map(seen.__getitem__, run), np.int64, len(run)))
        if len(seen) > 2 * MAX_AGENTS:  # more than can be spellings of the same names
            check_agents(len(seen))
    return np.concatenate(codes)


def _runs(side: Any) -> Iterator[list[object]]:
    """Short lists, between which Ctrl-C is heard. An array is several times slower to walk."""
    if isinstance(side, list):
        return (side[start : start + RUN] for start in range(0, len(side), RUN))
    if getattr(getattr(side, "dtype", None), "kind", None) in ("U", "O", "i", "u"):
        array = np.asanyarray(side)  # a masked name stays missing
        return (array[start : start + RUN].tolist() for start in range(0, len(array), RUN))
    items = iter(side)
    return iter(lambda: list(itertools.islice(items, RUN)), [])


def index_of(names: Sequence[str], agent: object) -> int:
    """The position of an agent, or an error that suggests the nearest names."""
    if str(agent) in names:
        return names.index(str(agent))
    close = difflib.get_close_matches(str(agent), list(map(str, names)))
    hint = f"Close names: {name_some(close)}." if close else f"There are {name_some(names)}."
    raise InputError(f"No agent is called {str(agent)!r}. {hint}")
