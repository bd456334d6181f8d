"""The ``executor=`` argument: how calls of a user's function reach threads, processes or Dask."""

import contextlib
import gc
import itertools
import math
import operator
import os
import queue
import random
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from interplay.core.errors import InputError
from interplay.core.lazy_imports import load_submodules, loaded, names_in

WAKE_SECONDS = 0.2  # some platforms deliver Ctrl-C only between waits
RECOUNT_SECONDS = 10.0  # a cluster grows and shrinks
# The search for a call's random generators stops after this many objects, and at these packages.
MOST_OBJECTS = 5_000
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy", "numba", "pandas", "interplay"}


def match_call(play: Callable[..., Any], *agents: Any) -> partial[Any]:
    """``partial(play, *agents)``, but the keywords of a partial `play` stay inside it."""
    return partial(operator.call, play, *agents)


def results[Tag](
    next_call: Callable[[], tuple[Tag, partial[Any]] | None],
    executor: Executor | Any,
    backlog: int = 0,
) -> Generator[tuple[Tag, Any]]:
    """Yield each call's tag and result as it finishes. Closing this cancels the calls that wait.

    Args:
        next_call: Asked whenever there is room, so it can go by the results so far. None means
            that it has nothing for now, which is the end once nothing is in flight.
        executor: As for `Pool`, or None to make the calls here, in turn.
        backlog: How many calls may wait for a worker, if they do not depend on each other.
    """
    if executor is None:
        yield from ((tag, call()) for tag, call in iter(next_call, None))
        return
    pool: Pool[Tag] = Pool(executor)
    try:
        while True:
            for tag, call in itertools.islice(iter(next_call, None), pool.room(backlog)):
                pool.submit(tag, call)
            if not pool.flights:
                return
            yield from ((tag, future.result()) for tag, future in pool.landed())
    finally:
        pool.cancel()


class Pool[Tag]:
    """The calls in flight on a `concurrent.futures.Executor` or a Dask client, which stays open.

    Args:
        workers: How many to keep in flight; by default, as many as the executor runs.

    Attributes:
        flights: The tag of each call whose result is awaited, oldest first.
    """

    def __init__(self, executor: Executor | Any, workers: int | None = None) -> None:
        self._executor = executor.get_executor() if hasattr(executor, "get_executor") else executor
        if isinstance(executor, type) or not hasattr(self._executor, "submit"):
            raise InputError(
                "executor must be a concurrent.futures.Executor or a Dask client, "
                f"not {executor!r:.80}."
            )
        client = getattr(self._executor, "_client", None)
        self._cluster: Any = client if hasattr(client, "nthreads") else None
        self._workers, self._recount_at = workers or 1, math.inf if workers else 0.0
        self.flights: dict[Future[Any], Tag] = {}
        self._abandoned: set[Future[Any]] = set()  # each still takes up a worker
        self._landed: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()

    def room(self, backlog: int = 0) -> int:
        """How many more calls it takes to keep every worker busy, with `backlog` waiting."""
        if time.monotonic() >= self._recount_at:
            self._workers, self._recount_at = self._capacity(), time.monotonic() + RECOUNT_SECONDS
        free = max(self._workers - len(self._abandoned), 1)
        return max(free + backlog - len(self.flights), 0)

    def submit(self, tag: Tag, call: partial[Any]) -> None:
        """Hand a call over."""
        if self._cluster is not None:  # load the lazy imports that Dask must pickle, and cannot
            deque(_within_reach([call], copied_only=True), maxlen=0)
        future = self._executor.submit(_Parcel(call))
        self.flights[future] = tag
        future.add_done_callback(self._landed.put)

    def landed(self, patience: float = math.inf) -> Iterator[tuple[Tag, Future[Any]]]:
        """The calls that have finished, after a short wait if there are none."""
        patience = min(max(patience, 0), WAKE_SECONDS)
        while True:
            try:
                future, patience = self._landed.get(timeout=patience), 0
            except queue.Empty:
                return
            self._abandoned.discard(future)
            if future in self.flights:
                yield self.flights.pop(future), future

    def abandon(self, future: Future[Any]) -> None:
        """Stop waiting for a call."""
        del self.flights[future]
        # Dask reports a running call as cancelled, although its thread stays busy.
        stopped = self._cluster is None and future.cancel()
        if not (stopped or isinstance(self._executor, Threads)):
            self._abandoned.add(future)

    def cancel(self) -> None:
        """Call off whatever has not started."""
        for future in [*self.flights, *self._abandoned]:
            future.cancel()

    def _capacity(self) -> int:
        """There is no public way to ask an executor, so this may guess."""
        if self._cluster is None:
            return getattr(self._executor, "_max_workers", None) or os.cpu_count() or 1
        with contextlib.suppress(Exception):  # `submit` will say why the cluster is gone
            return max(int(sum(self._cluster.nthreads().values())), 1)
        return 1


