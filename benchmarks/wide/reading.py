"""Reading logs and tables, against reaching the same totals for each pair in pandas or polars."""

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


def same_totals(ours: ip.Matches, totals: Iterable[tuple[str, str, float, float]]) -> bool:
    first, second = (np.take(ours.names, agents) for agents in (ours.first, ours.second))
    return set(zip(first, second, ours.played, ours.score, strict=True)) == set(totals)


def by_pandas(load: Callable[[Any], Any]) -> Rival:
    import pandas as pd

    def totals() -> Any:
        # Counting first is quicker than scoring every row.
        counts = load(pd).groupby(COLUMNS).size().reset_index(name="played")
        counts["score"] = counts["played"] * counts["winner"].map(SCORES)
        return counts.groupby(COLUMNS[:2], as_index=False)[["played", "score"]].sum()

    return Rival(
        "pandas", totals, lambda ours, pairs: same_totals(ours, pairs.itertuples(index=False))
    )


def by_polars(scan: Callable[[Any], Any]) -> Rival:
    import polars as pl

    def totals() -> Any:
        score = pl.col("len") * pl.col("winner").replace_strict(SCORES)
        counts = scan(pl).group_by(COLUMNS).len()
        return counts.group_by(COLUMNS[:2]).agg(pl.sum("len"), score=score.sum()).collect()

    return Rival("polars", totals, lambda ours, pairs: same_totals(ours, pairs.iter_rows()))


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
        played, score = Counter(), Counter()
        for (white, black, result), count in counts.items():
            played[white, black] += count
            score[white, black] += count * SCORES[result]
        return same_totals(ours, ((*pair, played[pair], score[pair]) for pair in played))

    return Call(lambda: ip.read_matches("log.pgn"), [Rival("python-chess", headers, agrees)])


@case("read_matches, table of win rates", (3, 316, 1_000), "{0}×{0}")
def table(agents: int) -> Call:
    import pandas as pd

    lead = np.triu(np.random.default_rng(agents).uniform(-0.5, 0.5, (agents, agents)), 1)
    names = [f"agent {number}" for number in range(agents)]
    pd.DataFrame(0.5 + (lead - lead.T).round(4), names, names).round(4).to_csv("table.csv")

    def with_pandas() -> tuple[np.ndarray, ...]:
        """Each pair that met, with the mean of its two views."""
        frame = pd.read_csv("table.csv", index_col=0)
        rates = frame[frame.index].to_numpy()
        first, second = np.triu_indices(len(rates), 1)
        upper, lower = rates[first, second], 1 - rates[second, first]
        mean = (np.fmin(upper, lower) + np.fmax(upper, lower)) / 2
        met = ~np.isnan(mean)
        return first[met], second[met], mean[met]

    def agrees(ours: ip.Matches, pairs: tuple[np.ndarray, ...]) -> bool:
        return np.allclose([ours.first, ours.second, ours.score], pairs)

    rival = Rival("pandas", with_pandas, agrees)
    return Call(lambda: ip.read_matches("table.csv"), [rival])


@case("example_league", (1, 10, 100), "{:,} reads")
def example(reads: int) -> Call:
    return Call(lambda: [ip.read_matches(ip.example_league()) for _ in range(reads)])
