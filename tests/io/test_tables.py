import io
import re

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from interplay.core.errors import InputError
from interplay.io.cells import as_text
from interplay.io.matches import read_matches
from interplay.io.rows import Row
from interplay.io.tables import find_table
from tests.io.views import noted, totals

RATES = np.array([[0.5, 0.6, 0.8], [0.4, 0.5, 0.3], [0.2, 0.7, 0.5]])
NAMES = ["Ann", "Bob", "Cyd"]
TENS = ",Ann,Bob,Cyd\nAnn,5,6,8\nBob,4,5,3\nCyd,2,7,5\n"


def expected(a="Ann", b="Bob", c="Cyd"):
    return {(a, b): (1, 0.6), (a, c): (1, 0.8), (b, c): (1, 0.3)}


@pytest.mark.parametrize(
    "text",
    [
        TENS,
        ",Ann,Bob,Cyd\nAnn,,.6,.8\nBob,.4,-,.3\nCyd,.2,.7,mirror",
        "vs;Ann;Bob;Cyd\nAnn;0,5;0,6;0,8\nBob;0,4;0,5;0,3\nCyd;0,2;0,7;0,5",
        ",Ann,Bob,Cyd\nAnn,50,60,80\nBob,40,50,30\nCyd,20,70,50",
        ",Ann,Bob,Cyd\nAnn,X,60%,80 %\nBob,0.4,X,30%\nCyd,20%,70%,X",
        ",Ann,Bob,Cyd\nAnn,,3/5,4/5\nBob,2/5,,3/10\nCyd,1/5,7/10,",
        ",Cyd,ann,Bob\nAnn,8,5,6\nBob,3,4,5\nCyd,5,2,7",
        ",CD,A,BB\nAnn,8,5,6\nBob,3,4,5\nCyd,5,2,7",
        ",1,2,3\nAnn,5,6,8\nBob,4,5,3\nCyd,2,7,5",
        "Ann,Bob,Cyd\n5,6,8\n4,5,3\n2,7,5",
        "Ann,Bob,Cyd\n,6,8\n4,,3\n2,7,",
        "Ann,5,6,8\nBob,4,5,3\nCyd,2,7,5",
        "Ann,,6,8\nBob,4,,3\nCyd,2,7,",
        TENS[1:],
        "Cyd,Bob,Ann,\n8,6,5,Ann\n3,5,4,Bob\n5,7,2,Cyd",
        "Cyd,Bob,Ann,agent\n8,6,5,Ann\n3,5,4,Bob\n5,7,2,Cyd",
        ",Ann,Bob,Cyd,Remarks\nAnn,5,6,8,new\nBob,4,5,3\nCyd,2,7,5",
        ",Ann,Bob,Cyd\nAnn,,6,8\nBob,,,3\nCyd,,,",
        ",Ann,Bob,Cyd\nAnn\nBob,4\nCyd,2,7",
        ",Bob,Cyd\nAnn,6,8\nBob,,3",
        ",Ann,Bob\nBob,4,\nCyd,2,7",
        "Ann,Bob,Cyd\n,6,8\n,,3\n,,",
        "Ann,,6,8\nBob,,,3\nCyd,,,",
        "Ann\nBob,4\nCyd,2,7",
        "Season 9\nMade,2024\n\n" + TENS + "\nSource: us\n,,,,,.",
        "".join(f",,{line}\n\n" for line in TENS.split()),
        ",Ann,Bob,Cyd,Total\nAnn,5,6,8,19\nBob,4,5,3,12\nCyd,2,7,5,14\nTotal,11,18,16,45",
        ",Ann,Bob,Cyd\nAnn,5,6,8,19\nBob,4,5,3,12\nCyd,2,7,5,14\n,11,18,16",
        ",Ann,Bob,Cyd\nAnn,5,6,8\nBob,.5,4,5,3\nCyd,2,7,5",
        ",Ann,Bob,Cyd\nAnn,5,6,8\nBob,4,5,3,99\nCyd,2,7,5",
    ],
)
def test_one_table_in_many_forms(read, text):
    matches = read(text)
    assert totals(matches) == expected()
    assert matches.total is None
    assert not matches.sided.any()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("5,6,8\n4,5,3\n2,7,5", "012"),
        (",6,8\n4,,3\n2,7,", "012"),
        (",6,8\n,,3\n,,", "012"),
        ("0.5 0.6 0.8\n0.4 0.5 0.3\n0.2 0.7 0.5", "012"),
        ("0,1,2\n5,6,8\n4,5,3\n2,7,5", "012"),
        ("10,5,6,8\n20,4,5,3\n30,2,7,5", ["10", "20", "30"]),
        (",007,1e3,7\n007,5,6,8\n1e3,4,5,3\n7,2,7,5", ["007", "1e3", "7"]),
        (",NA,None,null\nNA,5,6,8\nNone,4,5,3\nnull,2,7,5", ["NA", "None", "null"]),
        (",A,A,B\nA,5,6,8\nA,4,5,3\nB,2,7,5", ["A", "A (2)", "B"]),
        (",C,C+,C++\nC,5,6,8\nC+,4,5,3\nC++,2,7,5", ["C", "C+", "C++"]),
    ],
)
def test_labels(read, text, names):
    assert totals(read(text)) == expected(*names)