class Threads(Executor):
    """A thread for each call. Unlike a pool's, one that hangs holds up neither others nor exit."""

    def submit(self, call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Start `call` at once."""
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()

        def work() -> None:
            try:
                future.set_result(call(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future


class _Parcel:
    """A call that gives on a worker what it would give here, and not a repeat of another.

    Dask computes tasks that look alike only once, and takes a tuple or a string among the arguments
    for a task or the key of one. And a random generator that was pickled with every call, or
    inherited by every worker, would draw the same numbers each time.
    """

    _numbers = itertools.count()

    def __init__(self, call: partial[Any]) -> None:
        self.call, self.number, self.token = call, next(self._numbers), uuid.uuid4().hex
        self.copied = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, copied=True)

    def __dask_tokenize__(self) -> str:
        return self.token

    def __call__(self) -> Any:
        if self.copied:
            # Keywords are left alone: they are a sweep's point, where a generator is its own.
            _branch_generators([self.call.func, *self.call.args], self.number)
        return self.call()


def _branch_generators(roots: list[Any], number: int) -> None:
    """Reseed the global generators, and those within reach, from their own state and `number`."""
    reached = list(_within_reach(roots))  # first, since it may import a module that sets a seed
    random.seed(f"{random.random()} {number}")
    np.random.seed([np.random.randint(2**31), number % 2**32])  # noqa: NPY002
    for place, found in enumerate(reached):
        if isinstance(found, random.Random):
            found.seed(f"{found.random()} {number} {place}")
        elif isinstance(found, np.random.BitGenerator):
            kind: Any = type(found)
            found.state = kind([*found.random_raw(2).tolist(), number, place]).state


def _within_reach(roots: list[Any], copied_only: bool = False) -> Iterator[Any]:
    """What the roots hold and what their code names, nearest first."""
    waiting, seen = deque(roots), set(map(id, roots))
    while waiting:
        yield (each := waiting.popleft())
        parts = _parts(each, copied_only)
        inner = (part for part in parts if gc.is_tracked(part) and id(part) not in seen)
        for part in itertools.islice(inner, max(MOST_OBJECTS - len(seen), 0)):
            seen.add(id(part))
            waiting.append(part)


def _parts(whole: Any, copied_only: bool) -> Iterable[Any]:
    if isinstance(whole, ModuleType):
        return ()
    if isinstance(whole, type | FunctionType) and (
        _is_library(whole.__module__) or (copied_only and not _is_copied(whole))
    ):
        return ()
    if not isinstance(whole, FunctionType):
        return gc.get_referents(whole)
    names = list(names_in(whole.__code__))
    named = [_global(whole.__globals__, name) for name in names]
    modules = [each for each in named if isinstance(each, ModuleType)]
    for module in modules if copied_only else ():
        load_submodules(module.__name__, names)
    own = [module for module in modules if not (copied_only or _is_library(module.__name__))]
    named += [_global(vars(module), name) for module in own for name in names]
    return [*named, whole.__closure__, whole.__defaults__, whole.__kwdefaults__]


def _global(namespace: dict[str, Any], name: str) -> Any:
    """A global, imported now if it is lazy. Otherwise each worker's first call would draw alike."""
    try:
        return loaded(namespace, name)
    except Exception:  # the call raises it itself, if it comes to use the name
        return None


def _is_copied(code: type | FunctionType) -> bool:
    """Whether Dask sends this with the globals that it uses, since no worker could import it."""
    return code.__module__ == "__main__" or "<" in code.__qualname__


def _is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES
