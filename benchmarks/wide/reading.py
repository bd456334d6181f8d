"""Reading logs and tables, against loading them with pandas or polars and grouping the rows."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

import interplay as ip
from benchmarks.wide.case import Call, Rival, case

COLUMNS = ["model_a", "model_b", "winner"]
SCORES = {"model_a": 1.0, "model_b": 0.0, "tie": 0.5, "1-0": 1.0, "0-1": 0.0, "1/2-1/2": 0.5}
RESULTS = {"model_a": "1-0", "model_b": "0-1", "tie": "1/2-1/2"}


def arena(rows: int) -> Any:
    """An arena log as a pandas frame. It is also saved, as ``log.csv``."""
    import pandas as pd

    from benchmarks.bench_reading import write_log

    write_log(Path("log.csv"), rows)
    return pd.read_csv("log.csv")


def same_totals(ours: ip.Matches, groups: Iterable[tuple[str, str, str, int]]) -> bool:
    played, score = Counter(), Counter()
    for first, second, outcome, count in groups:
        played[first, second] += count
        score[first, second] += count * SCORES[outcome]
    pairs = [(ours.names[a], ours.names[b]) for a, b in zip(ours.first, ours.second, strict=True)]
    totals = zip(pairs, ours.played, ours.score, strict=True)
    return set(totals) == {(pair, played[pair], score[pair]) for pair in played}


def by_pandas(load: Callable[[Any], Any]) -> Rival:
    import pandas as pd

    return Rival(
        "pandas",
        lambda: load(pd).groupby(COLUMNS).size(),
        lambda ours, sizes: same_totals(ours, sizes.reset_index().itertuples(index=False)),
    )


def by_polars(scan: Callable[[Any], Any]) -> Rival:
    import polars as pl

    return Rival(
        "polars",
        lambda: scan(pl).group_by(COLUMNS).len().collect(),
        lambda ours, sizes: same_totals(ours, sizes.iter_rows()),
    )


@case("read_matches, CSV", (30, 300_000, 3_000_000), "{:,} rows")
def csv_log(rows: int) -> Call:
    arena(rows)
    rivals = [
        by_pandas(lambda pd: pd.read_csv("log.csv")),
        by_polars(lambda pl: pl.scan_csv("log.csv")),
    ]
    return Call(lambda: ip.read_matches("log.csv"), rivals)


@case("read_matches, JSON Lines", (30, 50_000, 500_000), "{:,} rows")
def json_log(rows: int) -> Call:
    arena(rows).to_json("log.jsonl", orient="records", lines=True)
    rivals = [
        by_pandas(lambda pd: pd.read_json("log.jsonl", lines=True)),
        by_polars(lambda pl: pl.scan_ndjson("log.jsonl")),
    ]
    return Call(lambda: ip.read_matches("log.jsonl"), rivals)


@case("read_matches, Parquet", (30, 300_000, 3_000_000), "{:,} rows")
def parquet_log(rows: int) -> Call:
    arena(rows).to_parquet("log.parquet")
    rivals = [
        by_pandas(lambda pd: pd.read_parquet("log.parquet")),
        by_polars(lambda pl: pl.scan_parquet("log.parquet")),
    ]
    return Call(lambda: ip.read_matches("log.parquet"), rivals)


@case("read_matches, pandas frame", (30, 300_000, 3_000_000), "{:,} rows")
def pandas_log(rows: int) -> Call:
    frame = arena(rows)
    return Call(lambda: ip.read_matches(frame), [by_pandas(lambda _: frame)])


@case("read_matches, polars frame", (30, 300_000, 3_000_000), "{:,} rows")
def polars_log(rows: int) -> Call:
    import polars as pl

    frame = pl.from_pandas(arena(rows))
    return Call(lambda: ip.read_matches(frame), [by_polars(lambda _: frame.lazy())])


@case("read_matches, workbook", (30, 5_000, 50_000), "{:,} rows")
def workbook_log(rows: int) -> Call:
    arena(rows).to_excel("log.xlsx", index=False)
    rival = by_pandas(lambda pd: pd.read_excel("log.xlsx", engine="calamine"))
    return Call(lambda: ip.read_matches("log.xlsx"), [rival])


@case("read_matches, PGN", (3, 3_000, 30_000), "{:,} games")
def pgn_log(games: int) -> Call:
    import chess.pgn

    rng = np.random.default_rng(games)
    moves = [
        f"{n}. Nf3 {{ [%clk 0:02:{n:02}] }} O-O" if n % 4 else f"{n}. e4 d5\n" for n in range(60)
    ]
    with Path("log.pgn").open("w", encoding="utf-8") as stream:
        for number, (white, black, winner) in enumerate(arena(games).itertuples(index=False)):
            tags = {"Event": "Open", "Site": "?", "Date": "2024.05.01", "Round": number}
            tags |= {"White": white, "Black": black, "Result": RESULTS[winner]}
            tags |= {"WhiteElo": 2400, "BlackElo": 2300, "ECO": "A07"}
            stream.writelines(f'[{name} "{value}"]\n' for name, value in tags.items())
            stream.write(f"\n{' '.join(moves[1 : rng.integers(20, 60)])} {RESULTS[winner]}\n\n")

    def headers() -> Counter:
        with Path("log.pgn").open(encoding="utf-8") as stream:
            every = iter(lambda: chess.pgn.read_headers(stream), None)
            return Counter((tags["White"], tags["Black"], tags["Result"]) for tags in every)

    def agrees(ours: ip.Matches, counts: Counter) -> bool:
        return same_totals(ours, ((*game, count) for game, count in counts.items()))

    return Call(lambda: ip.read_matches("log.pgn"), [Rival("python-chess", headers, agrees)])


@case("read_matches, table of win rates", (3, 316, 1_000), "{0}×{0}")
def table(agents: int) -> Call:
    import pandas as pd

    lead = np.triu(np.random.default_rng(agents).uniform(-0.5, 0.5, (agents, agents)), 1)
    names = [f"agent {number}" for number in range(agents)]
    pd.DataFrame(0.5 + (lead - lead.T).round(4), names, names).round(4).to_csv("table.csv")

    def agrees(ours: ip.Matches, frame: Any) -> bool:
        return np.allclose(ours.score, frame.to_numpy()[np.triu_indices(agents, 1)])

    rival = Rival("pandas", lambda: pd.read_csv("table.csv", index_col=0), agrees)
    return Call(lambda: ip.read_matches("table.csv"), [rival])


@case("example_league", (1, 10, 100), "{:,} reads")
def example(reads: int) -> Call:
    return Call(lambda: [ip.read_matches(ip.example_league()) for _ in range(reads)])
