import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interplay.core.errors import InputError
from interplay.io.cells import as_name, decimal_mark, parse_number, parse_numbers, parse_record
from interplay.io.charts import read_chart
from interplay.io.rows import Row

NUMBERS = {"0,525": 0.525, "−1.5e3": -1500, "1,234.5": 1234.5, "1.234,5": 1234.5, "1 200": 1200}
NUMBERS |= {"2/4": 0.5, "½": 0.5, "55 %": 55, "５": 5, "1.234": 1.234}
NUMBERS |= dict.fromkeys(["1,234", "1_0", "nan", "inf", "1e999", "1/0", "1½", "2²", "1,2,3", "1 2"])


@pytest.mark.parametrize(("text", "number"), NUMBERS.items())
def test_numbers(text, number):
    assert parse_number(text) == number


def test_a_date_is_no_record():
    assert parse_record("2024-03-01") is None
    assert parse_record("2024-3-1") == (2024, 3, 1)


def test_other_cells_settle_the_decimal_mark():
    assert parse_number("1,234", decimal_mark(["1,234", "0,5"])) == 1.234
    assert parse_number("1,234", decimal_mark(["1,234", "0.5"])) == 1234
    assert parse_number("1.234", decimal_mark(["1.234", "0,5"])) == 1234


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_floats_survive_either_mark(number):
    assert parse_number(repr(number)) == parse_number(repr(number).replace(".", ","), ",") == number


@settings(max_examples=300)
@given(st.text() | st.text("0123456789.,-/% ()e½²−"))
def test_any_text_is_parsed_or_declined(text):
    assert math.isfinite(parse_number(text) or 0)
    (number,) = parse_numbers([text], None)
    assert parse_number(text) == (number if math.isfinite(number or 0) else None)
    assert len(parse_record(text) or (0, 0)) in (2, 3)
    assert as_name(as_name(text)) == as_name(text)


CELLS = st.sampled_from(["", "", "A", "B", "C", "Total", "0", "1", "5", ".5", "-2", "2-1", "9%"])


@settings(max_examples=300)
@given(st.lists(st.lists(CELLS, max_size=5), max_size=5))
def test_any_grid_is_read_or_refused(grid):
    try:
        matches = read_chart([Row(*row) for row in enumerate(grid)], None, None)
    except InputError:
        return
    assert ((matches.score >= 0) & (matches.score <= matches.played)).all()
