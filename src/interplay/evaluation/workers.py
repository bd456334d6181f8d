"""Where matches run: on threads of our own, on the user's executor, or on a Dask cluster."""

import contextlib
import importlib
import os
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from typing import Any

from interplay.core.errors import InputError

CONNECT_SECONDS = 10


class Call:
    """``play(a, b)``, in a form that Dask runs as it stands.

    Dask computes tasks that look alike only once, so that every replay of a pair would repeat one
    result, and it takes a tuple or a string among the arguments for a task or the key of one.
    """

    def __init__(self, play: Callable[[Any, Any], Any], a: Any, b: Any) -> None:
        self.play, self.a, self.b = play, a, b
        self.token = uuid.uuid4().hex

    def __call__(self) -> Any:
        """Play the match."""
        return self.play(self.a, self.b)

    def __dask_tokenize__(self) -> str:
        return self.token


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


def as_executor(executor: Any) -> Executor:
    """An executor as it is, or that of a Dask client."""
    found: Executor = executor.get_executor() if hasattr(executor, "get_executor") else executor
    if not hasattr(found, "submit"):
        raise InputError(
            "executor must be a concurrent.futures.Executor or a Dask client, "
            f"not {type(executor).__name__}."
        )
    return found


def capacity(executor: Executor) -> int:
    """How many calls an executor runs at once. There is no public way to ask, so this may guess."""
    client: Any = getattr(executor, "_client", None)
    if hasattr(client, "nthreads"):
        return max(sum(client.nthreads().values()), 1)
    return getattr(executor, "_max_workers", None) or os.cpu_count() or 1


@contextlib.contextmanager
def dask_client(address: str) -> Iterator[Any]:
    """A connection to the scheduler of a Dask cluster."""
    try:
        distributed = importlib.import_module("distributed")
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'interplay[dask]'.") from None
    if not address.strip():
        raise InputError("Give the address of the Dask scheduler, such as tcp://127.0.0.1:8786.")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client
