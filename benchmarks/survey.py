"""The suite ``wide``: it runs the cases of `benchmarks.wide`, and marks what falls short."""

import contextlib
import ctypes
import importlib
import multiprocessing
import os
import pkgutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks import wide
from benchmarks.harness import duration, in_fresh_process, print_heading, print_row, ratio, timed
from benchmarks.wide.case import Call, Case, Verb

AREAS = [module.name for module in pkgutil.iter_modules(wide.__path__) if module.name != "case"]
COLUMNS = ["Work", "Sizes", "Small", "Large", "Ten times", "Peak MB", "Against the fastest rival"]
BUDGET_SECONDS = 0.2
NEGLIGIBLE_SECONDS = 30e-6
VERB_SECONDS = 1.5
# A larger input leaves the processor's caches, which alone can double the time of each entry.
GROWTH_SLACK = 2.5

Clock = Callable[[], float]

_VERB = """
import contextlib, os
from interplay.cli.main import main
with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
    try:
        main()
    except SystemExit as stop:
        if stop.code:
            raise
"""


@dataclass(frozen=True)
class Measured:
    """One case at one size. `megabytes` is what a call adds at its peak, or all of a process."""

    seconds: float
    megabytes: float
    rival: str = ""
    rival_seconds: float = 0.0
    disagreeing: tuple[str, ...] = ()


def cases(area: str) -> list[Case]:
    """The cases that a module holds, singly or in lists, in their order."""
    held = vars(importlib.import_module(f"benchmarks.wide.{area}")).values()
    flat = [item for value in held for item in (value if isinstance(value, list) else [value])]
    return list({id(item): item for item in flat if isinstance(item, Case)}.values())


def run(only: str, cpu: bool) -> None:
    """Print a table for each area, from a process of its own, so that no rival's threads linger."""
    for area in [only] if only in AREAS else AREAS:
        names = [case.name for case in cases(area) if only == area or only in case.name]
        if names:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                process.submit(_print_area, area, names, cpu).result()


def _print_area(area: str, names: list[str], cpu: bool) -> None:
    print_heading(area, COLUMNS)
    for case in cases(area):
        if case.name in names:
            clock = _cpu_seconds if cpu else time.perf_counter
            print_row(_cells(case, [_measure(case, size, clock) for size in case.sizes]))


def _measure(case: Case, size: object, clock: Clock) -> Measured:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        work = case.build(size)
        return _measure_verb(work, clock) if isinstance(work, Verb) else _measure_call(work, clock)


def _measure_verb(verb: Verb, clock: Clock) -> Measured:
    words = [str(word) for word in verb.words]
    seconds, (_, megabytes) = timed(lambda: in_fresh_process(_VERB, words), budget=1.5, clock=clock)
    return Measured(seconds, megabytes)


def _measure_call(call: Call, clock: Clock) -> Measured:
    call.ours()  # it may compile
    before = _reset_peak_megabytes()
    seconds, answer = timed(call.ours, budget=BUDGET_SECONDS, warm=False, clock=clock)
    megabytes = max(0, _peak_megabytes() - before)
    times, disagreeing = {}, []
    for rival in call.rivals:
        times[rival.name], theirs = timed(rival.call, budget=BUDGET_SECONDS, clock=clock)
        if not rival.agrees(answer, theirs):
            disagreeing.append(rival.name)
    fastest = min(times, key=times.__getitem__, default="")
    return Measured(seconds, megabytes, fastest, times.get(fastest, 0.0), tuple(disagreeing))


def _cells(case: Case, measured: list[Measured]) -> list[str]:
    small, large, tenfold = measured
    too_slow = case.name.startswith("interplay ") and small.seconds > VERB_SECONDS
    too_steep = tenfold.seconds > GROWTH_SLACK * case.needs * large.seconds
    rivals = " / ".join(dict.fromkeys(m.rival for m in measured if m.rival))
    against = f"{', '.join(map(_lead, measured))} {rivals}" if rivals else ""
    if disagreeing := sorted({name for m in measured for name in m.disagreeing}):
        against += f"; **another answer than {', '.join(disagreeing)}**"
    name, comma, variant = case.name.partition(",")
    return [
        f"`{name}`{comma}{variant}",
        _sizes(case),
        _bold(duration(small.seconds), too_slow),
        duration(large.seconds),
        _bold(duration(tenfold.seconds), too_steep),
        f"{large.megabytes:,.0f}; {tenfold.megabytes:,.0f}",
        against,
    ]


def _sizes(case: Case) -> str:
    """The words around the numbers are said once: ``3; 30; 300 runs``."""
    first, last = case.unit.index("{"), case.unit.rindex("}") + 1
    numbers = "; ".join(case.unit[first:last].format(size) for size in case.sizes)
    return case.unit[:first] + numbers + case.unit[last:]


def _lead(measured: Measured) -> str:
    if not measured.rival:
        return "–"
    times = measured.rival_seconds / measured.seconds
    return _bold(ratio(times), times < 2 and measured.seconds > NEGLIGIBLE_SECONDS)


def _bold(text: str, short: bool) -> str:
    return f"**{text}**" if short else text


def _cpu_seconds() -> float:
    used = os.times()
    return time.process_time() + used.children_user + used.children_system


def _reset_peak_megabytes() -> float:
    """Hand freed memory back to Linux, and start its high-water mark afresh."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _peak_megabytes()


def _peak_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
