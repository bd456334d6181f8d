"""From a CSV of matches to ratings, against pandas and evalica; and memory against rows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import evalica
import numpy as np
import pandas as pd

from benchmarks.harness import Row, in_fresh_process, timed
from interplay.io.matches import read_matches
from interplay.ranking.ratings import ratings

AGENTS = 100
OUTCOMES = {
    "model_a": evalica.Winner.X,
    "model_b": evalica.Winner.Y,
    "tie": evalica.Winner.Draw,
}
READ = """
import sys
from interplay.io.matches import read_matches
read_matches(sys.argv[1])
"""


def write_log(path: Path, rows: int) -> None:
    """An arena log: random pairings of Bradley-Terry agents, a fifth of them tied."""
    rng = np.random.default_rng(rows)
    names = np.array([f"model-{agent}-instruct" for agent in range(AGENTS)], dtype=object)
    skill = rng.normal(size=AGENTS)
    a = rng.integers(AGENTS, size=rows)
    b = (a + rng.integers(1, AGENTS, size=rows)) % AGENTS
    outcome = np.where(rng.random(rows) < 0.2, 2, rng.logistic(size=rows) > skill[a] - skill[b])
    labels = np.array(list(OUTCOMES), dtype=object)
    with path.open("w", encoding="utf-8") as stream:
        stream.write("model_a,model_b,winner\n")
        stream.writelines(
            map("{},{},{}\n".format, names[a], names[b], labels[outcome], strict=True)
        )


def rival_ratings(path: Path) -> pd.Series:
    log = pd.read_csv(path)
    # Lists, because evalica takes several times longer to walk pandas' own string columns.
    winners = [OUTCOMES[label] for label in log["winner"].tolist()]
    fit = evalica.bradley_terry(log["model_a"].tolist(), log["model_b"].tolist(), winners)
    return 400 * np.log10(fit.scores)


def compare(path: Path, rows: int) -> Row:
    seconds, ours = timed(lambda: ratings(read_matches(path), prior=None))
    rival_seconds, theirs = timed(lambda: rival_ratings(path))
    difference = ours.rating - theirs[list(ours.names)].to_numpy()
    check = f"ratings agree to {np.abs(difference - difference.mean()).max():.0e}"
    return Row(f"{rows:,}-row CSV to ratings", seconds, "pandas + evalica", rival_seconds, check)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for rows in (10_000, 2_000_000):
            write_log(path, rows)
            yield compare(path, rows)
        _, small = in_fresh_process(READ, [str(path)])
        body = path.read_bytes().partition(b"\n")[2]
        with path.open("ab") as stream:
            stream.writelines([body] * 3)
        _, large = in_fresh_process(READ, [str(path)])
        seconds, _ = timed(lambda: ratings(read_matches(path), prior=None), warm=False)
        check = f"reading peaks at {large:.0f} MB, and at {small:.0f} MB for a quarter of the rows"
        yield Row("8,000,000-row CSV to ratings", seconds, check=check)
