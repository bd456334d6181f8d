"""The ``progress=`` argument of long calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich import progress as bars
lazy from rich.console import Console

type Report = Callable[[float, float | None], None]
type Progress = bool | Report
"""False for silence, True for a bar on standard error, or a function of ``(done, total)``."""


@contextmanager
def track(progress: Progress, label: str) -> Iterator[Report]:
    """Yield a function to call with ``(done, total)``; `total` is None while it is unknown."""
    if callable(progress):
        yield progress
    elif progress and (terminal := _terminal()):
        with bars.Progress(console=terminal, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
    else:
        yield lambda done, total: None


def _terminal() -> Console | None:
    """Standard error, if a person is watching it."""
    console = Console(stderr=True)
    return console if console.is_terminal or console.is_jupyter else None
