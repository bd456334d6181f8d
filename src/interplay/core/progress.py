"""The ``progress=`` argument of long calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Report: TypeAlias = Callable[[float, float | None], None]
Progress: TypeAlias = bool | Report
"""False for silence, True for a bar on standard error, or a function of ``(done, total)``."""


@contextmanager
def track(progress: Progress, label: str) -> Iterator[Report]:
    """Yield a function to call with ``(done, total)``; `total` is None while it is unknown."""
    if callable(progress):
        yield progress
    elif not progress:
        yield lambda done, total: None
    else:
        from rich import console
        from rich import progress as bars

        terminal = console.Console(stderr=True)
        with bars.Progress(
            console=terminal,
            transient=True,
            redirect_stdout=False,
            disable=not (terminal.is_terminal or terminal.is_jupyter),
        ) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
