import gzip
import json
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from interplay.core.errors import InputError
from interplay.io.matches import read_matches
from interplay.ranking.matches import Matches
from tests.io.views import noted, totals

LOG = "left,right,winner\nAnn,Bob,left\nBob,Cy,tie\nCy,Ann,right\nBob,Ann,left\n"
EXPECTED = {("Ann", "Bob"): (2, 1), ("Ann", "Cy"): (1, 1), ("Bob", "Cy"): (1, 0.5)}
HEADER, *ROWS = (line.split(",") for line in LOG.split())
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def with_outcomes(header, *outcomes):
    lines = (f"{a},{b},{outcome}" for (a, b, _), outcome in zip(ROWS, outcomes, strict=True))
    return "\n".join([header, *lines])


@pytest.mark.parametrize(
    "log",
    [
        ("model_a,model_b,winner", "model_a", "tie (bothbad)", "model_b", "Model A"),
        ("model_a,model_b,winner", "A", "both_bad", "B", "A"),
        ("Player 1,Player 2,Winner", "Ann", "Draw", "ann", "Bob"),
        ("p1,p2,result", "1", "X", "2", "1"),
        ("a,b,result", "1", "0.5", "0", "1"),
        ("a,b,outcome", "W", "D", "L", "win"),
        ("White,Black,Result", "1-0", "½-½", "0-1", "1–0"),
        ("home,away,result", "H", "D", "A", "H"),
        ("home,away,score", "2-1", "0-0", "9:10", "3 - 0"),
        ("a,b,score", "1", "1/2", "0.0", "100%"),
        ("HomeTeam,AwayTeam,FTHG,FTAG", "10,9", "0,0", "1,2", '"1,5",1'),
        ("home,away,home_score,away_score,winner", "1,1,Ann", "2,2,", "0,1,Ann", "1,0,Bob"),
        ("model_a,model_b,wins_a,wins_b,ties", "1,0,0", "0,0,1", "0,1,", "1,0,0"),
        ("a,b,winner_model_a,winner_model_b,winner_tie", "1,0,0", "0,0,1", "0,1,0", "1,0,0"),
    ],
    ids=lambda log: f"{log[0]}:{log[1]}",
)
def test_layouts_are_recognised(read, log):
    matches = read(with_outcomes(*log))
    assert totals(matches) == EXPECTED
    assert matches.sided.all()
    assert matches.squares.sum() == 2.25


@pytest.mark.parametrize(
    ("log", "options"),
    [
        (("u,v,best", "u", "tie", "v", "u"), {"winner": "best"}),
        (("u,v,x'\"y", "1", ".5", "0", "1"), {"score": "x'\"y"}),
        (("u,v,g,h", "1,0", "0,0", "0,3", "2,1"), {"scores": ("G", "H")}),
        (("u,v,w,l,d", "1,0,0", "0,0,1", "0,1,0", "1,0,0"), {"counts": ["w", "l", "d"]}),
    ],
)
def test_options_name_columns(read, log, options):
    assert totals(read(with_outcomes(*log), first="u", second="v", **options)) == EXPECTED


@pytest.mark.parametrize(
    "log",
    [
        ("home,away,winner", "home", "tie", "away", "home"),
        ("home,away,result", "1-0", "D", "0-1", "H"),
        ("home,away,result", "2-0", "1-1", "0-3", "1-0"),
        ("home,away,FTHG,FTAG", "1,0", "0,0", "0,1", "1,0"),
    ],
)
def test_naming_the_sides_in_reverse_keeps_the_results(read, log):
    assert totals(read(with_outcomes(*log), first="away", second="home")) == EXPECTED


def test_winner_and_loser_have_no_sides(read):
    matches = read("loser_name,winner_name,score\nBob,Ann,W/O\nBob,Ann,6-0\nAnn,Bob,RET")
    assert totals(matches) == {("Ann", "Bob"): (3, 2)}
    assert not matches.sided.any()
    assert totals(read("up,down\nAnn,Bob", winner="down", loser="up")) == {("Ann", "Bob"): (1, 0)}


