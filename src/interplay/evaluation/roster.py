"""Agents, which may be any objects, and the text that stands for each in logs and messages."""

import inspect
import unicodedata
from collections.abc import Hashable, Iterable
from typing import Any

from interplay.core.errors import InputError, quote
from interplay.evaluation.tally import listed_agents
from interplay.ranking.names import index_of


def tidy(label: str) -> str:
    """A label as it is read back from a log: valid UTF-8, unpadded, with composed accents."""
    return unicodedata.normalize("NFC", label.encode(errors="backslashreplace").decode().strip())


class Roster:
    """The agents in the order given, each with a distinct label.

    Args:
        lasting: Whether a label must identify its agent in a later run too. If not, agents that
            print alike are told apart by number.
    """

    def __init__(self, *, lasting: bool) -> None:
        self.agents: list[Any] = []
        self.labels: list[str] = []
        self._lasting = lasting
        self._positions: dict[Hashable, int] = {}

    def extend(self, agents: Iterable[Any]) -> list[str]:
        """Add agents, all or none, and return their labels."""
        if isinstance(agents, str | bytes) or not isinstance(agents, Iterable):
            raise InputError(f"agents must be a list or a mapping, not {agents!r}.")
        joining = listed_agents(agents, len(self.agents))
        positions, taken, labels = dict(self._positions), set(self.labels), []
        for position, agent in enumerate(joining, len(self.agents)):
            if positions.setdefault(_identity(agent), position) != position:
                raise InputError(f"The agent {quote(agent)} is listed twice.")
            labels.append(label := self._label(agent, position, taken))
            taken.add(label)
        self.agents += joining
        self.labels += labels
        self._positions = positions
        return labels

    def index(self, agent: Any) -> int:
        """The position of an agent, given as itself or by its label."""
        position = self._positions.get(_identity(agent))
        return index_of(self.labels, agent) if position is None else position

    def _label(self, agent: Any, position: int, taken: set[str]) -> str:
        label = tidy(agent.__name__ if inspect.isroutine(agent) else str(agent))
        nameless = not label or (" at 0x" in label and not isinstance(agent, str))
        if self._lasting and (nameless or label in taken):
            raise InputError(
                f"A log needs a lasting name for each agent, and {quote(label)} does not single "
                "one out. Give the agents as a mapping from distinct names to objects."
            )
        if nameless:
            label = type(agent).__name__
        while label in taken:
            label += f" ({position})"
        return label


def _identity(agent: Any) -> Hashable:
    """A dictionary key for any object, arrays and lists included."""
    try:
        hash(agent)
    except TypeError:
        return (id, id(agent))
    key: Hashable = agent
    return key
