import csv
import datetime
import io
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import interplay as ip
from interplay.io.games.reading import load_game

A, B = [[3, 0, 2], [5, 1, 4]], [[1, 5, 7], [0, 2, 6]]
NAMES = (("T", "B"), ("L", "M", "R"))
NUMBERED = (("0", "1"), ("0", "1", "2"))
reusing_a_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize(
    "text",
    [
        ',L,M,R\nT,"3,1","0,5","2,7"\nB,"5,0","1,2","4,6"\n',
        ";L;M;R\nT;3,1;0,5;2,7\nB;5,0;1,2;4,6\n",
        ",L,M,R\nT,3;1,0;5,2;7\nB,5;0,1;2,4;6\n",
        "\tL\tM\tR\r\nT\t(3, 1)\t(0, 5)\t(2, 7)\r\nB\t(5, 0)\t(1, 2)\t(4, 6)\r\n",
        ",L,M,R\nT,(3, 1),(0, 5),(2, 7)\nB,(5, 0),(1, 2),(4, 6)\n",
        ",L,M,R\nT,3,1,0,5,2,7\nB,5,0,1,2,4,6\n",
        ",L,,M,,R,\nT,3,1,0,5,2,7\nB,5,0,1,2,4,6\n",
        ",L,L,M,M,R,R\nT,3,1,0,5,2,7\nB,5,0,1,2,4,6\n",
        "L;M;R;\n3,1;0,5;2,7;T\n5,0;1,2;4,6;B\n",
        ";L;M;R\nT;3;1;0;5;2;7\nB;5;0;1;2;4;6\n",
        "   L    M    R\nT  3,1  0,5  2,7\nB  5,0  1,2  4,6\n",
        "| | L | M | R |\n|---|---|---|---|\n| T | 3, 1 | 0,5 | 2*,7* |\n| B | 5,0 | 1,2 | 4,6 |\n",
        "Homework;2027\n\n;L;M;R\nT;3,1;0,5;2,7\n\nB;5,0;1,2;4,6\n;;;\nSource: lecture\n",
        ";;;;\n;;L;M;R\n;T;3,1;0,5;2,7;my favourite\n;B;5,0;1,2;4,6\n",
        ",L,M,R\nT,3,0,2\nB,5,1,4\n\n,L,M,R\nT,1,5,7\nB,0,2,6\n",
        "Player 2\n,R,L,M\nT,7,1,5\nB,6,0,2\nPlayer 1\n,L,M,R\nT,3,0,2\nB,5,1,4\n",
        "A,L,M,R,,B,L,M,R\nT,3,0,2,,T,1,5,7\nB,5,1,4,,B,0,2,6\n",
        ",L,M,R\nT,3,0,2\nB,5,1,4\n\n,T,B\nL,1,0\nM,5,2\nR,7,6\n",
        "Ann,Bob,payoff Ann,payoff Bob\nT,L,3,1\nB,L,5,0\nT,M,0,5\nB,M,1,2\nT,R,2,7\nB,R,4,6\n",
    ],
)
def test_labelled_layouts_give_one_game(load, text):
    game = load(text).game
    assert (game.payoffs.tolist(), game.actions) == ([A, B], NAMES)


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("3,1;0,5;2,7\n5,0;1,2;4,6", NUMBERED),
        ("3;1,0;5,2;7\n5;0,1;2,4;6", NUMBERED),
        ("3,1 0,5 2,7\n5,0 1,2 4,6", NUMBERED),
        ("(3, 1) (0, 5) (2, 7)\n(5, 0) (1, 2) (4, 6)", NUMBERED),
        ("3,0,2\n5,1,4\n\n1,5,7\n0,2,6", NUMBERED),
        ("3,0,2,,1,5,7\n5,1,4,,0,2,6", NUMBERED),
        (",0,1,2\n0,3,0,2\n1,5,1,4\n\n,0,1,2\n0,1,5,7\n1,0,2,6", NUMBERED),
        ("T;3,1;0,5;2,7\nB;5,0;1,2;4,6", (NAMES[0], NUMBERED[1])),
        ("L;M;R\n3,1;0,5;2,7\n5,0;1,2;4,6", (NUMBERED[0], NAMES[1])),
        (";10;20;30\n1;3,1;0,5;2,7\n2;5,0;1,2;4,6", (("1", "2"), ("10", "20", "30"))),
        ("p;9;8;7\n1;(3,1);(0,5);(2,7)\n2;(5,0);(1,2);(4,6)", (("1", "2"), ("9", "8", "7"))),
        ("p;9;8;7\n1;3,1;0,5;2,7\n2;5,0;1,2;4,6", (("1", "2"), ("9", "8", "7"))),
    ],
)
def test_labels_may_be_numbers_or_absent(load, text, actions):
    game = load(text).game
    assert (game.payoffs.tolist(), game.actions) == ([A, B], actions)