def test_flag_and_count_columns(read):
    matches = read("home,away,winner,neutral\nA,B,home,TRUE\nA,B,home,FALSE\nA,B,away,")
    assert matches.played[matches.sided].tolist() == [2]
    assert totals(read("winner,loser,draw,count\nA,B,no,3\nA,B,yes,2")) == {("A", "B"): (5, 4)}


def test_fractional_scores_match_the_single_results(read):
    rng = np.random.default_rng(0)
    a, b, score = *rng.choice(list("pqrs"), (2, 300)), rng.random(300)
    text = "a,b,score\n" + "".join(map("{},{},{}\n".format, a, b, score, strict=True))
    expected, ordered = Matches.from_results(a, b, score), read(text, keep_order=True)
    for matches in (read(text), ordered):
        for field in ("first", "second", "played", "score", "squares"):
            np.testing.assert_allclose(getattr(matches, field), getattr(expected, field), 1e-13)
    np.testing.assert_array_equal(ordered.history, expected.history)


def test_order_survives_a_parallel_scan(read, monkeypatch):
    monkeypatch.setattr("interplay.io.scans.BLOCK_BYTES", 1 << 18)
    score = np.random.default_rng(0).integers(2, size=300_000)
    text = "a,b,score\n" + "".join(map("first-agent,second-agent,{}\n".format, score.tolist()))
    np.testing.assert_array_equal(read(text, keep_order=True).history.score, score)


@pytest.mark.parametrize(
    "content",
    [
        LOG.replace(",", ";"),
        LOG.replace(",", "\t"),
        LOG.replace(",", " "),
        LOG.replace(",", " , "),
        LOG.replace("\n", "\r"),
        LOG.replace("\n", "\r\n", 2),
        LOG.replace("\n", ",\n"),
        LOG.replace("\n", "\n\n  \n,,\n"),
        LOG.replace("Bob,Ann", "left,right,winner\nBob,Ann"),
        '"Spring\nleague", 2024\n\nExported,today\n' + LOG,
        "\r\n\r\nTitle\r\n\r\n" + LOG.replace("\n", "\r\n"),
        LOG.encode("utf-8-sig"),
        LOG.encode("utf-16"),
    ],
)
def test_files_as_people_save_them(read, content):
    assert totals(read(content)) == EXPECTED


def test_names_stay_text(read):
    names = ["007", "7", "1e3", "1000", "NA", "null", "nan", "TRUE", "a'b", "x,y", "Müller"]
    text = "a,b,winner\n" + "".join(f'"{name}",z,"{name}"\n' for name in names)
    for content in (text, text.encode("cp1252")):
        assert totals(read(content)) == {(name, "z"): (1, 1) for name in names}


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("p1,p2,winner\nA,B,A\nB,A,A", 2),
        ("left,right,winner\nleft,z,left\nz,left,z\nz,left,left", 2),
        ("left,right,winner\ntie,x,left\nx,tie,tie", 1.5),
        ("a,b,winner\ntie,x,tie\nx,tie,draw", 1.5),
        ("p1,p2,winner\nD,E,D\nE,D,D", 2),
    ],
)
def test_agents_named_like_labels_are_resolved(read, text, score):
    assert [total for _, total in totals(read(text)).values()] == [score]


@pytest.mark.parametrize(
    "text",
    [
        "left,right,winner\nleft,x,left\nx,left,left",
        "a,b,winner\nx,y,x\ntie,x,tie",
        "p1,p2,winner\n1,2,1\n2,1,1",
        "a,b,winner\nx,y,NA\nNA,x,NA",
    ],
)
def test_or_else_refused(read, text):
    with pytest.raises(InputError, match=r"Row 3 .* two ways"):
        read(text)


