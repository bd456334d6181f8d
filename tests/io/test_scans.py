"""A scan must give what the walk through the rows gives, wherever its blocks end."""

import json
import random
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from interplay.core.errors import InputError
from interplay.io.matches import read_matches
from interplay.io.tally import tally_log
from tests.io.views import totals

NAMES = ["Ann", "Bob", " Ann", "Zoë", "7", "7.0", "a,b", 'x"y', "two\r\nlines", "tab\tbed", "\\"]
NAMES += ["a" * 8, "a" * 16, "a" * 8 + "b" * 8, "b" * 8 + "a" * 8, "a" * 17, "nul\0", "日本"]
OUTCOMES = {
    ("winner",): ["a", "b", "tie", ""],
    ("score",): [1, 0, 0.5, 0.1, 1e-7, "0,25", "1/2", "win", None],
    ("score_a", "score_b"): [0, 1, 2.5, 950, 1.125, -3, 1e20],
    ("wins_a", "wins_b", "count"): [0, 1, 12],
}
REMARKS = ["", "é", '""', "a\nb", 'He said "no",\r', 1.5e300, True, None, [1, {"a": [[], "]}"]}]]


def records(rng):
    columns, values = rng.choice(list(OUTCOMES.items()))
    names = rng.sample(NAMES, 4)
    return [
        dict(zip("ab", rng.sample(names, 2), strict=True))
        | {column: rng.choice(values) for column in columns}
        | {"remark": rng.choice(REMARKS)}
        for _ in range(rng.randint(1, 12))
    ]


def delimited(rng):
    separator, rows = rng.choice(",;\t"), records(rng)

    def cell(value):
        text = "" if value is None else str(value)
        if set(text) & {separator, "\n", "\r"} or text[:1] == '"' or rng.random() < 0.2:
            text = '"' + text.replace('"', '""') + '"'
        return " " * rng.choice([0, 0, 0, 1, 3]) + text

    lines = [separator.join(map(cell, row)) for row in [rows[0], *map(dict.values, rows)]]
    for extra in rng.sample(["", "  ", separator * 9, lines[0], lines[1] + separator], 2):
        lines.insert(rng.randint(1, len(lines)), extra)
    title = rng.choice(["", "", f'"Spring\r\nléague"{separator}2024\n\n'])
    return "log.csv", title + "".join(line + rng.choice(["\n", "\r\n", "\r"]) for line in lines)


def json_text(rng):
    rows = records(rng)
    for row in rng.sample(rows, min(2, len(rows))):
        row |= rng.choice([{}, {"A": row["a"], "a": None}, {"A": "unread"}, {"neutral": True}])
    rows.insert(rng.randint(0, len(rows)), {})
    style = {"ensure_ascii": rng.random() < 0.5, "separators": rng.choice([",:", (" , ", ":\t")])}
    if rng.random() < 0.3:
        return "log.json", json.dumps(rows, indent=rng.choice([None, 1]), **style)
    ends = ["\n", "\r\n", " \n\n"]
    return "log.jsonl", "".join(json.dumps(row, **style) + rng.choice(ends) for row in rows)


def saved(rng, text):
    """The bytes of a text, perhaps with a mark of its encoding and perhaps damaged."""
    data = rng.choice([text, text.rstrip()]).encode(rng.choice(["utf-8", "utf-8-sig"]))
    for _ in range(rng.choice([0, 0, 1, 2])):
        at = rng.randrange(len(data))
        slip = rng.choice([b"", *map(int.to_bytes, b'",;\n\\ {}[]:0.e-')])
        data = data[:at] + slip + data[at + rng.randint(0, 1) :]
    return data


def outcome(source, keep_order):
    try:
        matches = read_matches(source, keep_order=keep_order, encoding="cp1252")
    except InputError as error:
        return str(error)
    totals = [matches.first, matches.second, matches.sided, matches.played, matches.score]
    arrays = [*totals, matches.squares, *(matches.history if keep_order else ())]
    return matches.names, matches.notes, [np.round(1.0 * array, 11).tolist() for array in arrays]


@pytest.fixture
def compare(monkeypatch):
    """Check a scan in tiny pieces against the walk, and say whether it managed alone."""

    def compare(source, rng):
        keep_order, scans = rng.random() < 0.2, []

        def watched(*given, scan, **options):
            scans.append(scan)
            return tally_log(*given, scan=scan, **options)

        with monkeypatch.context() as patch:
            patch.setattr("interplay.io.matches.tally_log", walk_only)
            expected = outcome(source, keep_order)
            patch.setattr("interplay.io.matches.tally_log", watched)
            for name, sizes in SIZES.items():
                patch.setattr(f"interplay.io.{name}", rng.choice(sizes))
            assert outcome(source, keep_order) == expected
        return not isinstance(expected, str) and scans[-1]

    return compare


SIZES = {
    "logs.FEW_ROWS": [0],
    "scans.FIRST_BYTES": range(1, 200),
    "scans.BLOCK_BYTES": range(1, 200),
    "scans.BATCH_ROWS": [8, 100],
    "scans.MANY_CELLS": [0, 100],
    "grids.SCANNED_LENGTHS": [range(1, 1000)],
    "frames.BATCH_ROWS": [3, 100],
    "parquet.SLICE_ROWS": [32, 200],
    "tally.MERGED_ROWS": [1, 100],
    "tally.WALKED_ROWS": [1, 100],
}


FORGIVEN = {delimited: re.compile(rb'" +(?:[,;\t\r\n]|$)'), json_text: re.compile(rb",\s*[]}]")}


def walk_only(log, layout, *, scan, keep_order):
    return tally_log(log, layout, scan=False, keep_order=keep_order)


