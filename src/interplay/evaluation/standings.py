"""The leaderboard of a tournament, in terms of the user's own agents."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from interplay.core.arrays import Ints
from interplay.core.errors import name_some
from interplay.core.results import Summary, plain, summary_of
from interplay.evaluation.failures import Failure
from interplay.evaluation.roster import Roster
from interplay.games.normal_form import Game
from interplay.ranking.leaderboard import INTERVALS, Leaderboard, Method


@dataclass(frozen=True, eq=False, repr=False)
class Standings(Leaderboard):
    """A `Leaderboard` whose `names` are the agents themselves, in the order given.

    Tables, records and sentences use their labels, which are in ``matches.names``. Whatever a
    method adds to its leaderboard, such as the edges still open, is an attribute here too.

    Attributes:
        failures: The calls of `play` that gave no result.
        notes: Sentences on how the run went. They open `caveats`.
    """

    names: tuple[Any, ...]
    failures: tuple[Failure, ...]
    notes: tuple[str, ...]
    _labelled: Leaderboard = field(repr=False)
    _roster: Roster = field(repr=False)

    @classmethod
    def of(
        cls, board: Leaderboard, roster: Roster, failures: list[Failure], notes: list[str]
    ) -> Self:
        """Attach the agents and the story of the run to a method's leaderboard."""
        if (idle := board.matches.per_agent()[0] == 0).any():
            notes = [*notes, f"There is no result for {name_some(np.array(board.names)[idle])}."]
            # Such an agent is a group of one, and all of that group's mass would look like a win.
            blanks = {"alpharank": 0.0, "log_alpharank": -np.inf, "nash": 0.0}
            blanks |= dict.fromkeys(INTERVALS, np.nan)
            cleared: dict[str, Any] = {
                name: np.where(idle, blank, getattr(board, name)) for name, blank in blanks.items()
            }
            board = replace(board, **cleared)
        shared = {each.name: getattr(board, each.name) for each in fields(Leaderboard)}
        shared["names"] = tuple(roster.agents)
        return cls(
            **shared, failures=tuple(failures), notes=tuple(notes), _labelled=board, _roster=roster
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._labelled, name)

    @property
    def caveats(self) -> tuple[str, ...]:
        """Plain sentences on what to be wary of."""
        return self.notes + self._labelled.caveats

    def superiority(self, agent: Any, rival: Any) -> float:
        """As `Ratings.superiority`, of two agents or labels."""
        return self._labelled.superiority(self._label(agent), self._label(rival))

    def win_probability(self, agent: Any, rival: Any) -> float:
        """As `Ratings.win_probability`, of two agents or labels."""
        return self._labelled.win_probability(self._label(agent), self._label(rival))

    def win_rate(self, agent: Any, rival: Any) -> float:
        """As `Leaderboard.win_rate`, of two agents or labels."""
        return self._labelled.win_rate(self._label(agent), self._label(rival))

    def game(self, group: int = 0) -> Game:
        """As `Leaderboard.game`, with the labels for actions."""
        return self._labelled.game(group)

    def order(self, by: Method = "rating", top: int | None = None) -> Ints:
        """As `Leaderboard.order`."""
        return self._labelled.order(by, top)

    def rows(self, by: Method = "rating", top: int | None = None) -> list[dict[str, Any]]:
        """As `Leaderboard.rows`, with the labels for names."""
        return self._labelled.rows(by, top)

    def to_dict(self, by: Method = "rating", top: int | None = None) -> dict[str, Any]:
        """What ``interplay evaluate --json`` prints."""
        story = {"caveats": self.caveats, "failures": self.failures}
        return {**self._labelled.to_dict(by, top), **plain(story)}

    def _label(self, agent: Any) -> str:
        return self._roster.labels[self._roster.index(agent)]

    def _summary(self) -> Summary:
        summary = summary_of(self._labelled)
        return summary._replace(notes=(*self.notes, *summary.notes))
