"""Which columns of a log hold the agents and the outcome."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from interplay.core.errors import InputError, name_some, quote
from interplay.io.cells import as_key, as_keys, as_name

Kind = Literal["winner", "loser", "score", "scores", "counts"]

# A column is named by a side, alone or joined to a noun: ``left``, ``model_a``, ``HomeTeam``.
SIDES = [
    *[("a", "b"), ("home", "away"), ("home", "visitor"), ("white", "black"), ("left", "right")],
    *[("first", "second"), ("1", "2"), ("x", "y")],
]
AGENT_NOUNS = ["name", "model", "player", "agent", "team", "bot", "engine", "policy", "p", ""]
GOAL_NOUNS = ["score", "goals", "points", "pts", "reward"]
WIN_NOUNS = ["wins", "win", "winnermodel"]
GOAL_PAIRS = [("fthg", "ftag"), ("hg", "ag")]
WINNER_PAIRS = [(f"winner{noun}", f"loser{noun}") for noun in ["name", *AGENT_NOUNS, "id"]]
WINNER_PAIRS += [(f"winning{noun}", f"losing{noun}") for noun in AGENT_NOUNS]
WINNERS = ["winner", "winnername"]
RESULTS = ["result", "outcome", "ftr"]
TIES = ["ties", "draws", "tie", "draw", "tied", "drawn", "winnertie", "bothbad", "tiesbothbad"]
TIES += ["nties", "ndraws", "numties", "numdraws", "tiecount", "drawcount"]
DRAW_FLAGS = ["draw", "tie", "isdraw", "istie"]


@dataclass(frozen=True)
class Columns:
    """The columns that the user named; see `read_matches`."""

    first: str | None = None
    second: str | None = None
    winner: str | None = None
    loser: str | None = None
    score: str | None = None
    scores: Sequence[str] | None = None
    counts: Sequence[str] | None = None

    def __post_init__(self) -> None:
        outcomes = [name for name in self.given if name in ("winner", "score", "scores", "counts")]
        if len(outcomes) > 1:
            raise InputError(f"The options {name_some(outcomes)} each give the outcome. Keep one.")
        if (self.first is None) != (self.second is None):
            raise InputError("The options `first` and `second` go together. Give both.")
        if self.loser is not None and set(self.given) - {"winner", "loser"}:
            raise InputError("The option `loser` goes with `winner` alone.")
        if self.scores is not None and (isinstance(self.scores, str) or len(self.scores) != 2):
            raise InputError("The option `scores` takes two columns, one for each agent.")
        if self.counts is not None and (
            isinstance(self.counts, str) or len(self.counts) not in (2, 3)
        ):
            raise InputError("The option `counts` takes two columns of wins, and one of any draws.")

    @property
    def given(self) -> list[str]:
        """The options that were set."""
        return [name for name, value in vars(self).items() if value is not None]


@dataclass(frozen=True)
class Layout:
    """The columns of a log, by position in `header`.

    Attributes:
        kind: How the outcome is told, named after the option that gives it.
        agents: The first and second agent; or for ``loser``, the winner and the loser.
        outcome: The columns of that option; for ``loser``, any that can mark a draw.
        sides: What the agents' columns call their sides, such as ``("home", "away")``.
        goals: Two scores beside a winner column, which show that a blank winner was a draw.
        neutral: A column that flags matches in which neither agent had the first side.
        repeats: A column that says how many matches the row stands for.
    """

    header: Sequence[str]
    kind: Kind
    agents: tuple[int, ...]
    outcome: tuple[int, ...]
    sides: tuple[str, ...] = ()
    goals: tuple[int, ...] = ()
    neutral: tuple[int, ...] = ()
    repeats: tuple[int, ...] = ()

    @property
    def used(self) -> tuple[int, ...]:
        """Every column that is read."""
        return self.agents + self.outcome + self.goals + self.neutral + self.repeats

    @property
    def is_reversed(self) -> bool:
        """Whether the user named the sides back to front, as in away against home."""
        return self.sides[::-1] in SIDES

    def named(self, positions: Iterable[int]) -> str:
        """Some columns' names, for a message."""
        return name_some(self.header[position] for position in positions)


class NotALogError(InputError):
    """A row is not the header of a log. `matched` is how many of its columns were of use."""

    def __init__(self, message: str, matched: int = 0) -> None:
        super().__init__(message)
        self.matched = matched


def find_layout(cells: Sequence[str], columns: Columns) -> Layout:
    """Recognise a header, taking first what the user named."""
    header = _Header(cells)
    repeats = header.any_of(["count"])
    agents = header.named([columns.first, columns.second])
    if not agents and columns.loser is None:
        agents = header.any_pair(_agent_pairs())
    if agents:
        layout = _with_agents(header, columns, agents, repeats)
    else:
        agents = _winner_and_loser(header, columns)
        marks = header.any_of(DRAW_FLAGS) or header.any_of(RESULTS)
        draw = tuple(position for position in marks if position not in agents)
        layout = Layout(header.names, "loser", agents, draw, repeats=repeats)
    if len(set(layout.used)) < len(layout.used):
        twice = {position for position in layout.used if layout.used.count(position) > 1}
        raise InputError(f"The column {layout.named(twice)} cannot serve twice. Name another.")
    return layout