def test_what_is_set_aside_is_reported(read):
    matches = read(LOG + "Ann,Bob,\nAnn,Di,*\nCy,Cy,left\n", keep_order=True)
    assert totals(matches) == EXPECTED
    assert matches.names == ("Ann", "Bob", "Cy")
    assert matches.history.score.tolist() == [1, 0.5, 0, 1]
    for phrase in ("2 rows with no result", "1 match of self-play", "no matches for 'Di'"):
        assert phrase in noted(matches)
    assert read("home,away,home_score,away_score\nA,B,1,0\nA,B,,\nA,B,NA,NA").total == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LOG + "Ann,Bob,lfet\nAnn,Bob,aaa", "Row 6 has 'lfet'"),
        ("Title\n\n" + LOG + "\nAnn,Bob,Cy", "Row 9 has 'Cy'"),
        (LOG + "Ann, ,left", "Row 6 has no name under 'right'"),
        (LOG + "Ann,Bob", "Row 6 has 2 cells"),
        (LOG + "Ann,Bob,left,Cy", "Row 6 has 4 cells"),
        (LOG + 'Ann,"Bob,left\nAnn,Bob,left', "Row 6 has a quotation mark"),
        ("a,b,winner\nx,y,1\nx,y,0", "Row 3 has '0'.*`score`"),
        ("a,b,winner\nx,y,1\nx,y,-1", "Row 3 has '-1'"),
        ("a,b,score\nx,y,1\nx,y,3", "Row 3 has '3'"),
        ("a,b,score_a,score_b\nx,y,1,", "Row 2 has '' under 'score_b'"),
        ("a,b,score_a,score_b\nx,y,inf,1", "Row 2 has 'inf'"),
        ("a,b,wins_a,wins_b\nx,y,1,-2", "Row 2 has '-2'"),
        ("a,b,winner,neutral\nx,y,a,maybe", "Row 2 has 'maybe'"),
        ("a,b,winner,Winner\nx,y,a,b", "Several columns"),
        ("a,b,when\nx,y,now", "No column gives the outcome"),
        ("u,v,w\n" + "x,y,1\n" * 9, "`first` and `second`"),
        ("a,b,winner\n", "no matches"),
        ("a,b,winner\nx,x,a", "No match between two agents"),
        ("", "empty"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first": "left"}, "go together"),
        ({"winner": "won"}, "no column 'won'.*'left', 'right' and 'winner'"),
        ({"winner": "winner", "score": "s"}, "Keep one"),
        ({"first": "left", "second": "left"}, "twice"),
        ({"scores": "ab"}, "two columns"),
        ({"values": "odds"}, "one of"),
        ({"matches_per_pair": 5}, "for tables"),
        ({"sheet": 1}, "workbook"),
    ],
)
def test_unusable_options_are_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read(LOG, **options)


def test_totals_have_no_order(read):
    with pytest.raises(InputError, match="single matches"):
        read("a,b,wins_a,wins_b\nx,y,1,2", keep_order=True)


@pytest.mark.parametrize("name", ["a*", "a?", "[a]b", "it's", "left=x", "a\\*", "{a,b}"])
def test_file_names_are_only_names(read, tmp_path, name):
    for suffix, write in (("csv", pl.DataFrame.write_csv), ("pq", pl.DataFrame.write_parquet)):
        write(pl.DataFrame(RECORDS[:1]), tmp_path / f"ab.{suffix}")
        write(pl.DataFrame(RECORDS), tmp_path / "whole")
        assert totals(read((tmp_path / "whole").read_bytes(), f"{name}.{suffix}")) == EXPECTED


def test_gzip_and_pipes(read, tmp_path):
    packed = gzip.compress(LOG.encode())
    assert totals(read(packed, "log.csv.gz")) == EXPECTED
    with pytest.raises(InputError, match="cannot be read"):
        read(packed[:-12], "log.csv.gz")
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[LOG], daemon=True).start()
    assert totals(read_matches(pipe)) == EXPECTED


