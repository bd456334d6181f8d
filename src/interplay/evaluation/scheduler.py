"""Ask which matches to play, and tell their results, in any order and at any pace."""

import os
import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from interplay.core.arrays import Seed, as_count, as_generator
from interplay.core.errors import InputError, SolverError, counted, name_some, quote
from interplay.core.limits import check_limit
from interplay.evaluation.failures import Failures
from interplay.evaluation.journal import Journal
from interplay.evaluation.policy import Settings, Target, make_policy
from interplay.evaluation.roster import Roster
from interplay.evaluation.standings import Standings
from interplay.evaluation.tally import Tally
from interplay.ranking.matches import Matches

MAX_ASKED = 10_000_000
# Ctrl-C is not heard while an array of matches becomes a list.
CHOSEN_AT_ONCE = 250_000


class Scheduler:
    """Chooses matches for the caller to play. Use it from one thread.

    Args:
        agents: Any objects, or a mapping whose keys then stand for them.
        budget: The most matches in all, counting those in the log, in flight and failed. None
            sets no end, and ``"default"`` leaves it to the method.
        noisy: False if a match gives the pair's exact win rate, so that none is played twice;
            but ``"opteval"`` tries a few pairs in both orders, and more if those differ.
        method: ``"adaptive"``, ``"opteval"``, ``"rg-ucb"`` or ``"uniform"``.
        alpha, population: As for `alpharank`; α applies to win rates.
        target: The ranking to get right: ``"alpharank"`` (the default), ``"nash"`` or ``"top"``.
        top: Find this many agents with the best ratings. It implies the target ``"top"``.
        confidence: Stop early once the target is known with this probability.
        log: A journal to resume from and append to. It stays locked until `close`, and it
            records `noisy`, which a later run must set alike.
        retries: How many more times a match that fails is handed out.
        options: Those of the method.
    """

    def __init__(
        self,
        agents: Iterable[Any],
        *,
        budget: int | Literal["default"] | None = None,
        noisy: bool = True,
        method: str = "adaptive",
        alpha: float = 100,
        population: int = 50,
        target: Target | None = None,
        top: int | None = None,
        confidence: float | None = None,
        seed: Seed = None,
        log: str | os.PathLike[str] | None = None,
        retries: int = 2,
        **options: Any,
    ) -> None:
        self._roster = Roster(lasting=log is not None)
        self._tally = Tally(self._roster.extend(agents))
        if self._tally.size < 2:
            raise InputError(f"A tournament needs at least two agents, not {self._tally.size}.")
        self.failures = Failures(self._tally, as_count(retries, "retries", 0))
        self._entropy = int(as_generator(seed).integers(2**63))
        self._method, self._options = method, options
        self._settings = Settings(
            noisy=noisy,
            alpha=alpha,
            population=population,
            target=target or ("alpharank" if top is None else "top"),
            top=None if top is None else as_count(top, "top"),
            confidence=confidence,
        )
        policy = make_policy(method, self._settings, options)  # checked before a log is touched
        if budget == "default":
            budget = policy.default_budget(self._tally.size)
        self.budget = None if budget is None else as_count(budget, "budget")

        self._notes: list[str] = []
        self._unlisted = 0
        self._journal = None if log is None else Journal(log, exact=not noisy)
        self._earlier: list[Matches] = []
        if self._journal is None:
            self._restart()
        else:
            self._notes += self._journal.earlier.notes
            self.include(self._journal.earlier)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def agents(self) -> tuple[Any, ...]:
        """The agents, in the order in which they came."""
        return tuple(self._roster.agents)

    @property
    def matches(self) -> Matches:
        """The results so far, under the agents' labels."""
        return self._tally.to_matches(self._settings.noisy)

    @property
    def pending(self) -> int:
        """The number of matches that were asked for and not yet told."""
        return self._tally.in_flight

    @property
    def spent(self) -> int:
        """How much of the budget is gone: results, earlier ones included, failures and pending."""
        return self._tally.total + self._unlisted + len(self.failures.seen) + self.pending

    def ask(self, count: int = 1) -> list[tuple[Any, Any]]:
        """Up to `count` matches to play, most useful first, as pairs of agents.

        There are fewer if the budget is nearly spent or the method must wait for results. None,
        while nothing is pending, means that the tournament is over.
        """
        count = as_count(count, "count", 0)
        if self.budget is not None:
            count = min(count, self.budget - self.spent)
        if self._settings.noisy:  # exact pairs run out
            check_limit(count, MAX_ASKED, "matches at once", "Play some, then ask again.")
        tally, again = self._tally, self.failures.again
        chosen: list[tuple[int, int]] = []
        while again and len(chosen) < count:
            if self._is_available(*(pair := again.popleft())):
                tally.hold(*pair)
                chosen.append(pair)
        restarted, last_seats = False, dict[int, tuple[int, int]]()
        while len(chosen) < count and not self._policy.finished(tally):
            room = min(count - len(chosen), CHOSEN_AT_ONCE)
            if not (pairs := self._policy.choose(tally, room)[:room].tolist()):
                break
            for a, b in pairs:
                if not self._is_available(a, b):  # a failure or an unasked result overtook its plan
                    if restarted:
                        raise SolverError(f"The method {self._method!r} chose a closed pair.")
                    self._restart()
                    restarted = True
                    break
                tally.hold(*(pair := self._seated(a, b, last_seats)))
                chosen.append(pair)
        agents = self._roster.agents
        return [(agents[a], agents[b]) for a, b in chosen]

    def tell(self, a: Any, b: Any, score: float) -> None:
        """Record `a`'s score against `b`, from 0 to 1. The match need not have been asked for."""
        i, j = self._pair(a, b)
        score = as_score(score)
        if self._journal is not None:
            self._journal.append(self._tally.names[i], self._tally.names[j], score)
        self._release(i, j)
        self._tally.record(i, j, score)
        self.failures.succeeded(i, j)

    def fail(self, a: Any, b: Any, reason: object = "no reason given") -> None:
        """Report that a match gave no result. `ask` offers it again, up to `retries` times."""
        i, j = self._pair(a, b)
        self._release(i, j)
        self.failures.failed(i, j, str(reason))

    def add(self, *agents: Any) -> None:
        """Let agents join. Earlier results of theirs, in the log or included, now count."""
        known = self._tally.size
        self._tally.join(self._roster.extend(agents))
        self.failures.bar_retired()
        for matches in self._earlier:
            self._unlisted -= self._tally.include(matches, since=known)
        self._restart()

    def include(self, matches: Matches) -> None:
        """Start from results that are kept elsewhere. They are not copied to the log.

        A win rate without a count is exact if `noisy` is false, and else counts as one match.
        """
        if not isinstance(matches, Matches):
            raise InputError(f"Expected Matches, from read_matches, not {type(matches).__name__}.")
        self._earlier.append(matches)
        self._unlisted += round(matches.played.sum()) - self._tally.include(matches)
        self._restart()

    def leaderboard(self) -> Standings:
        """The ranking so far."""
        notes = list(self._story())
        if not self._tally.total:
            raise InputError(" ".join(["There is no result to rank yet.", *notes]))
        board = self._policy.leaderboard(self._tally)
        return Standings.of(board, self._roster, self.failures.seen, notes)

    def close(self) -> None:
        """Release the log."""
        if self._journal is not None:
            self._journal.close()

    def _restart(self) -> None:
        """Build the method afresh for the agents and results in hand.

        The number of results goes into the seed, or a resumed run would repeat its first draws.
        """
        rng = np.random.default_rng([self._entropy, self._tally.total])
        self._coin = random.Random(int(rng.integers(2**63)))
        budget = None if self.budget is None else max(self.budget - self._unlisted, 1)
        self._settings = replace(self._settings, budget=budget, rng=rng)
        self._policy = make_policy(self._method, self._settings, self._options)

    def _story(self) -> Iterator[str]:
        yield from self._notes
        if self._unlisted:
            absent = {name for each in self._earlier for name in each.names} - {*self._tally.names}
            yield (
                f"Left out {counted(self._unlisted, 'earlier match', 'earlier matches')} of agents "
                f"no longer listed ({name_some(sorted(absent), 3)}), which still use up budget."
            )
        yield from self.failures.notes()

    def _pair(self, a: Any, b: Any) -> tuple[int, int]:
        i, j = self._roster.index(a), self._roster.index(b)
        if i == j:
            raise InputError(f"A match needs two different agents, not {quote(a)} twice.")
        return i, j

    def _led(self, a: int, b: int) -> float:
        """The matches, played or pending, that list `a` first against `b`."""
        return float(self._tally.played.item(a, b) + self._tally.pending.item(a, b))

    def _is_available(self, a: int, b: int) -> bool:
        if self._tally.barred.item(a, b):
            return False
        if self._settings.noisy:
            return True
        return not self._led(a, b) and (self._policy.picks_seats or not self._led(b, a))

    def _seated(self, a: int, b: int, last_seats: dict[int, tuple[int, int]]) -> tuple[int, int]:
        """A pair takes turns to go first, so that any advantage in doing so cancels.

        Whoever has gone first less often starts, and within one `ask` they then alternate.
        """
        if self._policy.picks_seats:
            return a, b
        if (pair := min(a, b) * self._tally.size + max(a, b)) in last_seats:
            b, a = last_seats[pair]
        else:
            unsided = self._tally.unsided
            excess = self._led(a, b) - unsided.item(a, b) - (self._led(b, a) - unsided.item(b, a))
            if (excess or self._coin.random() - 0.5) > 0:
                a, b = b, a
        last_seats[pair] = a, b
        return a, b

    def _release(self, a: int, b: int) -> None:
        """End the wait for a match, which the caller may have played with the seats swapped."""
        if self._tally.pending.item(a, b):
            self._tally.hold(a, b, -1)
        elif self._tally.pending.item(b, a):
            self._tally.hold(b, a, -1)


def as_score(value: Any) -> float:
    """A number from 0 to 1, of any numeric type. True is a win."""
    try:
        if not isinstance(value, str | bytes) and 0 <= (score := float(value)) <= 1:
            return score
    except TypeError, ValueError, OverflowError:
        pass
    raise InputError(f"A score must be a number from 0 to 1, not {value!r:.80}.")
