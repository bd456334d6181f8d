"""`evaluate`: play the matches that a scheduler asks for, one at a time or many at once."""

import contextlib
import functools
import logging
import math
import os
import queue
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple, NoReturn

from interplay.core.arrays import Seed, as_count
from interplay.core.errors import InputError, InterplayError
from interplay.core.progress import Progress, Report, track
from interplay.core.results import printable
from interplay.evaluation.failures import RUN_FAILURES, MatchError
from interplay.evaluation.policy import Target
from interplay.evaluation.scheduler import Scheduler, as_score
from interplay.evaluation.standings import Standings
from interplay.evaluation.workers import Call, Threads, as_executor, capacity

logger = logging.getLogger("interplay")

WAKE_SECONDS = 0.25  # some platforms deliver Ctrl-C only between waits
RECOUNT_SECONDS = 10.0  # a cluster grows and shrinks


def evaluate(
    play: Callable[[Any, Any], float],
    agents: Iterable[Any] | Mapping[Any, Any],
    budget: int | None = None,
    *,
    noisy: bool = True,
    method: str = "adaptive",
    alpha: float = 100,
    population: int = 50,
    target: Target | None = None,
    top: int | None = None,
    confidence: float | None = None,
    seed: Seed = None,
    log: str | os.PathLike[str] | None = None,
    executor: Executor | Any = None,
    workers: int | None = None,
    timeout: float | None = None,
    retries: int = 2,
    progress: Progress = False,
    **options: Any,
) -> Standings:
    """Rank agents by playing the matches that tell the most. Other arguments are `Scheduler`'s.

    Args:
        play: Given two agents, returns the first one's score from 0 to 1. If it raises, times out
            or returns anything else, the match has failed: it is retried, and is never a loss.
        agents: Any objects, or a mapping from names to them.
        budget: The most calls of `play`, failures and retries included, less one for each result
            already in `log`. By default the method sets it.
        seed: Fixes the matches, provided that results come back the same and in the same order.
        executor: A `concurrent.futures.Executor` or a Dask client, which is left open.
        workers: How many matches to keep in flight; by default, as many as `executor` runs.
            Without an executor they run on threads.
        timeout: Seconds after which a call counts as failed. Python cannot stop it, so it runs on.

    Returns:
        A `Leaderboard` whose `names` are the agents, or a mapping's keys, in the order given.

    Raises:
        MatchError: Every match fails.
    """
    if not callable(play):
        raise InputError(f"play must be a function of two agents, not {type(play).__name__}.")
    workers = None if workers is None else as_count(workers, "workers")
    check_timeout(timeout)
    if executor is not None:
        executor = as_executor(executor)
    elif timeout is not None or (workers or 1) > 1:
        executor, workers = Threads(), workers or 1
    with (
        Scheduler(
            agents,
            budget="default" if budget is None else budget,
            noisy=noisy,
            method=method,
            alpha=alpha,
            population=population,
            target=target,
            top=top,
            confidence=confidence,
            seed=seed,
            log=log,
            retries=retries,
            **options,
        ) as scheduler,
        track(progress, "Playing") as report,
    ):
        players = agents.__getitem__ if isinstance(agents, Mapping) else lambda agent: agent
        run = _Run(scheduler, play, players, report)
        if executor is None:
            run.in_turn()
        else:
            _Pool(run, executor, workers, timeout or math.inf).drain()
        run.check_outcome()
    return scheduler.leaderboard()


def check_timeout(timeout: float | None) -> None:
    """Refuse a time limit that no match could meet."""
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}.")


