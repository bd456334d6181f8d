"""What a rule that is played round by round gives the loop, and what it is told."""

import enum
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from interplay.core.arrays import Floats
from interplay.dynamics.arena import Stakes
from interplay.dynamics.routine import Routine
from interplay.dynamics.rule import Driver, Rule
lazy from interplay.dynamics.rounds.driver import run_rounds


class Play(enum.IntEnum):
    """What a learner puts on the table in a round."""

    DRAWN = enum.auto()
    """An action drawn from its strategy."""
    MIXED = enum.auto()
    """The strategy itself, which need not be on a simplex."""
    NAMED = enum.auto()
    """The action that its update left in `action`. It has no choice routine."""


class Feedback(enum.IntEnum):
    """Which payoffs a learner's update is shown."""

    ALL = enum.auto()
    """What each of its actions would have earned in the round."""
    PLAYED = enum.auto()
    """What its own action earned. The other entries may hold anything."""
    HISTORY = enum.auto()
    """As `ALL`, after an opening update with the sum over the opponent's prior counts."""
    BELIEFS = enum.auto()
    """What each action earns against the others' frequencies so far, from the opening on."""


class Seat(NamedTuple):
    """All that a rule knows of its place in a game.

    Attributes:
        actions: How many it has.
        stakes: The size of its payoffs.
        rounds: How many will be played.
        opponents: How many other players there are.
        name: Who sits there, for messages.
    """

    actions: int
    stakes: Stakes
    rounds: int
    opponents: int = 1
    name: str = "the player"


class Habit(NamedTuple):
    """How a learner that names its action passes rounds whose payoffs stay as they just were.

    Both routines are ``(state, action, payoffs, rounds)``, with a count in ``rounds[0, 0]``.

    Attributes:
        patience: Lowers the count to a number of updates that surely change no lane's action.
        repeat: Learns from that many rounds.
    """

    patience: Routine
    repeat: Routine


class Learner(NamedTuple):
    """A rule, ready to run in a seat. Its state has a value for each action, and then any memory.

    Attributes:
        start: ``start(state, x, seen)`` fills a block of zeros with the state that plays the
            strategies `x`. `seen` is, for each lane, the total of the opponent's prior counts.
        update: The routine ``(state, x, action, payoffs)``, which learns from a round. `x` was the
            strategy, and the one row of `action` holds the action that was played, if one was.
        choice: The routine ``(values, x, scratch)``, which gives the next strategy.
        memory: How many rows the state has after the values.
        alternating: Whether it sees the new moves of the cohorts before it when it learns.
        habit: If everyone has one, rounds without a change of action cost almost nothing.
    """

    start: Callable[[Floats, Floats, Floats], None]
    update: Routine
    choice: Routine | None
    memory: int = 0
    play: Play = Play.DRAWN
    feedback: Feedback = Feedback.ALL
    alternating: bool = False
    habit: Habit | None = None


@dataclass(frozen=True)
class RoundRule(Rule):
    """A rule that is played round by round."""

    @property
    def driver(self) -> Driver:
        """See `Rule.driver`."""
        return run_rounds

    @abstractmethod
    def learner(self, seat: Seat) -> Learner:
        """Settle the defaults for a seat, or raise `InputError` if its payoffs do not suit."""

    def _require_positive_if_given(self, *settings: str) -> None:
        self._require_positive(*(name for name in settings if getattr(self, name) is not None))


def start_at_strategy(state: Floats, x: Floats, _: Floats) -> None:
    """The `Learner.start` of a rule whose values are its strategy, and whose memory is blank."""
    state[: len(x)] = x