@pytest.mark.parametrize("kind", ["parquet", "xlsx", "npz", "npy", "jsonl", "pgn", "csv"])
def test_damaged_and_absent_files(read, tmp_path, kind):
    with pytest.raises(InputError, match=f"junk.{kind}"):
        read(bytes(range(256)), f"junk.{kind}")
    with pytest.raises(InputError, match="No such file"):
        read_matches(tmp_path / f"absent.{kind}")


def test_json(read):
    lines = "\n".join(map(json.dumps, RECORDS))
    assert totals(read(lines, "log.jsonl")) == EXPECTED
    assert totals(read(lines.encode("utf-16"), "log.txt")) == EXPECTED
    assert totals(read(json.dumps(RECORDS, indent=1), "log.json")) == EXPECTED
    for last, message in [
        ('{"left": "Ann", "ri', "Row 6 is not valid JSON"),
        ('{"a": "Ann", "other": "Bob"}', "Row 6 has no name"),
        ("[1]", "Row 6 is .1."),
    ]:
        with pytest.raises(InputError, match=message):
            read(f"{lines}\n\n{last}", "log.jsonl")


def test_json_keys_may_vary_and_come_late(read):
    late = '{"Winner": "a", "b": 7, "a": "007", "neutral": true, "x/y": {}}'
    matches = read('{"a": "007", "b": 7}\n' * 30_000 + late, "log.jsonl")
    assert totals(matches) == {("007", "7"): (1, 1)}
    assert not matches.sided.any()


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    for name, rows in {"all": ROWS, "ids": [[1, 2.0, "left"], [], [1, 2, "oops"]]}.items():
        sheet = book.create_sheet(name)
        for row in [["Title"], [], HEADER, *rows]:
            sheet.append([None, *row])
    book.save(path := tmp_path / "log.xlsx")
    assert totals(read_matches(path)) == totals(read_matches(path, sheet=2)) == EXPECTED
    assert "sheet 'all'" in noted(read_matches(path))
    with pytest.raises(InputError, match=r"sheet 'ids': Row 6 has 'oops' .* '1' against '2'"):
        read_matches(path, sheet="ids")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame])
def test_frames(frame):
    assert totals(read_matches(frame(RECORDS))) == EXPECTED
    assert totals(read_matches(frame([*RECORDS, dict.fromkeys(HEADER)]))) == EXPECTED
    numbered = frame({"a": [7, 7], "b": [8, 8], "winner": [8.0, float("nan")]})
    assert totals(read_matches(numbered)) == {("7", "8"): (1, 0)}
    with pytest.raises(InputError, match=r"Row 4 \(counting from 0\) has no name"):
        read_matches(frame([*RECORDS, {"left": "Ann", "right": None, "winner": "left"}]))


def test_pandas_indices_and_categories():
    frame = pd.DataFrame(RECORDS)
    for variant in (frame.set_index(["left", "right"]), frame.astype("category"), frame[::-1]):
        assert totals(read_matches(variant)) == EXPECTED


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["Ann", "Bob", "Cy"]), pl.Object])
def test_polars_types(dtype):
    names = pl.Series("left", [record["left"] for record in RECORDS], dtype=dtype)
    assert totals(read_matches(pl.DataFrame(RECORDS).with_columns(names))) == EXPECTED


def test_parquet_faults_name_the_row(tmp_path):
    frame = pl.DataFrame([*RECORDS, {"left": "Ann", "right": "Bob", "winner": "oops"}])
    frame.write_parquet(path := tmp_path / "log.parquet")
    with pytest.raises(InputError, match="Row 5 has 'oops'"):
        read_matches(path)


