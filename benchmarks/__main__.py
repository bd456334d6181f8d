"""Run the named benchmark suites, or all of them, and print Markdown tables."""

import argparse
import importlib
from pathlib import Path

from benchmarks import survey
from benchmarks.harness import duration, print_heading, print_row, ratio

DEEP = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
SUITES = ["wide", *DEEP]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument(
        "--only", default="", metavar="WORD", help="in wide: an area, or part of a case's name"
    )
    parser.add_argument(
        "--cpu", action="store_true", help="in wide: count CPU time, for a busy machine"
    )
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(sorted(unknown))}; choose from {', '.join(SUITES)}")
    for suite in options.suites or SUITES:
        if suite == "wide":
            survey.run(options.only, options.cpu)
        else:
            _print_suite(suite)


def _print_suite(suite: str) -> None:
    print_heading(suite, ["Work", "Interplay", "Rival", "Ratio", "Check"])
    for row in importlib.import_module(f"benchmarks.bench_{suite}").run():
        rival = times = ""
        if row.rival_seconds is not None:
            rival = f"{row.rival} {duration(row.rival_seconds)}"
            times = ratio(row.rival_seconds / row.seconds)
        print_row([row.work, duration(row.seconds), rival, times, row.check])


if __name__ == "__main__":
    main()