@pytest.mark.parametrize(
    "text",
    [
        "Duel\nAnn \\ Bob;L;M;R\nT;3,1;0,5;2,7\nB;5,0;1,2;4,6",
        "Duel\n;;Bob\n;;L;M;R\nAnn;T;3,1;0,5;2,7\n;B;5,0;1,2;4,6",
        "Duel\n;Bob\nAnn;L;M;R\nT;3,1;0,5;2,7\nB;5,0;1,2;4,6",
    ],
)
def test_title_and_players(load, text):
    game = load(text).game
    assert (game.title, game.players, game.actions) == ("Duel", ("Ann", "Bob"), NAMES)


def test_numbers_are_exact(load):
    game = load(';L;R\nT;"1/3; 0,1";(−2; 1e-3)\nB;(½; 12%);($4; 1/1000000007)').game
    expected = [["1/3", "-2", "1/2", "4"], ["1/10", "1/1000", "3/25", "1/1000000007"]]
    assert [list(map(str, own.flat)) for own in game.exact_payoffs] == expected


def test_the_options_settle_what_a_comma_means(load):
    text = "3,3;0,5\n5,0;1,1"
    assert load(text).game.payoffs[0].tolist() == [[3, 0], [5, 1]]
    assert load(text, symmetric=True).game.payoffs[0].tolist() == [[3, 0], [5, 1]]
    game, notes = load(text, zero_sum=True)
    assert game.payoffs[0].tolist() == [[3.3, 0.5], [5, 1.1]]
    assert "'3,3' is not a pair" in " ".join(notes)
    assert load("0,5;1\n2;-1,25", symmetric=True).game.exact_payoffs[0, 1, 1] == Fraction(-5, 4)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1,2\n3,4", {}, "--zero-sum or --symmetric"),
        ("3,3,0,5\n5,0,1,1", {}, "If commas split its pairs"),
        ("3.3,0.5\n5,1.1", {}, r"type each pair as \(3, 3\)"),
        ("0,6;0,9\n0,95;0,1", {}, "a pair of payoffs or a decimal"),
        ("1,500;2\n3;4", {"zero_sum": True}, "decimals or thousands"),
        (";L;R\nT;1,-1;3.1\nB;2,-2;0,-1", {}, "Row 2, column 3 has '3.1'"),
        (";L;R\nT;3,1;0,5\nB;5,0", {}, "Row 3 has payoffs in 1 cell"),
        (",L,R\nT,3,1,0,5\nB,5,0,1", {}, "Row 3 has payoffs in 3 cells"),
        (";L;R\nT;3,1;0,5\nB;5,0;1,2;4,6", {}, "Row [23]"),
        (";L;M;R\nT;3,1;0,5\nB;5,0;1,2", {}, "'R' has no payoffs"),
        (";L;R\nT;3,1;x\nB;5,0;1,2", {}, "Row 2, column 3 has 'x'"),
        (";L;R\nT;3,1;0,5\nB;?;?", {}, r"Row 3, column 2 has '\?'"),
        (";L;R\nT;3,1;0,5\nB;x;y", {}, "Row 3"),
        (";L;R\nT;3,1;0,5\nB;;", {}, "Row 3 has no payoffs"),
        (";L;R\nT;;\nB;3,1;0,5", {}, "Row 2 has no payoffs"),
        (";L;R\nT;?;?\nB;3,1;0,5", {}, "Row 2"),
        (";L;R\nT;3,1;x\nB;5,0;y", {}, "'R' has no payoffs"),
        ("T,,1,2\nM,1,0,4\nB,2,7,0", {"zero_sum": True}, "Row 1 has payoffs in 2 cells"),
        ("1,inf\n2,nan", {"zero_sum": True}, "'inf'"),
        ("nan,1\ninf,2", {"zero_sum": True}, "'nan'"),
        ("nan,inf\n1,2\n3,4", {"zero_sum": True}, "'nan'"),
        (",1,2\n3,0,4\n1,7,0", {"zero_sum": True}, "Row 1"),
        ("1,2\n3,1e999999999", {"zero_sum": True}, "Row 2, column 2: .* range"),
        ("(1,1);(2,2)\n(3,3);(4,4)", {"zero_sum": True}, "not zero-sum"),
        ("(1,1);(2,2)\n(3,3);(4,4)", {"symmetric": True}, "not symmetric"),
        ("1,2,3\n4,5,6", {"symmetric": True}, "square"),
        ("A\n1,2\n3,4\nB\n1,2\n3,4\nC\n1,2\n3,4", {}, "3 tables"),
        ("A\n1,2\n3,4\nB\n1,2,3\n3,4,5", {}, "2×2 and 2×3"),
        ("A,B,payoffs\nT,L,(1, 2)\nB,R,(3, 4)", {}, r"no row for \(T, R\)"),
        ("1,2x,3\n4,5x,6", {}, "Row 1, column 2 has '2x'"),
        ("1,2\nx\n" * 200, {}, "over 100 tables"),
        (";3,1;0,5;2,7\nM;5,0;1,2;4,6\nB;1,1;2,2;3,3", {}, "Row 1 has pairs but no label"),
        ("just words\n", {}, "no table"),
        ("chapter 2 of many\n", {"zero_sum": True}, "no table"),
        ("", {}, "empty"),
    ],
)
def test_faults_are_refused_with_their_cause(load, text, options, message):
    with pytest.raises(ip.InputError, match=message):
        load(text, **options)


