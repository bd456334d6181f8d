"""Timing helpers, and the row that every benchmark yields."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """One measurement. `check` says how the answer compared with the rival's or a certificate."""

    work: str
    seconds: float
    rival: str = ""
    rival_seconds: float | None = None
    check: str = ""


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def ratio(times: float) -> str:
    return f"{times:,.0f}×" if times >= 10 else f"{times:.1f}×" if times >= 0.1 else f"{times:.2f}×"


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(title: str, columns: Sequence[str]) -> None:
    print(f"\n### {title}\n")
    print_row(columns)
    print("|---" * len(columns) + "|")


def timed[T](
    call: Callable[[], T],
    *,
    budget: float = 1.5,
    warm: bool = True,
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[float, T]:
    """Median seconds per call over about `budget` seconds, and the call's result.

    With `warm`, a first call compiles and fills caches, and is not counted.
    """
    if warm:
        call()
    samples: list[float] = []
    deadline = time.perf_counter() + budget
    while not samples or time.perf_counter() < deadline:
        result = None  # or two results would be held at once
        start = clock()
        result = call()
        samples.append(clock() - start)
    return statistics.median(samples), result


def in_fresh_process(code: str, arguments: Sequence[str] = ()) -> tuple[str, float]:
    """Run Python source in a new interpreter; return what it printed and its peak memory in MB."""
    # VmHWM (Linux) starts afresh at exec, whereas ru_maxrss inherits the parent's peak.
    peak = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    output = subprocess.run(
        [sys.executable, "-c", code + peak, *arguments],
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    printed, _, kilobytes = output.rstrip().rpartition("\n")
    return printed, int(kilobytes) / 1024
