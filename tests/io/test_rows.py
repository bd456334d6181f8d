import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import interplay as ip
from interplay.io import grids
from interplay.io.rows import Scanned, Scanner, fill_numbers


def scanned_numbers(texts):
    """NaN for each text that the scan leaves to Python."""
    scanner, numbers = Scanner(","), np.empty(len(texts))
    scanner.scan(",".join(texts))
    fill_numbers(numbers, scanner.after(["label"])[1:], lambda words: math.nan)
    return numbers


def test_numbers_are_correctly_rounded():
    rng = np.random.default_rng(0)
    values = rng.standard_normal(20_000) * 10.0 ** rng.integers(-50, 50, 20_000)
    texts = [f"{value:.{n % 19}e}" for n, value in enumerate(values)] + ["-0.0", "+.5", "5.", "007"]
    numbers, expected = scanned_numbers(texts), np.array(list(map(float, texts)))
    read = ~np.isnan(numbers)
    assert read.mean() > 0.98
    assert numbers[read].tobytes() == expected[read].tobytes()


def test_ties_and_other_texts_are_left_to_python():
    ties = ["9007199254740993.0", "4503599627370497.5", "1e23"]
    others = [".", "-", "1e", "1e+", "e5", "1.2.3", "1 ", "1_0", "--1", "1e999", "0." + "1" * 20]
    assert np.isnan(scanned_numbers(ties + others)).all()


@settings(max_examples=200, derandomize=True, deadline=None)
@example('1,2,3,4,\n1,2,3,4,"\n",1,2,3,4,', ",")  # the head is longer than its last line
@given(
    st.lists(st.sampled_from(["1,2,3,4,", "0.5 1 2 3 ", *',"\n é-'])).map("".join),
    st.sampled_from(", "),
)
def test_a_scan_changes_no_cell(text, separator):
    def rows(scanner):
        lines = text.splitlines(keepends=True)
        split = grids.split_text(lines, separator, strict=False, scanner=scanner)
        return [(number, list(cells)) for number, cells in list(split)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grids, "SCANNED_LENGTHS", range(1, 1000))
        assert rows(Scanner(separator)) == rows(None)


@pytest.mark.parametrize("odd", ["0.25", "1/3", "0.10000000000001", "12345678901234567", " 2 "])
def test_a_scanned_game_is_as_exact(tmp_path, as_if_large, odd):
    path = tmp_path / "game.csv"
    body = "".join(f'"r {n}",0.1,-2,3e-2,{odd},{n},0\n' for n in range(3))
    path.write_text(f"Title\n,a,b,c,d,e,Total\n{body}\nA remark\n")
    rows = as_if_large(lambda: list(grids.text_rows(path, ",", numeric=True)))
    assert isinstance(rows[2].cells, Scanned)
    game, expected = (
        as_if_large(ip.read_game, path, zero_sum=True),
        ip.read_game(path, zero_sum=True),
    )
    assert (game.title, game.actions) == (expected.title, expected.actions)
    np.testing.assert_array_equal(game.exact_payoffs, expected.exact_payoffs)
