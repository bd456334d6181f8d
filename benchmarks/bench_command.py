"""Whole commands, from the start of the process to its end: warm, and the first time."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, timed
from tests.support import DATA, ROOT

COMMANDS = [
    "--help",
    "rank example",
    "next example",
    "solve chicken",
    "simulate rock-paper-scissors --rule replicator",
    "decouple tug-of-war",
    # The slowest to start, since they draw or need the most kernels.
    "rank example --plot league.png",
    "simulate rock-paper-scissors --analyse --plot run.png",
    "report example",
    "report chicken",
    "report tug-of-war",
    shlex.join(["report", str(ROOT / "examples" / "market.json")]),
]
if DATA.is_dir():
    for verb, log in (("rank", "llmfao.csv"), ("report", "chatbotarena_counts.csv")):
        COMMANDS.append(shlex.join([verb, str(DATA / "matches" / log)]))


def run() -> Iterator[Row]:
    importing = [sys.executable, "-c", "import interplay"]
    yield Row(
        "`import interplay`, with Python's start", timed(lambda: subprocess.run(importing))[0]
    )
    yield from map(_command, COMMANDS)


def _command(line: str) -> Row:
    words = shlex.split(line)
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode

        def call() -> None:
            command = [sys.executable, "-m", "interplay", *words]
            subprocess.run(command, env=environment, cwd=cache, check=True, capture_output=True)

        first, _ = timed(call, budget=0, warm=False)
        seconds, _ = timed(call, budget=3, warm=False)
    shown = " ".join(Path(word).name if Path(word).is_file() else word for word in words)
    return Row(f"`interplay {shown}`", seconds, check=f"{first:.1f} s the first time")
