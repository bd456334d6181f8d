"""Run the named benchmark suites, or all of them, and print a Markdown table for each."""

import argparse
import importlib
from pathlib import Path

SUITES = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    chosen = parser.parse_args().suites or SUITES
    if unknown := set(chosen) - set(SUITES):
        parser.error(f"no suite {', '.join(sorted(unknown))}; choose from {', '.join(SUITES)}")
    for suite in chosen:
        print(
            f"\n### {suite}\n\n| Work | Interplay | Rival | Ratio | Check |\n|---|---|---|---|---|"
        )
        for row in importlib.import_module(f"benchmarks.bench_{suite}").run():
            rival = ratio = ""
            if row.rival_seconds is not None:
                rival = f"{row.rival} {duration(row.rival_seconds)}"
                times = row.rival_seconds / row.seconds
                ratio = f"{times:,.0f}×" if times >= 10 else f"{times:.1f}×"
            cells = [row.work, duration(row.seconds), rival, ratio, row.check]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