def test_payoffs_and_overrides(read):
    payoffs = ",A,B,C\nA,0,2,-1\nB,-2,0,\nC,1,n/a,0"
    assert totals(read(payoffs)) == {("A", "B"): (1, 1), ("A", "C"): (1, 0.25)}
    assert totals(read(",A,B\nA,5,12\nB,-2,5")) == {("A", "B"): (1, 1)}
    assert totals(read(TENS, values="payoffs"))["Ann", "Cyd"] == (1, 1)
    assert totals(read(",A,B\nA,,7\nB,,", values="percent")) == {("A", "B"): (1, 0.07)}
    assert read(TENS, matches_per_pair=20).total == 60


def test_mirror_cells_that_disagree_are_averaged_and_reported(read):
    matches = read(TENS.replace("Cyd,2", "Cyd,4"))
    assert totals(matches)["Ann", "Cyd"] == (1, 0.7)
    assert "'Ann' against 'Cyd': 8 and 4" in noted(matches)


def test_zeros_both_ways_are_no_draw(read):
    assert ("A", "C") not in totals(read(",A,B,C\nA,0,.6,0\nB,.4,0,.3\nC,0,.7,0"))


@pytest.mark.parametrize(
    "text",
    [
        ",A,B,C\nA,mirror,3-1-2 (50%),0-1-0\nB,1-3-2 (17%),mirror,0-0-0\nC,1-0-0,,mirror",
        ",A,B,C\nA,,3-2-1,0-0-1\nB,1-2-3,,\nC,1-0-0,,",
        ",A,B,C\nA,,3–1–2,\nB,,,\nC,1-0,,",
    ],
)
def test_records_count_each_match_once(read, text):
    matches = read(text)
    assert totals(matches) == {("A", "B"): (6, 4), ("A", "C"): (1, 0)}
    assert matches.squares.sum() == 3.5


