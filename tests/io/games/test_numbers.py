import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interplay.io.games.numbers import NUMBER, NumberError, all_match, read_numbers
from interplay.io.games.payoff_cells import USUAL_PAIR

typed = st.lists(st.text("0129..--+e/_ \n٣", max_size=5), min_size=1, max_size=3)


@settings(max_examples=100)
@given(typed | st.lists(st.from_regex(NUMBER, fullmatch=True), min_size=1, max_size=2))
def test_a_text_is_its_fraction_or_is_refused(texts):
    assert all_match(NUMBER, texts) == all(map(NUMBER.fullmatch, texts))
    try:
        numbers = read_numbers(texts)
    except NumberError:
        assert any(not NUMBER.fullmatch(t) or re.search(r"/0+$|[eE].?\d{3}", t) for t in texts)
        return
    for text, number in zip(texts, numbers, strict=True):
        if isinstance(number, float):
            assert number == float(text)
        elif number:
            assert number == Fraction(text)


def test_pairs_are_judged_by_their_form():
    assert all_match(USUAL_PAIR, ["(1, 2)", "(-0.5,1/3)"])
    assert not all_match(USUAL_PAIR, ["(1, 2)\n(3, 4)"])


@pytest.mark.parametrize("last", ["9007199254740993", "1.00000000000000000001"])
def test_a_long_typed_number_stays_exact_among_many_floats(last):
    floats = np.random.default_rng(0).normal(size=1500).tolist()
    assert read_numbers(list(map(repr, floats))).tolist() == floats
    assert read_numbers([*map(repr, floats), last])[-1] == Fraction(last)
