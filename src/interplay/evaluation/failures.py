"""Failed matches: which to try again, and when to give up on a pair, an agent or the whole run."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from interplay.core.errors import InputError, counted, name_some, quote
from interplay.evaluation.tally import Tally
from interplay.ranking.matches import Matches

# Failures in a row that it takes to give up. Whatever has given a result before gets the longer
# rope, or in a long run every pair of a merely unreliable game would be dropped in the end.
PLAYED_PAIR_FAILURES = 20
NEW_AGENT_FAILURES = 9
PROVEN_AGENT_FAILURES = 24
RUN_FAILURES = 50
# The most that failures against one opponent count towards giving up on an agent.
PER_OPPONENT = 3


class MatchError(InputError):
    """Matches keep failing, so the run cannot go on. `matches` holds the results so far."""

    matches: Matches


class Failure(NamedTuple):
    """One call of `play` that gave no result: the two agents' labels, and what went wrong."""

    a: str
    b: str
    reason: str

    def __str__(self) -> str:
        return f"{quote(self.a)} against {quote(self.b)}: {self.reason}"


class Failures:
    """The record of failures, which bars from the tally whatever keeps failing.

    Attributes:
        seen: Every failure, in order.
        again: Matches to try again.
        unexplained: Failures since the last result that an agent with no result cannot account
            for. They suggest that the game itself is broken.
    """

    def __init__(self, tally: Tally, retries: int) -> None:
        self.seen: list[Failure] = []
        self.again: deque[tuple[int, int]] = deque()
        self.unexplained = 0
        self._tally, self._retries = tally, retries
        self._streaks: defaultdict[int, Counter[int]] = defaultdict(Counter)  # by agent, opponent
        self._pair_streaks: Counter[frozenset[int]] = Counter()
        self._retired: set[int] = set()

    def succeeded(self, a: int, b: int) -> None:
        """Clear the streaks that a result ends."""
        if self.seen:
            self.unexplained = 0
            self._streaks.pop(a, None)
            self._streaks.pop(b, None)
            del self._pair_streaks[frozenset((a, b))]

    def failed(self, a: int, b: int, reason: str) -> None:
        """Count a failure, and either queue the match again or give up on it."""
        tally, pair = self._tally, frozenset((a, b))
        self.seen.append(Failure(tally.names[a], tally.names[b], reason))
        if not tally.total or (self._is_proven(a) and self._is_proven(b)):
            self.unexplained += 1
        self._pair_streaks[pair] += 1
        streak = self._pair_streaks[pair]
        if streak % (self._retries + 1):
            self.again.append((a, b))
        elif streak >= PLAYED_PAIR_FAILURES or not tally.played[a, b] + tally.played[b, a]:
            tally.barred[a, b] = tally.barred[b, a] = True
        for agent, opponent in ((a, b), (b, a)):
            self._streaks[agent][opponent] += 1
            if self._is_broken(agent):
                self._retired.add(agent)
                self.bar_retired()

    def bar_retired(self) -> None:
        """Keep the agents that were given up on from meeting anyone, newcomers included."""
        retired = list(self._retired)
        self._tally.barred[retired] = self._tally.barred[:, retired] = True

    def notes(self) -> Iterator[str]:
        """What failed and what was given up on, in plain sentences."""
        if not self.seen:
            return
        names = self._tally.names
        yield (
            f"{counted(len(self.seen), 'match', 'matches')} failed, and none counts as a loss. "
            f"The last was {self.seen[-1]}"
        )
        retired = sorted(self._retired)
        if retired:
            yield f"Gave up on agents that kept failing: {name_some(names[i] for i in retired)}."
        dropped = np.triu(self._tally.barred, 1)
        dropped[retired] = dropped[:, retired] = False
        if pairs := [f"{names[a]} v {names[b]}" for a, b in np.argwhere(dropped)]:
            yield f"Gave up on pairs that kept failing: {name_some(pairs, 3)}."

    def _is_proven(self, agent: int) -> bool:
        return bool(self._tally.played[agent].any() or self._tally.played[:, agent].any())

    def _is_broken(self, agent: int) -> bool:
        """A failure is shared if neither side ever gave a result, and else falls on who did not."""
        proven = self._is_proven(agent)
        share_if_unproven = 0.0 if proven else 0.5
        blame = sum(
            min(count, PER_OPPONENT) * (1.0 if self._is_proven(opponent) else share_if_unproven)
            for opponent, count in self._streaks[agent].items()
            if opponent not in self._retired
        )
        return blame >= (PROVEN_AGENT_FAILURES if proven else NEW_AGENT_FAILURES)