def lacking_agent(cells: Sequence[str]) -> NotALogError | None:
    """The error for a header that has a log's outcome, but not both of its agents."""
    header = _Header(cells)
    halves = [header.present.intersection(pair) for pair in _agent_pairs()]
    if any(len(half) == 2 for half in halves) or any("loser" in key for key in header.present):
        return None
    lone = [key for half in halves for key in half if len(key) > 1]
    goals = (pair for sides in SIDES for pair in _joined(GOAL_NOUNS + WIN_NOUNS, sides))
    outcomes = WINNERS + RESULTS + ["score"] * bool(lone)
    if header.present.isdisjoint(outcomes) and not any(map(header.present.issuperset, goals)):
        return None
    fault = "The agents' columns were not recognised"
    if lone:
        fault = f"No column was recognised as the opponent of {quote(header.name_of(lone[0]))}"
    return NotALogError(
        f"{fault} among {header.listing}. A log needs one for each of its two agents: add any "
        "that is missing, or name them with the options `first` and `second`, or `winner` and "
        "`loser`.",
        1,
    )


class _Header:
    """Finds columns without regard to case, spaces or punctuation. Absent is the empty tuple."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.names = list(map(as_name, cells))
        self.keys = as_keys(self.names)
        self.present = set(self.keys)

    @property
    def listing(self) -> str:
        return name_some(filter(None, self.names), 12) or "none"

    def name_of(self, key: str) -> str:
        return self.names[self.keys.index(key)]

    def named(self, names: Iterable[str | None]) -> tuple[int, ...]:
        wanted = [as_name(str(name)) for name in names if name is not None]
        known = [n for n in wanted if n in self.names or (as_key(n) and as_key(n) in self.present)]
        for name in wanted:
            if name not in known:
                message = f"There is no column {quote(name)}. The columns are {self.listing}."
                raise NotALogError(message, len(known))
        return tuple(
            self._only(self.names, name)
            if name in self.names
            else self._only(self.keys, as_key(name))
            for name in wanted
        )

    def any_of(self, keys: Iterable[str]) -> tuple[int, ...]:
        return self.any_pair((key,) for key in keys)

    def any_pair(self, candidates: Iterable[Sequence[str]]) -> tuple[int, ...]:
        keys = next(filter(self.present.issuperset, candidates), ())
        return tuple(self._only(self.keys, key) for key in keys)

    def _only(self, labels: list[str], label: str) -> int:
        position = labels.index(label)
        if labels.count(label) > 1:
            name = self.names[position]
            raise NotALogError(f"Several columns are called {quote(name)}. Rename one.", 1)
        return position


def _with_agents(
    header: _Header, columns: Columns, agents: tuple[int, ...], repeats: tuple[int, ...]
) -> Layout:
    keys = tuple(header.keys[position] for position in agents)
    sides = _sides_named().get(keys, ())
    stems = [sides, keys] if sides else [keys]
    goal_pairs = [pair for stem in stems for pair in _joined(GOAL_NOUNS, stem)]
    if "home" in sides:
        goal_pairs += [pair if sides.index("home") == 0 else pair[::-1] for pair in GOAL_PAIRS]
    neutral = header.any_of(["neutral", "neutralsite", "neutralvenue"])

    def layout(kind: Kind, outcome: tuple[int, ...]) -> Layout:
        goals = header.any_pair(goal_pairs) if kind == "winner" else ()
        rows = () if kind == "counts" else repeats
        return Layout(header.names, kind, agents, outcome, sides, goals, neutral, rows)

    if outcome := header.named([columns.winner]):
        return layout("winner", outcome)
    if outcome := header.named([columns.score]):
        return layout("score", outcome)
    if outcome := header.named(columns.scores or ()):
        return layout("scores", outcome)
    if outcome := header.named(columns.counts or ()):
        return layout("counts", outcome)

    if outcome := header.any_of(WINNERS):
        return layout("winner", outcome)
    win_pairs = [pair for stem in stems for pair in _joined(WIN_NOUNS, stem)]
    if outcome := header.any_pair([*win_pairs, ("wins", "losses")]):
        return layout("counts", outcome + sum((header.any_of([key]) for key in TIES), ()))
    if outcome := header.any_pair(goal_pairs):
        return layout("scores", outcome)
    if outcome := header.any_of(RESULTS):
        return layout("winner", outcome)
    # A bare "score" belongs to the side that usually comes first.
    if sides[::-1] not in SIDES and (outcome := header.any_of(["score"])):
        return layout("score", outcome)
    raise NotALogError(
        f"No column gives the outcome: there are {header.listing}. "
        "Name it with the option `winner`, `score`, `scores` or `counts`.",
        len(agents),
    )


def _winner_and_loser(header: _Header, columns: Columns) -> tuple[int, ...]:
    winner, loser = header.named([columns.winner]), header.named([columns.loser])
    usual = () if winner and loser else header.any_pair(WINNER_PAIRS)
    winner = winner or usual[:1] or header.any_of(WINNERS)
    loser = loser or usual[1:] or header.any_of(["loser", "losername"])
    if winner and loser and set(columns.given) <= {"winner", "loser"}:
        return winner + loser
    raise NotALogError(
        f"The agents' columns were not recognised among {header.listing}. "
        "Name them with the options `first` and `second`, or `winner` and `loser`.",
        len(winner + loser),
    )


@functools.cache
def _agent_pairs() -> list[tuple[str, ...]]:
    return [pair for sides in SIDES for pair in _joined(AGENT_NOUNS, sides)]


@functools.cache
def _sides_named() -> dict[tuple[str, ...], tuple[str, ...]]:
    """The sides that two columns name: either way round, as a user may put the away team first."""
    orders = [order for sides in SIDES for order in (sides, sides[::-1])]
    return {pair: order for order in reversed(orders) for pair in _joined(AGENT_NOUNS, order)}


def _joined(nouns: Iterable[str], sides: Sequence[str]) -> list[tuple[str, ...]]:
    a, b = sides
    return [
        pair
        for noun in nouns
        for end in ("name", "")
        for pair in ((noun + a + end, noun + b + end), (a + noun + end, b + noun + end))
    ]
