"""`evaluate`: play the matches that a scheduler asks for, one at a time or many at once."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, NoReturn

from interplay.core.arrays import Seed, as_count
from interplay.core.errors import InputError, InterplayError
from interplay.core.executors import Pool, Threads, match_call
from interplay.core.progress import Progress, Report, track
from interplay.core.results import printable
from interplay.evaluation.failures import RUN_FAILURES, MatchError
from interplay.evaluation.policy import Target, check_play
from interplay.evaluation.scheduler import Scheduler, as_score
from interplay.evaluation.standings import Standings

logger = logging.getLogger("interplay")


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
        MatchError: Every match fails. This, and whatever else cuts the run short, Ctrl-C included,
            carries the results so far as its attribute `matches`.
    """
    check_play(play)
    workers = None if workers is None else as_count(workers, "workers")
    check_timeout(timeout)
    if executor is None and (timeout is not None or (workers or 1) > 1):
        executor, workers = Threads(), workers or 1
    pool: Pool[_Flight] | None = None if executor is None else Pool(executor, workers)
    scheduler = Scheduler(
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
    )
    players = agents.__getitem__ if isinstance(agents, Mapping) else lambda agent: agent
    try:
        with scheduler, track(progress, "Playing") as report:
            run = _Run(scheduler, lambda a, b: match_call(play, players(a), players(b)), report)
            if pool is None:
                run.in_turn()
            else:
                run.in_parallel(pool, float(timeout or math.inf))
            run.check_outcome()
        return scheduler.leaderboard()
    except BaseException as error:
        vars(error)["matches"] = scheduler.matches
        raise


def check_timeout(timeout: float | None) -> None:
    """Refuse a time limit that no match could meet."""
    if timeout is not None and not (isinstance(timeout, Real) and float(timeout) > 0):
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}.")


class _Flight(NamedTuple):
    a: Any
    b: Any
    deadline: float


class _Run:
    """Passes outcomes to the scheduler, and stops when nothing works."""

    def __init__(
        self, scheduler: Scheduler, match: Callable[[Any, Any], partial[Any]], report: Report
    ) -> None:
        self._scheduler, self._match, self._report = scheduler, match, report
        self._results = 0
        self._last_error: BaseException | None = None
        report(scheduler.spent, scheduler.budget)

    def in_turn(self) -> None:
        """Play in this thread, choosing each match in the light of all before it."""
        while matches := self._scheduler.ask():
            ((a, b),) = matches
            self._settle(a, b, self._match(a, b))

    def in_parallel(self, pool: Pool[_Flight], timeout: float) -> None:
        """Keep the workers busy, and no more: a match chosen later is chosen better."""
        try:
            self._launch(pool, timeout)
            while pool.flights:
                oldest = next(iter(pool.flights.values()))
                for (a, b, _), future in pool.landed(oldest.deadline - time.monotonic()):
                    self._settle(a, b, future.result)
                self._expire(pool, timeout)
                self._launch(pool, timeout)
        finally:
            self._salvage(pool)
            pool.cancel()

    def check_outcome(self) -> None:
        """Raise if all that this run did was to fail, unless only broken agents were left."""
        failures = self._scheduler.failures
        if failures.unexplained and not self._results:
            self._give_up(f"Every match failed, such as {failures.seen[-1]}")

    def _launch(self, pool: Pool[_Flight], timeout: float) -> None:
        for a, b in self._scheduler.ask(pool.room()):
            try:
                pool.submit(_Flight(a, b, time.monotonic() + timeout), self._match(a, b))
            except Exception as error:
                self._give_up(f"The executor refused a match: {_describe(error)}", error)

    def _expire(self, pool: Pool[_Flight], timeout: float) -> None:
        while pool.flights:
            future, (a, b, deadline) = next(iter(pool.flights.items()))
            if future.done() or deadline > time.monotonic():
                break
            pool.abandon(future)
            self._fail(a, b, TimeoutError(f"no result within {timeout:g} s"))

    def _salvage(self, pool: Pool[_Flight]) -> None:
        """On the way out early, keep the results that are in."""
        for future, (a, b, _) in pool.flights.items():
            if future.done() and not future.cancelled() and future.exception() is None:
                try:
                    self._scheduler.tell(a, b, future.result())
                except InputError as error:  # it names the result that the log did not take
                    logger.warning("%s", printable(str(error)))

    def _settle(self, a: Any, b: Any, outcome: Callable[[], Any]) -> None:
        """Record the score that `outcome` returns, or else its failure."""
        scheduler = self._scheduler
        try:
            score = as_score(outcome())
        except (Exception, SystemExit) as error:
            self._fail(a, b, error)
        else:
            scheduler.tell(a, b, score)
            self._results += 1
        self._report(scheduler.spent - scheduler.pending, scheduler.budget)

    def _fail(self, a: Any, b: Any, error: BaseException) -> None:
        self._last_error = error
        self._scheduler.fail(a, b, _describe(error))
        failures = self._scheduler.failures
        logger.warning("Match failed, %s", printable(str(failures.seen[-1])))
        if failures.unexplained >= RUN_FAILURES:
            self._give_up(f"The last {RUN_FAILURES} matches failed, such as {failures.seen[-1]}")

    def _give_up(self, message: str, cause: BaseException | None = None) -> NoReturn:
        raise MatchError(message) from cause or self._last_error


def _describe(error: BaseException) -> str:
    if isinstance(error, InterplayError):
        return str(error)
    return ": ".join(filter(None, [type(error).__name__, str(error)[:300]]))
