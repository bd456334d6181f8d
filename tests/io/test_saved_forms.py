"""Files saved in other ways give the clean file's result, or a message that names the cause."""

import csv
import io
import random

import pytest

from interplay.core.errors import InputError
from tests.io.views import totals

A, B, C = "Jörg Süß", "José", "Cy, Jr."
SAMPLES = {
    "winner": [["left", "right", "winner"], [A, B, "left"], [B, C, "tie"], [C, A, "right"]],
    "score": [["a", "b", "score"], [A, B, 0.75], [B, C, 0.5], [C, A, 0.125]],
    "goals": [["home", "away", "home_score", "away_score"], [A, B, 1.5, 1], [B, C, 0, 2.25]],
    "rates": [["", A, B, C], [A, "", 0.625, 0.3], [B, 0.375, "", 0.45], [C, 0.7, 0.55, ""]],
    "records": [["", A, B, C], [A, "", "3-1", "2-2"], [B, "1-3", "", "0-4"], [C, "2-2", "4-0", ""]],
}
TITLES = [[], [["League"]], [["Spring\n\nleague", "final"], []], [["", ""], ['"Final"'], [" "]]]


def saved(rows, rng):
    """The rows with several changes at once."""
    mark, pad = rng.choice(".,"), rng.choice(["", " ", "\xa0"])
    case = rng.choice([str, str.upper, str.title])

    def cell(value):
        if isinstance(value, float):
            return str(value).replace(".", mark)
        if value in (A, B, C):
            return pad + value.replace(" ", rng.choice(" \xa0")) + pad
        return case(str(value))

    lines = [list(map(cell, row)) for row in rows]
    lines.insert(rng.randint(1, len(lines)), rng.choice([[], [""] * len(rows[0])]))
    text, end = io.StringIO(), rng.choice(["\n", "\r\n", "\r"])
    style = {"delimiter": rng.choice(",;\t|"), "lineterminator": "\r\n"}
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, quoting=quoting, **style).writerows(rng.choice(TITLES) + lines)
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return text.getvalue().replace("\r\n", end).encode(encoding)


@pytest.mark.parametrize("sample", SAMPLES)
def test_seeded_variants(read, sample):
    csv.writer(clean := io.StringIO()).writerows(SAMPLES[sample])
    expected, rng = totals(read(clean.getvalue())), random.Random(sample)
    for _ in range(25):
        content = saved(SAMPLES[sample], rng)
        assert totals(read(content)) == expected, content


def test_a_title_of_several_lines_hides_no_rows(read):
    body = "a,b,winner\nx,y,a\nx,y,a\n"
    assert read('"Spring\n\n\nleague"\n' + body * 2).total == 4


def test_aligned_cells_lose_their_quotation_marks(read):
    assert read('a,b,winner\nAnn,   "Bo",a\nCy,Bo,b').names == ("Ann", "Bo", "Cy")


@pytest.mark.parametrize(
    ("wins", "total"), [(("2.000", "15"), 2015), (("2,000", "15"), 2015), (("2.000", "0.000"), 2)]
)
def test_counts_with_thousands(read, wins, total):
    assert read("a;b;wins;losses\nx;y;{};{}".format(*wins)).total == total


def test_other_archives_are_named(read):
    with pytest.raises(InputError, match="Unpack it"):
        read(b"BZh9", "games.pgn.bz2")
