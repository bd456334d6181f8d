import csv
import io
import json
from pathlib import Path

import pytest

import interplay as ip

AWKWARD = ["=1+1", r"$\frac$", "[bold]x[/y]", "_under\x1b[2J", "007"]


@pytest.fixture
def awkward_log(tmp_path):
    with (tmp_path / "log.csv").open("w", newline="") as file:
        rows = [(a, b, a) for a in AWKWARD for b in AWKWARD if a < b] + [("007", "=1+1", "=1+1")]
        csv.writer(file).writerows([("model_a", "model_b", "winner"), *rows])
    return "log.csv"


def test_json_holds_the_librarys_answer(interplay):
    status, output, errors = interplay("rank", "example", "--json")
    assert (status, errors) == (0, "")
    document = json.loads(output)
    assert document == ip.rank(ip.read_matches(ip.example_league())).to_dict()
    assert document["matches"] == 900


@pytest.mark.parametrize("by", ["rating", "alpharank", "nash", "elo"])
def test_by_and_top(interplay, by):
    everyone = json.loads(interplay("rank", "example", "--json", "--by", by)[1])["agents"]
    best = json.loads(interplay("rank", "example", "--json", "--by", by, "--top", 3)[1])["agents"]
    assert [row[by] for row in best] == pytest.approx(
        sorted((r[by] for r in everyone), reverse=True)[:3]
    )


def test_fitting_options(interplay):
    options = ["--prior", "none", "--anchor", "rock=0", "--advantage", "--alpha", "inf", "--json"]
    document = json.loads(interplay("rank", "example", *options)[1])
    assert next(row["rating"] for row in document["agents"] if row["name"] == "rock") == 0
    assert document["advantage"]["low"] < 0 < document["advantage"]["high"]


def test_a_table_has_intervals_only_with_counts(interplay):
    Path("chart.csv").write_text(",a,b\na,50,70\nb,30,50\n")
    assert json.loads(interplay("rank", "chart.csv", "--json")[1])["matches"] is None
    assert "95% interval" not in interplay("rank", "chart.csv")[1]
    assert "95% interval" in interplay("rank", "chart.csv", "--matches-per-pair", 40)[1]


def test_names_stay_text(interplay, awkward_log):
    table = interplay("rank", awkward_log, "--plot", "board.svg")[1]
    assert "[bold]x[/y]" in table
    assert "\x1b" not in table
    assert r"\frac" in Path("board.svg").read_text(encoding="utf-8")
    exported = csv.DictReader(io.StringIO(interplay("rank", awkward_log, "--csv")[1]))
    assert {row["name"] for row in exported} == {"'=1+1", *AWKWARD[1:]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv"),
        (["example", "--json", "--csv"], "one of --json and --csv"),
        (["example", "--anchor", "rok"], "'rock'"),
        (["example", "--prior", "some"], "--prior needs a number"),
        (["example", "--alpha", "-1"], "alpha must be"),
        (["example", "--plot", "board.doc"], ".png"),
        (["example", "--plot", "nowhere/board.png"], "no folder"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(interplay, arguments, message):
    status, output, errors = interplay("rank", *arguments)
    assert (status, output) == (2, "")
    assert message in errors
    assert len(errors.splitlines()) == 1
