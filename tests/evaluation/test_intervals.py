import numpy as np
import pytest
from scipy.stats import binomtest

from interplay.evaluation.intervals import anytime, clopper_pearson, hoeffding


def test_seventy_wins_in_a_hundred():
    assert hoeffding(70, 100, 0.1) == pytest.approx((0.7 - 0.122387, 0.7 + 0.122387), abs=1e-6)
    assert clopper_pearson(70, 100, 0.1) == pytest.approx((0.615779, 0.775077), abs=1e-6)


@pytest.mark.parametrize("wins", [0, 1, 6, 7])
def test_clopper_pearson_agrees_with_scipy(wins):
    assert clopper_pearson(wins, 7, 0.05) == pytest.approx(binomtest(wins, 7).proportion_ci())


def test_only_the_corrected_intervals_survive_looking_after_every_match():
    count = np.arange(1.0, 5001)
    wins = np.random.default_rng(0).integers(0, 2, (2000, 5000), np.int16).cumsum(1, np.int16)

    def missed(low, high):
        """The share of fair coins that ever leave an interval, given here around ½."""
        return np.mean(((wins < low * count) | (wins > high * count)).any(axis=1))

    assert missed(*hoeffding(count / 2, count, 0.1)) == pytest.approx(0.27, abs=0.03)
    assert missed(*anytime("hoeffding", count / 2, count / 2, count, 0.1)) <= 0.001
    few = wins[:300, :200].astype(float)
    low, high = anytime("clopper-pearson", few, few, count[:200], 0.1)
    assert np.mean(((low > 0.5) | (high < 0.5)).any(axis=1)) <= 0.1


def test_a_draw_makes_clopper_pearson_fall_back():
    total, count = np.array([90.0, 90.0]), np.array([100.0, 100.0])
    low, high = anytime("clopper-pearson", total, np.array([90.0, 89.5]), count, 0.1)
    wide = anytime("hoeffding", total, total, count, 0.1)
    assert high[0] - low[0] < wide[1][0] - wide[0][0] < high[1] - low[1]
