from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from interplay.core.errors import InputError
from interplay.games.normal_form import Game

UNITS = [
    lambda A: A * 1e-9,
    lambda A: A / 3,
    lambda A: A * 0.1 + 1e9,
    lambda A: A / 7 * 1e9,
    lambda A: A / 7 + 1e9,
    lambda A: A * np.pi,
    lambda A: A * np.pi + 1e9,
    lambda A: A * 0.1 - 0.3,
    lambda A: A * 1e300,
    lambda A: A / 3 * 1e-300,
    lambda A: (A + 2**53 - 100).astype(float),
]


def read(*values):
    return Game([list(values)]).exact_payoffs[0].tolist()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(arrays(int, (1, 9), elements=st.integers(-30, 30), fill=st.nothing()))
def test_the_integers_are_the_same_in_any_units(A):
    expected = Game(A).integer_payoffs[0].integers.tolist()
    for convert in UNITS:
        assert Game(convert(A)).integer_payoffs[0].integers.tolist() == expected


def test_floats_mean_the_decimals_and_fractions_that_they_round():
    tenths, third = Fraction(3, 10), Fraction(1, 3)
    assert read(0.1 + 0.2, 0.3, -1 / 3, 1e9 + 0.3) == [tenths, tenths, -third, 10**9 + tenths]
    assert read(0.1 + 0.2, 1 / 3, np.pi, np.e) == [tenths, third, np.pi, np.e]


def test_other_floats_are_themselves():
    for values in (
        np.random.default_rng(0).normal(size=1000).tolist(),
        [2.0**53, 2.0**53 - 1, np.pi],
        [1e15 + 0.25, 1e15, 0.0],
        [0.0, np.exp(-50), 1.0, 2.0],
        [0.0, np.pi * 1e-310, -np.pi * 5e307, np.e * 6e307, np.pi],
    ):
        assert read(*values) == pytest.approx(values, rel=1e-15, abs=1e-322)
        assert len(set(read(*values))) == len(values)


def test_a_float_is_read_alike_among_few_and_many():
    rng = np.random.default_rng(1)
    fractions = rng.integers(-9999, 9999, 300) / rng.integers(1, 9999, 300)
    decimals = rng.integers(1, 10**8, 300) * 10.0 ** rng.integers(-320, 300, 300)
    values = np.concatenate([fractions, fractions * 0.1, decimals, rng.normal(size=50), [0.0]])
    alone = [read(value, np.pi, np.e, 2**0.5, -(3**0.5) * abs(value))[0] for value in values]
    assert read(*values) == alone


def test_many_payoffs_are_read_as_few_are():
    rng = np.random.default_rng(2)
    whole, noise = rng.integers(-30, 30, 9), rng.normal(size=9)
    mixed = [np.where(whole > 0, noise, other) for other in (0, 0.1, whole / 7)]
    extreme = [noise * 10.0 ** (10 * whole), np.where(whole > 0, whole, 5e-324), 0 * whole + 0.3]
    for values in [convert(whole) for convert in UNITS] + mixed + extreme:
        assert read(*np.tile(values, 12))[:9] == read(*values)


def test_single_precision_keeps_its_ties():
    A = np.arange(-4, 5, dtype=np.float32)[None]
    for scaled in (A * np.float32(0.1), A / 3, A * np.float32(1e-9), A + 2**23):
        assert Game(scaled).integer_payoffs[0].integers.tolist() == list(range(9))
    computed = np.random.default_rng(0).normal(size=(1, 9)).astype(np.float32)
    assert (Game(computed).payoffs == computed).all()


def test_exact_entries_are_kept():
    entries = [["1/3", Fraction(1, 7)], [2**70 + 1, Decimal("0.10000000000000000001")]]
    A = np.array([[Fraction(entry) for entry in row] for row in entries])
    assert Game.zero_sum(entries).exact_payoffs.tolist() == [A.tolist(), (-A).tolist()]
    assert Game.symmetric(entries).exact_payoffs[1].tolist() == A.T.tolist()
    assert Game.symmetric(entries).payoffs[0].tolist() == A.astype(float).tolist()
    assert read(2**60 + 1, 0.5) == [2**60 + 1, Fraction(1, 2)]
    assert Game(np.array([[2**60 + 1, 0]])).exact_payoffs[0, 0] == 2**60 + 1


@pytest.mark.parametrize("entry", ["1/0", "one", None, "nan", "1e999999999", "1e-400", 10**400, 1j])
def test_bad_entries_are_refused(entry):
    with pytest.raises(InputError, match="Payoffs must be"):
        read("1/2", entry)