class _Run:
    """Passes outcomes to the scheduler, and stops when nothing works."""

    def __init__(
        self,
        scheduler: Scheduler,
        play: Callable[[Any, Any], float],
        player: Callable[[Any], Any],
        report: Report,
    ) -> None:
        self.scheduler, self.play, self.player, self._report = scheduler, play, player, report
        self._results = 0
        self._last_error: BaseException | None = None
        report(scheduler.spent, scheduler.budget)

    def in_turn(self) -> None:
        """Play in this thread, choosing each match in the light of all before it."""
        while matches := self.scheduler.ask():
            ((a, b),) = matches
            self.settle(a, b, functools.partial(self.play, self.player(a), self.player(b)))

    def settle(self, a: Any, b: Any, outcome: Callable[[], Any]) -> None:
        """Record the score that `outcome` returns, or else its failure."""
        try:
            score = as_score(outcome())
        except (Exception, SystemExit) as error:
            self.fail(a, b, error)
        else:
            self.scheduler.tell(a, b, score)
            self._results += 1
        self._report(self.scheduler.spent - self.scheduler.pending, self.scheduler.budget)

    def fail(self, a: Any, b: Any, error: BaseException) -> None:
        """Record and report a failure."""
        self._last_error = error
        self.scheduler.fail(a, b, _describe(error))
        failures = self.scheduler.failures
        logger.warning("Match failed, %s", printable(str(failures.seen[-1])))
        if failures.unexplained >= RUN_FAILURES:
            self.give_up(f"The last {RUN_FAILURES} matches failed, such as {failures.seen[-1]}")

    def check_outcome(self) -> None:
        """Raise if all that this run did was to fail, unless only broken agents were left."""
        failures = self.scheduler.failures
        if failures.unexplained and not self._results:
            self.give_up(f"Every match failed, such as {failures.seen[-1]}")

    def give_up(self, message: str, cause: BaseException | None = None) -> NoReturn:
        """Raise `MatchError`, with the results so far."""
        error = MatchError(message)
        error.matches = self.scheduler.matches
        raise error from cause or self._last_error


class _Flight(NamedTuple):
    a: Any
    b: Any
    deadline: float


class _Pool:
    """Keeps an executor busy, and no more: a match chosen later is chosen better."""

    def __init__(self, run: _Run, executor: Executor, workers: int | None, timeout: float) -> None:
        self._run, self._executor, self._timeout = run, executor, timeout
        self._workers = workers or 1
        self._recount_at = math.inf if workers else 0.0
        self._flights: dict[Future[Any], _Flight] = {}  # oldest first
        self._overdue: set[Future[Any]] = set()  # given up on, but still taking up a worker
        self._landed: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()

    def drain(self) -> None:
        """Play until the scheduler has nothing more to ask."""
        try:
            self._launch()
            while self._flights:
                self._wait()
                self._launch()
        finally:
            self._salvage()

    def _launch(self) -> None:
        run = self._run
        if time.monotonic() >= self._recount_at:
            self._workers = capacity(self._executor)
            self._recount_at = time.monotonic() + RECOUNT_SECONDS
        free = max(self._workers - len(self._overdue), 1) - len(self._flights)
        for a, b in run.scheduler.ask(max(free, 0)):
            try:
                future = self._executor.submit(Call(run.play, run.player(a), run.player(b)))
            except Exception as error:
                run.give_up(f"The executor refused a match: {_describe(error)}", error)
            self._flights[future] = _Flight(a, b, time.monotonic() + self._timeout)
            future.add_done_callback(self._landed.put)

    def _wait(self) -> None:
        """Settle whatever has landed, waiting a little if nothing has, and whatever is overdue."""
        oldest = next(iter(self._flights.values()))
        patience = min(max(oldest.deadline - time.monotonic(), 0), WAKE_SECONDS)
        with contextlib.suppress(queue.Empty):
            while True:
                future = self._landed.get(timeout=patience)
                patience = 0
                self._overdue.discard(future)
                if flight := self._flights.pop(future, None):
                    self._run.settle(flight.a, flight.b, future.result)
        while self._flights:
            future, flight = next(iter(self._flights.items()))
            if future.done() or flight.deadline > time.monotonic():
                break
            del self._flights[future]
            if not future.cancel() and not isinstance(self._executor, Threads):
                self._overdue.add(future)
            late = TimeoutError(f"no result within {self._timeout:g} s")
            self._run.fail(flight.a, flight.b, late)

    def _salvage(self) -> None:
        """On the way out early, keep the results that are in and call off the rest."""
        for future, (a, b, _) in self._flights.items():
            if not future.cancel() and future.done() and future.exception() is None:
                with contextlib.suppress(InputError):
                    self._run.scheduler.tell(a, b, future.result())


def _describe(error: BaseException) -> str:
    if isinstance(error, InterplayError):
        return str(error)
    return ": ".join(filter(None, [type(error).__name__, str(error)[:300]]))
