"""Match results, totalled by pairing so that their size follows the pairs and not the rows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from interplay.core.arrays import Bools, Floats, Ints, as_finite, sum_by
from interplay.core.errors import InputError, counted
from interplay.core.interrupts import stoppable
from interplay.core.results import Result, Summary
from interplay.games.normal_form import Game
from interplay.ranking.components import components
from interplay.ranking.names import check_agents, number_agents
from interplay.ranking.tables import PairRates, as_table, rates_of_pairs, rates_of_payoffs, shape_of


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
        check_agents(size)
        notes = tuple(notes)
        rivals = first != second
        if self_play := played[~rivals].sum():
            notes += (f"Set aside {counted(self_play, 'match', 'matches')} of self-play.",)
        kept = _marked(rivals & (played > 0))
        keys = 2 * (first.astype(np.int64) * size + second) + sided
        keys, entry = _distinct(keys[kept], 2 * size**2)
        first = keys // (2 * size)
        second = keys // 2 - first * size
        played, score, squares = (sum_by(entry, total[kept]) for total in (played, score, squares))
        return cls(tuple(names), first, second, keys & 1 == 1, played, score, squares, notes=notes)

    @classmethod
    def from_results(
        cls, first: Iterable[object], second: Iterable[object], score: ArrayLike
    ) -> Self:
        """One match per position: two names and the first one's score in [0, 1]."""
        names, (a, b) = number_agents(first, second)
        scores = as_finite(as_table(score, "Scores"), "Scores")
        if not a.shape == b.shape == scores.shape:
            raise InputError("Give two names and one score for each match.")
        if (outside := np.flatnonzero((scores < 0) | (scores > 1))).size:
            row = outside[0]
            raise InputError(f"Scores must lie in [0, 1], but match {row} has {scores[row]:g}.")
        return stoppable(lambda: cls._from_history(names, a, b, scores), len(a))

    @classmethod
    def _from_history(cls, names: list[str], a: Ints, b: Ints, scores: Floats) -> Self:
        matches = cls.from_totals(names, a, b, np.ones(len(a)), scores, scores**2, sided=True)
        rivals = _marked(a != b)
        return replace(matches, history=History(a[rivals], b[rivals], scores[rivals]))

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
        table = stoppable(lambda: rates_of_pairs(rates, names), math.prod(shape_of(rates)))
        return cls._from_rates(table, matches_per_pair, notes)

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
        size = math.prod(shape_of(payoffs))
        table, widest = stoppable(lambda: rates_of_payoffs(payoffs, names), size)
        note = f"Payoffs became win rates: a tie is 50%, and the widest lead, {widest:.4g}, 100%."
        return cls._from_rates(table, matches_per_pair, [*notes, note])

    @classmethod
    def _from_rates(cls, table: PairRates, per_pair: float | None, notes: Iterable[str]) -> Self:
        names, first, second, rate = table
        has_counts = per_pair is not None
        if has_counts and not (isinstance(per_pair, Real) and 0 < float(per_pair) < np.inf):
            raise InputError(f"Matches per pair must be positive, not {per_pair!r}.")
        count, sided = float(per_pair or 1), np.zeros(len(rate), np.bool_)
        played, score = stoppable(lambda: (np.full(len(rate), count), count * rate), len(rate))
        return cls(tuple(names), first, second, sided, played, score, score, has_counts, (*notes,))

    @property
    def total(self) -> int | None:
        """The number of matches, or None where the source gives no counts."""
        return round(self.played.sum()) if self.has_counts else None

    @cached_property
    def pair_index(self) -> Ints:
        """For each entry, its position in `pairs`."""
        low, high = np.minimum(self.first, self.second), np.maximum(self.first, self.second)
        return _distinct(low * len(self.names) + high, len(self.names) ** 2)[1]

    @cached_property
    def pairs(self) -> Pairs:
        """The totals without regard to who was listed first."""
        return stoppable(self._pooled, len(self.first))

    def _pooled(self) -> Pairs:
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
        size = len(self.names)
        labels = components(self.first, self.second, size, strong=False)
        if not labels.any():
            return labels
        least_name = np.full(labels.max() + 1, size)
        np.minimum.at(least_name, labels, np.argsort(np.argsort(self.names)))
        return np.argsort(np.lexsort((least_name, -np.bincount(labels))))[labels]

    def per_agent(self) -> tuple[Floats, Floats]:
        """Each agent's number of matches and total score."""
        size = len(self.names)

        def totals() -> tuple[Floats, Floats]:
            played = sum_by(self.first, self.played, size) + sum_by(self.second, self.played, size)
            conceded = sum_by(self.second, self.played - self.score, size)
            return played, sum_by(self.first, self.score, size) + conceded

        return stoppable(totals, len(self.first))

    def split(self) -> list[tuple[Ints, Matches]]:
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


def as_matches(source: Matches | Game) -> Matches:
    """Results as they are, or a game's payoffs as win rates, if both seats play the same game."""
    if isinstance(source, Game):
        if source.n_players == 2 and source.actions[0] == source.actions[1]:
            own, mirrored = source.payoffs[0], source.payoffs[1].T
            if stoppable(lambda: np.ptp(own - mirrored) <= 1e-6 * np.ptp(own), own.size):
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


def _marked(marks: Bools) -> Bools | slice:
    """An index of the marked entries, which copies nothing if that is all of them."""
    return slice(None) if marks.all() else marks


def _distinct(keys: Ints, span: int) -> tuple[Ints, Ints]:
    """The sorted distinct keys, all under `span`, and each key's position among them."""
    if span > 16 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.zeros(span, np.bool_)  # counting is quicker than sorting
    present[keys] = True
    distinct, position = np.flatnonzero(present), np.empty(span, np.int64)
    position[distinct] = np.arange(len(distinct))
    return distinct, position[keys]


def _indices_by_label(labels: Ints, count: int) -> list[Ints]:
    ends = np.bincount(labels, minlength=count).cumsum()
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])