def test_symmetric_columns_follow_their_labels(load):
    game = load(",dove,hawk\nhawk,2,-1\ndove,1,0", symmetric=True).game
    assert game.one_population
    assert (game.payoffs[0].tolist(), game.actions[0]) == ([[-1, 2], [0, 1]], ("hawk", "dove"))


def test_totals_are_left_out_and_mentioned(load):
    game, notes = load(",L,M,R,Total\nT,3,0,2,5\nB,5,1,4,10\nTotal,8,1,6,15", zero_sum=True)
    assert game.payoffs[0].tolist() == A
    assert "'Total'" in " ".join(notes)


def test_what_numpy_and_pandas_save(tmp_path):
    matrix, path = np.arange(9).reshape(3, 3) * 0.1, tmp_path / "game.txt"
    frame = pd.DataFrame(matrix)
    for save in (
        lambda: np.savetxt(path, matrix, header="three by three"),
        lambda: frame.to_csv(path),
        lambda: frame.to_csv(path, index=False),
        lambda: frame.to_csv(path, sep=";", decimal=","),
        lambda: path.write_text(str(matrix.tolist())),
    ):
        save()
        exact = ip.read_game(path, symmetric=True).exact_payoffs[0]
        assert exact.ravel().tolist() == [Fraction(n, 10) for n in range(9)]


def test_a_counting_first_row_is_not_guessed_at(load):
    saved = pd.DataFrame(A).to_csv(index=False)
    with pytest.raises(ip.InputError, match="Row 1 counts up from 0"):
        load(saved, zero_sum=True)
    as_payoffs = load(saved.replace("0", "0.0", 1), zero_sum=True).game
    assert as_payoffs.payoffs[0].tolist() == [[0, 1, 2], *A]
    assert load(saved, symmetric=True).game.shape == (3, 3)
    assert load("0,1\n1,0", zero_sum=True).game.shape == (2, 2)


def test_two_files_are_lined_up(tmp_path):
    (tmp_path / "a.csv").write_text(",L,M,R\nT,3,0,2\nB,5,1,4")
    (tmp_path / "b.csv").write_text(";R;L;M\nB;6,0;0,0;2,0\nT;7,0;1,0;5,0")
    assert ip.read_game(tmp_path / "a.csv", tmp_path / "b.csv").payoffs.tolist() == [A, B]


