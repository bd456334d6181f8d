"""``interplay evaluate``."""

import contextlib
import importlib
import os
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from interplay.cli import reading
from interplay.cli.scheduling import Choosing, read_agents
from interplay.core.errors import InputError
lazy from interplay.cli.rank import print_leaderboard
lazy from interplay.cli.terminal import print_json
lazy from interplay.evaluation.command import Command
lazy from interplay.evaluation.runner import check_timeout, evaluate

CONNECT_SECONDS = 10
EXAMPLE = (
    "\b\nIn this toy match, the longer name wins.\n"
    "Example: interplay evaluate example --budget 30 --play "
    "\"python3 -c 'import sys; _, a, b = sys.argv; print(int(len(a) > len(b)))' {a} {b}\""
)


@reading.with_options
def command(
    agents: Annotated[
        Path, Argument(metavar="AGENTS", help="A file with one name a line; or the word example.")
    ],
    play: Annotated[
        str,
        Option(
            metavar="COMMAND",
            help="Plays {a} against {b} and prints a's score, from 0 to 1, as its last line.",
        ),
    ],
    budget: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Matches in all, counting those in the log and failures."),
    ] = None,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV journal to append to and resume from.")
    ] = None,
    workers: Annotated[
        int | None,
        Option(min=1, metavar="K", help="Matches at once.  [default: 1, or the whole cluster]"),
    ] = None,
    dask: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the matches on this Dask cluster.")
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="Kill a match that takes longer.")
    ] = None,
    retries: Annotated[
        int, Option(min=0, metavar="N", help="How many more times to try a match that fails.")
    ] = 2,
    encoding: reading.Encoding = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    *,
    choosing: Choosing,
) -> None:
    """Run a tournament that plays the matches that matter most, and rank the agents."""
    names = read_agents(agents, encoding)
    check_timeout(timeout)
    program = Command(play, timeout)
    if dask is None:
        program.check_program()
    with (
        _interrupted_by_signals(),
        _resumable(log) as journal,
        contextlib.nullcontext() if dask is None else _dask_client(dask) as cluster,
        program,
    ):
        board = evaluate(
            program,
            names,
            budget,
            log=journal,
            executor=cluster,
            workers=workers,
            retries=retries,
            progress=True,
            **choosing.keywords(),
        )
    if as_json:
        print_json(board.to_dict())
    else:
        print_leaderboard(board, board.rows())


@contextlib.contextmanager
def _dask_client(address: str) -> Iterator[Any]:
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


@contextlib.contextmanager
def _resumable(log: Path | None) -> Iterator[Path]:
    """The user's journal, or else a temporary one that is kept if the run is cut short."""
    journal = log or Path(tempfile.gettempdir(), f"interplay-{os.urandom(8).hex()}.csv")
    if log is None:
        journal.touch(0o600, exist_ok=False)
    keep = log is not None
    try:
        yield journal
    except BaseException as error:
        if log is None and (keep := journal.read_bytes().count(b"\n") > 1):
            word = f'"{journal}"' if os.name == "nt" else shlex.quote(str(journal))
            print(f"The results so far are kept. To resume, add --log {word}", file=sys.stderr)
        elif log is not None and isinstance(error, KeyboardInterrupt):
            print(f"Stopped. The same command resumes from {log}.", file=sys.stderr)
        raise
    finally:
        if not keep:
            journal.unlink()


@contextlib.contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """Treat ``kill`` and a closed terminal as Ctrl-C, so that no match is left running."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # nohup
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