@pytest.mark.parametrize("write", [delimited, json_text])
def test_text(compare, tmp_path, write):
    scanned = 0
    for seed in range(120):
        name, text = write(rng := random.Random(seed))
        (path := tmp_path / name).write_bytes(data := saved(rng, text))
        if not FORGIVEN[write].search(data):
            scanned += compare(path, rng)
    assert scanned > 40


def test_frames_and_parquet(compare, tmp_path):
    scanned = 0
    for seed in range(12):
        rows = records(rng := random.Random(seed))
        mixed = pd.DataFrame(rows * 3).drop(columns="remark")
        typed = mixed.map(lambda value: 0.75 if value in ("0,25", "1/2", "win") else value)
        if seed % 2:
            typed[["a", "b"]] = typed[["a", "b"]].map(NAMES.index)
        typed.to_parquet(path := tmp_path / "log.parquet", row_group_size=7)
        frames = [mixed, mixed.astype("category"), typed.convert_dtypes(), pl.read_parquet(path)]
        scanned += sum(compare(source, rng) for source in [*frames, path])
    assert scanned > 50


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.csv", '"Cup" \n"winner" , "loser" \n"Ann"  , "Bob" \n'),
        ("log.json", '[{"winner": "Ann", "loser": "Bob", "sets": [1,],},]'),
    ],
)
def test_slips_of_punctuation_are_forgiven(read, name, text):
    assert totals(read(text, name)) == {("Ann", "Bob"): (1, 1)}


@pytest.mark.parametrize("word", ["nan", "-nan", "NaN", "NAN"])
def test_numbers_as_c_prints_them(read, word):
    line = '{{"a": "Ann", "b": "Nan", "score": {}, "loss": [inf, -inf, Inf, -Infinity]}}\n'
    matches = read("".join(map(line.format, [word, 1, '"nan"', '"1/2"'])), "log.jsonl")
    assert totals(matches) == {("Ann", "Nan"): (2, 1.5)}
    with pytest.raises(InputError, match="Row 1 is not valid JSON"):
        read(line.format(word + "a"), "log.jsonl")


def test_a_column_that_is_not_used_may_hold_anything(tmp_path):
    frame = pl.DataFrame({"a": ["Ann"], "b": ["Bob"], "score": [1]})
    frame.with_columns(picture=b"\xff\xd8").write_parquet(path := tmp_path / "log.parquet")
    for source in (path, frame.with_columns(time=pl.lit(10**15).cast(pl.Datetime("ms")))):
        assert totals(read_matches(source)) == {("Ann", "Bob"): (1, 1)}


def test_arrow_string_views(as_if_large):
    columns = {"a": ["Ann", "Ann"], "b": ["Bob", "Bob"], "winner": ["a", None]}
    table = pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string_view())))
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    for matches in (read_matches(frame), as_if_large(read_matches, frame)):
        assert totals(matches) == {("Ann", "Bob"): (1, 1)}


@pytest.mark.parametrize(
    "top", ['winner,loser,"note\nAnn,Bob,"x"', 'winner,"loser\nAnn,"Bob"\nwinner,loser,note']
)
def test_a_fault_in_or_above_the_header_hides_no_row(read, top):
    with pytest.raises(InputError, match="Row 1 has a quotation mark"):
        read(f"{top}\nAnn,Cy,y\n")


def test_bytes_that_are_not_text(read):
    rows = "Zoë,Al,x\n".encode() * 9_000
    assert read(b"winner,loser,note\n" + rows + b"Al,Bo,\xff\n").names == ("Al", "Bo", "Zoë")
    rows = b'{"winner": "Al", "loser": "Bo"}\n' * 3_000
    last = '{"winner": "Müller", "loser": "Al"}'.encode("cp1252")
    assert read(rows + last, "log.jsonl", encoding="cp1252").names == ("Al", "Bo", "Müller")


@pytest.mark.parametrize("dtype", ["f4", "Float32", "Sparse[float]", ">f8", "float[pyarrow]"])
def test_floats_of_any_kind_keep_their_digits(as_if_large, dtype):
    frame = pd.DataFrame({"winner": pd.Series([0.1, 7]).astype(dtype), "loser": "z"})
    assert as_if_large(read_matches, frame).names == ("0.1", "7", "z")


def test_groups_too_varied_for_one_integer():
    wins = np.arange(60_000) * 7
    pairs = {"a": wins % 1000, "b": wins % 1001 + 1000}
    frame = pd.DataFrame(pairs | {"wins_a": wins, "wins_b": wins + 1, "ties": wins + 2})
    matches = read_matches(frame)
    assert len(matches.first) == 60_000
    assert matches.played.sum() == (3 * wins + 3).sum()


def test_rounding_does_not_pile_up():
    matches = read_matches(pd.DataFrame({"a": "x", "b": "y", "score": np.full(100_000, 0.1)}))
    assert matches.score[0] == pytest.approx(10_000, rel=1e-15)


def test_parquet_scores_that_are_text_and_never_repeat(tmp_path, monkeypatch):
    monkeypatch.setattr("interplay.io.parquet.SLICE_ROWS", 2048)
    monkeypatch.setattr("interplay.io.rows.SCANNED_CELLS", 100)
    scores = [str(step / 4096) for step in range(4096)] + ["1/2", "win", "0,5", None]
    frame = pl.DataFrame({"score": scores}).with_columns(a=pl.lit("Ann"), b=pl.lit("Bob"))
    frame.write_parquet(path := tmp_path / "log.parquet")
    assert totals(read_matches(path)) == {("Ann", "Bob"): (4099, 4095 / 2 + 2)}