def test_files_need_no_frame_library_and_frames_no_pyarrow(tmp_path):
    (path := tmp_path / "log.csv").write_text(LOG)
    code = f"""
import sys
from interplay.io.matches import read_matches
assert read_matches({str(path)!r}).total == 4
assert not {{"pandas", "polars", "pyarrow"}} & set(sys.modules)
sys.modules["pyarrow"] = None
import pandas, polars
for library in pandas, polars:
    assert read_matches(library.read_csv({str(path)!r})).total == 4
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_result_beside_a_winner_and_a_loser_can_mark_a_draw(read):
    matches = read("winner,loser,result\nAnn,Bob,Draw\nAnn,Cy,6-4 6-2\nBob,Cy,D\n")
    assert totals(matches) == {
        ("Ann", "Bob"): (1, 0.5),
        ("Ann", "Cy"): (1, 1),
        ("Bob", "Cy"): (1, 1),
    }


@pytest.mark.parametrize("draws", ["n_draws", "num_ties", "Drawn", "tie_count"])
def test_counts_of_draws_are_not_dropped(read, draws):
    assert totals(read(f"a,b,wins,losses,{draws}\np,q,3,2,10\n")) == {("p", "q"): (15, 8)}


def test_a_whole_float_in_json_names_the_same_agent_as_the_integer(read):
    log = '{"a": 1, "b": 2.0, "score": 1.0}\n{"a": 2, "b": "1.0", "score": 0.0}\n'
    matches = read(log, "log.jsonl")
    assert totals(matches) == {("1", "2"): (1, 1), ("1.0", "2"): (1, 1)}
    assert "look alike, but stay separate agents: '1' and '1.0'" in noted(matches)


@pytest.mark.parametrize(("other", "wins"), [("3,5", 2), ("3.5", 1)])
def test_a_point_before_three_digits_is_read_like_the_other_scores(tmp_path, other, wins):
    path = tmp_path / "log.csv"
    path.write_text(f"home_team;away_team;home_score;away_score\na;b;1.200;950\na;b;{other};2\n")
    assert totals(read_matches(path)) == {("a", "b"): (2, wins)}


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("odd", ["007", 1.5])
def test_a_rare_kind_of_name_in_a_frame_is_not_cast(odd, dtype):
    names = pd.Series([7] * 3001 + [odd, 7.0] + [7] * 3000, dtype=object).astype(dtype)
    matches = read_matches(pd.DataFrame({"a": names, "b": "z", "winner": "a"}))
    assert set(matches.names) == {"7", str(odd), "z"}


def test_parquet_strings_that_are_not_marked_as_text(tmp_path):
    frame = pl.DataFrame({"winner": ["Zoë".encode()], "loser": [b"Al"]})
    frame.write_parquet(path := tmp_path / "log.parquet")
    assert read_matches(path).names == ("Al", "Zoë")


def test_a_late_fault_is_placed(read):
    with pytest.raises(InputError, match="Row 30002 has 2 cells"):
        read("a,b,score\n" + "1,2,1\n" * 30_000 + "1,2\n")


def test_folders_are_only_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "s3:" / "winner=right").mkdir(parents=True)
    (folder / "log.csv").write_text(LOG)
    assert totals(read_matches("s3://winner=right/log.csv")) == EXPECTED


def test_threads_do_not_see_each_other():
    def names(number):
        return read_matches(pd.DataFrame({"winner": [f"a{number}"], "loser": ["z"]})).names

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(names, range(24))) == [(f"a{n}", "z") for n in range(24)]


def test_messages_keep_backslashes(read):
    with pytest.raises(InputError, match=re.escape(r"'runs\new' against 'tab\there'")):
        read("a,b,winner\nruns\\new,tab\there,oops")


@pytest.mark.parametrize(
    "content",
    [
        "model_a,winner\nx,model_a\ny,model_b\n",
        "model_a,round,score\nx,1,1\ny,2,0\n",
        "player,score_a,score_b\nx,1,2\ny,3,0\n",
        "home,home_score,away_score\nx,1,2\ny,3,0\nz,1,1\n",
    ],
)
def test_a_short_log_that_lacks_an_agent_is_no_table(read, content):
    with pytest.raises(InputError, match="A log needs one for each of its two agents"):
        read(content)
