import numpy as np
import pytest
from matplotlib.figure import Figure

import interplay as ip


@pytest.fixture(scope="module")
def board():
    return ip.rank(ip.Matches.from_results("cb" * 10 + "x", "ba" * 10 + "y", [1] * 16 + [0] * 5))


def test_intervals_show_one_group_best_first(board):
    ax = ip.plot.intervals(board, ax=Figure().subplots())
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["c", "b", "a"]
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx([board.low[2], board.high[2]])


def test_shares_are_drawn_with_their_intervals(board):
    ax, order = ip.plot.shares(board, ax=Figure().subplots()), [2, 1, 0]
    for name, dots, bars in zip(["alpharank", "nash"], ax.lines, ax.collections, strict=True):
        assert np.array_equal(dots.get_xdata(), getattr(board, name)[order])
        ends = [getattr(board, f"{name}_{end}")[order] for end in ("low", "high")]
        assert np.array_equal(np.array(bars.get_segments())[..., 0].T, ends)


@pytest.mark.parametrize("options", [{"group": 2}, {"top": -1}])
def test_a_group_or_a_count_that_cannot_be_is_refused(board, options):
    with pytest.raises(ip.InputError):
        ip.plot.intervals(board, **options, ax=Figure().subplots())


@pytest.mark.parametrize("name", ["leaderboard", "intervals", "shares", "win_rates", "alpha_sweep"])
def test_unranked_matches_are_refused(name):
    with pytest.raises(ip.InputError, match="Expected the result of"):
        getattr(ip.plot, name)(ip.Matches.from_results("a", "b", [1]))


def test_the_heat_map_marks_pairs_that_never_met(board):
    ax = ip.plot.win_rates(board, ax=Figure().subplots())
    assert ax.images[0].get_array()[0, 2] == pytest.approx(board.game().payoffs[0, 2, 0])
    assert ax.lines[0].get_xydata().tolist() == [[0, 2], [2, 0]]


def test_the_sweep_names_the_leader_first(board):
    sweep = ip.alpha_sweep(board.game())
    ax = ip.plot.alpha_sweep(sweep, ax=Figure().subplots())
    assert ax.get_legend().get_texts()[0].get_text() == "c"
    assert np.array_equal(ax.lines[0].get_ydata(), sweep.mass[:, 2])
