"""Match results, totalled by pairing so that their size follows the pairs and not the rows."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Bools, Floats, Ints, as_finite, as_floats, sum_by
from interplay.core.errors import InputError, counted, name_some
from interplay.core.limits import MAX_AGENTS, check_limit
from interplay.core.results import Result, Summary
from interplay.games.normal_form import Game


class Pairs(NamedTuple):
    """Totals for each unordered pair that met, with ``first < second``; fields as in `Matches`."""

    first: Ints
    second: Ints
    played: Floats
    score: Floats
    squares: Floats


class History(NamedTuple):
    """Single matches in the order of play: two agent indices and the first one's score."""

    first: Ints
    second: Ints
    score: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Result):
    """Who played whom, and how it went. Build one with `read_matches` or a ``from_`` method.

    A match gives its first agent a score in [0, 1] (1 a win, ½ a draw) and the second the rest.
    The arrays have an entry for each distinct ``(first, second, sided)``, sorted.

    Attributes:
        names: The agents: sorted for a log, so that the order of rows changes nothing, and in
            the table's order for a table.
        first, second: Indices into `names`, never equal.
        sided: Whether `first` moved first or was at home, as opposed to merely listed first.
        played: The number of matches; 1 throughout where `has_counts` is false.
        score: The total score of `first`.
        squares: The total of its squared scores, which tells draws from split wins and losses.
        has_counts: False for a table of win rates that does not say how many matches they rest on.
        notes: Sentences on how the source was read and what was set aside.
        history: The single matches in order, where they were kept. Online Elo needs them.
    """

    names: tuple[str, ...]
    first: Ints
    second: Ints
    sided: Bools
    played: Floats
    score: Floats
    squares: Floats
    has_counts: bool = True
    notes: tuple[str, ...] = ()
    history: History | None = field(default=None, repr=False)

    @classmethod
    def from_totals(
        cls,
        names: Sequence[str],
        first: Ints,
        second: Ints,
        played: Floats,
        score: Floats,
        squares: Floats,
        sided: Bools | bool = False,
        notes: Iterable[str] = (),
    ) -> Self:
        """Merge totals that are already checked, in any order. Self-play is set aside and noted."""
        size = len(names)
        check_limit(size, MAX_AGENTS, "agents", "Are these really the columns of names?")
        notes = tuple(notes)
        if self_play := played[first == second].sum():
            notes += (f"Set aside {counted(self_play, 'match', 'matches')} of self-play.",)
        kept = (first != second) & (played > 0)
        keys = 2 * (first.astype(np.int64) * size + second) + sided
        keys, entry = np.unique(keys[kept], return_inverse=True)
        first, second = np.divmod(keys // 2, max(size, 1))
        played, score, squares = (sum_by(entry, total[kept]) for total in (played, score, squares))
        return cls(tuple(names), first, second, keys % 2 == 1, played, score, squares, notes=notes)

    @classmethod
    def from_results(
        cls, first: Iterable[object], second: Iterable[object], score: ArrayLike
    ) -> Self:
        """One match per position: two names and the first one's score in [0, 1]."""
        sides = [_agent_names(first), _agent_names(second)]
        scores = as_finite(score, "Scores")
        if not (len(sides[0]),) == (len(sides[1]),) == scores.shape:
            raise InputError("Give two names and one score for each match.")
        if (outside := np.flatnonzero((scores < 0) | (scores > 1))).size:
            row = outside[0]
            raise InputError(f"Scores must lie in [0, 1], but match {row} has {scores[row]:g}.")
        names = sorted({*sides[0], *sides[1]})
        index = {name: position for position, name in enumerate(names)}
        a, b = (np.fromiter(map(index.get, side), np.int64, len(side)) for side in sides)
        matches = cls.from_totals(names, a, b, np.ones(len(a)), scores, scores**2, sided=True)
        return replace(matches, history=History(a[a != b], b[a != b], scores[a != b]))

    @classmethod
    def from_win_rates(
        cls,
        rates: ArrayLike,
        names: Iterable[object] | None = None,
        *,
        matches_per_pair: float | None = None,
        notes: Iterable[str] = (),
    ) -> Self:
        """A square table of the row's win rate against the column, with NaN for unplayed pairs.

        The diagonal is ignored. A pair given on both sides of it gets the mean of the two
        views, ``(P[i, j] + 1 - P[j, i]) / 2``. Intervals need `matches_per_pair`.
        """
        table, labels = _square_table(rates, names, "Win rates")
        if (outside := np.argwhere((table < 0) | (table > 1))).size:
            i, j = outside[0]
            raise InputError(
                f"Win rates must lie in [0, 1], but {labels[i]!r} has {table[i, j]:g} "
                f"against {labels[j]!r}."
            )
        if matches_per_pair is not None and not (
            isinstance(matches_per_pair, Real) and 0 < float(matches_per_pair) < np.inf
        ):
            raise InputError(f"Matches per pair must be positive, not {matches_per_pair!r}.")
        given = ~np.isnan(table)
        first, second = np.nonzero(np.triu(given | given.T))
        upper, lower = table[first, second], 1 - table[second, first]
        rate = (np.fmin(upper, lower) + np.fmax(upper, lower)) / 2  # these skip a missing view
        played = np.full(len(rate), matches_per_pair or 1.0, dtype=np.float64)
        score = played * rate
        matches = cls.from_totals(labels, first, second, played, score, score, notes=notes)
        return replace(matches, has_counts=matches_per_pair is not None)

    @classmethod
    def from_payoffs(
        cls,
        payoffs: ArrayLike,
        names: Iterable[object] | None = None,
        *,
        matches_per_pair: float | None = None,
        notes: Iterable[str] = (),
    ) -> Self:
        """A square table of the row's payoff against the column, in any units; NaN if unplayed.

        With the lead ``D = M - M'``, the win rates are ``½ + D / (2 max|D|)``: the most lopsided
        pair becomes a certain win, and scaling or shifting `M` changes nothing. A cell whose
        mirror image is blank is measured from an even result: the mean of the pairs given both
        ways, or of the diagonal, or else 0.
        """
        table, labels = _square_table(payoffs, names, "Payoffs")
        given = ~np.isnan(table)
        if (lone := given & ~given.T).any():
            both_ways, diagonal = table[given & given.T], as_floats(payoffs, "Payoffs").diagonal()
            level = both_ways if both_ways.size else diagonal[np.isfinite(diagonal)]
            table[lone.T] = 2 * (level.mean() if level.size else 0.0) - table.T[lone.T]
        lead = table / 2 - table.T / 2
        widest = float(np.nanmax(lead, initial=0.0))
        note = (
            f"Payoffs became win rates: a tie is 50%, and the widest lead, {2 * widest:.4g}, 100%."
        )
        rates = 0.5 + lead / (widest or 1.0) / 2
        return cls.from_win_rates(
            rates, labels, matches_per_pair=matches_per_pair, notes=[*notes, note]
        )

    @property
    def total(self) -> int | None:
        """The number of matches, or None where the source gives no counts."""
        return round(self.played.sum()) if self.has_counts else None

    @cached_property
    def pair_index(self) -> Ints:
        """For each entry, its position in `pairs`."""
        low, high = np.minimum(self.first, self.second), np.maximum(self.first, self.second)
        return np.unique(low * len(self.names) + high, return_inverse=True)[1]

    @cached_property
    def pairs(self) -> Pairs:
        """The totals without regard to who was listed first."""
        flip = self.first > self.second
        score = np.where(flip, self.played - self.score, self.score)
        squares = self.squares + score - self.score  # Σ(1-s)² = Σs² + Σ(1-s) - Σs
        totals = [sum_by(self.pair_index, column) for column in (self.played, score, squares)]
        ends = np.empty((2, len(totals[0])), np.int64)
        ends[0, self.pair_index] = np.minimum(self.first, self.second)
        ends[1, self.pair_index] = np.maximum(self.first, self.second)
        return Pairs(ends[0], ends[1], *totals)

    @cached_property
    def group(self) -> Ints:
        """For each agent, the group of those linked to it by matches. Group 0 is the largest."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        size = len(self.names)
        graph = coo_array((self.played, (self.first, self.second)), shape=(size, size))
        count, labels = connected_components(graph, directed=False)
        least_name = np.full(count, size)
        np.minimum.at(least_name, labels, np.argsort(np.argsort(self.names)))
        return np.argsort(np.lexsort((least_name, -np.bincount(labels))))[labels]

    def per_agent(self) -> tuple[Floats, Floats]:
        """Each agent's number of matches and total score."""
        agents, size = np.concatenate([self.first, self.second]), len(self.names)
        played = sum_by(agents, np.tile(self.played, 2), size)
        score = sum_by(agents, np.concatenate([self.score, self.played - self.score]), size)
        return played, score

    def split(self) -> list[tuple[Ints, "Matches"]]:
        """For each group in turn, the indices of its agents and the matches among them."""
        count = int(self.group.max(initial=0)) + 1
        if count == 1:
            return [(np.arange(len(self.names)), self)]
        parts: list[tuple[Ints, Matches]] = []
        local = np.empty(len(self.names), np.int64)
        for agents, rows in zip(
            _indices_by_label(self.group, count),
            _indices_by_label(self.group[self.first], count),
            strict=True,
        ):
            local[agents] = np.arange(len(agents))
            part = Matches(
                tuple(self.names[agent] for agent in agents),
                local[self.first[rows]],
                local[self.second[rows]],
                self.sided[rows],
                self.played[rows],
                self.score[rows],
                self.squares[rows],
                self.has_counts,
            )
            parts.append((agents, part))
        return parts

    def _summary(self) -> Summary:
        pairs = self.pairs
        title = f"Matches: {counted(len(self.names), 'agent')}, {counted(len(pairs.first), 'pair')}"
        if self.total is not None:
            title += f", {counted(self.total, 'match', 'matches')}"
        rows = (
            (self.names[a], self.names[b], played if self.has_counts else "", score / played)
            for a, b, played, score, _ in zip(*pairs, strict=True)
        )
        return Summary(title, ["agent", "opponent", "matches", "win rate"], rows, self.notes)


def as_matches(source: "Matches | Game") -> Matches:
    """Results as they are, or a game's payoffs as win rates, if both seats play the same game."""
    if isinstance(source, Game):
        if source.n_players == 2 and source.actions[0] == source.actions[1]:
            own, mirrored = source.payoffs[0], source.payoffs[1].T
            if np.ptp(own - mirrored) <= 1e-6 * np.ptp(own):
                return Matches.from_payoffs(own, source.actions[0])
        raise InputError(
            "Agents can be ranked only where both seats play the same game. For a table of agents "
            "against agents, use Game.symmetric(A); alpharank ranks the profiles of any game."
        )
    require_matches(source)
    return source


def require_matches(matches: object) -> None:
    """Refuse anything but `Matches` that hold at least one result."""
    if not isinstance(matches, Matches):
        raise InputError(
            f"Expected Matches, not {type(matches).__name__}. Use read_matches for a file or data "
            "frame, and Matches.from_win_rates or Matches.from_payoffs for an array."
        )
    if not matches.first.size:
        raise InputError(" ".join(["There is no result between two agents.", *matches.notes]))


def index_of(names: Sequence[str], agent: object) -> int:
    """The position of an agent, or an error that suggests the nearest names."""
    if str(agent) in names:
        return names.index(str(agent))
    close = difflib.get_close_matches(str(agent), list(map(str, names)))
    hint = f"Close names: {name_some(close)}." if close else f"There are {name_some(names)}."
    raise InputError(f"No agent is called {str(agent)!r}. {hint}")


def _agent_names(agents: Iterable[object]) -> list[str]:
    """One name for each match, with ``7.0`` and ``7`` as one agent."""
    names = []
    for match, agent in enumerate(agents):
        name = str(agent)
        if not name.strip() or (not isinstance(agent, str) and name in ("None", "nan", "<NA>")):
            raise InputError(f"Match {match} has {agent!r} for a name. Fill it in, or remove it.")
        names.append(name.removesuffix(".0") if isinstance(agent, float | np.floating) else name)
    return names


def _indices_by_label(labels: Ints, count: int) -> list[Ints]:
    ends = np.bincount(labels, minlength=count).cumsum()
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def _square_table(
    values: ArrayLike, names: Iterable[object] | None, what: str
) -> tuple[Floats, list[str]]:
    """A checked copy of a table with its diagonal blanked, and its names."""
    table = as_floats(values, what)
    if table.ndim != 2 or table.shape[0] != table.shape[1]:
        raise InputError(f"{what} must be a square table, not shape {table.shape}.")
    labels = list(map(str, range(len(table)) if names is None else names))
    if len(labels) != len(table):
        raise InputError(f"The table has {len(table)} agents, but there are {len(labels)} names.")
    if repeated := [name for name, times in Counter(labels).items() if times > 1]:
        raise InputError(f"Agents need distinct names: {name_some(repeated)} repeated.")
    if (infinite := np.argwhere(np.isinf(table))).size:
        i, j = infinite[0]
        raise InputError(
            f"{what} must be finite, but {labels[i]!r} has {table[i, j]} against {labels[j]!r}."
        )
    np.fill_diagonal(table, np.nan)
    return table, labels
