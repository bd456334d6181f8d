"""The state of a tournament: all that a method needs in order to choose the next matches."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from interplay.core.arrays import Bools, Floats, Ints
from interplay.core.errors import InputError
from interplay.core.interrupts import stoppable
from interplay.core.limits import check_limit
from interplay.ranking.matches import Matches

MAX_SCHEDULED_AGENTS = 5_000


class Tally:
    """Running totals in ``(n, n)`` arrays, where ``[a, b]`` stands for ``play(a, b)``.

    The scheduler writes and methods only read. The arrays are replaced when an agent joins, so
    keep no reference to them.

    Attributes:
        names: The agents. Newcomers go at the end, so an index never changes.
        played, score, squares: The matches with `a` listed first, and the totals of its scores
            and squared scores in them.
        unsided: Those of `played` whose source does not say who went first.
        pending: The matches that were handed out and have no result yet.
        barred: Pairs never to choose: the diagonal, and those given up on. Symmetric.
        total, in_flight: The sums of `played` and of `pending`.
        seats_known: False once results are included that do not say who was listed first.
    """

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names: tuple[str, ...] = ()
        self.played: Floats = np.zeros((0, 0))
        self.score: Floats = np.zeros((0, 0))
        self.squares: Floats = np.zeros((0, 0))
        self.unsided: Floats = np.zeros((0, 0))
        self.pending: Ints = np.zeros((0, 0), np.int64)
        self.barred: Bools = np.zeros((0, 0), np.bool_)
        self.total = 0
        self.in_flight = 0
        self.seats_known = True
        self.join(tuple(names))

    @property
    def size(self) -> int:
        """The number of agents."""
        return len(self.names)

    def join(self, names: Sequence[str]) -> None:
        """Add agents that have not played yet."""
        size = self.size + len(names)
        self.names += tuple(names)
        for name in ("played", "score", "squares", "unsided", "pending", "barred"):
            old = getattr(self, name)
            new = np.zeros((size, size), old.dtype)
            new[: len(old), : len(old)] = old
            setattr(self, name, new)
        np.fill_diagonal(self.barred, True)

    def record(self, a: int, b: int, score: float) -> None:
        """Count one result."""
        self.played[a, b] += 1
        self.score[a, b] += score
        self.squares[a, b] += score * score
        self.total += 1

    def include(self, matches: Matches, since: int = 0) -> int:
        """Count those of `matches` that are between two of these agents, and say how many.

        Agents go by name. At least one of the two must have an index of `since` or more.
        """
        index = {name: position for position, name in enumerate(self.names)}
        place = np.array([index.get(name, -1) for name in matches.names], np.int64)
        a, b = place[matches.first], place[matches.second]
        kept = (np.minimum(a, b) >= 0) & (np.maximum(a, b) >= since)
        for name in ("played", "score", "squares"):
            np.add.at(getattr(self, name), (a[kept], b[kept]), getattr(matches, name)[kept])
        unsided = kept & ~matches.sided
        np.add.at(self.unsided, (a[unsided], b[unsided]), matches.played[unsided])
        self.seats_known &= not unsided.any()
        added: int = round(matches.played[kept].sum())
        self.total += added
        return added

    def hold(self, a: int, b: int, change: int = 1) -> None:
        """Note that a match was handed out or, with a `change` of -1, that it came back."""
        self.pending[a, b] += change
        self.in_flight += change

    def both_ways(self) -> tuple[Floats, Floats]:
        """Each pair's matches (symmetric) and the row's total score, whoever was listed first."""
        played, score = self.played, self.score
        return stoppable(lambda: (played + played.T, score + (played - score).T), played.size)

    def committed(self) -> Floats:
        """Each pair's matches, played or pending, whoever was listed first. Symmetric."""
        ordered = self.played + self.pending
        return stoppable(lambda: ordered + ordered.T, ordered.size)

    def available(self, noisy: bool) -> Bools:
        """The pairs that may be chosen now. An exact result is asked for only once. Symmetric."""
        return ~self.barred if noisy else ~self.barred & (self.committed() == 0)

    def to_matches(self, noisy: bool = True) -> Matches:
        """The results, with the agents in this order. Exact ones are win rates without counts."""
        cells = a, b = np.divmod(np.flatnonzero(self.played > 0), self.size)  # beats `nonzero`
        totals = self.played[cells], self.score[cells], self.squares[cells]
        matches = Matches.from_totals(self.names, a, b, *totals, sided=True)
        return matches if noisy else as_exact(matches)


def listed_agents(agents: Iterable[Any], present: int = 0) -> list[Any]:
    """A user's agents, of whom no more are read than a tournament with some `present` can hold."""
    if not isinstance(agents, Iterable):
        raise InputError(f"agents must be a list, not {agents!r}.")
    _check_size(present + operator.length_hint(agents))
    # The order of a set changes from run to run, and the matches would change with it.
    ordered = sorted(agents, key=str) if isinstance(agents, set | frozenset) else agents
    _check_size(present + len(listed := list(itertools.islice(ordered, MAX_SCHEDULED_AGENTS + 1))))
    return listed


def _check_size(size: int) -> None:
    check_limit(size, MAX_SCHEDULED_AGENTS, "agents in a tournament", "Run it in divisions.")


def as_exact(matches: Matches) -> Matches:
    """The same results as a table without counts: each pair's mean score is its true win rate."""
    a, b, played, score, _ = matches.pairs
    rate = score / played
    table = Matches.from_totals(matches.names, a, b, np.ones(len(a)), rate, rate)
    return replace(table, has_counts=False, notes=matches.notes, history=matches.history)