def save_book(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    path = save_book(tmp_path / "two.xlsx", column=B, row=A)
    assert ip.read_game(path).payoffs.tolist() == [A, B]
    assert ip.read_game(path, sheet="column", zero_sum=True).payoffs[0].tolist() == B
    game, notes = load_game(save_book(path, game=[["3,1", "0,5"], ["5,0", "1,2"]]))
    assert game.payoffs[1].tolist() == [[1, 5], [0, 2]]
    assert "Read sheet 'game'" in " ".join(notes)
    third = ip.read_game(save_book(path, game=[[1 / 3, 0.1 + 0.2]]), zero_sum=True)
    assert third.exact_payoffs[0].tolist() == [[Fraction(1, 3), Fraction(3, 10)]]
    with pytest.raises(ip.InputError, match=r"sheet 'game'.*date"):
        ip.read_game(save_book(path, game=[[1, datetime.date(2027, 1, 3)], [2, 3]]), zero_sum=True)


@settings(reusing_a_folder, max_examples=100)
@given(st.data())
def test_any_table_in_any_dress(load, data):
    rows, columns = data.draw(st.integers(2, 4)), data.draw(st.integers(2, 4))
    payoffs = np.random.default_rng(data.draw(st.integers(0, 99))).integers(
        -3, 9, (2, rows, columns)
    )
    form = data.draw(st.sampled_from(["{},{}", "({}, {})", "{};{}", "{}, {}", "{}"]))
    grid = [list(map(form.format, *pair, strict=True)) for pair in zip(*payoffs, strict=True)]
    side, top = data.draw(st.booleans()), data.draw(st.booleans())
    if side:
        grid = [[f"r{n}", *row] for n, row in enumerate(grid)]
    if top:
        grid = [[""] * side + [f"c{n}" for n in range(columns)], *grid]
    grid = data.draw(st.sampled_from([[], [["My game"]], [["Week 3, part 2"], []]])) + grid
    grid += data.draw(st.sampled_from([[], [[], ["Source: page 12"]]]))
    stream, indent = io.StringIO(), [""] * data.draw(st.integers(0, 2))
    writer = csv.writer(stream, delimiter=data.draw(st.sampled_from(",;\t")))
    writer.writerows(indent + row for row in grid)
    game = load(stream.getvalue(), zero_sum=form == "{}").game
    assert game.payoffs.tolist() == [
        payoffs[0].tolist(),
        (-payoffs[0] if form == "{}" else payoffs[1]).tolist(),
    ]
    assert (game.actions[0][0], game.actions[1][0]) == ("r" * side + "0", "c" * top + "0")


PIECES = [
    *["0", "1", "2,5", "-3", "1/0", "(1,2)", "(", ")", "L", "R", "Total", '"', "a\\b", "payoffs"],
    *",,,;;\n\n\n \t",
]


@settings(reusing_a_folder, max_examples=100)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.booleans(), st.booleans())
def test_any_text_is_a_game_or_a_clear_error(load, pieces, zero_sum, symmetric):
    try:
        game = load("".join(pieces), zero_sum=zero_sum, symmetric=symmetric).game
    except ip.InputError:
        return
    assert game.one_population == symmetric


@pytest.mark.parametrize(
    "text",
    [
        "Ann,Bob,payoff Bob,payoff Ann\nT,L,1,3\nB,L,0,5\n",
        "Payoff of Ann,Ann,Bob,payoff_bob,note\n3,T,L,1,fair\n5,B,L,0,\n",
        "```csv\nAnn,Bob,payoff 1,payoff 2\nT,L,3,1\nB,L,5,0\nTotal,,8,1\n\nSource: notes\n```\n",
    ],
)
def test_profiles_go_by_their_header(load, text):
    game = load(text).game
    assert (game.players, game.payoffs.tolist()) == (("Ann", "Bob"), [[[3], [5]], [[1], [0]]])


def test_a_first_row_that_counts_from_one(load):
    game, notes = load("1,2\n3,0\n5,1", zero_sum=True)
    assert game.shape == (3, 2)
    assert "If it is a header" in " ".join(notes)
    assert load("1,2\n3,0\n5,1", symmetric=True).game.payoffs[0].tolist() == [[3, 0], [5, 1]]
    with pytest.raises(ip.InputError, match="counts up from 1"):
        load("1,2\n0.5,0.25\n0.75,0.5", zero_sum=True)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_wide_table_as_people_save_it(load, separator, encoding):
    matrix = np.random.default_rng(0).normal(size=(12, 12)).round(3)
    frame = pd.DataFrame(matrix, [f"é{n}" for n in range(12)], [f"c{n}" for n in range(12)])
    table = frame.to_csv(sep=separator, decimal="," if separator == ";" else ".")
    text = f"Title{separator * 12}\n\n{table}\n".replace("\n", "\r\n")
    game = load(text.encode(encoding), zero_sum=True).game
    assert (game.payoffs[0].tolist(), game.actions[0][3]) == (matrix.tolist(), "é3")
