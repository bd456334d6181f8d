import numpy as np
import pytest
from matplotlib.figure import Figure

from interplay import InputError, plot


def test_margins_accumulate_and_names_stay_text():
    ax = plot.margins([0.5, -0.25, 1, 0.5], name="$a$", ax=Figure().subplots())
    plot.margins([0.1], name="b", ax=ax)
    _, first, second = ax.lines
    assert first.get_xydata()[1].tolist() == [-0.25, 0.25]
    assert first.get_color() != second.get_color()
    assert [text.get_text() for text in ax.get_legend().texts] == [r"\$a\$", "b"]
    with pytest.raises(InputError, match="one margin for each example"):
        plot.margins([[1.0]], ax=ax)


def test_a_long_staircase_keeps_true_corners():
    values = np.random.default_rng(0).normal(size=20_001)
    x, y = plot.margins(values, ax=Figure().subplots()).lines[1].get_xydata()[1:].T
    assert y == pytest.approx(np.searchsorted(np.sort(values), x, "right") / values.size)
    assert (len(x), x[0], x[-1]) == (5_000, values.min(), values.max())