def test_records_that_disagree_are_reported(read):
    matches = read(",A,B,C\nA,,3-1,1-0\nB,1-5,,2-2\nC,0-1,2-2,")
    assert totals(matches)["A", "B"] == (5, 4)
    assert "'3-1' and '1-5'" in noted(matches)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TENS.replace("4", "four"), "Row 3 has 'four' for 'Bob' against 'Ann'"),
        (TENS.replace("4", "inf"), "Row 3 has 'inf'"),
        (TENS.replace("4", "45"), "Row 3 has 45|Row 3 has '45'.*0 to 10"),
        (TENS.replace("4,5,3", "9,9,9,9"), "Row 3 .* past the last column"),
        (TENS.replace("Ann,Bob,Cyd", "Cyd,Xi,Yo"), "no row for 'Xi' and 'Yo'"),
        (TENS.replace("Ann,Bob,Cyd", "Cyd,,Ann"), "square table"),
        (TENS.replace("Cyd,2,7,5", ""), "no row for 'Cyd'"),
        (',A,B\nA,0,"1,200"\nB,3,0', "decimals or thousands"),
        (",A,B,C\nA,,3,1\nB,,,2\nC,,,", "`values`"),
        (",A,B,C\nA,0,.6,.8\nB,0,0,.3\nC,0,0,0", "all zeros"),
        (",A,B,C\nA,,3-1,1-0\nB,1-3,,2\nC,0-1,2-2,", "Row 3 has '2'.*not a record"),
        (",A,B\nA,,3-1\nB,2-0,", "different matches"),
        ("1,2,3\n4,5,6", "square table"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_table_has_no_order(read):
    with pytest.raises(InputError, match="single matches"):
        read(TENS, keep_order=True)


def test_frames():
    columns = dict(zip(NAMES, RATES.T, strict=True))
    labelled = pd.DataFrame(columns, index=NAMES)
    for frame in (
        labelled,
        labelled.iloc[::-1],
        labelled.rename_axis("agent"),
        labelled.reset_index(),
        pd.DataFrame(columns),
        pl.DataFrame(columns),
        pl.DataFrame({"agent": NAMES, **columns}),
    ):
        assert totals(read_matches(frame)) == expected()
    assert totals(read_matches(pd.DataFrame(RATES))) == expected(*"012")


def saved(save, *arrays, **named):
    save(stream := io.BytesIO(), *arrays, **named)
    return stream.getvalue()


def test_arrays(read):
    assert totals(read(saved(np.save, RATES), "t.npy")) == expected(*"012")
    assert totals(read(saved(np.savez, payoffs=100 * RATES, names=NAMES), "t.npz")) == expected()
    for content, message in [
        (saved(np.savez, payoffs=RATES, names=np.array(NAMES, object)), "never unpickled"),
        (saved(np.savez, payoffs=RATES, names=NAMES[:2]), "2 names"),
        (saved(np.savez, payoffs=RATES[:2]), "square"),
        (saved(np.savez, payoffs=RATES + np.inf), "Row 0 has inf"),
        (saved(np.savez, a=RATES, b=RATES), "'payoffs'"),
    ]:
        with pytest.raises(InputError, match=message):
            read(content, "t.npz")


def test_the_caller_decides_what_a_value_is():
    cells = [["", "Defect", "Help"], ["Help", "0,5", "(3, 3)"], ["Defect", "1,1", "5,0"]]
    table = find_table(
        map(Row, [1, 2, 3], cells, strict=True), lambda text: bool(re.search(r"\d, ?\d", text))
    )
    assert [table.texts(0), table.texts(1)] == [["(3, 3)", "0,5"], ["5,0", "1,1"]]


@pytest.mark.parametrize("name", ["Dië Névä-Teçrâsô", "Éé", "25 ℃ µ №", "Ω≈ç√∫"])
def test_utf_8_is_never_taken_for_another_encoding(read, name):
    assert name in read(TENS.replace("Cyd", name)).names


def test_a_spreadsheet_error_is_no_blank(tmp_path):
    book = openpyxl.Workbook()
    for row in [[None, "A", "B"], ["A", None, "#REF!"], ["B", 0.4, None]]:
        book.active.append(row)
    book.save(path := tmp_path / "table.xlsx")
    with pytest.raises(InputError, match="Row 2 has '#REF!'"):
        read_matches(path)


@pytest.mark.parametrize("names", [["x", "y", "z"], [7.0, 8.0, 9.5]])
@pytest.mark.parametrize("odd", [np.nan, 0.1 + 0.2, np.inf, -1.0, 1e-300])
def test_floats_in_a_frame_read_as_their_text_does(names, odd):
    def outcome(frame):
        try:
            return totals(read_matches(frame))
        except InputError as error:
            return str(error)

    frame = pd.DataFrame([[0.5, odd, 0.8], [0.7, 0.5, 0.6], [0.2, 0.4, 0.5]], names, names)
    labelled = frame.reset_index().rename(columns=as_text)
    for same in (frame, frame.astype("Float64"), labelled, pl.from_pandas(labelled)):
        assert outcome(same) == outcome(frame.astype(object))


def test_a_frame_whose_unnamed_rows_were_shuffled_is_refused():
    frame = pd.DataFrame([[0.5, 0.7, 0.8], [0.3, 0.5, 0.6], [0.2, 0.4, 0.5]], columns=list("abc"))
    assert read_matches(frame).score == pytest.approx([0.7, 0.8, 0.6])
    with pytest.raises(InputError, match="out of order"):
        read_matches(frame.iloc[[2, 0, 1]])
